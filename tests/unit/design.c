// The parts of the optimiser, each against a closed form or finite differences.
#include "design/leverage.h"
#include "design/merit.h"
#include "numeric/random.h"

#include "../support/models.h"
#include "../support/plans.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static gp_error error;

typedef struct {
    gp_arena arena;
    gp_model model;
    gp_weights weights;
    gp_coordinates coordinates;
    gp_problem problem;
    gp_plan plan;
} bench;

static void set_up(bench *b, const char *text, plan_shape shape, gp_settings end) {
    *b = (bench){0};
    b->model = model_of(&b->arena, text);
    assert_int_equal(gp_weights_init(&b->weights, &b->arena, &b->model, &error), GP_OK);
    assert_int_equal(gp_coordinates_choose(&b->coordinates, &b->arena, &b->model, NULL, 0, &error),
                     0);
    const gp_problem_options options = {&b->coordinates, .end = end};
    assert_int_equal(
        gp_problem_create(&b->problem, &b->arena, &b->model, &b->weights, &options, &error), GP_OK);
    b->plan = random_plan(&b->arena, &b->model, shape);
}

static void tear_down(bench *b) {
    gp_system_free(b->problem.system);
    gp_arena_free(&b->arena);
}

static const gp_verdict *audit(bench *b) {
    gp_verdict *verdicts = NULL;
    assert_int_equal(gp_audit_plan(&verdicts, &b->arena, &b->plan, &b->problem, &error), GP_OK);
    return verdicts;
}

// x = sin(2 pi t) is 0 in every row, and reaches 1 between them.
static void the_audit_sees_between_rows(void **state) {
    (void)state;
    static const double bounds[] = {0.9, 1 - 1e-6, 1 + 1e-6};
    for (size_t i = 0; i < 3; i++) {
        GP_SCRATCH(arena);
        bench b;
        set_up(&b,
               gp_format(&arena, "state x in [-2, %.9g]\nstate v = 1\nx' = 2*pi*v\nv' = -2*pi*x\n",
                         bounds[i]),
               (plan_shape){1, 4, 1, 1, 0}, (gp_settings){0});
        const gp_verdict *verdict = audit(&b);
        assert_int_equal(verdict->excess > 0, bounds[i] < 1);
        assert_close(verdict->reaches[0].values[GP_HIGHEST], 1, 1e-3);
        assert_close(fmod(verdict->reaches[0].times[GP_HIGHEST], 1), 0.25, 0.01);
        tear_down(&b);
    }
}

// The product grows until the input drops at t = 1, so no row has its peak.
static void the_audit_sees_a_let_just_before_a_jump(void **state) {
    (void)state;
    bench b;
    set_up(&b, "input u in [0, 1]\nstate x\nx' = 1\nlet work = u*x in [0, 0.999]\n",
           (plan_shape){1, 3, 1, 1, 0}, (gp_settings){0});
    memcpy(b.plan.runs[0].inputs, (double[]){1, 0, 0}, 3 * sizeof(double));
    const gp_verdict *verdict = audit(&b);
    assert_int_equal(gp_verdict_explain(verdict, &b.problem, "a", 0, &error), GP_FAILED);
    assert_contains(error.message, "work <= 0.999");
    assert_close(verdict->excess, 0.001 / 0.999, 1e-5);
    tear_down(&b);
}

static void a_value_that_rests_on_its_limit_keeps_it(void **state) {
    (void)state;
    bench b;
    set_up(&b, "state x in [0, 9]\nx' = 1\nlet y = max(min(3*sin(5*x), 1), -1) in [-1, 1]\n",
           (plan_shape){1, 9, 1, 1, 0}, (gp_settings){0});
    assert_true(audit(&b)->excess == 0);
    tear_down(&b);
}

static void holds_are_read_from_any_kind_of_input(void **state) {
    (void)state;
    static const char *const kinds[] = {"hold", "linear", "cubic"};
    for (size_t i = 0; i < 3; i++) {
        GP_SCRATCH(arena);
        const gp_model model =
            model_of(&arena, gp_format(&arena, "input u in [0, 1] %s\n", kinds[i]));
        const gp_plan plan = random_plan(&arena, &model, (plan_shape){1, 53, 7, 0.1, i});
        gp_holds holds;
        size_t usual = 0;
        assert_int_equal(gp_holds_find(&holds, &usual, &arena, &plan, &model, NAN, &error), GP_OK);
        assert_int_equal(usual, 7);
        assert_memory_equal(holds.rows, ((size_t[]){0, 7, 14, 21, 28, 35, 42, 49, 52}),
                            9 * sizeof(size_t));
    }
}

static double total_score(gp_spread *spread, gp_points points) {
    double scores[64], sum = 0;
    assert_int_equal(gp_spread_score(scores, spread, points, &error), GP_OK);
    for (size_t i = 0; i < points.count; i++)
        sum += scores[i];
    return sum;
}

