#include "fit/batch.h"

#include <string.h>

// A batch ends after enough runs and rows, or when its memory is used up.
enum { ENOUGH_RUNS = 64, ENOUGH_ROWS = 16384, MOST_VALUES = 1 << 20, VALUES_BESIDE_COLUMNS = 4 };
// A knot's pull on a cubic spline falls 3.7-fold with each knot: below rounding after these.
enum { SPLINE_REACH = 32 };

static size_t most_rows(const gp_batch *batch) {
    return MOST_VALUES / (batch->signals->columns.count + VALUES_BESIDE_COLUMNS) + 1;
}

static gp_status hand_over(const gp_batch *batch, size_t count, size_t to, gp_error *error) {
    GP_SCRATCH(scratch);
    const char **stamps = GP_NEW(&scratch, const char *, batch->rows);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t row = 0; row < batch->rows; row++)
        stamps[row] = batch->stamp_text + batch->stamp_places[row];
    for (size_t r = 0, row = 0; r < count; row += batch->runs[r++].rows) {
        gp_run *run = &batch->runs[r];
        run->t = batch->t + row;
        run->stamps = stamps + row;
        run->lines = batch->lines + row;
        run->values = batch->values + row * batch->signals->columns.count;
    }
    gp_data data;
    GP_TRY(gp_data_make(&data, &scratch, batch->model, batch->signals, batch->runs, count, error));
    for (size_t r = 0; r < count; r++)
        data.runs[r].source.rows -= batch->overrun[r];
    return batch->take(batch->context, &data, batch->from, to, error);
}

static void drop_rows(gp_batch *batch, size_t count) {
    const size_t width = batch->signals->columns.count, left = batch->rows - count;
    const size_t text = left ? batch->stamp_places[count] : batch->text_length;
    memmove(batch->t, batch->t + count, left * sizeof *batch->t);
    memmove(batch->lines, batch->lines + count, left * sizeof *batch->lines);
    memmove(batch->values, batch->values + count * width, left * width * sizeof *batch->values);
    memmove(batch->stamp_text, batch->stamp_text + text, batch->text_length - text);
    for (size_t row = 0; row < left; row++)
        batch->stamp_places[row] = batch->stamp_places[count + row] - text;
    batch->text_length -= text;
    batch->rows = left;
}

// The earliest row among each input's last knots before `end`; 0 if it has too few.
static size_t reach_back(const gp_batch *batch, size_t end, bool held_too) {
    const size_t width = batch->signals->columns.count;
    size_t earliest = end - 1;
    for (size_t i = 0; i < batch->model->input_count; i++) {
        const size_t column = batch->signals->inputs[i];
        const gp_interpolation kind = batch->model->inputs[i].interpolation;
        if (column == GP_NO_COLUMN)
            continue;
        size_t row = end, knots = kind == GP_CUBIC ? SPLINE_REACH : 1;
        while (row > 0 && knots > 0)
            knots -= !isnan(batch->values[--row * width + column]);
        if ((kind != GP_HOLD || held_too || knots > 0) && row < earliest)
            earliest = row;
    }
    return earliest;
}

// A held input that has not changed for long would keep every row since; say it again instead.
static void restate_held_inputs(gp_batch *batch, size_t row) {
    const size_t width = batch->signals->columns.count;
    for (size_t i = 0; i < batch->model->input_count; i++) {
        const size_t column = batch->signals->inputs[i];
        if (column == GP_NO_COLUMN || batch->model->inputs[i].interpolation != GP_HOLD)
            continue;
        double *cell = &batch->values[row * width + column];
        for (size_t earlier = row; isnan(*cell) && earlier-- > 0;)
            *cell = batch->values[earlier * width + column];
    }
}

static gp_status cut_open_run(gp_batch *batch, gp_error *error) {
    const size_t to = batch->inputs_ended ? batch->rows - 1 : reach_back(batch, batch->rows, false);
    if (batch->keep_whole || to <= batch->from)
        return GP_OK;
    GP_TRY(hand_over(batch, 1, to, error));
    size_t needed = to;
    while (needed > 0 && batch->t[needed] > batch->t[to] - batch->history)
        needed--;
    restate_held_inputs(batch, needed);
    const size_t dropped = reach_back(batch, needed + 1, true);
    drop_rows(batch, dropped);
    batch->runs[0].rows = batch->rows;
    batch->runs[0].first = false;
    batch->from = to - dropped;
    return GP_OK;
}

