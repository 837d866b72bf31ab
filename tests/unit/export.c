// Exported C, compiled and loaded, against the engine on random models.
#include "export/export.h"
#include "../support/models.h"
#include "../support/random_model.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { MODELS = 16, ROWS = 12, STEPS = 3, ROOM = 8 };

typedef void vector_function(double *, double, const double *, const double *, const double *);
typedef void slope_function(double *, double *, double, const double *, const double *,
                            const double *);
typedef void step_function(double *, double, double, const double *, const double *,
                           const double *);

static void compile(const random_model *made, bool single, const char *flags) {
    GP_SCRATCH(arena);
    gp_bytes source;
    gp_error error;
    if (gp_export(&source, &arena, &made->model, &made->weights,
                  &(gp_export_options){.single = single}, &error) != GP_OK)
        fail_msg("%s", error.message);
    FILE *compiler = popen(gp_format(&arena,
                                     "cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion "
                                     "-Wdouble-promotion -Werror -x c - %s",
                                     flags),
                           "w");
    assert_non_null(compiler);
    fwrite(source.bytes, 1, source.count, compiler);
    assert_int_equal(pclose(compiler), 0);
}

static void *load(random_model *made, uint64_t seed) {
    const char *path =
        gp_format(&made->arena, "%s/greypipe-export-%d-%d.so", P_tmpdir, getpid(), (int)seed);
    compile(made, false, gp_format(&made->arena, "-shared -fPIC -o %s -lm", path));
    void *library = dlopen(path, RTLD_NOW);
    remove(path);
    assert_non_null(library);
    return library;
}

// The inputs and their time derivatives, a time after a row.
static void inputs_after(double *u, double *du, const gp_track *track, size_t count, size_t row,
                         double s) {
    for (size_t j = 0; j < count; j++) {
        const gp_polynomial piece = gp_course_piece(&track->inputs[j], row + 1);
        const double *c = piece.coefficients;
        u[j] = c[0] + s * (c[1] + s * (c[2] + s * c[3]));
        du[3 * j] = c[1] + s * (2 * c[2] + 3 * s * c[3]);
        du[3 * j + 1] = 2 * c[2] + 6 * s * c[3];
        du[3 * j + 2] = 6 * c[3];
    }
}

static void check_run(random_model *made, void *library) {
    const size_t states = made->model.state_count, inputs = made->model.input_count;
    gp_track track = random_track(made, ROWS, RANDOM_PROBES);
    gp_system *system =
        system_of(&made->model, &made->weights,
                  (gp_system_options){.observed = made->probes, .observed_count = RANDOM_PROBES});
    assert_true(
        gp_integrate(system, &track, 1, &(gp_accuracy){.tolerance = 1, .equal_steps = STEPS}));
    gp_observe(system, &track, 1);
    gp_system_free(system);

    step_function *step = dlsym(library, "random_step");
    vector_function *outputs = dlsym(library, "random_outputs");
    const double *p = dlsym(library, "random_params");
    double x[ROOM], u[ROOM], du[3 * ROOM], y[RANDOM_PROBES];
    memcpy(x, track.states, states * sizeof *x);
    for (size_t row = 0; row < ROWS; row++) {
        inputs_after(u, du, &track, inputs, row, 0);
        outputs(y, track.t[row], x, u, p);
        for (size_t i = 0; i < states; i++)
            assert_close(x[i], track.states[row * states + i], 1e-13);
        for (size_t i = 0; i < RANDOM_PROBES; i++)
            assert_close(y[i], track.observed[row * RANDOM_PROBES + i], 1e-12);
        for (size_t k = 0; k < STEPS && row + 1 < ROWS; k++) {
            const double h = (track.t[row + 1] - track.t[row]) / STEPS, s = (double)k * h;
            inputs_after(u, du, &track, inputs, row, s);
            step(x, track.t[row] + s, h, u, du, p);
        }
    }
}

// Returns how many slopes were far from zero.
static size_t check_jacobians(random_model *made, vector_function *values, slope_function *slopes,
                              size_t count) {
    const size_t sizes[] = {made->model.state_count, made->model.input_count};
    const double t = 0.3, step = 1e-6, *p = made->weights.values;
    double point[2][ROOM], matrices[2][ROOM * ROOM], above[ROOM], below[ROOM];
    for (size_t i = 0; i < 2 * ROOM; i++)
        point[i / ROOM][i % ROOM] = random_between(made, -1, 1);
    memset(matrices, 0xff, sizeof matrices);
    slopes(matrices[0], matrices[1], t, point[0], point[1], p);
    size_t steep = 0;
    for (size_t by = 0; by < 2; by++)
        for (size_t j = 0; j < sizes[by]; j++) {
            point[by][j] += step;
            values(above, t, point[0], point[1], p);
            point[by][j] -= 2 * step;
            values(below, t, point[0], point[1], p);
            point[by][j] += step;
            for (size_t i = 0; i < count; i++) {
                const double slope = matrices[by][i * sizes[by] + j];
                assert_close(slope, (above[i] - below[i]) / (2 * step), 1e-7);
                steep += fabs(slope) > 1e-2;
            }
        }
    return steep;
}

static void exported_code_agrees_with_the_engine_and_with_differences(void **state) {
    (void)state;
    size_t steep = 0;
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, false);
        void *library = load(&made, seed);
        check_run(&made, library);
        steep +=
            check_jacobians(&made, dlsym(library, "random_derivatives"),
                            dlsym(library, "random_derivative_jacobians"), made.model.state_count);
        steep += check_jacobians(&made, dlsym(library, "random_outputs"),
                                 dlsym(library, "random_output_jacobians"), RANDOM_PROBES);
        dlclose(library);
        compile(&made, true, "-fsyntax-only");
        random_model_free(&made);
    }
    assert_true(steep > 4 * MODELS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exported_code_agrees_with_the_engine_and_with_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
