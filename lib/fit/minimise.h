// Levenberg-Marquardt with bounds, at a problem's present horizon.
#ifndef GP_FIT_MINIMISE_H
#define GP_FIT_MINIMISE_H

#include "fit/growth.h"

typedef struct {
    size_t iterations;
    double least_gain; // stop once an iteration gains less than this share of the cost
    double damping;    // to begin with
    bool weigh_nets;   // also measure the networks' freedoms
    bool simulated;    // `now` is freshly simulated already
} gp_effort;

typedef enum {
    GP_CONVERGED,     // an undamped step would move the unknowns by a sliver of their errors
    GP_LEVELLED,      // the gains became small
    GP_OUT_OF_EFFORT, // the iterations ran out
    GP_STALLED,       // no step lowers the cost, though the derivatives promise one
    GP_NO_SIMULATION, // the first point does not reach the horizon
} gp_stop;

typedef struct {
    gp_stop stop;
    size_t iterations;
    double damping;
    double gain; // in the cost
    gp_growth growth;
} gp_descent;

// Moves `now` downhill and leaves it freshly simulated.
gp_status gp_minimise(gp_descent *descent, gp_fit *problem, const gp_effort *effort,
                      gp_error *error);

#endif
