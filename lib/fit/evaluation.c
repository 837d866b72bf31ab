#include "fit/evaluation.h"

#include "base/options.h"
#include "fit/batch.h"

#include <string.h>

static const double MOST_GRID_ROWS = 1e9;

typedef struct {
    const gp_model *model;
    bool *used; // by node
    bool needs_time;
    gp_signals signals;
    gp_result_table table;
    gp_batch batch;
} evaluator;

static gp_status take_batch(void *context, const gp_data *data, size_t from, size_t to,
                            gp_error *error) {
    GP_SCRATCH(scratch);
    evaluator *e = context;
    const size_t n = e->model->state_count;
    gp_track *tracks = NULL;
    GP_TRY(gp_result_table_tracks(&tracks, &scratch, &e->table, data, from, to, error));
    for (size_t r = 0; r < data->run_count; r++)
        for (size_t row = 0; row < tracks[r].rows; row++)
            for (size_t i = 0; i < n; i++)
                tracks[r].states[row * n + i] =
                    gp_data_cell(data, &data->runs[r].source, from + row, e->signals.states[i]);
    GP_TRY(gp_result_table_write(&e->table, data, tracks, from, to, error));
    e->batch.history = e->table.longest_delay;
    return GP_OK;
}

static gp_status find_needs(evaluator *e, gp_arena *arena, const gp_table_options *options,
                            gp_error *error) {
    const gp_model *model = options->model;
    *e = (evaluator){model, .used = GP_NEW(arena, bool, model->graph.count)};
    gp_ref *roots = GP_NEW(arena, gp_ref, options->with_count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < options->with_count; i++)
        GP_TRY(gp_model_find(&roots[i], model, options->with[i], error));
    gp_graph_mark(e->used, &model->graph, roots, options->with_count);
    for (size_t ref = 0; ref < model->graph.count; ref++) {
        const gp_node *node = &model->graph.nodes[ref];
        e->needs_time |= e->used[ref] && (node->op == GP_OP_TIME || node->op == GP_OP_DELAY);
        if (e->used[ref] && node->op == GP_OP_DELAY)
            e->used[model->inputs[model->delays[node->index].input].node] = true;
    }
    e->batch = (gp_batch){arena, model, &e->signals, take_batch, .context = e};
    return GP_OK;
}

static gp_status read_rows(evaluator *e, gp_reader *reader, gp_error *error) {
    double t = 0;
    for (;;) {
        gp_run part;
        GP_TRY(gp_reader_next(&part, reader, error));
        if (part.rows == 0)
            return gp_batch_finish(&e->batch, error);
        if (part.first)
            GP_TRY(gp_batch_begin_run(&e->batch, &part, error));
        for (size_t row = 0; row < part.rows; row++) {
            // Rows that need no time may come in any order, but the inputs' knots must rise.
            t = part.first && row == 0 ? 0 : part.t[row] > t ? part.t[row] : t + 1;
            GP_TRY(gp_batch_add(&e->batch, t, part.stamps[row], part.lines[row],
                                part.values + row * e->signals.columns.count, error));
        }
    }
}

static gp_status conclude(evaluator *e, gp_status status) {
    if (status == GP_OK) {
        gp_result_table_remark(&e->table);
        gp_result_table_remark_on_runs(&e->table);
    }
    gp_result_table_close(&e->table);
    return status;
}

gp_status gp_evaluate_stream(const gp_table_options *options, const gp_source *source,
                             gp_error *error) {
    GP_SCRATCH(arena);
    evaluator e;
    GP_TRY(find_needs(&e, &arena, options, error));
    GP_TRY(gp_signals_choose(&e.signals, &arena, e.model, e.used, error));
    e.signals.columns.stamps = true;
    e.signals.columns.untimed = !e.needs_time;
    GP_TRY(gp_result_table_open(&e.table, &arena, options, &e.signals, false, error));
    gp_reader *reader = NULL;
    gp_status status = gp_reader_open(&reader, source, &e.signals.columns, error);
    if (status == GP_OK) {
        e.table.timed = gp_reader_has(reader, "t") || source->dt > 0;
        e.table.labelled = e.table.timed || gp_reader_has(reader, "run");
        status = read_rows(&e, reader, error);
    }
    gp_reader_close(reader);
    return conclude(&e, status);
}

