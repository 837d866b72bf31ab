#include "model/columns.h"

// Constants and parameters are left out: nobody logs them, so a column Q beside a constant Q is
// still the state q.
gp_status gp_model_reserve_names(gp_columns *columns, gp_arena *arena, const gp_model *model,
                                 gp_error *error) {
    const size_t count =
        model->input_count + model->state_count + model->let_count + model->output_count;
    const char **name = GP_NEW(arena, const char *, count);
    GP_TRY(gp_arena_check(arena, error));
    columns->others = name;
    columns->other_count = count;
    for (size_t i = 0; i < model->input_count; i++)
        *name++ = model->inputs[i].name;
    for (size_t i = 0; i < model->state_count; i++)
        *name++ = model->states[i].name;
    for (size_t i = 0; i < model->let_count; i++)
        *name++ = model->lets[i].name;
    for (size_t i = 0; i < model->output_count; i++)
        *name++ = model->outputs[i].name;
    return GP_OK;
}
