#include "design/optimize.h"
#include "common/tool.h"
#include "numeric/entropy.h"

static gp_design_options wish;
static gp_texts given;

static const char *const methods[] = {"gradient", "cma", NULL};

static const gp_option options[] = {
    {"over", "NAMES", "coordinates of the points", .names = &wish.over,
     .otherwise = "inputs and states with a range"},
    {"hold", "S", "time between the inputs' levels", .real = &wish.hold, .positive = true,
     .otherwise = "as in the plan"},
    {"every", "N", "take a point from every Nth row", .count = &wish.every, .positive = true,
     .otherwise = "one a hold"},
    {NULL, "K", "measure to the Kth nearest point", 'k', .count = &wish.k, .positive = true,
     .most = GP_MOST_NEIGHBOURS},
    {"method", NULL, "how to search", .choice = &wish.method, .choices = methods},
    {"iterations", "N", "search for so many steps", .count = &wish.iterations, .positive = true,
     .otherwise = "by the job's size"},
    {"seconds", "S", "search for this long instead; the result then varies", .real = &wish.seconds,
     .positive = true},
    {"fixed-start", NULL, "keep the plan's starts", .flag = &wish.fixed_start},
    {"start", "NAME=VALUE,...", "where runs must start", .settings = &wish.start},
    {"end", "NAME=VALUE,...", "where runs must end", .settings = &wish.end},
    {"margin", "F", "move each state's bounds inward by F/2 of its range", .real = &wish.margin,
     .not_negative = true},
    {"given", "FILE", "count data already recorded; may be repeated", .texts = &given,
     .reads = true},
};

static gp_status run(tool_context *context, gp_error *error) {
    const gp_model *model = &context->model;
    wish.seed = context->seed;
    wish.pool = context->pool;
    wish.checkpoint = context->checkpoint;
    wish.log = context->log;
    gp_weights weights;
    GP_TRY(tool_load_weights(&weights, context, error));
    gp_source source = context->source;
    source.renamed = GP_NEW(context->arena, bool, source.rename_count);
    GP_TRY(gp_arena_check(context->arena, error));
    wish.given = source;
    wish.given.paths = given.items;
    wish.given.path_count = given.count;
    wish.given.merge = false;
    gp_plan plan;
    GP_TRY(gp_plan_read(&plan, context->arena, model, &source, error));
    GP_TRY(gp_optimize(&plan, context->arena, model, &weights, &wish, error));
    GP_TRY(gp_plan_write_header(context->writer, model, error));
    for (size_t r = 0; r < plan.run_count; r++)
        GP_TRY(gp_manoeuvre_write(context->writer, &plan.runs[r], model, error));
    return GP_OK;
}

int main(int argc, char **argv) {
    wish = GP_DESIGN_DEFAULTS;
    const tool self = {
        .name = "optimize",
        .usage = "MODEL [FILE...]",
        .summary = "Improves a plan: the widest spread of its points within every limit.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_IN_PLACE | TOOL_WEIGHTS | TOOL_SEED |
                    TOOL_THREADS | TOOL_CHECKPOINT,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
