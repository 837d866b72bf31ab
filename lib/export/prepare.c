// Decides whether a model can be exported, and derives the expressions to write.
#include "export/unit.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS LETTERS "0123456789_"

static gp_status choose_name(gp_unit *unit, const char *given, gp_error *error) {
    if (given) {
        unit->name = given;
        if (strspn(given, LETTERS) == 0 || given[strspn(given, NAME_CHARACTERS)] ||
            strlen(given) > GP_MOST_NAME_LENGTH)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "'%s' is no name for C: it takes a letter, then up to %d letters, "
                           "digits and '_'",
                           given, GP_MOST_NAME_LENGTH - 1);
        return GP_OK;
    }
    const char *file = basename(unit->model->path), *dot = strrchr(file, '.');
    const size_t length = strnlen(file, dot ? (size_t)(dot - file) : GP_MOST_NAME_LENGTH);
    char *name =
        gp_format(unit->arena, "%s%.*s", strspn(file, LETTERS) ? "" : "model_", (int)length, file);
    for (char *c = name; c && *c; c++)
        if (!strchr(NAME_CHARACTERS, *c))
            *c = '_';
    unit->name = name;
    return gp_arena_check(unit->arena, error);
}

static gp_result new_vector(gp_arena *arena, size_t room) {
    return (gp_result){.nodes = GP_NEW(arena, gp_ref, room),
                       .rows = GP_NEW(arena, const char *, room)};
}

static void append(gp_result *vector, gp_unit *unit, char family, const char *name, gp_ref node) {
    vector->rows[vector->count] = gp_format(unit->arena, "%s_%c_%s", unit->name, family, name);
    vector->nodes[vector->count++] = node;
}

static gp_status list_outputs(gp_unit *unit, const gp_export_options *options, gp_error *error) {
    const gp_model *model = unit->model;
    const size_t room = model->output_count + options->with_count;
    gp_result *outputs = &unit->outputs.value;
    *outputs = new_vector(unit->arena, room);
    unit->output_names = GP_NEW(unit->arena, const char *, room);
    GP_TRY(gp_arena_check(unit->arena, error));
    for (size_t i = 0; i < room; i++) {
        const bool declared = i < model->output_count;
        const char *name =
            declared ? model->outputs[i].name : options->with[i - model->output_count];
        gp_ref node = declared ? model->outputs[i].node : GP_ZERO;
        if (!declared)
            GP_TRY(gp_model_find(&node, model, name, error));
        bool listed = false;
        for (size_t j = 0; j < outputs->count; j++)
            listed |= strcmp(unit->output_names[j], name) == 0;
        if (listed)
            continue;
        unit->output_names[outputs->count] = name;
        append(outputs, unit, 'y', name, node);
    }
    return GP_OK;
}

static gp_result jacobian(gp_unit *unit, const gp_result *of, const gp_result *by) {
    const gp_result matrix = {.nodes = GP_NEW(unit->arena, gp_ref, of->count * by->count),
                              .count = of->count * by->count,
                              .rows = of->rows,
                              .columns = by->rows,
                              .column_count = by->count};
    gp_ref *column = GP_NEW(unit->arena, gp_ref, of->count);
    for (size_t j = 0; j < by->count && !unit->arena->failed; j++) {
        gp_graph_derive(column, &unit->graph, of->nodes, of->count, by->nodes[j]);
        for (size_t i = 0; i < of->count; i++)
            matrix.nodes[i * by->count + j] = column[i];
    }
    return matrix;
}

static gp_status differentiate(gp_unit *unit, gp_error *error) {
    const gp_model *model = unit->model;
    gp_result states = new_vector(unit->arena, model->state_count);
    gp_result inputs = new_vector(unit->arena, model->input_count);
    unit->derivatives.value = new_vector(unit->arena, model->state_count);
    GP_TRY(gp_arena_check(unit->arena, error));
    for (size_t i = 0; i < model->state_count; i++) {
        const gp_state *state = &model->states[i];
        append(&states, unit, 'x', state->name, state->node);
        append(&unit->derivatives.value, unit, 'x', state->name, state->derivative);
    }
    for (size_t i = 0; i < model->input_count; i++)
        append(&inputs, unit, 'u', model->inputs[i].name, model->inputs[i].node);
    gp_mapping *const mappings[] = {&unit->derivatives, &unit->outputs};
    for (size_t i = 0; i < 2; i++) {
        mappings[i]->by_states = jacobian(unit, &mappings[i]->value, &states);
        mappings[i]->by_inputs = jacobian(unit, &mappings[i]->value, &inputs);
    }
    return gp_arena_check(unit->arena, error);
}

