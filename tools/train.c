#include "fit/train.h"
#include "common/tool.h"

#include <string.h>

static gp_train_options job = GP_TRAINING_DEFAULTS;
static const char *correlation_path;

static const gp_option options[] = {
    {"until", "TAU", "stop the homotopy at this share of each run", .real = &job.homotopy.until,
     .positive = true, .most = 1},
    {"no-homotopy", NULL, "fit the whole horizon at once", .flag = &job.no_homotopy},
    {"starts", "N", "train from N starts and keep the best", .count = &job.starts, .positive = true,
     .most = 1e6, .otherwise = "one, and up to four if the fit is poor"},
    {"iterations", "N", "at most so many on the whole horizon; 0 only scores the weights",
     .count = &job.iterations},
    {"window", "S", "fit on windows this long, each from its own start; 0 for whole runs",
     .real = &job.window, .not_negative = true, .otherwise = "if no free run survives"},
    {"robust", NULL, "discount wild measurements", .flag = &job.robust},
    {"correlation", "FILE", "write the parameters' correlations", .text = &correlation_path,
     .writes = true},
    {"first-step", "TAU", "the homotopy's first step", .real = &job.homotopy.first_step,
     .positive = true, .most = 1, .otherwise = "a few rows"},
    {"least-step", "TAU", "its smallest step", .real = &job.homotopy.least_step, .positive = true,
     .most = 1, .otherwise = "a fraction of a row"},
    {"lower-move", "D", "a smaller move of the weights doubles the step",
     .real = &job.homotopy.lower, .not_negative = true},
    {"upper-move", "D", "a larger one halves it", .real = &job.homotopy.upper, .positive = true},
    {"stop-at-fold", NULL, "stop where no step is small enough, instead of jumping",
     .flag = &job.homotopy.stop_at_fold},
};

static gp_status train(tool_context *context, gp_writer *correlation, gp_error *error) {
    const gp_model *model = &context->model;
    gp_weights *given = NULL;
    gp_data data;
    gp_trained trained;
    GP_TRY(gp_data_read(&data, context->arena, model, &context->source, error));
    if (context->weights_path)
        GP_TRY(gp_weights_read(&given, &job.given_count, context->arena, model,
                               context->weights_path, error));
    job.given = given;
    job.seed = context->seed;
    job.checkpoint = context->checkpoint;
    job.pool = context->pool;
    job.log = context->log;
    GP_TRY(gp_train(&trained, context->arena, model, &data, &job, error));
    GP_TRY(gp_weights_write(context->writer, &trained.weights, model, error));
    if (!correlation)
        return GP_OK;
    GP_TRY(gp_write_correlation(correlation, &trained, model, error));
    return gp_writer_finish(correlation, error);
}

static gp_status run(tool_context *context, gp_error *error) {
    if (!correlation_path)
        return train(context, NULL, error);
    // Opened first, so that a path that cannot be written costs no training.
    const char *suffix = strrchr(correlation_path, '.');
    const gp_sink sink = {correlation_path, .plain = !suffix || strcmp(suffix, ".gz") != 0};
    gp_writer *correlation = NULL;
    GP_TRY(gp_writer_open(&correlation, &sink, error));
    const gp_status status = train(context, correlation, error);
    gp_writer_close(correlation);
    return status;
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "train",
        .usage = "MODEL [FILE...]",
        .summary = "Fits the model's parameters and networks to records, and writes weights.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_WEIGHTS | TOOL_SEED | TOOL_THREADS |
                    TOOL_CHECKPOINT | TOOL_NEW_WEIGHTS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
