#include "common/tool.h"
#include "fit/simulation.h"

#include <sys/stat.h>
#include <unistd.h>

static gp_simulation job = {.accuracy.tolerance = GP_USUAL_TOLERANCE};
static gp_texts with;

static const gp_option options[] = {
    {"with", "NAMES", "also write these `let`s", .names = &with},
    {"fit-start", "N", "estimate each run's start from the outputs in its first N rows",
     .count = &job.fit_rows, .positive = true, .unlimited = "all", .otherwise = "no estimate"},
    {"tolerance", "E", "of each step's error, relative to the state's size",
     .real = &job.accuracy.tolerance, .positive = true, .most = 0.1},
    {"steps", "N", "take N equal steps a row, with no error control",
     .count = &job.accuracy.equal_steps, .positive = true, .most = 1000,
     .otherwise = "as the error needs"},
    {"dt", "H", "add a row every H; also the spacing of a file without t", .real = &job.dt,
     .positive = true, .otherwise = "none"},
    {"duration", "T", "end each run at T", .real = &job.duration, .positive = true,
     .otherwise = "at its last row"},
};

// A model without inputs needs no stream, unless one is piped in.
static bool makes_own_run(const tool_context *context) {
    struct stat input;
    return context->model.input_count == 0 && context->source.path_count == 0 && job.dt > 0 &&
           job.duration > 0 && fstat(STDIN_FILENO, &input) == 0 && S_ISCHR(input.st_mode);
}

static gp_status run(tool_context *context, gp_error *error) {
    if (job.accuracy.tolerance < 1e-14)
        return GP_FAIL(error, GP_BAD_INPUT, "--tolerance must be at least 1e-14");
    gp_weights weights;
    GP_TRY(tool_load_weights(&weights, context, error));
    context->source.dt = job.dt;
    job.source = makes_own_run(context) ? NULL : &context->source;
    job.table = (gp_table_options){.model = &context->model,
                                   .weights = &weights,
                                   .with = with.items,
                                   .with_count = with.count,
                                   .writer = context->writer,
                                   .pool = context->pool,
                                   .log = context->log};
    return gp_simulate(&job, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "simulate",
        .usage = "MODEL [FILE...]",
        .summary = "Integrates each run freely under its inputs.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_IN_PLACE | TOOL_WEIGHTS | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
