// Simulates a problem's points, piece by piece, and leaves them weighed.
#ifndef GP_FIT_SHOOTING_H
#define GP_FIT_SHOOTING_H

#include "fit/problem.h"

// Simulates `now` with steps chosen afresh. False if a track did not arrive.
bool gp_simulate_now(gp_fit *problem);

// Simulates `trial` on the steps of `now`, whose normal equations must be current, so that the
// cost is smooth. It gives up on a trial that needs far more work.
bool gp_simulate_trial(gp_fit *problem);

// Of the piece that took the most at `now`.
size_t gp_most_steps_per_row(const gp_fit *problem);

// The error for the first track of `now` that did not arrive.
gp_status gp_fit_explain(const gp_fit *problem, gp_error *error);

#endif
