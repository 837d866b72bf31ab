#include "stream/score.h"
#include "common/tool.h"

#include <string.h>

static size_t skip;

static const gp_option options[] = {
    {"skip", "N", "leave out the reference's first N rows of each run", .count = &skip},
};

static gp_status write_scores(gp_writer *writer, const gp_scores *scores, gp_error *error) {
    static const char *const HEADER[] = {"name", "n", "rmse", "nrmse", "bias", "max"};
    GP_TRY(gp_writer_cells(writer, HEADER, sizeof HEADER / sizeof *HEADER, error));
    for (const gp_column_score *score = scores->columns; score < scores->columns + scores->count;
         score++) {
        const double row[] = {(double)score->count, score->rmse, score->nrmse, score->bias,
                              score->largest};
        GP_TRY(gp_writer_rows(writer, score->name, NULL, row, 1, sizeof row / sizeof *row, error));
    }
    return GP_OK;
}

static gp_status run(tool_context *context, gp_error *error) {
    gp_source reference = context->source, prediction = context->source;
    if (reference.path_count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "no reference named; usage: score REFERENCE [FILE]");
    // Loggers' files are measurements, so with --merge all of them are the reference.
    reference.path_count = reference.merge ? reference.path_count : 1;
    prediction.paths += reference.path_count;
    prediction.path_count -= reference.path_count;
    if (prediction.path_count > 1)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "unexpected argument '%s'; usage: score REFERENCE [FILE]",
                       prediction.paths[1]);
    for (size_t i = 0; i < reference.path_count; i++)
        if (strcmp(reference.paths[i], "-") == 0 &&
            (prediction.path_count == 0 || strcmp(prediction.paths[0], "-") == 0))
            return GP_FAIL(error, GP_BAD_INPUT,
                           "standard input cannot be both the reference and the prediction");
    gp_scores scores;
    GP_TRY(gp_score_streams(&scores, context->arena, reference, prediction, skip, error));
    return write_scores(context->writer, &scores, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "score",
        .usage = "REFERENCE [FILE]",
        .summary = "Compares a prediction with a reference, column by column.",
        .features = TOOL_INPUT | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
