// Exact nearest neighbours by Euclidean distance.
#ifndef GP_NUMERIC_NEIGHBOURS_H
#define GP_NUMERIC_NEIGHBOURS_H

#include "numeric/isa.h"
#include "numeric/kdtree.h"

typedef struct {
    double square; // of the distance; infinite if the tree has too few points
    uint32_t point;
} gp_neighbour;

// Receives a query's `k` neighbours, the nearest first. Called from any thread, once a query.
typedef void gp_neighbours_visit(void *context, size_t query, const gp_neighbour *neighbours);

typedef struct {
    const gp_kdtree *points;  // at least one
    const gp_kdtree *queries; // if these are `points`, no point is its own neighbour
    size_t k;
    gp_neighbours_visit *visit;
    void *context;
} gp_search;

gp_status gp_neighbours_find(const gp_search *search, gp_pool *pool, gp_error *error);

// The doubles that a query needs while it searches: k squares and k slots, each in whole vectors
// after a vector of zeros.
static inline size_t gp_list_size(size_t k) {
    return 2 * GP_MOST_LANES * (1 + (k + GP_MOST_LANES - 1) / GP_MOST_LANES);
}

// Answers one leaf of queries. `lists` has room for GP_LEAF of them, and `found` for k.
typedef void gp_leaf_search(const gp_search *search, size_t leaf, double *lists,
                            gp_neighbour *found);
GP_KERNEL_DECLARE(gp_leaf_search, gp_search_leaf);

#endif
