#include "design/excite.h"
#include "common/tool.h"

static gp_excitation wish = {.hold = NAN, .amplitude = 1};

static const char *const signals[] = {"steps", "multisine", "chirp", "doublet", "3211", NULL};

static const gp_option options[] = {
    {"runs", "P", "number of runs", .count = &wish.runs, .positive = true,
     .otherwise = "one for each duration"},
    {"duration", "T[,T...]", "length of all runs, or of each", .reals = &wish.durations,
     .positive = true, .required = true},
    {"dt", "H", "time between rows", .real = &wish.dt, .positive = true, .required = true},
    {"hold", "S", "length of a step, a pulse or the shortest half wave", .real = &wish.hold,
     .positive = true, .otherwise = "5 rows"},
    {"signal", NULL, "kind of signal", .choice = &wish.signal, .choices = signals},
    {"amplitude", "F", "share of each input's range to use", .real = &wish.amplitude,
     .positive = true, .most = 1},
    {"start", "NAME=VALUE,...", "where runs start", .settings = &wish.start,
     .otherwise = "as the model says"},
};

static gp_status run(tool_context *context, gp_error *error) {
    wish.seed = context->seed;
    wish.log = context->log;
    return gp_excite(context->writer, &context->model, &wish, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "excite",
        .usage = "MODEL --runs P --duration T[,T...] --dt H",
        .summary = "Writes a first plan: test signals within the inputs' limits.",
        .features = TOOL_MODEL | TOOL_SEED | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
