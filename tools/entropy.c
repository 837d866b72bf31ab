#include "common/tool.h"
#include "design/points.h"

static struct {
    size_t k;
    bool gap;
} wish = {.k = 1};

static const gp_option options[] = {
    {NULL, "K", "measure to the Kth nearest point", 'k', .count = &wish.k, .positive = true,
     .most = GP_MOST_NEIGHBOURS},
    {"gap", NULL, "add the mean distance from the unit box to the nearest point",
     .flag = &wish.gap},
};

static gp_status run(tool_context *context, gp_error *error) {
    gp_points points;
    GP_TRY(gp_points_read(&points, context->arena, &context->source, error));
    gp_entropy entropy;
    GP_TRY(gp_entropy_estimate(&entropy, points, wish.k, context->pool, error));
    if (entropy.repeats)
        gp_say(
            context->log, GP_LOG_NOTE,
            "%zu of %zu points repeat another: equal points count as one, with their joint weight",
            entropy.repeats, points.count);
    static const char *const header[] = {"n", "d", "k", "entropy", "gap"};
    double row[] = {(double)points.count, (double)points.dimensions, (double)wish.k, entropy.nats,
                    0};
    if (wish.gap) {
        const size_t outside = gp_points_outside(points);
        if (outside)
            gp_say(context->log, GP_LOG_NOTE,
                   "%zu of %zu points lie outside the unit box, over which the gap is measured",
                   outside, points.count);
        GP_TRY(gp_gap_estimate(&row[4], points, context->pool, error));
    }
    const size_t columns = 4 + wish.gap;
    GP_TRY(gp_writer_cells(context->writer, header, columns, error));
    return gp_writer_rows(context->writer, NULL, NULL, row, 1, columns, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "entropy",
        .usage = "[FILE...]",
        .summary = "Measures how well points fill their space.",
        .features = TOOL_INPUT | TOOL_THREADS,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
