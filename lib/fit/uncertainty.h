// How far the parameters can be trusted.
#ifndef GP_FIT_UNCERTAINTY_H
#define GP_FIT_UNCERTAINTY_H

#include "fit/problem.h"

typedef struct {
    size_t count;         // of shared parameters
    const size_t *params; // their numbers in the model
    double *correlation;  // count x count
    // For the shared and `per run` unknowns that are parameters.
    double *sd;
    const char **notes;
    // Directions that the data do not determine, in words.
    const char **combinations;
    size_t combination_count;
} gp_uncertainty;

// The errors allow for the estimated starts, the networks, and residuals that are coloured or
// larger than the declared noise.
gp_status gp_uncertainty_find(gp_uncertainty *result, gp_arena *arena, gp_fit *problem,
                              gp_error *error);

#endif
