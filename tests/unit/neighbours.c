#include "numeric/neighbours.h"
#include "numeric/entropy.h"
#include "numeric/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef enum { UNIFORM, CLUSTERED, REPEATED, CURVE, LATTICE, DECAYING, SHAPES } shape;

static gp_error error;

static gp_points make_points(gp_arena *arena, shape kind, size_t count, size_t d, uint64_t seed) {
    double *values = GP_NEW(arena, double, (count * d));
    gp_random random = gp_random_stream(seed, kind);
    for (size_t i = 0; i < count; i++) {
        gp_random centre =
            gp_random_stream(7, gp_random_bits(&random) % (kind == REPEATED ? 40 : 5));
        for (size_t axis = 0; axis < d; axis++) {
            const double any = gp_random_uniform(&random), near = gp_random_uniform(&centre);
            const double wave = sin(0.01 * (double)i * sqrt((double)axis + 2));
            const double choices[SHAPES] = {any,  near + 1e-10 * any, near,
                                            wave, floor(4 * any),     wave * exp(-0.1 * (double)i)};
            values[i * d + axis] = choices[kind];
        }
    }
    return (gp_points){values, count, d};
}

static double square_between(const double *a, const double *b, size_t d) {
    double sum = 0;
    for (size_t axis = 0; axis < d; axis++)
        sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

// The k least squares from a point to all but point `skipped`, by insertion.
static void brute_force(double *least, size_t k, const double *from, gp_points points,
                        size_t skipped) {
    for (size_t j = 0; j < k; j++)
        least[j] = INFINITY;
    for (size_t i = 0; i < points.count; i++) {
        const double square =
            square_between(from, points.values + i * points.dimensions, points.dimensions);
        if (i == skipped || square >= least[k - 1])
            continue;
        size_t j = k - 1;
        for (; j > 0 && least[j - 1] > square; j--)
            least[j] = least[j - 1];
        least[j] = square;
    }
}

typedef struct {
    gp_neighbour *found;
    size_t k;
} answers;

static void keep(void *context, size_t query, const gp_neighbour *neighbours) {
    const answers *all = context;
    memcpy(all->found + query * all->k, neighbours, all->k * sizeof *neighbours);
}

static void check_search(gp_points points, gp_points queries, size_t k, gp_pool *pool) {
    GP_SCRATCH(arena);
    const size_t d = points.dimensions;
    const bool own = points.values == queries.values;
    gp_kdtree tree = {0}, other = {0};
    assert_int_equal(gp_kdtree_build(&tree, &arena, points.values, points.count, d, pool, &error),
                     0);
    assert_int_equal(
        gp_kdtree_build(&other, &arena, queries.values, queries.count, d, pool, &error), 0);
    answers all = {GP_NEW(&arena, gp_neighbour, queries.count * k), k};
    double *least = GP_NEW(&arena, double, k);
    const gp_search search = {&tree, own ? &tree : &other, k, keep, &all};
    assert_int_equal(gp_neighbours_find(&search, pool, &error), GP_OK);
    for (size_t q = 0; q < queries.count; q += 1 + queries.count / 150) {
        const double *from = queries.values + q * d;
        brute_force(least, k, from, points, own ? q : SIZE_MAX);
        for (size_t j = 0; j < k; j++) {
            const gp_neighbour found = all.found[q * k + j];
            assert_int_equal(isinf(found.square), isinf(least[j]));
            if (isinf(least[j]))
                continue;
            const double actual = square_between(from, points.values + found.point * d, d);
            assert_true(fabs(found.square - least[j]) <= 1e-14 * least[j] + 1e-300);
            assert_true(fabs(actual - least[j]) <= 1e-14 * least[j] + 1e-300);
            assert_false(own && found.point == q);
        }
    }
}

static void search_equals_brute_force(void **state) {
    static const size_t cases[][3] = {{1, 2, 1},   {2, 1, 3},    {65, 3, 2},   {64, 2, 40},
                                      {700, 1, 1}, {900, 17, 4}, {5000, 3, 9}, {2500, 8, 1}};
    for (shape kind = 0; kind < SHAPES; kind++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            GP_SCRATCH(arena);
            const gp_points points = make_points(&arena, kind, cases[i][0], cases[i][1], i);
            check_search(points, points, cases[i][2], *state);
            check_search(points, make_points(&arena, UNIFORM, 70, cases[i][1], 99), cases[i][2],
                         *state);
        }
}

static double entropy_of(gp_points points, size_t k, gp_pool *pool) {
    gp_entropy entropy = {0};
    assert_int_equal(gp_entropy_estimate(&entropy, points, k, pool, &error), GP_OK);
    return entropy.nats;
}

static void entropy_equals_its_formula(void **state) {
    // The unit ball's volume, and the digamma function at 1, 2 and 5.
    const struct {
        size_t d, k;
        double volume, digamma;
    } cases[] = {{1, 2, 2, 0.42278433509846714},
                 {3, 1, 4 * M_PI / 3, -0.57721566490153286},
                 {8, 5, pow(M_PI, 4) / 24, 1.5061176684318005}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        GP_SCRATCH(arena);
        const size_t d = cases[i].d, k = cases[i].k;
        const gp_points points = make_points(&arena, UNIFORM, 1000, d, i);
        double least[5], expected = log(999 * cases[i].volume) - cases[i].digamma;
        for (size_t q = 0; q < 1000; q++) {
            brute_force(least, k, points.values + q * d, points, q);
            expected += (double)d * log(least[k - 1]) / 2000;
        }
        assert_true(fabs(entropy_of(points, k, *state) - expected) < 1e-11);
        assert_true(entropy_of(points, k, *state) == entropy_of(points, k, NULL));
    }
}

static void entropy_nears_the_closed_forms(void **state) {
    enum { COUNT = 40000 };
    GP_SCRATCH(arena);
    assert_true(fabs(entropy_of(make_points(&arena, UNIFORM, COUNT, 2, 1), 3, *state)) < 0.02);
    double *normals = GP_NEW(&arena, double, 3 * COUNT);
    gp_random random = gp_random_stream(3, 0);
    for (size_t i = 0; i < 3 * COUNT; i++)
        normals[i] = 2 * gp_random_normal(&random);
    const double expected = 1.5 * log(2 * M_PI * M_E * 4);
    assert_true(fabs(entropy_of((gp_points){normals, COUNT, 3}, 3, *state) - expected) < 0.04);
}

static void equal_points_share_their_volume(void **state) {
    const double once[] = {0, 1, 3}, twice[] = {3, 0, 1, -0.0, 1, 3}, heaped[] = {0, 0, 0, 0, 1, 3};
    const double plain = entropy_of((gp_points){once, 3, 1}, 1, *state);
    gp_entropy entropy;
    assert_int_equal(gp_entropy_estimate(&entropy, (gp_points){twice, 6, 1}, 1, NULL, &error), 0);
    assert_int_equal(entropy.repeats, 3);
    assert_true(fabs(entropy.nats - plain) < 1e-14);
    // The distances are 1, 1 and 2, and the weights 4, 1 and 1 against an average of 2.
    const double expected = (4 * log(1 / 2.0) + log(2.0) + log(4.0)) / 6 + plain - log(2) / 3;
    assert_true(fabs(entropy_of((gp_points){heaped, 6, 1}, 1, NULL) - expected) < 1e-14);
    assert_int_equal(gp_entropy_estimate(&entropy, (gp_points){heaped, 4, 1}, 1, NULL, &error),
                     GP_BAD_INPUT);
}

static void gap_nears_the_closed_forms(void **state) {
    const double pair[] = {0.25, 0.75}, centre[] = {0.5, 0.5};
    double gap = 0;
    assert_int_equal(gp_gap_estimate(&gap, (gp_points){pair, 2, 1}, *state, &error), GP_OK);
    assert_true(fabs(gap - 0.125) < 1e-6);
    assert_int_equal(gp_gap_estimate(&gap, (gp_points){centre, 1, 2}, *state, &error), GP_OK);
    assert_true(fabs(gap - (sqrt(2) + asinh(1)) / 6) < 1e-3);
}

static int make_pool(void **state) {
    return gp_pool_create((gp_pool **)state, 3, &error);
}

static int free_pool(void **state) {
    gp_pool_free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(search_equals_brute_force),
        cmocka_unit_test(entropy_equals_its_formula),
        cmocka_unit_test(entropy_nears_the_closed_forms),
        cmocka_unit_test(equal_points_share_their_volume),
        cmocka_unit_test(gap_nears_the_closed_forms),
    };
    return cmocka_run_group_tests(tests, make_pool, free_pool);
}
