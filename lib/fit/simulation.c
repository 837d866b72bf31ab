#include "fit/simulation.h"

#include "fit/batch.h"
#include "fit/predict.h"
#include "stream/number.h"

#include <stdlib.h>
#include <string.h>

static const double MOST_ADDED_ROWS = 1e9;

typedef struct {
    const gp_simulation *job;
    const gp_model *model;
    gp_arena *arena;
    gp_signals signals;
    gp_result_table table;
    gp_batch batch;
    bool *defaulted; // by state: some run's start came from the model
    // Where a long run's last stretch ended.
    double *carried_states, *carried_params;
    bool carried_stiff;
    // The run being read.
    long double origin; // a double would blur epoch times
    double last_t, spacing;
    size_t rows_read, grid_rows;
    double *row;
} simulator;

static gp_status estimate_starts(const simulator *s, gp_arena *arena, const gp_data *data,
                                 gp_track *tracks, gp_error *error) {
    const gp_table_options *options = &s->job->table;
    const size_t n = s->model->state_count;
    gp_starts starts;
    GP_TRY(gp_estimate_starts(&starts, arena, s->model, options->weights, data, (gp_fit_span){0, 1},
                              options->pool, error));
    for (size_t r = 0; r < data->run_count; r++) {
        if (!starts.informed[r])
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s: run %s has no measured output in the rows that --fit-start uses",
                           data->runs[r].source.file, data->runs[r].source.label);
        memcpy(tracks[r].states, starts.states + r * n, n * sizeof(double));
        tracks[r].params = starts.params + r * s->model->param_count;
    }
    return GP_OK;
}

static gp_status set_starts(const simulator *s, gp_arena *arena, const gp_data *data,
                            gp_track *tracks, gp_error *error) {
    const size_t n = s->model->state_count;
    if (!data->runs[0].source.first) {
        memcpy(tracks->states, s->carried_states, n * sizeof(double));
        tracks->params = s->carried_params;
        tracks->stiff = s->carried_stiff;
        return GP_OK;
    }
    if (s->job->fit_rows > 0)
        return estimate_starts(s, arena, data, tracks, error);
    for (size_t r = 0; r < data->run_count; r++) {
        const gp_data_run *run = &data->runs[r];
        memcpy(tracks[r].states, run->start, n * sizeof(double));
        for (size_t i = 0; i < n; i++)
            s->defaulted[i] |= isnan(gp_data_cell(data, &run->source, 0, s->signals.states[i]));
    }
    return GP_OK;
}

static gp_status take_batch(void *context, const gp_data *data, size_t from, size_t to,
                            gp_error *error) {
    GP_SCRATCH(scratch);
    simulator *s = context;
    const size_t n = s->model->state_count;
    gp_track *tracks = NULL;
    GP_TRY(gp_result_table_tracks(&tracks, &scratch, &s->table, data, from, to, error));
    GP_TRY(set_starts(s, &scratch, data, tracks, error));
    gp_integrate(s->table.system, tracks, data->run_count, &s->job->accuracy);
    for (size_t r = 0; r < data->run_count; r++) {
        const gp_run *run = &data->runs[r].source;
        GP_TRY(gp_track_explain(&tracks[r], s->model, run->label, run->origin, error));
    }
    GP_TRY(gp_result_table_write(&s->table, data, tracks, from, to, error));
    memcpy(s->carried_states, tracks->states + (tracks->rows - 1) * n, n * sizeof(double));
    memmove(s->carried_params, tracks->params ? tracks->params : s->job->table.weights->values,
            s->model->param_count * sizeof(double));
    s->carried_stiff = tracks->stiff;
    s->batch.history = s->table.longest_delay;
    return GP_OK;
}

static const char *write_stamp(char *text, long double origin, double t) {
    if (fabsl(origin) <= 1e3 * t)
        gp_number_write(text, (double)(origin + t));
    else
        strfroml(text, GP_NUMBER_ROOM, "%.18g", origin + t);
    return text;
}

// Rows that we add are stamped in seconds, so dates beside them must be too.
static gp_status add_row(simulator *s, double t, const char *stamp, size_t line,
                         const double *values, gp_error *error) {
    char text[GP_NUMBER_ROOM];
    const bool adding = s->job->dt > 0 || s->job->duration > 0;
    if (!stamp || (adding && !gp_number_read(&(gp_number){0}, stamp)))
        stamp = write_stamp(text, s->origin, t);
    s->last_t = t;
    return gp_batch_add(&s->batch, t, stamp, line, values, error);
}

// Adds the rows of the grid `base` + k `spacing` that lie clearly between the last row and `t`.
static gp_status fill_until(simulator *s, double t, double base, double spacing, gp_error *error) {
    const double snap = 1e-6 * spacing;
    if ((t - base) / spacing > MOST_ADDED_ROWS)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "a row every %g up to t = %g: the limit is %g rows a run", spacing, t,
                       MOST_ADDED_ROWS);
    if (spacing < 1e-16 * fabsl(s->origin))
        return GP_FAIL(error, GP_BAD_INPUT, "a row every %g cannot be stamped at t = %Lg", spacing,
                       s->origin);
    for (;; s->grid_rows++) {
        const double next = base + (double)s->grid_rows * spacing;
        if (next >= t - snap)
            return GP_OK;
        if (next > s->last_t + snap)
            GP_TRY(add_row(s, next, NULL, 0, NULL, error));
    }
}

