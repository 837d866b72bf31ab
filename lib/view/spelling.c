#include "view/spelling.h"

#include "model/columns.h"
#include "stream/match.h"

// Respells those of the `names` that match a known one, and makes the others known.
static gp_status adopt(const char **names, size_t count, gp_name_list *known, gp_arena *arena,
                       gp_error *error) {
    size_t *columns = GP_NEW(arena, size_t, known->count);
    bool *matched = GP_NEW(arena, bool, count);
    const char **all = GP_NEW(arena, const char *, known->count + count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < known->count; i++)
        columns[i] = GP_NO_COLUMN;
    const gp_row header = {.cells = names, .count = count, .filled = count};
    GP_TRY(gp_match_names(columns, &header, matched, *known, (gp_name_list){0}, error));
    for (size_t i = 0; i < known->count; i++) {
        all[i] = known->names[i];
        if (columns[i] == GP_NO_COLUMN)
            continue;
        names[columns[i]] = known->names[i];
        matched[columns[i]] = true;
    }
    for (size_t i = 0; i < count; i++)
        if (!matched[i])
            all[known->count++] = names[i];
    known->names = all;
    return GP_OK;
}

gp_status gp_spell_alike(gp_subject *subject, gp_layer *layers, size_t layer_count, gp_arena *arena,
                         gp_error *error) {
    gp_columns declared = {0};
    if (subject->model)
        GP_TRY(gp_model_reserve_names(&declared, arena, subject->model, error));
    gp_name_list known = {declared.others, declared.other_count};
    for (gp_layer *layer = layers; layer < layers + layer_count; layer++) {
        const gp_status status =
            adopt(layer->record.names, layer->record.column_count, &known, arena, error);
        if (status != GP_OK) {
            gp_error_prefix(error, "%s: ", layer->label);
            return status;
        }
    }
    const char **names = gp_copy(arena, subject->names, subject->name_count, sizeof *names);
    subject->names = names;
    return adopt(names, subject->name_count, &known, arena, error);
}
