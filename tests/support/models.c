#include "models.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

gp_model model_of(gp_arena *arena, const char *text) {
    gp_model model;
    gp_error error;
    if (gp_model_parse(&model, arena, "m", text, strlen(text), &error) != GP_OK)
        fail_msg("%s", error.message);
    return model;
}

gp_ref node_of(const gp_model *model, const char *name) {
    gp_ref node = GP_ZERO;
    gp_error error;
    if (gp_model_find(&node, model, name, &error) != GP_OK)
        fail_msg("%s", error.message);
    return node;
}

gp_system *system_of(const gp_model *model, const gp_weights *weights, gp_system_options options) {
    gp_system *system = NULL;
    gp_error error;
    if (gp_system_create(&system, model, &options, &error) != GP_OK)
        fail_msg("%s", error.message);
    gp_system_bind(system, weights);
    return system;
}

void values_at_start(double *values, const gp_model *model, const gp_ref *nodes, size_t count) {
    GP_SCRATCH(arena);
    gp_weights weights;
    gp_error error;
    assert_int_equal(gp_weights_init(&weights, &arena, model, &error), GP_OK);
    const gp_track track = {.rows = 1,
                            .t = (const double[]){0},
                            .inputs = GP_NEW(&arena, gp_course, model->input_count),
                            .states = GP_NEW(&arena, double, model->state_count),
                            .observed = values,
                            .reached = 1};
    for (size_t i = 0; i < model->state_count; i++)
        track.states[i] = model->states[i].start;
    gp_system *system =
        system_of(model, &weights, (gp_system_options){.observed = nodes, .observed_count = count});
    gp_observe(system, &track, 1);
    gp_system_free(system);
}

void check_close(double value, double expected, double relative, const char *file, int line) {
    if (!(fabs(value - expected) <= relative * fmax(1, fabs(expected))))
        fail_msg("%s:%d: %.17g is not within %g of %.17g", file, line, value, relative, expected);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in: %s", part, text);
}
