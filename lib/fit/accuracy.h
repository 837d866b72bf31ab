// Keeps a fit's integration as coarse as its residuals allow.
#ifndef GP_FIT_ACCURACY_H
#define GP_FIT_ACCURACY_H

#include "fit/problem.h"

// Takes the states' sizes, which errors are measured against, from `now`: always if `always`,
// else only if one has shrunk so much that its error would pass unseen. True if it took them.
bool gp_accuracy_resize(gp_fit *problem, bool always);

// Tightens the tolerance, and simulates `now` with it, if that shifts the weighted residuals by
// more than the sum of squares `allowed`. True if it did.
bool gp_accuracy_tighten(gp_fit *problem, double allowed);

#endif
