// Simulates each run of a plan from the model's default start, and prints the states at its end.
// Usage: last-row MODEL PLAN [WEIGHTS]
#include <ode/system.h>
#include <stream/record.h>

#include <stdio.h>

static gp_status print_end(gp_system *system, const gp_model *model, const gp_run *run,
                           gp_error *error) {
    GP_SCRATCH(arena);
    gp_course *inputs = GP_NEW(&arena, gp_course, model->input_count);
    double *states = GP_NEW(&arena, double, run->rows * model->state_count);
    GP_TRY(gp_arena_check(&arena, error));
    for (size_t i = 0; i < model->input_count; i++)
        GP_TRY(gp_course_lay(&inputs[i], &arena, model->inputs[i].interpolation, run->t,
                             run->values + i, model->input_count, run->rows, error));
    for (size_t i = 0; i < model->state_count; i++)
        states[i] = model->states[i].start;

    gp_track track = {.rows = run->rows, .t = run->t, .inputs = inputs, .states = states};
    if (!gp_integrate(system, &track, 1, &(gp_accuracy){.tolerance = 1e-8}))
        return gp_track_explain(&track, model, run->label, run->origin, error);

    const double *last = states + (run->rows - 1) * model->state_count;
    for (size_t i = 0; i < model->state_count; i++)
        printf("run %s: %s = %.9g\n", run->label, model->states[i].name, last[i]);
    return GP_OK;
}

static gp_status read_plan(gp_record *plan, gp_arena *arena, const gp_model *model,
                           const char *path, gp_error *error) {
    const char **names = GP_NEW(arena, const char *, model->input_count);
    bool *required = GP_NEW(arena, bool, model->input_count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < model->input_count; i++) {
        names[i] = model->inputs[i].name;
        required[i] = true;
    }
    const gp_source source = {.paths = &path, .path_count = 1};
    const gp_columns columns = {.names = names, .required = required, .count = model->input_count};
    return gp_record_read(plan, arena, &source, &columns, error);
}

static gp_status print_ends(const char *model_path, const char *plan_path, const char *weights_path,
                            gp_error *error) {
    GP_SCRATCH(arena);
    gp_model model;
    gp_weights weights;
    gp_record plan;
    GP_TRY(gp_model_load(&model, &arena, model_path, error));
    GP_TRY(gp_weights_load(&weights, &arena, &model, weights_path, error));
    GP_TRY(read_plan(&plan, &arena, &model, plan_path, error));

    gp_system *system = NULL;
    GP_TRY(gp_system_create(&system, &model, &(gp_system_options){0}, error));
    gp_system_bind(system, &weights);
    gp_status status = GP_OK;
    for (size_t run = 0; run < plan.run_count && status == GP_OK; run++)
        status = print_end(system, &model, &plan.runs[run], error);
    gp_system_free(system);
    return status;
}

int main(int argc, char **argv) {
    gp_error error = {"usage: last-row MODEL PLAN [WEIGHTS]"};
    const gp_status status =
        argc == 3 || argc == 4 ? print_ends(argv[1], argv[2], argv[3], &error) : GP_BAD_INPUT;
    if (status != GP_OK)
        fprintf(stderr, "%s\n", error.message);
    return (int)status;
}
