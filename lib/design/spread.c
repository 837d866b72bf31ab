#include "design/spread.h"

#include <math.h>
#include <string.h>

// The neighbours in a soft minimum.
enum { SOFT = 4 };

// Added to each square, so that points that meet push with a finite force.
static const double LEAST_SQUARE = 1e-8;

// A neighbour's number is that of a moving point, or `moving` more than that of a fixed one.
typedef struct {
    gp_neighbour *neighbours; // `kept` for each point
    size_t kept;
    uint32_t moving;
} listing;

static void keep_moving(void *context, size_t query, const gp_neighbour *neighbours) {
    const listing *list = context;
    memcpy(list->neighbours + query * list->kept, neighbours, list->kept * sizeof *neighbours);
}

// Merges in place, from the far end.
static void merge_fixed(void *context, size_t query, const gp_neighbour *fixed) {
    const listing *list = context;
    gp_neighbour *merged = list->neighbours + query * list->kept;
    size_t own = list->kept, taken = 0;
    while (own > 0 && fixed[taken].square < merged[own - 1].square) {
        own--;
        taken++;
    }
    while (taken > 0) {
        gp_neighbour *place = &merged[own + taken - 1];
        if (own > 0 && merged[own - 1].square > fixed[taken - 1].square) {
            *place = merged[--own];
        } else {
            *place = fixed[--taken];
            place->point += list->moving;
        }
    }
}

static gp_status list_neighbours(gp_spread *spread, gp_points points, size_t kept,
                                 gp_error *error) {
    if (points.count == 0)
        return GP_OK;
    if (!GP_RESERVE(&spread->arena, spread->neighbours, points.count * kept))
        return gp_arena_check(&spread->arena, error);
    gp_kdtree *tree = &spread->tree;
    GP_TRY(gp_kdtree_build(tree, &spread->arena, points.values, points.count, points.dimensions,
                           spread->pool, error));
    listing list = {spread->neighbours, kept, (uint32_t)points.count};
    GP_TRY(gp_neighbours_find(&(gp_search){tree, tree, kept, keep_moving, &list}, spread->pool,
                              error));
    if (spread->fixed.count == 0)
        return GP_OK;
    return gp_neighbours_find(&(gp_search){&spread->fixed_tree, tree, kept, merge_fixed, &list},
                              spread->pool, error);
}

gp_status gp_spread_fix(gp_spread *spread, gp_points fixed, gp_error *error) {
    spread->fixed = fixed;
    return gp_kdtree_build(&spread->fixed_tree, &spread->arena, fixed.values, fixed.count,
                           fixed.dimensions, spread->pool, error);
}

gp_status gp_spread_score(double *scores, gp_spread *spread, gp_points points, gp_error *error) {
    GP_TRY(list_neighbours(spread, points, spread->k, error));
    for (size_t i = 0; i < points.count; i++) {
        const double square = spread->neighbours[(i + 1) * spread->k - 1].square;
        scores[i] = isfinite(square) ? log(square + LEAST_SQUARE) / 2 : 0;
    }
    return GP_OK;
}

static void push_apart(double *gradient, const gp_spread *spread, gp_points points, size_t point,
                       size_t neighbour, double force) {
    const size_t d = points.dimensions;
    const double *from = points.values + point * d;
    if (neighbour >= points.count) {
        // The fixed point's own distance would push about as hard again.
        const double *other = spread->fixed.values + (neighbour - points.count) * d;
        for (size_t axis = 0; axis < d; axis++)
            gradient[point * d + axis] += 2 * force * (from[axis] - other[axis]);
        return;
    }
    for (size_t axis = 0; axis < d; axis++) {
        const double push = force * (from[axis] - points.values[neighbour * d + axis]);
        gradient[point * d + axis] += push;
        gradient[neighbour * d + axis] -= push;
    }
}

gp_status gp_spread_gradient(double *gradient, gp_spread *spread, gp_points points,
                             unsigned sharpness, gp_error *error) {
    const size_t kept = spread->k - 1 + SOFT;
    GP_TRY(list_neighbours(spread, points, kept, error));
    memset(gradient, 0, points.count * points.dimensions * sizeof *gradient);
    for (size_t i = 0; i < points.count; i++) {
        const gp_neighbour *near = spread->neighbours + (i + 1) * kept - SOFT;
        double weights[SOFT], inverses[SOFT], total = 0;
        size_t count = 0;
        for (; count < SOFT && isfinite(near[count].square); count++) {
            inverses[count] = 1 / (near[count].square + LEAST_SQUARE);
            double weight = (near->square + LEAST_SQUARE) * inverses[count];
            for (unsigned power = 1; power < sharpness; power++)
                weight *= weight;
            total += weights[count] = weight;
        }
        for (size_t j = 0; j < count; j++)
            push_apart(gradient, spread, points, i, near[j].point,
                       weights[j] / total * inverses[j]);
    }
    return GP_OK;
}
