// Where the networks are used: the range of each argument over trajectories.
#ifndef GP_FIT_REACH_H
#define GP_FIT_REACH_H

#include "model/model.h"

// One entry for each argument of each call.
typedef struct {
    gp_ref *nodes;
    size_t *arguments; // among the arguments of all networks
    size_t count;
} gp_net_uses;

// The calls that the roots are computed from, and with `dynamics` also the states' derivatives.
gp_status gp_net_uses_find(gp_net_uses *uses, gp_arena *arena, const gp_model *model,
                           const gp_ref *roots, size_t count, bool dynamics, gp_error *error);

// Ranges that hold nothing yet, one for each argument of all networks.
gp_range *gp_reach_create(gp_arena *arena, const gp_model *model);

// Widens the ranges to hold rows of the uses' values.
void gp_reach_widen(gp_range *reach, const gp_net_uses *uses, const double *values, size_t stride,
                    size_t rows);

#endif
