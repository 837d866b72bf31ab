#include "design/sample.h"
#include "common/tool.h"

static struct {
    gp_instruments instruments;
    bool points;
    gp_texts over;
} wish = {.instruments.every = 1};

static const gp_option options[] = {
    {"noise", NULL, "add each output's declared noise", .flag = &wish.instruments.noise},
    {"every", "N", "take every Nth row of each run, from its first",
     .count = &wish.instruments.every, .positive = true},
    {"points", NULL, "write points in the unit box instead of a record", .flag = &wish.points},
    {"over", "NAMES", "the points' coordinates", .names = &wish.over,
     .otherwise = "all inputs and states with a range"},
};

static gp_status run(tool_context *context, gp_error *error) {
    const gp_model *model = &context->model;
    if (wish.points && wish.instruments.noise)
        return GP_FAIL(error, GP_BAD_INPUT, "--noise is for records: it does not go with --points");
    if (!wish.points && wish.over.count)
        return GP_FAIL(error, GP_BAD_INPUT, "--over needs --points");
    if (!wish.points) {
        wish.instruments.seed = context->seed;
        return gp_sample_record(context->writer, &context->source, model, &wish.instruments, error);
    }
    gp_coordinates coordinates;
    GP_TRY(gp_coordinates_choose(&coordinates, context->arena, model, wish.over.items,
                                 wish.over.count, error));
    return gp_sample_points(context->writer, &context->source, model, &coordinates,
                            wish.instruments.every, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "sample",
        .usage = "MODEL [FILE...]",
        .summary = "Takes from a trajectory what the instruments would record, or its points.",
        .features = TOOL_MODEL | TOOL_INPUT | TOOL_IN_PLACE | TOOL_SEED | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
