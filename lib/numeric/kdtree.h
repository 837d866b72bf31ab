// A balanced k-d tree whose leaves hold their points as SIMD lanes.
#ifndef GP_NUMERIC_KDTREE_H
#define GP_NUMERIC_KDTREE_H

#include "base/arena.h"
#include "base/pool.h"

#include <stdint.h>

enum { GP_LEAF = 64 };

typedef struct {
    size_t axis;
    double value;
} gp_cut;

// Starts as {0}. Point `slot % GP_LEAF` of leaf `slot / GP_LEAF` is in that slot.
typedef struct {
    size_t count, dimensions, leaves;
    double *blocks;  // leaves x dimensions x GP_LEAF; slots beyond `count` are infinite
    uint64_t *order; // by slot: the point's number is in the low half
    double *boxes;   // nodes x dimensions x (low, high)
    gp_cut *splits;  // by node
} gp_kdtree;

// A node, and the leaves under it.
typedef struct {
    uint32_t node, first, leaves;
} gp_branch;

static inline gp_branch gp_kdtree_root(const gp_kdtree *tree) {
    return (gp_branch){.leaves = (uint32_t)tree->leaves};
}

static inline gp_branch gp_branch_child(gp_branch parent, bool upper) {
    const uint32_t half = parent.leaves / 2;
    return upper ? (gp_branch){parent.node + 2 * half, parent.first + half, parent.leaves - half}
                 : (gp_branch){parent.node + 1, parent.first, half};
}

static inline uint32_t gp_kdtree_point(const gp_kdtree *tree, size_t slot) {
    return (uint32_t)tree->order[slot];
}

// Indexes finite points, one a row. It may be called again on the same tree and arena, and reuses
// the memory.
gp_status gp_kdtree_build(gp_kdtree *tree, gp_arena *arena, const double *points, size_t count,
                          size_t dimensions, gp_pool *pool, gp_error *error);

#endif
