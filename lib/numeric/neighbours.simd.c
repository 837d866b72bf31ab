// A leaf of queries walks the tree together. At a box the lanes are the queries; at a leaf they
// are its points.
#include "numeric/neighbours.h"
#include "numeric/vector.h"

#include <math.h>

// A leaf's lanes are taken a few vectors at a time, so that their sums stay in registers.
enum { VECTORS = 8, STRIP = VECTORS * GP_LANES };

typedef uint64_t lane_set;

typedef struct {
    double bounds[GP_LEAF];  // each query's kth square so far
    uint32_t homes[GP_LEAF]; // the leaf that each query searched first
    const gp_kdtree *tree;
    const double *queries; // dimensions x GP_LEAF
    double *lists;         // of each query's nearest so far
    size_t k;
} walk;

static inline size_t first_lane(lane_set lanes) {
    return (size_t)__builtin_ctzll(lanes);
}

// Shifts a sorted list of squares, and their slots after it, a vector at a time from the far end.
// Short lists never mispredict a branch this way.
static inline void insert(double *squares, size_t k, double square, size_t slot) {
    enum { SHORT_LIST = 32 };
    double *slots = squares + gp_list_size(k) / 2;
    const gp_vec added = gp_splat(square), place = gp_splat((double)slot);
    for (size_t i = (k + GP_LANES - 1) / GP_LANES * GP_LANES; i > 0;) {
        i -= GP_LANES;
        const gp_vec own = gp_load(squares + i), before = gp_load(squares + i - 1);
        gp_store(squares + i, gp_max(before, gp_min(own, added)));
        gp_store(slots + i, gp_select(before > added, gp_load(slots + i - 1),
                                      gp_select(own > added, place, gp_load(slots + i))));
        if (k > SHORT_LIST && before[0] <= square)
            break;
    }
}

static inline double *list_of(const walk *walker, size_t query) {
    return walker->lists + query * gp_list_size(walker->k) + GP_MOST_LANES;
}

// Fills the squared distances from a query to a leaf's points. Returns those within its bound.
static inline lane_set measure(double *squares, const walk *walker, size_t query, size_t leaf) {
    const size_t dimensions = walker->tree->dimensions;
    const double *block = walker->tree->blocks + leaf * dimensions * GP_LEAF;
    const gp_vec bound = gp_splat(walker->bounds[query]);
    lane_set within = 0;
    for (size_t strip = 0; strip < GP_LEAF; strip += STRIP) {
        gp_vec sums[VECTORS] = {0};
        for (size_t row = 0; row < dimensions * GP_LEAF; row += GP_LEAF) {
            const gp_vec from = gp_splat(walker->queries[row + query]);
#pragma GCC unroll 8
            for (size_t v = 0; v < VECTORS; v++) {
                const gp_vec offset = from - gp_load(block + row + strip + v * GP_LANES);
                sums[v] += offset * offset;
            }
        }
#pragma GCC unroll 8
        for (size_t v = 0; v < VECTORS; v++) {
            gp_store(squares + strip + v * GP_LANES, sums[v]);
            within |= (lane_set)gp_lanes_below(sums[v], bound) << (strip + v * GP_LANES);
        }
    }
    return within;
}

static inline void admit(walk *walker, size_t query, size_t leaf, const double *squares,
                         lane_set candidates) {
    double *list = list_of(walker, query);
    for (; candidates; candidates &= candidates - 1) {
        const size_t lane = first_lane(candidates);
        insert(list, walker->k, squares[lane], leaf * GP_LEAF + lane);
    }
    walker->bounds[query] = list[walker->k - 1];
}

// Those of the `active` queries that a box may still have a neighbour for.
static inline lane_set reaching(const walk *walker, const double *box, lane_set active) {
    const size_t dimensions = walker->tree->dimensions;
    lane_set near = 0;
    for (size_t strip = 0; strip < GP_LEAF; strip += STRIP) {
        gp_vec sums[VECTORS] = {0};
        for (size_t axis = 0; axis < dimensions; axis++) {
            const gp_vec low = gp_splat(box[2 * axis]), high = gp_splat(box[2 * axis + 1]);
#pragma GCC unroll 8
            for (size_t v = 0; v < VECTORS; v++) {
                const gp_vec from =
                    gp_load(walker->queries + axis * GP_LEAF + strip + v * GP_LANES);
                const gp_vec offset = from - gp_min(gp_max(from, low), high);
                sums[v] += offset * offset;
            }
        }
#pragma GCC unroll 8
        for (size_t v = 0; v < VECTORS; v++) {
            const size_t lane = strip + v * GP_LANES;
            near |= (lane_set)gp_lanes_below(sums[v], gp_load(walker->bounds + lane)) << lane;
        }
    }
    return near & active;
}

