#include "design/coordinates.h"

#include <string.h>

// The inputs, then the states, then the lets.
static gp_coordinate variable(const gp_model *model, size_t index) {
    if (index < model->input_count) {
        const gp_input *input = &model->inputs[index];
        return (gp_coordinate){input->name, input->node, input->range, input};
    }
    index -= model->input_count;
    if (index < model->state_count) {
        const gp_state *state = &model->states[index];
        return (gp_coordinate){state->name, state->node, state->range, NULL};
    }
    const gp_let *let = &model->lets[index - model->state_count];
    return (gp_coordinate){let->name, let->node, let->range, NULL};
}

static gp_status find(gp_coordinate *found, const gp_model *model, const char *name,
                      gp_error *error) {
    for (size_t i = 0; i < model->input_count + model->state_count + model->let_count; i++) {
        *found = variable(model, i);
        if (strcmp(found->name, name) != 0)
            continue;
        if (gp_range_finite(found->range))
            return GP_OK;
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s has no range to be scaled by: declare it `in [LO, HI]` in %s", name,
                       model->path);
    }
    gp_ref node;
    GP_TRY(gp_model_find(&node, model, name, error));
    return GP_FAIL(error, GP_BAD_INPUT, "%s is no coordinate: name an input, a state or a let",
                   name);
}

gp_status gp_coordinates_choose(gp_coordinates *chosen, gp_arena *arena, const gp_model *model,
                                const char *const *names, size_t count, gp_error *error) {
    const size_t most = count ? count : model->input_count + model->state_count;
    *chosen = (gp_coordinates){GP_NEW(arena, gp_coordinate, most), 0};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < count; i++)
        GP_TRY(find(&chosen->items[chosen->count++], model, names[i], error));
    for (size_t i = 0; count == 0 && i < most; i++)
        if (gp_range_finite(variable(model, i).range))
            chosen->items[chosen->count++] = variable(model, i);
    if (chosen->count == 0)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "no input or state of %s has a range: declare one `in [LO, HI]`",
                       model->path);
    return GP_OK;
}
