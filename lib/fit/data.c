#include "fit/data.h"

#include "stream/record.h"

static gp_status lay_inputs(gp_data_run *run, gp_arena *arena, const gp_model *model,
                            const gp_signals *signals, gp_error *error) {
    const gp_run *source = &run->source;
    for (size_t i = 0; i < model->input_count; i++) {
        if (signals->inputs[i] == GP_NO_COLUMN)
            continue;
        GP_TRY(gp_course_lay(&run->inputs[i], arena, model->inputs[i].interpolation, source->t,
                             source->values + signals->inputs[i], signals->columns.count,
                             source->rows, error));
        if (run->inputs[i].knots == 0)
            return GP_FAIL(error, GP_BAD_INPUT, "%s: run %s has no value for input '%s'",
                           source->file, source->label, model->inputs[i].name);
    }
    return GP_OK;
}

static void find_start(gp_data_run *run, const gp_model *model, const gp_data *data) {
    for (size_t i = 0; i < model->state_count; i++) {
        const size_t column = data->signals.states[i];
        const double first = gp_data_cell(data, &run->source, 0, column);
        run->start[i] = isnan(first) ? model->states[i].start : first;
        bool stated = !isnan(first);
        for (size_t o = 0; o < model->output_count; o++)
            stated &= data->signals.outputs[o] != column;
        for (size_t row = 1; stated && row < run->source.rows; row++)
            stated = isnan(gp_data_cell(data, &run->source, row, column));
        run->exact[i] = stated || model->states[i].known;
    }
}

gp_status gp_data_make(gp_data *data, gp_arena *arena, const gp_model *model,
                       const gp_signals *signals, const gp_run *runs, size_t count,
                       gp_error *error) {
    const size_t states = model->state_count, outputs = model->output_count;
    size_t rows = 0;
    for (size_t r = 0; r < count; r++)
        rows += runs[r].rows;
    *data = (gp_data){*signals, GP_NEW(arena, gp_data_run, count), count, 0};
    gp_course *courses = GP_NEW(arena, gp_course, count * model->input_count);
    double *measured = GP_NEW(arena, double, (rows * outputs));
    double *starts = GP_NEW(arena, double, (count * states));
    bool *exact = GP_NEW(arena, bool, (count * states));
    GP_TRY(gp_arena_check(arena, error));
    for (size_t r = 0; r < count; r++) {
        gp_data_run *run = &data->runs[r];
        *run = (gp_data_run){.source = runs[r],
                             .first_row = data->rows,
                             .inputs = courses + r * model->input_count,
                             .measured = measured + data->rows * outputs,
                             .start = starts + r * states,
                             .exact = exact + r * states};
        data->rows += runs[r].rows;
        GP_TRY(lay_inputs(run, arena, model, signals, error));
        find_start(run, model, data);
        for (size_t row = 0; row < runs[r].rows; row++)
            for (size_t o = 0; o < outputs; o++)
                run->measured[row * outputs + o] =
                    gp_data_cell(data, &runs[r], row, signals->outputs[o]);
    }
    return GP_OK;
}

gp_status gp_data_read(gp_data *data, gp_arena *arena, const gp_model *model,
                       const gp_source *source, gp_error *error) {
    gp_signals signals;
    gp_record record;
    GP_TRY(gp_signals_choose(&signals, arena, model, NULL, error));
    GP_TRY(gp_record_read(&record, arena, source, &signals.columns, error));
    return gp_data_make(data, arena, model, &signals, record.runs, record.run_count, error);
}

double gp_longest_run(const gp_data *data) {
    double longest = 0;
    for (const gp_data_run *run = data->runs; run != data->runs + data->run_count; run++)
        longest = fmax(longest, run->source.t[run->source.rows - 1]);
    return longest;
}
