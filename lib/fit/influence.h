// How the noise that the residuals show moves the estimates: the filling of a sandwich covariance.
#ifndef GP_FIT_INFLUENCE_H
#define GP_FIT_INFLUENCE_H

#include "fit/problem.h"

// For `count` directions v in the unknowns, fills two count x count matrices: v'J'CJv, with C the
// covariance of each output's autoregression, and v'J'Jv.
gp_status gp_influence_measure(double *coloured, double *white, const gp_fit *problem,
                               const double *directions, size_t count, gp_error *error);

#endif
