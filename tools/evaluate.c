#include "common/tool.h"
#include "fit/evaluation.h"

static gp_texts with, grid;

static const gp_option options[] = {
    {"with", "NAMES", "the `let`s, outputs or networks to compute", .names = &with,
     .required = true},
    {"grid", "NAME=LO:HI:N,...", "make the rows instead of reading them", .names = &grid},
};

static gp_status run(tool_context *context, gp_error *error) {
    gp_weights weights;
    GP_TRY(tool_load_weights(&weights, context, error));
    const gp_table_options table = {.model = &context->model,
                                    .weights = &weights,
                                    .with = with.items,
                                    .with_count = with.count,
                                    .writer = context->writer,
                                    .pool = context->pool,
                                    .log = context->log};
    if (grid.count == 0)
        return gp_evaluate_stream(&table, &context->source, error);
    if (context->source.path_count > 0)
        return GP_FAIL(error, GP_BAD_INPUT, "give either --grid or files, not both");
    gp_axis *axes = GP_NEW(context->arena, gp_axis, grid.count);
    GP_TRY(gp_arena_check(context->arena, error));
    for (size_t i = 0; i < grid.count; i++)
        GP_TRY(gp_axis_parse(&axes[i], context->arena, grid.items[i], error));
    return gp_evaluate_grid(&table, axes, grid.count, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "evaluate",
        .usage = "MODEL [FILE...] --with NAMES",
        .summary = "Computes named expressions from each row's own states and inputs.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_WEIGHTS | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