static inline bool mostly_above(const walk *walker, gp_cut split, lane_set active) {
    lane_set above = 0;
    for (size_t lane = 0; lane < GP_LEAF; lane += GP_LANES)
        above |= (lane_set)gp_lanes_below(gp_splat(split.value),
                                          gp_load(walker->queries + split.axis * GP_LEAF + lane))
                 << lane;
    return __builtin_popcountll(above & active) > __builtin_popcountll(~above & active);
}

static void descend(walk *walker, gp_branch branch, lane_set active) {
    const gp_kdtree *tree = walker->tree;
    active = reaching(walker, tree->boxes + 2 * tree->dimensions * branch.node, active);
    if (active && branch.leaves > 1) {
        const bool upper = mostly_above(walker, tree->splits[branch.node], active);
        descend(walker, gp_branch_child(branch, upper), active);
        descend(walker, gp_branch_child(branch, !upper), active);
        return;
    }
    for (; active; active &= active - 1) {
        const size_t query = first_lane(active);
        if (walker->homes[query] == branch.first)
            continue;
        double squares[GP_LEAF];
        const lane_set candidates = measure(squares, walker, query, branch.first);
        if (candidates)
            admit(walker, query, branch.first, squares, candidates);
    }
}

static uint32_t leaf_around(const walk *walker, size_t query) {
    gp_branch branch = gp_kdtree_root(walker->tree);
    while (branch.leaves > 1) {
        const gp_cut split = walker->tree->splits[branch.node];
        branch =
            gp_branch_child(branch, walker->queries[split.axis * GP_LEAF + query] > split.value);
    }
    return branch.first;
}

// The lanes that hold the `k` least of a leaf's squares, and perhaps a few more: none of them can
// exceed the kth least of the vectors' lane-wise minima.
static lane_set least_lanes(const double *squares, size_t k) {
    if (k > GP_LANES)
        return ~(lane_set)0;
    gp_vec least = gp_load(squares);
    for (size_t lane = GP_LANES; lane < GP_LEAF; lane += GP_LANES)
        least = gp_min(least, gp_load(squares + lane));
    double bound = INFINITY;
    for (size_t lane = 0; lane < GP_LANES; lane++) {
        const size_t beyond =
            (size_t)__builtin_popcountll(gp_lanes_below(gp_splat(least[lane]), least));
        const double enough = beyond + k <= GP_LANES ? least[lane] : INFINITY;
        bound = enough < bound ? enough : bound;
    }
    lane_set beyond = 0;
    for (size_t lane = 0; lane < GP_LEAF; lane += GP_LANES)
        beyond |= (lane_set)gp_lanes_below(gp_splat(bound), gp_load(squares + lane)) << lane;
    return ~beyond;
}

// A first bound from the query's own leaf makes the order of the shared walk matter little.
static void search_home(walk *walker, size_t query, uint32_t home, bool among_points) {
    double squares[GP_LEAF];
    walker->homes[query] = home;
    measure(squares, walker, query, home);
    if (among_points)
        squares[query] = INFINITY;
    admit(walker, query, home, squares, least_lanes(squares, walker->k));
}

void GP_KERNEL(gp_search_leaf)(const gp_search *search, size_t leaf, double *lists,
                               gp_neighbour *found) {
    const gp_kdtree *tree = search->points, *queries = search->queries;
    const size_t first = leaf * GP_LEAF, k = search->k;
    const size_t count = queries->count - first < GP_LEAF ? queries->count - first : GP_LEAF;
    walk walker = {.tree = tree,
                   .queries = queries->blocks + first * queries->dimensions,
                   .lists = lists,
                   .k = k};

    for (size_t query = 0; query < count; query++) {
        double *list = list_of(&walker, query);
        for (size_t i = 0; i < k; i += GP_LANES)
            gp_store(list + i, gp_splat(INFINITY));
        walker.bounds[query] = INFINITY;
        search_home(&walker, query, queries == tree ? (uint32_t)leaf : leaf_around(&walker, query),
                    queries == tree);
    }
    descend(&walker, gp_kdtree_root(tree),
            count < GP_LEAF ? ((lane_set)1 << count) - 1 : ~(lane_set)0);
    for (size_t query = 0; query < count; query++) {
        const double *list = list_of(&walker, query), *slots = list + gp_list_size(k) / 2;
        for (size_t i = 0; i < k; i++)
            found[i] = (gp_neighbour){list[i],
                                      gp_kdtree_point(tree, isinf(list[i]) ? 0 : (size_t)slots[i])};
        search->visit(search->context, gp_kdtree_point(queries, first + query), found);
    }
}
