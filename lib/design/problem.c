#include "design/problem.h"

#include <string.h>

static const double NARROWEST = 1e-4;

typedef struct {
    gp_problem *problem;
    const gp_problem_options *options;
    gp_ref *nodes; // by limit
} lister;

static double end_of(gp_settings end, const char *name) {
    for (size_t i = end.names.count; i-- > 0;)
        if (strcmp(end.names.items[i], name) == 0)
            return end.values.items[i];
    return NAN;
}

static void consider(const lister *list, gp_limit limit, gp_ref node) {
    limit.end = end_of(list->options->end, limit.name);
    if (limit.kind != GP_LIMIT_INPUT && isnan(limit.end) && isinf(limit.range.low) &&
        isinf(limit.range.high))
        return;
    const bool finite = gp_range_finite(limit.range);
    limit.scale = finite ? limit.range.high - limit.range.low : 0;
    if (finite && limit.kind == GP_LIMIT_STATE) {
        limit.range.low += list->options->margin / 2 * limit.scale;
        limit.range.high -= list->options->margin / 2 * limit.scale;
    }
    list->nodes[list->problem->limit_count] = node;
    list->problem->limits[list->problem->limit_count++] = limit;
}

static void list_limits(const lister *list, const gp_model *model) {
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_input *it = &model->inputs[i];
        consider(list, (gp_limit){it->name, GP_LIMIT_INPUT, i, it->range, .rate = it->rate},
                 it->node);
    }
    for (size_t i = 0; i < model->state_count; i++) {
        const gp_state *it = &model->states[i];
        consider(list, (gp_limit){it->name, GP_LIMIT_STATE, i, it->range, .rate = INFINITY},
                 it->node);
    }
    for (size_t i = 0; i < model->let_count; i++) {
        const gp_let *it = &model->lets[i];
        consider(list, (gp_limit){it->name, GP_LIMIT_LET, i, it->range, .rate = INFINITY},
                 it->node);
    }
}

static gp_status find_limit(size_t *limit, const gp_problem *problem, const char *name,
                            gp_error *error) {
    for (*limit = 0; *limit < problem->limit_count; ++*limit)
        if (strcmp(problem->limits[*limit].name, name) == 0)
            return GP_OK;
    gp_ref node = 0;
    if (gp_model_find(&node, problem->model, name, error) == GP_OK)
        gp_error_set(error, "'%s' is no input, state or let", name);
    gp_error_prefix(error, "--end: ");
    return GP_BAD_INPUT;
}

static gp_status check_ends(const gp_problem *problem, gp_settings end, gp_error *error) {
    for (size_t i = 0, found = 0; i < end.names.count; i++) {
        GP_TRY(find_limit(&found, problem, end.names.items[i], error));
        const gp_limit *limit = &problem->limits[found];
        if (limit->end < limit->range.low || limit->end > limit->range.high)
            return GP_FAIL(error, GP_FAILED,
                           "the end %s = %g cannot be met: it lies outside the limits [%g, %g]",
                           limit->name, limit->end, limit->range.low, limit->range.high);
    }
    return GP_OK;
}

gp_status gp_problem_create(gp_problem *problem, gp_arena *arena, const gp_model *model,
                            const gp_weights *weights, const gp_problem_options *options,
                            gp_error *error) {
    const size_t most = model->input_count + model->state_count + model->let_count;
    const gp_coordinates *coordinates = options->coordinates;
    *problem = (gp_problem){.model = model,
                            .pool = options->pool,
                            .narrowness = 1,
                            .limits = GP_NEW(arena, gp_limit, most),
                            .coordinates = coordinates,
                            .axes = GP_NEW(arena, size_t, coordinates->count)};
    const lister list = {problem, options, GP_NEW(arena, gp_ref, most)};
    GP_TRY(gp_arena_check(arena, error));
    if (options->margin >= 1)
        return GP_FAIL(error, GP_BAD_INPUT, "--margin must be below 1, or it leaves no room");
    list_limits(&list, model);
    for (size_t i = 0; i < model->state_count; i++) {
        const gp_range range = model->states[i].range;
        const double size = fmax(fabs(range.low), fabs(range.high));
        if (gp_range_finite(range))
            problem->narrowness =
                fmin(problem->narrowness, fmax((range.high - range.low) / size, NARROWEST));
    }
    GP_TRY(check_ends(problem, options->end, error));
    for (size_t axis = 0; axis < coordinates->count; axis++)
        GP_TRY(find_limit(&problem->axes[axis], problem, coordinates->items[axis].name, error));
    const gp_system_options wish = {.observed = list.nodes,
                                    .observed_count = problem->limit_count,
                                    .derivatives = GP_BY_INPUTS,
                                    .pool = options->pool};
    GP_TRY(gp_system_create(&problem->system, model, &wish, error));
    gp_system_bind(problem->system, weights);
    return GP_OK;
}
