#include "fit/reach.h"

gp_status gp_net_uses_find(gp_net_uses *uses, gp_arena *arena, const gp_model *model,
                           const gp_ref *roots, size_t count, bool dynamics, gp_error *error) {
    *uses = (gp_net_uses){0};
    bool *used = GP_NEW(arena, bool, model->graph.count);
    gp_ref *all = gp_copy(arena, roots, count, sizeof *roots);
    if (!GP_RESERVE(arena, all, count + model->state_count))
        return gp_arena_check(arena, error);
    for (size_t i = 0; dynamics && i < model->state_count; i++)
        all[count++] = model->states[i].derivative;
    gp_graph_mark(used, &model->graph, all, count);
    for (size_t ref = 0; ref < model->graph.count; ref++) {
        const gp_node *node = &model->graph.nodes[ref];
        for (size_t i = 0; used[ref] && node->op == GP_OP_NET && i < node->count; i++) {
            if (!GP_RESERVE(arena, uses->nodes, uses->count + 1) ||
                !GP_RESERVE(arena, uses->arguments, uses->count + 1))
                return gp_arena_check(arena, error);
            uses->nodes[uses->count] = node->arguments[i];
            uses->arguments[uses->count++] = model->nets[node->index].first_argument + i;
        }
    }
    return GP_OK;
}

gp_range *gp_reach_create(gp_arena *arena, const gp_model *model) {
    gp_range *reach = GP_NEW(arena, gp_range, model->net_argument_count);
    for (size_t i = 0; reach && i < model->net_argument_count; i++)
        reach[i] = (gp_range){INFINITY, -INFINITY};
    return reach;
}

void gp_reach_widen(gp_range *reach, const gp_net_uses *uses, const double *values, size_t stride,
                    size_t rows) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < uses->count; i++) {
            gp_range *range = &reach[uses->arguments[i]];
            const double value = values[row * stride + i];
            range->low = value < range->low ? value : range->low;
            range->high = value > range->high ? value : range->high;
        }
}
