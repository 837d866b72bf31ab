// The part of the entropy that a design can change, in a form that has a useful gradient.
#ifndef GP_DESIGN_SPREAD_H
#define GP_DESIGN_SPREAD_H

#include "numeric/entropy.h"
#include "numeric/neighbours.h"

// Starts as {.k, .pool}; free its arena when done.
typedef struct {
    size_t k;
    gp_pool *pool;
    gp_arena arena;
    gp_points fixed; // points that count but do not move
    gp_kdtree fixed_tree, tree;
    gp_neighbour *neighbours;
} gp_spread;

// The points must last until the next call.
gp_status gp_spread_fix(gp_spread *spread, gp_points fixed, gp_error *error);

// Fills each point's score: the logarithm of its distance to its kth neighbour.
gp_status gp_spread_score(double *scores, gp_spread *spread, gp_points points, gp_error *error);

// Fills the gradient of the scores' sum by the points. Each distance gives way to a soft minimum
// over the next few neighbours, in the power 2^`sharpness` (at least 1).
gp_status gp_spread_gradient(double *gradient, gp_spread *spread, gp_points points,
                             unsigned sharpness, gp_error *error);

#endif