static gp_status end_run(simulator *s, const char *label, gp_error *error) {
    const double duration = s->job->duration, dt = s->job->dt;
    s->batch.keep_whole = false;
    if (duration <= s->last_t * (1 + 1e-12))
        return GP_OK;
    if (dt == 0 && s->spacing == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "run %s has one row: --duration needs --dt too", label);
    GP_TRY(fill_until(s, duration, dt > 0 ? 0 : s->last_t, dt > 0 ? dt : s->spacing, error));
    return add_row(s, duration, NULL, 0, NULL, error);
}

// Beyond the rows that the start is fitted to, measurements must play no part.
static const double *hide_measurements(const simulator *s, const double *values) {
    if (s->job->fit_rows == 0 || s->rows_read < s->job->fit_rows)
        return values;
    for (size_t column = 0; column < s->signals.columns.count; column++)
        s->row[column] = column < s->model->input_count ? values[column] : NAN;
    return s->row;
}

static gp_status take_part(simulator *s, const gp_run *part, gp_error *error) {
    if (part->first) {
        GP_TRY(gp_batch_begin_run(&s->batch, part, error));
        const gp_number *start = &part->start.seconds;
        s->origin = copysignl(start->digits * powl(10, start->exponent), start->value);
        s->rows_read = s->grid_rows = 0;
        s->last_t = s->spacing = 0;
    }
    for (size_t row = 0; row < part->rows; row++, s->rows_read++) {
        const double t = part->t[row];
        const double *values = part->values + row * s->signals.columns.count;
        s->spacing = t - s->last_t;
        if (s->job->duration > 0 && t > s->job->duration * (1 + 1e-12)) {
            GP_TRY(end_run(s, part->label, error));
            GP_TRY(gp_batch_add_overrun(&s->batch, t, part->lines[row], values, error));
            continue;
        }
        s->batch.keep_whole = s->rows_read < s->job->fit_rows;
        if (s->job->dt > 0)
            GP_TRY(fill_until(s, t, 0, s->job->dt, error));
        GP_TRY(add_row(s, t, part->stamps[row], part->lines[row], hide_measurements(s, values),
                       error));
    }
    s->batch.inputs_ended = part->last;
    return part->last ? end_run(s, part->label, error) : GP_OK;
}

static gp_status read_runs(simulator *s, gp_error *error) {
    gp_reader *reader = NULL;
    gp_run part = {.rows = 1};
    gp_status status = gp_reader_open(&reader, s->job->source, &s->signals.columns, error);
    while (status == GP_OK && part.rows > 0) {
        status = gp_reader_next(&part, reader, error);
        if (status == GP_OK)
            status = part.rows > 0 ? take_part(s, &part, error) : gp_batch_finish(&s->batch, error);
    }
    gp_reader_close(reader);
    return status;
}

static gp_status make_run(simulator *s, gp_error *error) {
    GP_TRY(gp_batch_begin_run(&s->batch, &(gp_run){.label = "1", .file = s->model->path}, error));
    GP_TRY(add_row(s, 0, NULL, 0, NULL, error));
    s->batch.inputs_ended = true;
    GP_TRY(end_run(s, "1", error));
    return gp_batch_finish(&s->batch, error);
}

static void remark(const simulator *s) {
    const char *list = "";
    for (size_t i = 0; list && i < s->model->state_count; i++)
        if (s->defaulted[i])
            list = gp_format(s->arena, "%s%s%s = %g", list, *list ? ", " : "",
                             s->model->states[i].name, s->model->states[i].start);
    if (list && *list)
        gp_say(s->job->table.log, GP_LOG_NOTE,
               "not in a run's first row, so started from the model: %s", list);
    gp_result_table_remark(&s->table);
    if (s->job->fit_rows == 0)
        gp_result_table_remark_on_runs(&s->table);
}

gp_status gp_simulate(const gp_simulation *simulation, gp_error *error) {
    GP_SCRATCH(arena);
    const gp_model *model = simulation->table.model;
    simulator s = {simulation,
                   model,
                   &arena,
                   .defaulted = GP_NEW(&arena, bool, model->state_count),
                   .carried_states = GP_NEW(&arena, double, model->state_count),
                   .carried_params = GP_NEW(&arena, double, model->param_count)};
    GP_TRY(gp_signals_choose(&s.signals, &arena, model, NULL, error));
    s.signals.columns.stamps = true;
    s.row = GP_NEW(&arena, double, s.signals.columns.count);
    s.batch = (gp_batch){&arena, model, &s.signals, take_batch, .context = &s};
    GP_TRY(gp_result_table_open(&s.table, &arena, &simulation->table, &s.signals, true, error));
    s.table.strict = s.signals.columns.count;
    s.table.labelled = s.table.timed = true;
    const gp_status status = simulation->source ? read_runs(&s, error) : make_run(&s, error);
    if (status == GP_OK)
        remark(&s);
    gp_result_table_close(&s.table);
    return status;
}
