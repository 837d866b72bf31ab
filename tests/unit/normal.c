// The normal equations, with all their pieces and eliminations, against a Jacobian made of finite
// differences and solved whole.
#include "fit/normal.h"
#include "../support/models.h"
#include "../support/random_model.h"
#include "fit/accuracy.h"
#include "fit/guess.h"
#include "fit/shooting.h"
#include "numeric/dense.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    size_t runs, rows;
    double spacing, window, tau, nudge, tolerance;
} trial;

static gp_error error;

// Random inputs and measurements, some cells empty.
static gp_data make_data(gp_arena *arena, const gp_model *model, trial shape) {
    gp_random random = gp_random_stream(7, 0);
    gp_signals signals;
    assert_int_equal(gp_signals_choose(&signals, arena, model, NULL, &error), GP_OK);
    const size_t width = signals.columns.count;
    gp_run *runs = GP_NEW(arena, gp_run, shape.runs);
    for (size_t r = 0; r < shape.runs; r++) {
        const size_t rows = shape.rows + 3 * r;
        gp_run run = {gp_format(arena, "%zu", r), "made", rows, GP_NEW(arena, double, rows),
                      .values = GP_NEW(arena, double, (rows * width))};
        for (size_t row = 0; row < rows; row++) {
            run.t[row] =
                row ? run.t[row - 1] + shape.spacing * (0.5 + gp_random_uniform(&random)) : 0;
            for (size_t c = 0; c < width; c++) {
                const bool input = c < model->input_count, empty = gp_random_uniform(&random) < 0.2;
                run.values[row * width + c] =
                    empty && row > 0
                        ? NAN
                        : (input ? -1 : 0.2) + (input ? 2 : 1) * gp_random_uniform(&random);
            }
        }
        runs[r] = run;
    }
    gp_data data;
    assert_int_equal(gp_data_make(&data, arena, model, &signals, runs, shape.runs, &error), GP_OK);
    return data;
}

// Weighted residuals, output after output, with 0 where there is none.
static double *residuals_at(gp_arena *arena, gp_fit *p, size_t unknown, double nudge) {
    const size_t rows = p->data->rows;
    double *all = GP_NEW(arena, double, rows * p->model->output_count);
    p->now->unknowns[unknown] += nudge;
    assert_true(gp_simulate_now(p));
    p->now->unknowns[unknown] -= nudge;
    for (size_t o = 0; o < p->model->output_count; o++) {
        double *own = all + o * rows;
        gp_residuals(own, p, o);
        for (size_t row = 0; row < rows; row++)
            own[row] = isnan(own[row]) ? 0 : own[row] / p->sensors[o].level;
        for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++)
            own[p->data->runs[w->run].first_row + w->row + w->active_rows - 1] *=
                sqrt(w->last_weight);
    }
    return all;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void compare(gp_arena *arena, gp_fit *p, trial shape) {
    const size_t n = p->unknown_count, cells = p->data->rows * p->model->output_count;
    double **columns = GP_NEW(arena, double *, n), *matrix = GP_NEW(arena, double, (n * n));
    double *added = GP_NEW(arena, double, n), *expected = GP_NEW(arena, double, n);
    for (size_t j = 0; j < n; j++) {
        const double *below = residuals_at(arena, p, j, -shape.nudge);
        columns[j] = residuals_at(arena, p, j, shape.nudge);
        for (size_t i = 0; i < cells; i++)
            columns[j][i] = (columns[j][i] - below[i]) / (2 * shape.nudge);
    }
    const double *residuals = residuals_at(arena, p, 0, 0);
    gp_normal_build(p, true);
    const double size = sqrt(dot(residuals, residuals, cells));
    double longest = 0;
    for (size_t j = 0; j < n; j++)
        longest = fmax(longest, sqrt(dot(columns[j], columns[j], cells)));
    assert_true(longest > 0 && size > 0);
    for (size_t j = 0; j < n; j++) {
        for (size_t k = 0; k <= j; k++)
            matrix[j * n + k] = dot(columns[j], columns[k], cells);
        const double length = sqrt(matrix[j * n + j]) + 1e-3 * longest;
        expected[j] = dot(columns[j], residuals, cells);
        assert_close(p->normal->gradient[j] / (length * size), expected[j] / (length * size),
                     shape.tolerance);
        assert_close(p->normal->diagonal[j] / (length * length),
                     matrix[j * n + j] / (length * length), shape.tolerance);
        matrix[j * n + j] += added[j] = 0.05 * length * length;
    }
    double *solved = gp_copy(arena, expected, n, sizeof *solved);
    assert_true(gp_cholesky(matrix, n) && gp_normal_factorise(p, added));
    gp_cholesky_solve(expected, matrix, n);
    gp_normal_solve(solved, p);
    for (size_t j = 0; j < n; j++)
        assert_close(solved[j] * sqrt(added[j]) / size, expected[j] * sqrt(added[j]) / size,
                     10 * shape.tolerance);
    gp_cholesky_invert(matrix, n);
    for (size_t j = p->layout->shared; j < gp_start_unknowns(p, 0); j++) {
        const size_t place = j - p->layout->shared, per_run = p->layout->per_run;
        assert_close(gp_normal_run_variance(p, place / per_run, place % per_run) /
                         matrix[j * n + j],
                     1, 10 * shape.tolerance);
    }
}