static void the_sharpest_spread_has_the_scores_gradient(void **state) {
    (void)state;
    double values[128], gradient[128];
    gp_random random = gp_random_stream(5, 0);
    for (size_t i = 0; i < 128; i++)
        values[i] = gp_random_uniform(&random);
    const gp_points points = {values, 64, 2};
    for (size_t k = 1; k <= 3; k++) {
        gp_spread spread = {.k = k};
        assert_int_equal(gp_spread_gradient(gradient, &spread, points, 24, &error), GP_OK);
        for (size_t i = 0; i < 128; i++) {
            const double value = values[i];
            values[i] = value + 1e-7;
            const double above = total_score(&spread, points);
            values[i] = value - 1e-7;
            assert_close(gradient[i], (above - total_score(&spread, points)) / 2e-7, 1e-5);
            values[i] = value;
        }
        gp_arena_free(&spread.arena);
    }
}

static void fixed_points_count_as_neighbours(void **state) {
    (void)state;
    const double moving[] = {0, 5}, fixed[] = {9, 1, 7, -8};
    gp_spread spread = {.k = 2};
    assert_int_equal(gp_spread_fix(&spread, (gp_points){fixed, 4, 1}, &error), GP_OK);
    assert_close(total_score(&spread, (gp_points){moving, 2, 1}), log(5) + log(4), 1e-8);
    gp_arena_free(&spread.arena);
}

static size_t no_memory(size_t variables) {
    return 0 * variables;
}

static double penalty_with(gp_window *window, size_t variable, double change) {
    window->legs[0].x[variable] += change;
    assert_int_equal(gp_merit_evaluate(window, &(gp_merit){.end_weight = 3}, &error), GP_OK);
    window->legs[0].x[variable] -= change;
    return window->legs[0].penalty;
}

// Ranges, a let, a spline's overshoot and rate, and an end are all broken here.
static void the_penalty_has_its_gradient(void **state) {
    (void)state;
    bench b;
    const gp_settings end = {{(const char *[]){"x"}, 1}, {(double[]){0.1}, 1}};
    set_up(&b,
           "input a in [-1, 1]\ninput b in [0, 4] linear\ninput c in [-2, 2] rate 5 cubic\n"
           "state x in [-0.3, 0.3]\nstate v in [-0.6, 0.6]\nlet p = a*v in [-0.3, 0.3]\n"
           "x' = v\nv' = a + 0.3*(b - 2) + 0.5*delay(c, 0.13) - 3*sin(x) - v\n",
           (plan_shape){1, 41, 4, 0.1, 3}, end);
    gp_holds holds;
    assert_int_equal(gp_holds_lay(&holds, &b.arena, b.plan.runs, 0.4, &error), GP_OK);
    gp_sketch sketch;
    const gp_sketch_options options = {&b.problem, &holds, (bool[2]){0}, 4, 10, no_memory};
    assert_int_equal(gp_sketch_create(&sketch, &b.arena, &b.plan, &options, &error), GP_OK);
    gp_sketch_reset(&sketch, &b.plan, 0.9, 1);
    gp_window window = {0};
    assert_int_equal(gp_window_open(&window, &sketch, (gp_window_place){0, 10, 3}, &error), GP_OK);
    const gp_leg *leg = window.legs;
    assert_int_equal(leg->count, 2 + 10 + 11 + 11);
    assert_int_equal(
        gp_merit_evaluate(&window, &(gp_merit){.end_weight = 3, .gradient = true}, &error), 0);
    assert_int_equal(leg->trusted, window.tracks[0].rows);
    for (size_t j = 0; j < leg->count; j++) {
        const double slope =
            (penalty_with(&window, j, 1e-6) - penalty_with(&window, j, -1e-6)) / 2e-6;
        assert_true(slope != 0);
        assert_close(-leg->gradient[j], slope, 1e-5);
    }
    gp_window_close(&window);
    tear_down(&b);
}

// With one probe s, the inverse metric is I - s s' / (1 + s's).
static void leverage_damps_its_own_direction(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    gp_leverage *leverage = gp_alloc(&arena, gp_leverage_doubles(3), sizeof(double));
    double x[] = {0.5, 0.5, 0.5}, probe[] = {30, 30, 0}, spare[6];
    gp_leg leg = {.start_count = 3, .count = 3, .x = x, .gradient = probe};
    gp_leverage_learn(leverage, &leg, 5, 1);
    const double force[] = {0.2, 0, 0.1}, common = 0.2 * 900 / 1801;
    assert_close(gp_leverage_product(leverage, force, force, 3), 0.05 - 0.2 * common, 1e-12);
    gp_leverage_move(&leg, leverage, force, spare, &(gp_model){0});
    assert_close(x[0], 0.7 - common, 1e-12);
    assert_close(x[1], 0.5 - common, 1e-12);
    assert_close(x[2], 0.6, 1e-12);
    // When one of the pair stops at its bound, the other stops too.
    x[0] = 0.99;
    x[1] = 0.5;
    gp_leverage_move(&leg, leverage, force, spare, &(gp_model){0});
    assert_close(x[0], 1, 0);
    assert_close(x[1], 0.5 - 0.01 * 900 / 901, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_audit_sees_between_rows),
        cmocka_unit_test(the_audit_sees_a_let_just_before_a_jump),
        cmocka_unit_test(a_value_that_rests_on_its_limit_keeps_it),
        cmocka_unit_test(holds_are_read_from_any_kind_of_input),
        cmocka_unit_test(the_sharpest_spread_has_the_scores_gradient),
        cmocka_unit_test(fixed_points_count_as_neighbours),
        cmocka_unit_test(the_penalty_has_its_gradient),
        cmocka_unit_test(leverage_damps_its_own_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
