// What must hold of a design on any model, tried on seeded random oscillators.
#include "design/optimize.h"
#include "numeric/random.h"
#include "ode/system.h"

#include "../support/models.h"
#include "../support/plans.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static gp_error error;

// Factors on the numbers of the input and the position.
typedef struct {
    double input, position;
} units;

static const units plain = {1, 1};

// Some are unstable, some ring faster than their rows, and some have a rate limit or a delay.
static const char *oscillator(gp_arena *arena, uint64_t seed, units in) {
    static const char *const kinds[] = {"hold", "linear", "cubic"};
    gp_random random = gp_random_stream(seed, 1);
    const double w = exp(3.5 * gp_random_uniform(&random));
    const double zeta = 0.7 * gp_random_uniform(&random) - 0.3 / w;
    const double cube = gp_random_uniform(&random), gain = 0.5 + 2 * gp_random_uniform(&random);
    const double rate = seed % 2 ? 2 + 8 * gp_random_uniform(&random) : 1e3;
    return gp_format(arena,
                     "const a = %.17g\nconst b = %.17g\nconst w = %.17g\n"
                     "input u in [-a, a] rate %.17g*a %s\n"
                     "state x in [-b, 0.7*b]\nstate v in [-1, 1]\nstate lag\n"
                     "let y = x/b\nlet power = u/a*v in [-0.5, inf]\n"
                     "x' = w*b*v\nv' = w*(%.17g*%s/a - y - %.17g*y^3 - 2*(%.17g)*v - 0.1*lag)\n"
                     "lag' = y - lag\n",
                     in.input, in.position, w, rate, kinds[seed % 3], gain,
                     seed % 5 ? "u" : "delay(u, 0.07)", cube, zeta);
}

typedef struct {
    gp_model model;
    gp_weights weights;
    gp_plan plan;
} design;

static void make_design(design *d, gp_arena *arena, const char *text, plan_shape shape,
                        gp_design_options options) {
    d->model = model_of(arena, text);
    assert_int_equal(gp_weights_init(&d->weights, arena, &d->model, &error), GP_OK);
    d->plan = random_plan(arena, &d->model, shape);
    if (gp_optimize(&d->plan, arena, &d->model, &d->weights, &options, &error) != GP_OK)
        fail_msg("%s\n%s", text, error.message);
}

// Simulates on a dense even grid of its own. Returns the least room left at a limit of a state.
static double check_run(const design *d, const gp_manoeuvre *run, double margin) {
    enum { PARTS = 97 };
    GP_SCRATCH(arena);
    const gp_model *model = &d->model;
    const size_t rows = (run->rows - 1) * PARTS + 1;
    double *t = GP_NEW(&arena, double, rows);
    for (size_t row = 0; row < rows; row++)
        t[row] = run->t[row / PARTS] + run->t[1] * (double)(row % PARTS) / PARTS;
    gp_course *courses = NULL;
    assert_int_equal(gp_manoeuvre_lay(&courses, &arena, run, model, &error), GP_OK);
    gp_track track = {rows, t, courses, .states = GP_NEW(&arena, double, 3 * rows),
                      .observed = GP_NEW(&arena, double, 2 * rows)};
    memcpy(track.states, run->start, 3 * sizeof(double));
    const gp_ref nodes[] = {node_of(model, "u"), node_of(model, "power")};
    gp_system *system =
        system_of(model, &d->weights, (gp_system_options){nodes, .observed_count = 2});
    assert_true(gp_integrate(system, &track, 1, &(gp_accuracy){.tolerance = 1e-11}));
    gp_observe(system, &track, 1);
    gp_system_free(system);
    double room = INFINITY;
    for (size_t row = 0; row < rows; row++) {
        const double x = track.states[3 * row], v = track.states[3 * row + 1];
        room = fmin(room, fmin(0.85 * (1 - margin) - fabs(x + 0.15), 1 - margin - fabs(v)));
        assert_true(fabs(track.observed[2 * row]) <= 1 + 1e-9);
        assert_true(track.observed[2 * row + 1] >= -0.5 - 1e-9);
    }
    assert_true(room >= -1e-9);
    for (size_t row = 1; row < run->rows; row++)
        assert_true(fabs(run->inputs[row] - run->inputs[row - 1]) <=
                    model->inputs[0].rate * run->t[1]);
    return room;
}

static void an_accepted_plan_keeps_its_limits(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 16; seed++) {
        GP_SCRATCH(arena);
        gp_design_options options = GP_DESIGN_DEFAULTS;
        options.iterations = 80;
        options.method = seed % 8 == 7 ? GP_BY_CMA : GP_BY_GRADIENT;
        options.margin = seed % 4 == 2 ? 0.3 : 0;
        options.fixed_start = seed % 7 == 3;
        // Every eleventh is one run of several windows.
        const plan_shape shape =
            seed % 11 ? (plan_shape){3, 37, 3, 0.1, seed} : (plan_shape){1, 801, 2, 0.1, seed};
        design d;
        make_design(&d, &arena, oscillator(&arena, seed, plain), shape, options);
        double room = INFINITY;
        for (size_t r = 0; r < shape.runs; r++)
            room = fmin(room, check_run(&d, &d.plan.runs[r], options.margin));
        // A plan that kept far from its limits would pass too easily.
        assert_true(room < 0.15);
    }
}

static void a_unit_does_not_change_the_design(void **state) {
    (void)state;
    const units other = {180 / M_PI, 1e-3 / 0.3048};
    for (uint64_t seed = 1; seed <= 6; seed++) {
        GP_SCRATCH(arena);
        gp_design_options options = GP_DESIGN_DEFAULTS;
        options.iterations = 200;
        const plan_shape shape = {3, 37, 3, 0.1, seed};
        design a, b;
        make_design(&a, &arena, oscillator(&arena, seed, plain), shape, options);
        make_design(&b, &arena, oscillator(&arena, seed, other), shape, options);
        for (size_t r = 0; r < shape.runs; r++) {
            const gp_manoeuvre *first = &a.plan.runs[r], *second = &b.plan.runs[r];
            assert_close(second->start[0] / other.position, first->start[0], 1e-9);
            for (size_t row = 0; row < shape.rows; row++)
                assert_close(second->inputs[row] / other.input, first->inputs[row], 1e-9);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_accepted_plan_keeps_its_limits),
        cmocka_unit_test(a_unit_does_not_change_the_design),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
