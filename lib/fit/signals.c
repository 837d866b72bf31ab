#include "fit/signals.h"

#include "model/columns.h"

#include <string.h>

typedef struct {
    gp_signals *signals;
    const char **names;
    bool *required;
} chooser;

static size_t choose(const chooser *c, const char *name, gp_ref node, bool wanted, bool required) {
    gp_columns *columns = &c->signals->columns;
    for (size_t column = 0; column < columns->count; column++)
        if (strcmp(c->names[column], name) == 0)
            return column;
    if (!wanted)
        return GP_NO_COLUMN;
    c->names[columns->count] = name;
    c->required[columns->count] = required;
    c->signals->nodes[columns->count] = node;
    return columns->count++;
}

gp_status gp_signals_choose(gp_signals *signals, gp_arena *arena, const gp_model *model,
                            const bool *used, gp_error *error) {
    const size_t most = model->input_count + model->state_count + model->output_count;
    const chooser c = {signals, GP_NEW(arena, const char *, most), GP_NEW(arena, bool, most)};
    *signals = (gp_signals){.columns = {.names = c.names, .required = c.required},
                            .nodes = GP_NEW(arena, gp_ref, most),
                            .inputs = GP_NEW(arena, size_t, model->input_count),
                            .states = GP_NEW(arena, size_t, model->state_count),
                            .outputs = GP_NEW(arena, size_t, model->output_count)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_input *input = &model->inputs[i];
        signals->inputs[i] = choose(&c, input->name, input->node, !used || used[input->node], true);
    }
    for (size_t i = 0; i < model->state_count; i++) {
        const gp_state *state = &model->states[i];
        signals->states[i] =
            choose(&c, state->name, state->node, !used || used[state->node], used != NULL);
    }
    for (size_t i = 0; i < model->output_count; i++)
        signals->outputs[i] =
            choose(&c, model->outputs[i].name, model->outputs[i].node, !used, false);
    return gp_model_reserve_names(&signals->columns, arena, model, error);
}

const gp_ref *gp_output_nodes(gp_arena *arena, const gp_model *model) {
    gp_ref *nodes = GP_NEW(arena, gp_ref, model->output_count);
    for (size_t o = 0; nodes && o < model->output_count; o++)
        nodes[o] = model->outputs[o].node;
    return nodes;
}
