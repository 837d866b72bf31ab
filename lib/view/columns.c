#include "view/charts.h"

#include <string.h>

size_t gp_column_index(const gp_record *record, const char *name) {
    size_t column = 0;
    while (column < record->column_count && strcmp(record->names[column], name) != 0)
        column++;
    return column;
}

gp_samples gp_column_samples(const gp_record *record, const char *name) {
    const size_t column = gp_column_index(record, name);
    if (column == record->column_count)
        return (gp_samples){0};
    return (gp_samples){record->values + column, record->rows, record->column_count};
}

// Whether the column has a value in at least `least` rows.
static bool has_values(const gp_record *record, size_t column, size_t least) {
    size_t found = 0;
    for (size_t row = 0; row < record->rows && found < least; row++)
        found += isfinite(record->values[row * record->column_count + column]) != 0;
    return found >= least;
}

static gp_status check_names(const gp_subject *subject, gp_error *error) {
    const gp_layer *layer = &subject->layers[0];
    for (size_t i = 0; i < subject->name_count; i++) {
        const size_t column = gp_column_index(&layer->record, subject->names[i]);
        if (column == layer->record.column_count || !has_values(&layer->record, column, 1))
            return GP_FAIL(error, GP_BAD_INPUT, "%s: no column '%s' with numbers in it",
                           layer->label, subject->names[i]);
    }
    return GP_OK;
}

gp_status gp_subject_names(const char *const **names, size_t *count, gp_figure *figure,
                           const gp_subject *subject, size_t first, size_t most, gp_error *error) {
    *names = subject->names;
    *count = subject->name_count;
    if (*count > 0)
        return check_names(subject, error);

    const gp_record *record = &subject->layers[0].record;
    const char **chosen = GP_NEW(figure->arena, const char *, record->column_count);
    GP_TRY(gp_arena_check(figure->arena, error));
    *names = chosen;
    // A plan or record gives its hidden states once a run, which makes no picture.
    const size_t least[] = {record->run_count + 1, 1};
    for (size_t pass = 0; pass < 2 && *count == 0; pass++)
        for (size_t column = first; column < record->column_count; column++)
            if (has_values(record, column, least[pass]))
                chosen[(*count)++] = record->names[column];
    if (*count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no column of numbers to draw",
                       subject->layers[0].label);
    if (*count > most) {
        gp_say(figure->log, GP_LOG_NOTE,
               "drawing the first %zu of %zu columns; --only picks others", most, *count);
        *count = most;
    }
    return GP_OK;
}

gp_range gp_declared_range(const gp_model *model, const char *name) {
    for (size_t i = 0; model && i < model->input_count; i++)
        if (strcmp(model->inputs[i].name, name) == 0)
            return model->inputs[i].range;
    for (size_t i = 0; model && i < model->state_count; i++)
        if (strcmp(model->states[i].name, name) == 0)
            return model->states[i].range;
    for (size_t i = 0; model && i < model->let_count; i++)
        if (strcmp(model->lets[i].name, name) == 0)
            return model->lets[i].range;
    return (gp_range){-INFINITY, INFINITY};
}
