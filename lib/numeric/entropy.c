#include "numeric/entropy.h"

#include "numeric/neighbours.h"
#include "numeric/random.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { GAP_PROBES = 1 << 15 };

typedef struct {
    size_t k;
    double *logs;     // of each point's kth distance
    atomic_bool tied; // some point's nearest neighbour is at no distance
} distances;

static void keep_log(void *context, size_t query, const gp_neighbour *neighbours) {
    distances *found = context;
    const double square = neighbours[found->k - 1].square;
    found->logs[query] = log(square > DBL_MIN ? square : DBL_MIN) / 2;
    if (neighbours[0].square == 0 && !found->tied)
        found->tied = true;
}

static gp_status find_distances(distances *found, gp_points points, gp_pool *pool,
                                gp_error *error) {
    GP_SCRATCH(scratch);
    gp_kdtree tree = {0};
    GP_TRY(gp_kdtree_build(&tree, &scratch, points.values, points.count, points.dimensions, pool,
                           error));
    return gp_neighbours_find(&(gp_search){&tree, &tree, found->k, keep_log, found}, pool, error);
}

static uint64_t hash_point(const double *point, size_t dimensions) {
    gp_random mixer = {0};
    for (size_t axis = 0; axis < dimensions; axis++) {
        uint64_t bits = 0;
        memcpy(&bits, &point[axis], sizeof bits);
        mixer.counter = gp_random_bits(&mixer) ^ bits;
    }
    return gp_random_bits(&mixer);
}

// Replaces the points by the distinct ones, and counts the copies of each.
static gp_status merge_equal(gp_points *points, uint32_t *copies, gp_arena *arena,
                             gp_error *error) {
    const size_t d = points->dimensions, size = 2 * points->count;
    double *kept = GP_NEW(arena, double, (points->count * d));
    uint32_t *table = GP_NEW(arena, uint32_t, size); // a kept point's number, plus 1
    GP_TRY(gp_arena_check(arena, error));
    uint32_t distinct = 0;
    for (size_t i = 0; i < points->count; i++) {
        double *point = kept + distinct * d;
        for (size_t axis = 0; axis < d; axis++)
            point[axis] = points->values[i * d + axis] + 0.0; // makes -0 into 0
        size_t place = (hash_point(point, d) >> 32) * size >> 32;
        while (table[place] && memcmp(kept + (table[place] - 1) * d, point, d * sizeof *point) != 0)
            place = (place + 1) % size;
        if (!table[place])
            table[place] = ++distinct;
        copies[table[place] - 1]++;
    }
    *points = (gp_points){kept, distinct, d};
    return GP_OK;
}

// What the estimate adds to `dimensions` times the mean logarithm of the distances.
static double entropy_offset(size_t count, size_t dimensions, size_t k) {
    const double euler = 0.57721566490153286, half = (double)dimensions / 2;
    double digamma = -euler;
    for (size_t i = 1; i < k; i++)
        digamma += 1 / (double)i;
    return log((double)count - 1) + half * log(M_PI) - lgamma(half + 1) - digamma;
}

gp_status gp_entropy_estimate(gp_entropy *entropy, gp_points points, size_t k, gp_pool *pool,
                              gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t total = points.count;
    distances found = {.k = k, .logs = GP_NEW(&scratch, double, total)};
    uint32_t *copies = GP_NEW(&scratch, uint32_t, total);
    GP_TRY(gp_arena_check(&scratch, error));
    if (total > k)
        GP_TRY(find_distances(&found, points, pool, error));
    if (found.tied)
        GP_TRY(merge_equal(&points, copies, &scratch, error));
    if (points.count <= k)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "k = %zu needs at least %zu different points, and there %s %zu", k, k + 1,
                       points.count == 1 ? "is" : "are", points.count);
    if (points.count < total)
        GP_TRY(find_distances(&found, points, pool, error));
    // A point's copies share its volume, so each has less room than a point of average weight.
    long double sum = 0;
    for (size_t i = 0; i < points.count; i++) {
        const double room = (double)points.dimensions * found.logs[i];
        sum += found.tied && copies[i] > 1 ? copies[i] * (room - log(copies[i])) : room;
    }
    entropy->nats = (double)(sum / total) + log((double)total / (double)points.count) +
                    entropy_offset(points.count, points.dimensions, k);
    entropy->repeats = total - points.count;
    return GP_OK;
}

static void keep_distance(void *context, size_t query, const gp_neighbour *neighbours) {
    ((double *)context)[query] = sqrt(neighbours[0].square);
}

// A Latin hypercube: along each axis, one probe in each of GAP_PROBES slices.
static void lay_probes(double *probes, size_t dimensions) {
    for (size_t axis = 0; axis < dimensions; axis++) {
        gp_random random = gp_random_stream(0, axis);
        for (size_t i = 0; i < GAP_PROBES; i++) {
            double *swapped = &probes[gp_random_bits(&random) % (i + 1) * dimensions + axis];
            probes[i * dimensions + axis] = *swapped;
            *swapped = ((double)i + gp_random_uniform(&random)) / GAP_PROBES;
        }
    }
}

gp_status gp_gap_estimate(double *gap, gp_points points, gp_pool *pool, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t d = points.dimensions;
    double *probes = GP_NEW(&scratch, double, (GAP_PROBES * d));
    double *nearest = GP_NEW(&scratch, double, GAP_PROBES);
    GP_TRY(gp_arena_check(&scratch, error));
    lay_probes(probes, d);
    gp_kdtree tree = {0}, queries = {0};
    GP_TRY(gp_kdtree_build(&tree, &scratch, points.values, points.count, d, pool, error));
    GP_TRY(gp_kdtree_build(&queries, &scratch, probes, GAP_PROBES, d, pool, error));
    GP_TRY(
        gp_neighbours_find(&(gp_search){&tree, &queries, 1, keep_distance, nearest}, pool, error));
    double sum = 0;
    for (size_t i = 0; i < GAP_PROBES; i++)
        sum += nearest[i];
    *gap = sum / GAP_PROBES;
    return GP_OK;
}
