// How well points fill their space.
#ifndef GP_NUMERIC_ENTROPY_H
#define GP_NUMERIC_ENTROPY_H

#include "base/pool.h"

enum { GP_MOST_NEIGHBOURS = 1000 };

// Squares of distances must not overflow.
#define GP_LARGEST_COORDINATE 1e150

typedef struct {
    const double *values; // one point a row
    size_t count, dimensions;
} gp_points;

typedef struct {
    double nats;
    size_t repeats; // points that equal an earlier one
} gp_entropy;

// The Kozachenko-Leonenko estimate from each point's kth neighbour. Equal points are one point
// with the weight of them all.
gp_status gp_entropy_estimate(gp_entropy *entropy, gp_points points, size_t k, gp_pool *pool,
                              gp_error *error);

// The mean distance from a uniform point of the unit box to the nearest of at least one point.
gp_status gp_gap_estimate(double *gap, gp_points points, gp_pool *pool, gp_error *error);

#endif
