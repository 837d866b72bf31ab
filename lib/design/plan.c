#include "design/plan.h"

#include "base/suggest.h"
#include "model/columns.h"

#include <string.h>

static gp_status take_run(gp_manoeuvre *taken, gp_arena *arena, const gp_run *run, size_t width,
                          const gp_model *model, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t inputs = model->input_count;
    *taken = (gp_manoeuvre){.label = run->label,
                            .rows = run->rows,
                            .t = run->t,
                            .stamps = run->stamps,
                            .origin = run->origin,
                            .inputs = GP_NEW(arena, double, (run->rows * inputs)),
                            .start = GP_NEW(arena, double, model->state_count)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < model->state_count; i++)
        taken->start[i] =
            isnan(run->values[inputs + i]) ? model->states[i].start : run->values[inputs + i];
    gp_course course = {0};
    for (size_t i = 0; i < inputs; i++) {
        GP_TRY(gp_course_lay(&course, &scratch, model->inputs[i].interpolation, run->t,
                             run->values + i, width, run->rows, error));
        if (course.knots == 0)
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: run %s has no value for input %s",
                           run->file, run->lines[0], run->label, model->inputs[i].name);
        for (size_t row = 0, piece = 0; row < run->rows; row++)
            taken->inputs[row * inputs + i] = gp_course_value(&course, run->t[row], &piece);
    }
    return GP_OK;
}

gp_status gp_plan_take(gp_plan *plan, gp_arena *arena, const gp_record *record,
                       const gp_model *model, gp_error *error) {
    *plan = (gp_plan){GP_NEW(arena, gp_manoeuvre, record->run_count), record->run_count};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t r = 0; r < record->run_count; r++)
        GP_TRY(
            take_run(&plan->runs[r], arena, &record->runs[r], record->column_count, model, error));
    return GP_OK;
}

const char **gp_plan_names(gp_arena *arena, const gp_model *model, size_t before, size_t after) {
    const size_t inputs = model->input_count;
    const char **names = GP_NEW(arena, const char *, before + inputs + model->state_count + after);
    for (size_t i = 0; names && i < inputs + model->state_count; i++)
        names[before + i] = i < inputs ? model->inputs[i].name : model->states[i - inputs].name;
    return names;
}

gp_status gp_plan_read(gp_plan *plan, gp_arena *arena, const gp_model *model,
                       const gp_source *source, gp_error *error) {
    const size_t count = model->input_count + model->state_count;
    bool *required = GP_NEW(arena, bool, count);
    gp_columns columns = {gp_plan_names(arena, model, 0, 0), required, count, .stamps = true};
    GP_TRY(gp_arena_check(arena, error));
    memset(required, true, model->input_count);
    GP_TRY(gp_model_reserve_names(&columns, arena, model, error));
    gp_record record;
    GP_TRY(gp_record_read(&record, arena, source, &columns, error));
    return gp_plan_take(plan, arena, &record, model, error);
}

size_t gp_plan_points(const gp_plan *plan, size_t every) {
    size_t count = 0;
    for (size_t r = 0; r < plan->run_count; r++)
        count += (plan->runs[r].rows - 1) / every + 1;
    return count;
}

gp_status gp_plan_copy(gp_plan *copy, gp_arena *arena, const gp_plan *plan, const gp_model *model,
                       gp_error *error) {
    *copy =
        (gp_plan){gp_copy(arena, plan->runs, plan->run_count, sizeof *plan->runs), plan->run_count};
    for (size_t r = 0; !arena->failed && r < plan->run_count; r++) {
        gp_manoeuvre *run = &copy->runs[r];
        run->inputs = gp_copy(arena, run->inputs, run->rows * model->input_count, sizeof(double));
        run->start = gp_copy(arena, run->start, model->state_count, sizeof(double));
    }
    return gp_arena_check(arena, error);
}

gp_status gp_manoeuvre_lay(gp_course **courses, gp_arena *arena, const gp_manoeuvre *run,
                           const gp_model *model, gp_error *error) {
    *courses = GP_NEW(arena, gp_course, model->input_count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < model->input_count; i++)
        GP_TRY(gp_course_lay(&(*courses)[i], arena, model->inputs[i].interpolation, run->t,
                             run->inputs + i, model->input_count, run->rows, error));
    return GP_OK;
}

gp_status gp_plan_write_header(gp_writer *writer, const gp_model *model, gp_error *error) {
    GP_SCRATCH(scratch);
    const char **names = gp_plan_names(&scratch, model, 2, 0);
    GP_TRY(gp_arena_check(&scratch, error));
    names[0] = "run";
    names[1] = "t";
    return gp_writer_cells(writer, names, 2 + model->input_count + model->state_count, error);
}

gp_status gp_manoeuvre_write(gp_writer *writer, const gp_manoeuvre *run, const gp_model *model,
                             gp_error *error) {
    enum { BATCH = 1024 };
    GP_SCRATCH(scratch);
    const size_t timed = run->stamps == NULL, inputs = model->input_count;
    const size_t width = timed + inputs + model->state_count;
    double *values = GP_NEW(&scratch, double, (run->rows < BATCH ? run->rows : BATCH) * width);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t first = 0; first < run->rows; first += BATCH) {
        const size_t count = run->rows - first < BATCH ? run->rows - first : BATCH;
        double *cell = values;
        for (size_t row = first; row < first + count; row++) {
            if (timed)
                *cell++ = run->t[row];
            for (size_t i = 0; i < inputs; i++)
                *cell++ = run->inputs[row * inputs + i];
            for (size_t i = 0; i < model->state_count; i++)
                *cell++ = row == 0 ? run->start[i] : NAN;
        }
        GP_TRY(gp_writer_rows(writer, run->label, timed ? NULL : run->stamps + first, values, count,
                              width, error));
    }
    return GP_OK;
}

gp_status gp_start_settings(double *start, const gp_model *model, gp_settings settings,
                            gp_error *error) {
    for (size_t i = 0; i < model->state_count; i++)
        start[i] = NAN;
    for (size_t j = 0; j < settings.names.count; j++) {
        gp_suggestion near = {.typed = settings.names.items[j]};
        size_t i = 0;
        for (; i < model->state_count && strcmp(model->states[i].name, near.typed) != 0; i++)
            gp_suggest(&near, model->states[i].name);
        if (i == model->state_count) {
            gp_error_set(error, "--start: %s has no state '%s'", model->path, near.typed);
            gp_suggest_append(error, &near, "");
            return GP_BAD_INPUT;
        }
        start[i] = settings.values.items[j];
    }
    return GP_OK;
}