static gp_status make_room(gp_batch *batch, gp_error *error) {
    const gp_run open = batch->runs[batch->run_count - 1];
    if (batch->run_count == 1) {
        GP_TRY(cut_open_run(batch, error));
        batch->full_at =
            batch->rows + (batch->rows > most_rows(batch) ? batch->rows : most_rows(batch));
        return GP_OK;
    }
    GP_TRY(hand_over(batch, batch->run_count - 1, SIZE_MAX, error));
    drop_rows(batch, batch->rows - open.rows);
    batch->runs[0] = open;
    batch->overrun[0] = 0;
    batch->run_count = 1;
    return GP_OK;
}

gp_status gp_batch_finish(gp_batch *batch, gp_error *error) {
    if (batch->rows > 0)
        GP_TRY(hand_over(batch, batch->run_count, SIZE_MAX, error));
    batch->run_count = batch->rows = batch->from = batch->text_length = 0;
    return GP_OK;
}

gp_status gp_batch_begin_run(gp_batch *batch, const gp_run *run, gp_error *error) {
    if (batch->from > 0 || batch->rows >= most_rows(batch) ||
        (batch->run_count >= ENOUGH_RUNS && batch->rows >= ENOUGH_ROWS))
        GP_TRY(gp_batch_finish(batch, error));
    if (!GP_RESERVE(batch->arena, batch->runs, batch->run_count + 1) ||
        !GP_RESERVE(batch->arena, batch->overrun, batch->run_count + 1) ||
        !GP_RESERVE(batch->arena, batch->knots_due, batch->model->input_count + 1))
        return gp_arena_check(batch->arena, error);
    batch->overrun[batch->run_count] = 0;
    for (size_t i = 0; i < batch->model->input_count; i++) {
        const gp_interpolation kind = batch->model->inputs[i].interpolation;
        batch->knots_due[i] = kind == GP_CUBIC ? SPLINE_REACH : kind != GP_HOLD;
    }
    batch->runs[batch->run_count++] =
        (gp_run){.label = run->label, .file = run->file, .origin = run->origin, .first = true};
    batch->full_at = most_rows(batch);
    batch->inputs_ended = false;
    return GP_OK;
}

static gp_status append(gp_batch *batch, double t, const char *stamp, size_t line,
                        const double *values, gp_error *error) {
    gp_arena *arena = batch->arena;
    const size_t width = batch->signals->columns.count, row = batch->rows;
    const size_t length = strlen(stamp) + 1, room = row + 1;
    if (room > batch->room &&
        (!GP_RESERVE(arena, batch->t, room) || !GP_RESERVE(arena, batch->lines, room) ||
         !GP_RESERVE(arena, batch->stamp_places, room) ||
         !GP_RESERVE(arena, batch->values, room * width)))
        return gp_arena_check(arena, error);
    if (!GP_RESERVE(arena, batch->stamp_text, batch->text_length + length))
        return gp_arena_check(arena, error);
    batch->room = room > batch->room ? room : batch->room;
    batch->t[row] = t;
    batch->lines[row] = line;
    batch->stamp_places[row] = batch->text_length;
    memcpy(batch->stamp_text + batch->text_length, stamp, length);
    batch->text_length += length;
    for (size_t column = 0; column < width; column++)
        batch->values[row * width + column] = values ? values[column] : NAN;
    batch->rows++;
    batch->runs[batch->run_count - 1].rows++;
    return GP_OK;
}

gp_status gp_batch_add(gp_batch *batch, double t, const char *stamp, size_t line,
                       const double *values, gp_error *error) {
    GP_TRY(append(batch, t, stamp, line, values, error));
    return batch->rows >= batch->full_at ? make_room(batch, error) : GP_OK;
}

gp_status gp_batch_add_overrun(gp_batch *batch, double t, size_t line, const double *values,
                               gp_error *error) {
    bool shapes = false;
    for (size_t i = 0; i < batch->model->input_count; i++)
        shapes |= batch->knots_due[i] > 0 && !isnan(values[batch->signals->inputs[i]]);
    if (!shapes)
        return GP_OK;
    GP_TRY(append(batch, t, "", line, NULL, error));
    batch->overrun[batch->run_count - 1]++;
    double *row = batch->values + (batch->rows - 1) * batch->signals->columns.count;
    for (size_t i = 0; i < batch->model->input_count; i++) {
        const size_t column = batch->signals->inputs[i];
        if (batch->knots_due[i] > 0 && !isnan(values[column])) {
            row[column] = values[column];
            batch->knots_due[i]--;
        }
    }
    return GP_OK;
}
