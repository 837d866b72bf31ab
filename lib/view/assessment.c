#include "view/assessment.h"

#include "fit/predict.h"
#include "fit/reach.h"
#include "ode/system.h"

#include <string.h>

// The data's runs over a table with a column an output.
static gp_record by_output(gp_arena *arena, const gp_model *model, const gp_data *data,
                           double *values) {
    const gp_record record = {.runs = GP_NEW(arena, gp_run, data->run_count),
                              .run_count = data->run_count,
                              .names = GP_NEW(arena, const char *, model->output_count),
                              .column_count = model->output_count,
                              .values = values,
                              .rows = data->rows,
                              .timed = true};
    for (size_t i = 0; i < model->output_count && !arena->failed; i++)
        record.names[i] = model->outputs[i].name;
    for (size_t i = 0; i < data->run_count && !arena->failed; i++) {
        record.runs[i] = data->runs[i].source;
        record.runs[i].values = values + data->runs[i].first_row * model->output_count;
    }
    return record;
}

// Computes `options.observed` in every row, from the inputs and the predicted states.
static gp_status observe(double **values, gp_arena *arena, const gp_model *model,
                         const gp_weights *weights, const gp_data *data,
                         const gp_prediction *prediction, gp_system_options options,
                         gp_error *error) {
    GP_SCRATCH(scratch);
    *values = GP_NEW(arena, double, (data->rows * options.observed_count));
    gp_track *tracks = GP_NEW(&scratch, gp_track, data->run_count);
    GP_TRY(gp_arena_check(arena, error));
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t i = 0; i < data->run_count; i++) {
        const gp_data_run *run = &data->runs[i];
        tracks[i] = (gp_track){.rows = run->source.rows,
                               .reached = run->source.rows,
                               .t = run->source.t,
                               .inputs = run->inputs,
                               .params = prediction->params + i * model->param_count,
                               .states = prediction->states + run->first_row * model->state_count,
                               .observed = *values + run->first_row * options.observed_count};
    }
    gp_system *system = NULL;
    GP_TRY(gp_system_create(&system, model, &options, error));
    gp_system_bind(system, weights);
    gp_observe(system, tracks, data->run_count);
    gp_system_free(system);
    return GP_OK;
}

static gp_status find_variables(gp_record *variables, gp_arena *arena, const gp_model *model,
                                const gp_weights *weights, const gp_data *data,
                                const gp_prediction *prediction, gp_pool *pool, gp_error *error) {
    // The signals begin with the inputs and states.
    *variables = (gp_record){.names = (const char **)data->signals.columns.names,
                             .column_count = model->input_count + model->state_count,
                             .rows = data->rows,
                             .timed = true};
    const gp_system_options options = {
        .observed = data->signals.nodes, .observed_count = variables->column_count, .pool = pool};
    return observe(&variables->values, arena, model, weights, data, prediction, options, error);
}

// Stacks the rows of each call of the network.
static gp_record stack_calls(gp_arena *arena, const gp_net *net, const gp_net_uses *uses,
                             const double *values, size_t rows) {
    const size_t width = net->argument_count;
    size_t calls = 0;
    for (size_t use = 0; use < uses->count; use++)
        calls += uses->arguments[use] == net->first_argument;
    gp_record record = {.names = net->argument_names,
                        .column_count = width,
                        .values = GP_NEW(arena, double, (calls * rows * width))};
    for (size_t use = 0; use < uses->count && record.values; use++)
        for (size_t row = 0; uses->arguments[use] == net->first_argument && row < rows; row++)
            memcpy(record.values + record.rows++ * width, values + row * uses->count + use,
                   width * sizeof *values);
    return record;
}

static gp_status find_arguments(gp_record *arguments, gp_arena *arena, const gp_model *model,
                                const gp_weights *weights, const gp_data *data,
                                const gp_prediction *prediction, gp_pool *pool, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_net_uses uses;
    GP_TRY(gp_net_uses_find(&uses, &scratch, model, data->signals.nodes,
                            data->signals.columns.count, true, error));
    const gp_system_options options = {
        .observed = uses.nodes, .observed_count = uses.count, .pool = pool};
    double *values = NULL;
    GP_TRY(observe(&values, &scratch, model, weights, data, prediction, options, error));
    for (size_t i = 0; i < model->net_count; i++)
        arguments[i] = stack_calls(arena, &model->nets[i], &uses, values, data->rows);
    return gp_arena_check(arena, error);
}

static bool measures_anything(const gp_model *model, const gp_data *data) {
    for (size_t i = 0; i < data->rows * model->output_count; i++)
        if (!isnan(data->runs[0].measured[i]))
            return true;
    return false;
}

gp_status gp_assess(gp_assessment *assessment, gp_arena *arena, const gp_model *model,
                    const gp_weights *weights, const gp_source *source, gp_error *error) {
    gp_data data;
    GP_TRY(gp_data_read(&data, arena, model, source, error));
    if (!measures_anything(model, &data))
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no measurement of any output of %s",
                       data.runs[0].source.file, model->path);
    gp_prediction prediction;
    GP_TRY(gp_predict(&prediction, arena, model, weights, &data, source->pool, error));
    assessment->measured = by_output(arena, model, &data, data.runs[0].measured);
    assessment->predicted = by_output(arena, model, &data, prediction.outputs);
    assessment->arguments = GP_NEW(arena, gp_record, model->net_count);
    GP_TRY(gp_arena_check(arena, error));
    GP_TRY(find_variables(&assessment->variables, arena, model, weights, &data, &prediction,
                          source->pool, error));
    GP_TRY(find_arguments(assessment->arguments, arena, model, weights, &data, &prediction,
                          source->pool, error));
    return gp_misfits(assessment, arena, model, weights, error);
}
