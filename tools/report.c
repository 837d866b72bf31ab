#include "view/report.h"
#include "base/bytes.h"
#include "common/tool.h"
#include "stream/output.h"

#include <string.h>

static struct {
    gp_texts tests;
    size_t runs;
    const char *title;
} wish = {.runs = 8};

static const gp_option options[] = {
    {"test", "FILE", "a held-out record, scored apart; may be repeated", .texts = &wish.tests,
     .reads = true},
    {"pictures", "N", "draw the worst N runs of each set one by one", .count = &wish.runs,
     .unlimited = "all"},
    {"title", "TEXT", "the page's heading", .text = &wish.title, .otherwise = "the model's name"},
};

static const char *set_name(gp_arena *arena, const gp_source *source) {
    if (source->path_count == 0 || strcmp(source->paths[0], "-") == 0)
        return "standard input";
    const char *first = basename(source->paths[0]);
    return source->path_count == 1
               ? first
               : gp_format(arena, "%s and %zu more", first, source->path_count - 1);
}

static gp_status assess_sets(gp_report *report, tool_context *context, gp_error *error) {
    gp_assessment *sets = GP_NEW(context->arena, gp_assessment, wish.tests.count + 1);
    gp_source source = context->source;
    source.renamed = GP_NEW(context->arena, bool, source.rename_count);
    GP_TRY(gp_arena_check(context->arena, error));
    report->sets = sets;
    const size_t training = context->source.path_count > 0 || wish.tests.count == 0;
    // Loggers' files make one set.
    const size_t held_out = source.merge ? wish.tests.count > 0 : wish.tests.count;
    for (size_t i = 0; i < training + held_out; i++) {
        sets[i].held_out = i >= training;
        if (sets[i].held_out) {
            source.paths = &wish.tests.items[i - training];
            source.path_count = wish.tests.count / held_out;
        }
        sets[i].name = set_name(context->arena, &source);
        GP_TRY(gp_assess(&sets[i], context->arena, report->model, report->weights, &source, error));
        report->set_count++;
    }
    return gp_source_check_renames(&source, error);
}

static gp_status save(const gp_report *report, const char *path, gp_error *error) {
    GP_SCRATCH(arena);
    gp_bytes text;
    FILE *page = gp_bytes_open(&text, &arena);
    GP_TRY(gp_arena_check(&arena, error));
    const gp_status status = gp_report_write(page, report, error);
    fclose(page);
    GP_TRY(status);
    GP_TRY(gp_arena_check(&arena, error));
    return gp_output_save(path, text.bytes, text.count, error);
}

static gp_status run(tool_context *context, gp_error *error) {
    const gp_model *model = &context->model;
    gp_weights weights;
    GP_TRY(tool_load_weights(&weights, context, error));
    gp_report report = {
        .title = wish.title ? wish.title : basename(model->path),
        .model = model,
        .weights = &weights,
        .pictured_runs = wish.runs,
        .command = context->command.items,
        .command_words = context->command.count,
        .records = &context->source,
    };
    GP_TRY(assess_sets(&report, context, error));
    return save(&report, context->output_path, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "report",
        .usage = "MODEL -w WEIGHTS [RECORD...] [--test FILE] -o FILE.html",
        .summary = "Writes one self-contained page about a trained model.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_WEIGHTS | TOOL_THREADS | TOOL_OWN_OUTPUT,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
