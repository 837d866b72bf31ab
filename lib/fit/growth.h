// How fast a model's trajectories part, which says whether a free run can survive a record.
#ifndef GP_FIT_GROWTH_H
#define GP_FIT_GROWTH_H

#include "fit/problem.h"

// The natural logarithm of the factor by which a change of a window's start grows within the
// horizon, and that for each second. A quarter of the windows are worse.
typedef struct {
    double total, rate;
} gp_growth;

// From the last normal equations.
gp_status gp_growth_measure(gp_growth *growth, const gp_fit *problem, gp_error *error);

#endif