// Returns whether the model proved stiff.
static bool check(gp_arena *arena, const gp_model *model, const gp_weights *weights, trial shape) {
    const gp_data data = make_data(arena, model, shape);
    GP_OWNED_FIT(p);
    const gp_fit_options options = {.window = shape.window};
    assert_int_equal(gp_fit_create(&p, model, &data, weights, &options, &error), GP_OK);
    p->accuracy.tolerance = 1e-11;
    gp_fit_set_horizon(p, shape.tau);
    compare(arena, p, shape);
    return p->now->tracks->stiff;
}

static bool check_text(const char *text, trial shape) {
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, text);
    gp_weights weights;
    assert_int_equal(gp_weights_init(&weights, &arena, &model, &error), GP_OK);
    gp_guess_draw(&weights, &model, 1, 0);
    return check(&arena, &model, &weights, shape);
}

static const char *const RICH = "input u cubic\n"
                                "state x in [-2, 2]\nstate v in [-2, 2]\nstate drive\nstate idle\n"
                                "param k = 2 log\nparam c = 0.05\n"
                                "param bias = 0.1 per run\nparam gain = 1.5 log per run\n"
                                "net f(x, v) hidden 3 2 scale 4\nnet g(x) hidden 2\n"
                                "drive' = 5*(u - drive)\nidle' = x\nx' = v\n"
                                "v' = gain*drive - k*x - c*v + f(x, v) - 0.5*f(v, x)\n"
                                "output y = x + bias + g(v) noise 5%\n"
                                "output e = 1 + x^2 + c*u^2 log\noutput v\n";

static void long_runs_in_pieces(void **state) {
    (void)state;
    check_text(RICH, (trial){2, 800, 0.01, 0, 1, 1e-5, 1e-6});
}

static void windows_and_a_short_horizon(void **state) {
    (void)state;
    check_text(RICH, (trial){3, 40, 0.05, 0.7, 0.63, 1e-5, 1e-6});
}

static void stiff_model(void **state) {
    (void)state;
    assert_true(check_text("input u linear\nstate a\nstate b\nparam fast = 1e6 log\nparam k = 2\n"
                           "a' = fast*(sin(b) + u - a) \nb' = -k*a - b^3\n"
                           "output b\noutput y = a*b\n",
                           (trial){1, 12, 0.1, 0, 1, 1e-4, 1e-5}));
}

static void delays(void **state) {
    (void)state;
    check_text("input u\ninput w cubic\nstate x\nparam lag = 0.137\nparam share = 0.3 log\n"
               "x' = sin(x)*delay(u, lag) + delay(w, lag*share) - x\n"
               "output y = x + delay(w, 2*lag)\n",
               (trial){2, 30, 0.1, 0, 1, 1e-6, 1e-4});
}

// Without the jumps' own terms these derivatives are wrong by far more than the tolerance.
static void friction_that_reverses_and_sticks(void **state) {
    (void)state;
    check_text("input u\nstate x\nstate v\nparam dry = 0.4\nparam k = 9\n"
               "x' = v\nv' = u - k*x - dry*sign(v)\noutput x\n",
               (trial){1, 40, 0.1, 0, 1, 1e-3, 0.01});
}

static void random_models(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        random_model made;
        random_model_create(&made, seed, false);
        // The probes may jump, so the states are measured instead.
        gp_output outputs[RANDOM_PROBES];
        gp_model model = made.model;
        model.outputs = outputs;
        model.output_count = model.state_count < RANDOM_PROBES ? model.state_count : RANDOM_PROBES;
        for (size_t o = 0; o < model.output_count; o++)
            outputs[o] = (gp_output){model.states[o].name, model.states[o].node, .noise = 1};
        check(&made.arena, &model, &made.weights, (trial){2, 8, 0.1, 0, 1, 1e-5, 1e-3});
        random_model_free(&made);
    }
}

// A trial simulates its pieces side by side, and must end where one run after another does.
static void pieces_side_by_side_match_the_whole_run(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, RICH);
    gp_weights weights;
    assert_int_equal(gp_weights_init(&weights, &arena, &model, &error), GP_OK);
    gp_guess_draw(&weights, &model, 1, 0);
    const gp_data data = make_data(&arena, &model, (trial){1, 4000, .spacing = 0.005});
    GP_OWNED_FIT(p);
    assert_int_equal(gp_fit_create(&p, &model, &data, &weights, &(gp_fit_options){0}, &error),
                     GP_OK);
    p->accuracy.tolerance = 1e-6;
    gp_fit_set_horizon(p, 1);
    assert_true(gp_simulate_now(p));
    gp_accuracy_resize(p, true);
    gp_normal_build(p, false);
    const double before = p->now->misfit;
    for (size_t j = 0; j < p->unknown_count; j++)
        p->trial->unknowns[j] = p->now->unknowns[j] + 2e-3 * sin((double)j);
    assert_true(gp_simulate_trial(p));
    const double side_by_side = p->trial->misfit;
    gp_fit_swap_points(p);
    assert_true(gp_simulate_now(p));
    assert_true(fabs(p->now->misfit / before - 1) > 1e-4);
    assert_close(side_by_side, p->now->misfit, 1e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_runs_in_pieces),
        cmocka_unit_test(windows_and_a_short_horizon),
        cmocka_unit_test(stiff_model),
        cmocka_unit_test(delays),
        cmocka_unit_test(friction_that_reverses_and_sticks),
        cmocka_unit_test(random_models),
        cmocka_unit_test(pieces_side_by_side_match_the_whole_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
