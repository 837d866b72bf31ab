// The last stage: minimises over the whole horizon until the weights, the noise levels, the
// networks' regularisation and the integration's accuracy all agree.
#ifndef GP_FIT_POLISH_H
#define GP_FIT_POLISH_H

#include "fit/minimise.h"

// `total` brings the damping, and takes the sum of all rounds.
gp_status gp_polish(gp_descent *total, gp_fit *problem, size_t iterations, gp_error *error);

#endif
