// The weights that a training starts from.
#ifndef GP_FIT_GUESS_H
#define GP_FIT_GUESS_H

#include "fit/problem.h"

// Fills the networks with small random weights. From the second start on (`start` 1), it also
// draws the parameters: within their bounds, by their priors, or around their guesses.
void gp_guess_draw(gp_weights *weights, const gp_model *model, uint64_t seed, size_t start);

// Gives the arguments of networks that have no declared range the one that they span in the
// record, or in a first simulation where the record does not have their states.
gp_status gp_guess_scaling(gp_weights *weights, const gp_model *model, const gp_data *data,
                           gp_pool *pool, gp_error *error);

// The range of each network argument along the trajectories at `now`.
gp_status gp_fit_reach(gp_range *reach, const gp_fit *problem, gp_error *error);

#endif