gp_status gp_axis_parse(gp_axis *axis, gp_arena *arena, const char *text, gp_error *error) {
    char *rest = gp_format(arena, "%s", text);
    GP_TRY(gp_arena_check(arena, error));
    const char *name = strsep(&rest, "=");
    double parts[3] = {0, 0, 1};
    size_t count = 0;
    while (rest && count < 3 && gp_parse_real(&parts[count], strsep(&rest, ":"), error) == GP_OK)
        count++;
    const bool single = count == 1 && !strchr(text, ':');
    if (rest || (!single && count != 3) || parts[2] < 1 || parts[2] != floor(parts[2]) ||
        parts[2] > MOST_GRID_ROWS)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "--grid %s: write NAME=LO:HI:N, with a whole N from 1 to %g, or NAME=VALUE",
                       text, MOST_GRID_ROWS);
    *axis = (gp_axis){name, parts[0], parts[single ? 0 : 1], (size_t)parts[2]};
    return GP_OK;
}

static gp_status check_axes(const evaluator *e, gp_ref *nodes, const gp_axis *axes, size_t count,
                            gp_error *error) {
    double rows = 1;
    for (size_t a = 0; a < count; a++) {
        GP_TRY(gp_model_find(&nodes[a], e->model, axes[a].name, error));
        const gp_op op = e->model->graph.nodes[nodes[a]].op;
        if (op != GP_OP_STATE && op != GP_OP_INPUT)
            return GP_FAIL(error, GP_BAD_INPUT, "--grid: '%s' is neither a state nor an input",
                           axes[a].name);
        for (size_t earlier = 0; earlier < a; earlier++)
            if (nodes[earlier] == nodes[a])
                return GP_FAIL(error, GP_BAD_INPUT, "--grid: '%s' is given twice", axes[a].name);
        e->used[nodes[a]] = true;
        rows *= (double)axes[a].count;
    }
    if (e->needs_time)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "--grid has no times, but the expressions use t or a delay");
    if (rows > MOST_GRID_ROWS)
        return GP_FAIL(error, GP_BAD_INPUT, "--grid has %g rows: the limit is %g", rows,
                       MOST_GRID_ROWS);
    return GP_OK;
}

// Finds each axis's column, and fills the row's other columns.
static gp_status place_axes(const evaluator *e, size_t *columns, double *row, const gp_ref *nodes,
                            size_t count, const gp_log *log, gp_error *error) {
    for (size_t column = 0; column < e->signals.columns.count; column++) {
        size_t a = 0;
        while (a < count && nodes[a] != e->signals.nodes[column])
            a++;
        const gp_node *node = &e->model->graph.nodes[e->signals.nodes[column]];
        const char *name = e->signals.columns.names[column];
        if (a < count) {
            columns[a] = column;
        } else if (node->op == GP_OP_INPUT) {
            return GP_FAIL(error, GP_BAD_INPUT, "--grid needs input '%s' too: add %s=VALUE", name,
                           name);
        } else {
            row[column] = e->model->states[node->index].start;
            gp_say(log, GP_LOG_NOTE, "not on the grid, so taken from the model: %s = %g", name,
                   row[column]);
        }
    }
    return GP_OK;
}

static gp_status make_rows(evaluator *e, double *row, const size_t *columns, const gp_axis *axes,
                           size_t count, gp_error *error) {
    GP_TRY(gp_batch_begin_run(&e->batch, &(gp_run){.label = "", .file = "--grid"}, error));
    for (size_t number = 0;; number++) {
        size_t rest = number;
        for (size_t a = count; a-- > 0; rest /= axes[a].count) {
            const double steps = fmax(1, (double)axes[a].count - 1);
            const double step = (double)(rest % axes[a].count);
            row[columns[a]] = (axes[a].low * (steps - step) + axes[a].high * step) / steps;
        }
        if (rest > 0)
            return gp_batch_finish(&e->batch, error);
        GP_TRY(gp_batch_add(&e->batch, (double)number, "", 0, row, error));
    }
}

gp_status gp_evaluate_grid(const gp_table_options *options, const gp_axis *axes, size_t count,
                           gp_error *error) {
    GP_SCRATCH(arena);
    evaluator e;
    gp_ref *nodes = GP_NEW(&arena, gp_ref, count);
    const char **names = GP_NEW(&arena, const char *, count);
    size_t *columns = GP_NEW(&arena, size_t, count);
    double *row = GP_NEW(&arena, double, options->model->input_count + options->model->state_count);
    GP_TRY(find_needs(&e, &arena, options, error));
    GP_TRY(check_axes(&e, nodes, axes, count, error));
    GP_TRY(gp_signals_choose(&e.signals, &arena, e.model, e.used, error));
    GP_TRY(place_axes(&e, columns, row, nodes, count, options->log, error));
    for (size_t a = 0; a < count; a++)
        names[a] = axes[a].name;
    const gp_signals written = {{.names = names, .count = count}, .nodes = nodes};
    GP_TRY(gp_result_table_open(&e.table, &arena, options, &written, false, error));
    return conclude(&e, make_rows(&e, row, columns, axes, count, error));
}
