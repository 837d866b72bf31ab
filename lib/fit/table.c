#include "fit/table.h"

#include <string.h>

// Room before the names for `run` and `t`.
enum { LEADING = 2 };

static gp_status name_columns(gp_result_table *table, gp_ref *nodes, gp_error *error) {
    const gp_table_options *options = &table->options;
    for (size_t i = 0; i < options->with_count; i++) {
        bool listed = false;
        for (size_t column = 0; column < table->columns; column++)
            listed |= strcmp(table->names[column], options->with[i]) == 0;
        if (listed)
            continue;
        GP_TRY(gp_model_find(&nodes[table->columns], options->model, options->with[i], error));
        table->names[table->columns++] = options->with[i];
    }
    return GP_OK;
}

gp_status gp_result_table_open(gp_result_table *table, gp_arena *arena,
                               const gp_table_options *options, const gp_signals *signals,
                               bool dynamics, gp_error *error) {
    const gp_model *model = options->model;
    const size_t count = signals->columns.count, most = count + options->with_count;
    const char **names = GP_NEW(arena, const char *, LEADING + most);
    gp_ref *nodes = GP_NEW(arena, gp_ref, most);
    gp_range *reach = gp_reach_create(arena, model);
    GP_TRY(gp_arena_check(arena, error));
    *table =
        (gp_result_table){*options, .names = names + LEADING, .columns = count, .reach = reach};
    memcpy(table->names, signals->columns.names, count * sizeof *names);
    memcpy(nodes, signals->nodes, count * sizeof *nodes);
    GP_TRY(name_columns(table, nodes, error));
    GP_TRY(gp_net_uses_find(&table->uses, arena, model, nodes, table->columns, dynamics, error));
    if (!GP_RESERVE(arena, nodes, table->columns + table->uses.count + model->delay_count))
        return gp_arena_check(arena, error);
    table->width = table->columns;
    for (size_t i = 0; i < table->uses.count; i++)
        nodes[table->width++] = table->uses.nodes[i];
    for (size_t d = 0; d < model->delay_count; d++)
        nodes[table->width++] = model->delays[d].seconds;
    const gp_system_options wanted = {nodes, table->width, .pool = options->pool};
    GP_TRY(gp_system_create(&table->system, model, &wanted, error));
    gp_system_bind(table->system, options->weights);
    return GP_OK;
}

void gp_result_table_close(gp_result_table *table) {
    gp_system_free(table->system);
}

gp_status gp_result_table_tracks(gp_track **tracks, gp_arena *arena, gp_result_table *table,
                                 const gp_data *data, size_t from, size_t to, gp_error *error) {
    const gp_model *model = table->options.model;
    const gp_weights *weights = table->options.weights;
    *tracks = GP_NEW(arena, gp_track, data->run_count);
    double *states = GP_NEW(arena, double, data->rows * model->state_count);
    double *observed = GP_NEW(arena, double, data->rows * table->width);
    double *params = GP_NEW(arena, double, data->run_count * model->param_count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t r = 0; r < data->run_count; r++, params += model->param_count) {
        const gp_data_run *run = &data->runs[r];
        const bool own = gp_weights_for_run(params, weights, model, run->source.label);
        table->strangers += !own && weights->run_param_count > 0 && run->source.first;
        (*tracks)[r] =
            (gp_track){.rows = (to < run->source.rows ? to + 1 : run->source.rows) - from,
                       .t = run->source.t + from,
                       .inputs = run->inputs,
                       .params = own ? params : NULL,
                       .states = states + run->first_row * model->state_count,
                       .observed = observed + run->first_row * table->width};
    }
    return GP_OK;
}

static gp_status write_header(gp_result_table *table, gp_error *error) {
    const char **first = table->names;
    if (table->timed)
        *--first = "t";
    if (table->labelled)
        *--first = "run";
    table->started = true;
    return gp_writer_cells(table->options.writer, first,
                           (size_t)(table->names - first) + table->columns, error);
}

// Moves the columns that are written together, in place.
static gp_status pack_rows(gp_result_table *table, double *values, const gp_run *run, size_t from,
                           size_t rows, gp_error *error) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < table->columns; column++) {
            double value = values[row * table->width + column];
            if (!isfinite(value)) {
                if (column < table->strict)
                    return GP_FAIL(error, GP_FAILED,
                                   "run %s at t = %s: '%s' is not a finite number", run->label,
                                   run->stamps[from + row], table->names[column]);
                table->gaps++;
                value = NAN;
            }
            values[row * table->columns + column] = value;
        }
    return GP_OK;
}

gp_status gp_result_table_write(gp_result_table *table, const gp_data *data, const gp_track *tracks,
                                size_t from, size_t to, gp_error *error) {
    if (!table->started)
        GP_TRY(write_header(table, error));
    gp_observe(table->system, tracks, data->run_count);
    for (size_t r = 0; r < data->run_count; r++) {
        const gp_run *run = &data->runs[r].source;
        const size_t rows = (to < run->rows ? to : run->rows) - from;
        double *values = tracks[r].observed;
        gp_reach_widen(table->reach, &table->uses, values + table->columns, table->width, rows);
        table->longest_delay = 0;
        for (size_t i = table->columns + table->uses.count; i < table->width; i++)
            table->longest_delay = fmax(table->longest_delay, values[i]);
        GP_TRY(pack_rows(table, values, run, from, rows, error));
        GP_TRY(gp_writer_rows(table->options.writer, table->labelled ? run->label : NULL,
                              table->timed ? run->stamps + from : NULL, values, rows,
                              table->columns, error));
    }
    return GP_OK;
}

void gp_result_table_remark(const gp_result_table *table) {
    const gp_table_options *options = &table->options;
    for (size_t k = 0; k < options->model->net_count; k++) {
        const gp_net *net = &options->model->nets[k];
        for (size_t i = 0; i < net->argument_count; i++) {
            const gp_range seen = options->weights->seen[net->first_argument + i];
            const gp_range used = table->reach[net->first_argument + i];
            const double margin = 0.02 * (seen.high - seen.low);
            if (used.low < seen.low - margin || used.high > seen.high + margin)
                gp_say(options->log, GP_LOG_NOTE,
                       "network '%s' is used outside its training data: %s spans %.4g to %.4g "
                       "here, and %.4g to %.4g there",
                       net->name, net->argument_names[i], used.low, used.high, seen.low, seen.high);
        }
    }
    if (table->gaps > 0)
        gp_say(options->log, GP_LOG_NOTE, "%zu cells have no finite value and are left empty",
               table->gaps);
}

void gp_result_table_remark_on_runs(const gp_result_table *table) {
    const gp_table_options *options = &table->options;
    if (table->strangers > 0)
        gp_say(options->log, GP_LOG_NOTE,
               "%zu runs are not in the weights, and take the mean of each `per run` parameter",
               table->strangers);
    else if (options->weights->run_param_count > 0)
        gp_say(options->log, GP_LOG_NOTE,
               "`per run` parameters come from the training runs with the same labels");
}
