#include "numeric/kdtree.h"

#include <math.h>
#include <string.h>

// A split's axis is judged from this many points at most. A branch of few leaves is one task.
enum { SAMPLE = 48, TASK_LEAVES = 16, MOST_TASKS = 256 };

typedef struct {
    gp_kdtree *tree;
    const double *points;
    const gp_branch *branches;
} builder;

static const double *point_in(const builder *build, size_t slot) {
    return build->points + gp_kdtree_point(build->tree, slot) * build->tree->dimensions;
}

// The axis along which a sample of the slots varies most, and a value typical of it.
static gp_cut widest_axis(const builder *build, size_t first, size_t count) {
    const size_t taken = count / 4 < SAMPLE ? count / 4 : SAMPLE, stride = count / taken;
    const double *sample[SAMPLE], *typical = point_in(build, first + count - 1);
    for (size_t i = 0; i < taken; i++)
        sample[i] = point_in(build, first + i * stride);
    gp_cut split = {0, typical[0]};
    double widest = 0;
    for (size_t axis = 0; axis < build->tree->dimensions; axis++) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < taken; i++) {
            const double offset = sample[i][axis] - typical[axis];
            sum += offset;
            squares += offset * offset;
        }
        const double spread = squares - sum * sum / (double)(taken + 1);
        if (spread > widest) {
            widest = spread;
            split = (gp_cut){axis, typical[axis]};
        }
    }
    return split;
}

// The high half of a number, as an integer of the same order.
static uint64_t sort_key(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (-(bits >> 63) | UINT64_C(1) << 63)) & ~(uint64_t)UINT32_MAX;
}

// Moves the keys below `pivot` to the front, without a branch to mispredict, and counts them.
static size_t partition(uint64_t *keys, size_t count, uint64_t pivot) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < pivot;
    }
    return below;
}

static uint64_t middle_of(uint64_t a, uint64_t b, uint64_t c) {
    const uint64_t low = a < b ? a : b, high = a < b ? b : a, capped = c < high ? c : high;
    return capped > low ? capped : low;
}

// Moves the `wanted` smallest of distinct keys to the front.
static void select_smallest(uint64_t *keys, size_t count, size_t wanted) {
    for (uint64_t draw = count; wanted > 0 && wanted < count;) {
        uint64_t picks[3];
        for (size_t i = 0; i < 3; i++) {
            draw = draw * 6364136223846793005U + 1442695040888963407U;
            picks[i] = keys[(draw >> 32) * count >> 32];
        }
        const size_t below = partition(keys, count, middle_of(picks[0], picks[1], picks[2]));
        if (below <= wanted) {
            keys += below;
            count -= below;
            wanted -= below;
        } else {
            count = below;
        }
    }
}

static void split_branch(const builder *build, gp_branch branch) {
    gp_kdtree *tree = build->tree;
    const size_t first = (size_t)branch.first * GP_LEAF, room = (size_t)branch.leaves * GP_LEAF;
    const size_t end = first + room < tree->count ? first + room : tree->count;
    const gp_cut split = widest_axis(build, first, end - first);
    // Keys are short, so they measure from within the branch. Rounding only makes boxes overlap.
    for (size_t slot = first; slot < end; slot++)
        tree->order[slot] =
            sort_key(point_in(build, slot)[split.axis] - split.value) | gp_kdtree_point(tree, slot);
    select_smallest(tree->order + first, end - first, (size_t)(branch.leaves / 2) * GP_LEAF);
    tree->splits[branch.node].axis = split.axis;
}

static double *box_of(const gp_kdtree *tree, gp_branch branch) {
    return tree->boxes + 2 * tree->dimensions * branch.node;
}

static void fill_leaf(const builder *build, gp_branch leaf) {
    const gp_kdtree *tree = build->tree;
    const size_t first = (size_t)leaf.first * GP_LEAF;
    const size_t filled = tree->count - first < GP_LEAF ? tree->count - first : GP_LEAF;
    double *lanes = tree->blocks + first * tree->dimensions, *box = box_of(tree, leaf);
    for (size_t axis = 0; axis < tree->dimensions; axis++, lanes += GP_LEAF) {
        double low = INFINITY, high = -INFINITY;
        for (size_t lane = 0; lane < filled; lane++) {
            const double value = lanes[lane] = point_in(build, first + lane)[axis];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        for (size_t lane = filled; lane < GP_LEAF; lane++)
            lanes[lane] = INFINITY;
        box[2 * axis] = low;
        box[2 * axis + 1] = high;
    }
}

static void join_children(const gp_kdtree *tree, gp_branch branch) {
    const double *lower = box_of(tree, gp_branch_child(branch, false));
    const double *upper = box_of(tree, gp_branch_child(branch, true));
    double *box = box_of(tree, branch);
    for (size_t i = 0; i < 2 * tree->dimensions; i += 2) {
        box[i] = lower[i] < upper[i] ? lower[i] : upper[i];
        box[i + 1] = lower[i + 1] > upper[i + 1] ? lower[i + 1] : upper[i + 1];
    }
    gp_cut *split = &tree->splits[branch.node];
    split->value = (lower[2 * split->axis + 1] + upper[2 * split->axis]) / 2;
}

static void build_branch(const builder *build, gp_branch branch) {
    if (branch.leaves == 1) {
        fill_leaf(build, branch);
        return;
    }
    split_branch(build, branch);
    build_branch(build, gp_branch_child(branch, false));
    build_branch(build, gp_branch_child(branch, true));
    join_children(build->tree, branch);
}

static void split_task(void *context, size_t item, size_t worker) {
    (void)worker;
    const builder *build = context;
    split_branch(build, build->branches[item]);
}

static void build_task(void *context, size_t item, size_t worker) {
    (void)worker;
    const builder *build = context;
    build_branch(build, build->branches[item]);
}

gp_status gp_kdtree_build(gp_kdtree *tree, gp_arena *arena, const double *points, size_t count,
                          size_t dimensions, gp_pool *pool, gp_error *error) {
    if (count > INT32_MAX)
        return GP_FAIL(error, GP_BAD_INPUT, "%zu points: the limit is %d", count, INT32_MAX);
    tree->count = count;
    tree->dimensions = dimensions;
    tree->leaves = (count + GP_LEAF - 1) / GP_LEAF;
    if (count == 0)
        return GP_OK;
    if (!GP_RESERVE(arena, tree->blocks, tree->leaves * dimensions * GP_LEAF) ||
        !GP_RESERVE(arena, tree->order, count) ||
        !GP_RESERVE(arena, tree->boxes, 4 * tree->leaves * dimensions) ||
        !GP_RESERVE(arena, tree->splits, 2 * tree->leaves))
        return gp_arena_check(arena, error);
    for (size_t slot = 0; slot < count; slot++)
        tree->order[slot] = slot;

    // The top of the tree is split a level at a time; a level's branches begin at its width.
    gp_branch top[2 * MOST_TASKS];
    top[1] = gp_kdtree_root(tree);
    size_t width = 1;
    for (; width < MOST_TASKS && top[width].leaves > TASK_LEAVES; width *= 2) {
        gp_parallel(pool, width, split_task, &(builder){tree, points, top + width});
        for (size_t i = 2 * width; i < 4 * width; i++)
            top[i] = gp_branch_child(top[i / 2], i % 2);
    }
    gp_parallel(pool, width, build_task, &(builder){tree, points, top + width});
    for (size_t i = width - 1; i > 0; i--)
        join_children(tree, top[i]);
    return GP_OK;
}