// Each is above zero on one side of its jump, and not on the other.
static gp_status find_switches(gp_unit *unit, gp_error *error) {
    const size_t count = unit->model->graph.count;
    bool *used = GP_NEW(unit->arena, bool, count);
    gp_result *switches = &unit->switches;
    switches->nodes = GP_NEW(unit->arena, gp_ref, count);
    GP_TRY(gp_arena_check(unit->arena, error));
    gp_graph_mark(used, &unit->graph, unit->derivatives.value.nodes, unit->derivatives.value.count);
    for (size_t i = 0; i < count; i++) {
        const gp_node node = unit->graph.nodes[i];
        const bool strict = node.op == GP_OP_LESS;
        if (used[i] && node.op == GP_OP_SIGN)
            switches->nodes[switches->count++] = node.arguments[0];
        else if (used[i] && (strict || node.op == GP_OP_LESS_EQUAL))
            switches->nodes[switches->count++] = gp_graph_binary(
                &unit->graph, GP_OP_SUBTRACT, node.arguments[strict], node.arguments[!strict]);
    }
    return GP_OK;
}

static gp_status mark_used(gp_unit *unit, gp_error *error) {
    const gp_result results[] = {
        unit->derivatives.value, unit->derivatives.by_states, unit->derivatives.by_inputs,
        unit->outputs.value,     unit->outputs.by_states,     unit->outputs.by_inputs,
        unit->switches};
    unit->used = GP_NEW(unit->arena, bool, unit->graph.count);
    GP_TRY(gp_arena_check(unit->arena, error));
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        gp_graph_mark(unit->used, &unit->graph, results[i].nodes, results[i].count);
    return GP_OK;
}

static gp_status check_faithful(const gp_unit *unit, gp_error *error) {
    const gp_model *model = unit->model;
    for (size_t i = 0; i < model->delay_count; i++)
        if (unit->used[model->delays[i].node])
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s cannot be exported: delay(%s, ...) needs the input's past, which "
                           "exported code does not keep; make the delayed signal an input of its "
                           "own, and delay it where it is used",
                           model->path, model->inputs[model->delays[i].input].name);
    for (size_t i = 0; unit->single && i < model->table_count; i++) {
        const gp_table *table = &model->tables[i];
        for (size_t axis = 0; axis < table->axis_count; axis++)
            for (size_t j = 1; j < table->sizes[axis]; j++)
                if (!isnormal((float)table->axes[axis][j] - (float)table->axes[axis][j - 1]))
                    return GP_FAIL(error, GP_BAD_INPUT,
                                   "%s cannot be exported in float: the table '%s' has the grid "
                                   "lines %.15g and %.15g, which only double tells apart",
                                   model->path, table->name, table->axes[axis][j - 1],
                                   table->axes[axis][j]);
    }
    return GP_OK;
}

gp_status gp_unit_prepare(gp_unit *unit, gp_arena *arena, const gp_model *model,
                          const gp_weights *weights, const gp_export_options *options,
                          gp_error *error) {
    *unit =
        (gp_unit){.arena = arena, .model = model, .weights = weights, .single = options->single};
    gp_graph_copy(&unit->graph, arena, &model->graph);
    GP_TRY(choose_name(unit, options->name, error));
    GP_TRY(list_outputs(unit, options, error));
    if (model->state_count + unit->outputs.value.count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s has no state and no output to export", model->path);
    GP_TRY(differentiate(unit, error));
    if (options->kind == GP_EXPORT_FMU)
        GP_TRY(find_switches(unit, error));
    GP_TRY(mark_used(unit, error));
    return check_faithful(unit, error);
}
