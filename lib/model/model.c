// Checks each declaration and fills the model from it.
#include "model/model.h"

#include "model/hash.h"
#include "model/scope.h"
#include "model/table.h"

static const gp_range unbounded = {-INFINITY, INFINITY};

static gp_status range_end(double *end, gp_scope *scope, gp_expression expression) {
    const gp_term *terms = &scope->syntax->terms[expression.first];
    const bool negated = expression.count == 2 && terms[1].op == GP_OP_NEGATE;
    if ((expression.count == 1 || negated) && terms[0].kind == GP_TERM_NAME &&
        !scope->meanings[terms[0].name].value &&
        strcmp(gp_scope_name(scope, terms[0].name), "inf") == 0) {
        *end = negated ? -INFINITY : INFINITY;
        return GP_OK;
    }
    return gp_lower_constant(end, scope, expression, "the end of a range");
}

static gp_status range_of(gp_range *range, gp_scope *scope, const gp_statement *statement) {
    *range = unbounded;
    if (!statement || statement->low.count == 0)
        return GP_OK;
    GP_TRY(range_end(&range->low, scope, statement->low));
    GP_TRY(range_end(&range->high, scope, statement->high));
    if (range->low >= range->high)
        return GP_FAIL_AT(scope->error, statement->low.place,
                          "the range [%g, %g] of '%s' is empty: its low end must be below its "
                          "high end",
                          range->low, range->high, gp_scope_name(scope, statement->name));
    if (gp_range_finite(*range) && !isnormal(range->high - range->low))
        return GP_FAIL_AT(scope->error, statement->low.place,
                          "the range of '%s' is too wide or too narrow to compute with",
                          gp_scope_name(scope, statement->name));
    return GP_OK;
}

// Leaves `amount` alone if the statement has none.
static gp_status amount_of(double *amount, gp_scope *scope, const gp_statement *statement,
                           const char *role) {
    if (statement->amount.count == 0)
        return GP_OK;
    GP_TRY(gp_lower_constant(amount, scope, statement->amount, role));
    if (*amount <= 0)
        return GP_FAIL_AT(scope->error, statement->amount.place, "%s must be above zero, not %g",
                          role, *amount);
    return GP_OK;
}

static gp_status declare_param(gp_param *param, gp_scope *scope, const gp_statement *statement) {
    param->log = statement->log;
    param->per_run = statement->per_run;
    GP_TRY(gp_lower_constant(&param->guess, scope, statement->value, "a guess"));
    GP_TRY(range_of(&param->range, scope, statement));
    GP_TRY(amount_of(&param->prior, scope, statement, "a prior"));
    if (param->guess < param->range.low || param->guess > param->range.high)
        return GP_FAIL_AT(scope->error, statement->value.place,
                          "the guess %g of '%s' is outside its range [%g, %g]", param->guess,
                          param->name, param->range.low, param->range.high);
    if (param->log && (param->guess <= 0 || (isfinite(param->range.low) && param->range.low < 0)))
        return GP_FAIL_AT(scope->error, statement->value.place,
                          "'log' needs a guess above zero and a range with no negative end");
    return GP_OK;
}

static gp_status declare_input(gp_input *input, gp_scope *scope, const gp_statement *statement) {
    input->rate = INFINITY;
    input->interpolation = statement->interpolation;
    GP_TRY(range_of(&input->range, scope, statement));
    return amount_of(&input->rate, scope, statement, "a rate");
}

static gp_status declare_state(gp_state *state, gp_scope *scope, const gp_statement *statement) {
    const gp_statement *derivative = scope->meanings[statement->name].derivative;
    if (!derivative)
        return GP_FAIL_AT(scope->error, statement->place,
                          "state '%s' has no derivative; add a line %s' = ...", state->name,
                          state->name);
    state->known = statement->known;
    if (statement->value.count > 0)
        GP_TRY(gp_lower_constant(&state->start, scope, statement->value, "a state's start"));
    GP_TRY(range_of(&state->range, scope, statement));
    return gp_lower(&state->derivative, scope, derivative->value);
}

static gp_status declare_output(gp_output *output, gp_scope *scope, const gp_statement *statement) {
    GP_TRY(amount_of(&output->noise, scope, statement, "noise"));
    if (statement->percent)
        output->noise /= 100;
    output->log = statement->log;
    // A relative error of the value is an absolute one of its logarithm.
    output->relative = statement->percent && !statement->log;
    return GP_OK;
}

static gp_status count_weights(gp_scope *scope, double count, gp_place place) {
    if ((double)scope->model->weight_count + count > GP_MOST_WEIGHTS)
        return GP_FAIL_AT(scope->error, place, "the model is past the limit of %d weights",
                          GP_MOST_WEIGHTS);
    scope->model->weight_count += (size_t)count;
    return GP_OK;
}

static gp_status declare_arguments(gp_net *net, gp_scope *scope, const gp_statement *arguments) {
    gp_arena *arena = scope->model->graph.arena;
    gp_range *ranges = GP_NEW(arena, gp_range, net->argument_count);
    net->argument_ranges = ranges;
    net->argument_names = GP_NEW(arena, const char *, net->argument_count);
    GP_TRY(gp_arena_check(arena, scope->error));
    net->first_argument = arguments->index;
    for (size_t i = 0; i < net->argument_count; i++) {
        const gp_statement *argument = &arguments[i];
        net->argument_names[i] = gp_scope_name(scope, argument->name);
        for (size_t j = 0; j < i; j++)
            if (arguments[j].name == argument->name)
                return GP_FAIL_AT(scope->error, argument->place, "'%s' is already an argument",
                                  net->argument_names[i]);
        const gp_statement *namesake = scope->meanings[argument->name].value;
        GP_TRY(range_of(&ranges[i], scope, argument->low.count > 0 ? argument : namesake));
    }
    return GP_OK;
}

static gp_status declare_layers(gp_net *net, gp_scope *scope, const gp_statement *layers) {
    gp_model *model = scope->model;
    size_t *sizes = GP_NEW(model->graph.arena, size_t, net->layer_count);
    GP_TRY(gp_arena_check(model->graph.arena, scope->error));
    net->layer_sizes = sizes;
    net->first_weight = model->weight_count;
    double inputs = (double)net->argument_count;
    for (size_t i = 0; i < net->layer_count; i++) {
        double units = 0;
        GP_TRY(gp_lower_constant(&units, scope, layers[i].value, "a layer's size"));
        if (units < 1 || units != floor(units))
            return GP_FAIL_AT(scope->error, layers[i].place,
                              "a layer's size must be a whole number from 1 up, not %g", units);
        GP_TRY(count_weights(scope, units * (inputs + 1), layers[i].place));
        sizes[i] = (size_t)units;
        inputs = units;
    }
    GP_TRY(count_weights(scope, inputs + 1, layers->place));
    net->weight_count = model->weight_count - net->first_weight;
    return GP_OK;
}

static gp_status declare_net(gp_net *net, gp_scope *scope, const gp_statement *statement) {
    net->argument_count = statement->argument_count;
    net->layer_count = statement->layer_count;
    net->scale = 1;
    GP_TRY(declare_arguments(net, scope, statement + 1));
    GP_TRY(declare_layers(net, scope, statement + 1 + net->argument_count));
    return amount_of(&net->scale, scope, statement, "a scale");
}

// Lets a network be looked at without a `let` that calls it.
static void call_on_namesakes(gp_net *net, const gp_scope *scope, const gp_statement *statement) {
    gp_ref arguments[GP_MOST_NET_ARGUMENTS];
    for (size_t i = 0; i < net->argument_count; i++) {
        const gp_meaning *namesake = &scope->meanings[statement[1 + i].name];
        if (!namesake->value)
            return;
        arguments[i] = namesake->node;
    }
    net->node = gp_graph_add(&scope->model->graph,
                             (gp_node){GP_OP_NET, (uint32_t)statement->index,
                                       .count = (uint32_t)net->argument_count, arguments});
}

static gp_status declare(gp_scope *scope, const gp_statement *statement) {
    gp_model *model = scope->model;
    const char *name = gp_scope_name(scope, statement->name);
    const gp_ref node = scope->meanings[statement->name].node;
    const size_t i = statement->index;
    double value = 0;
    switch (statement->kind) {
    case GP_STATEMENT_CONST:
        model->consts[i] = (gp_let){name, node, unbounded};
        return gp_lower_constant(&value, scope, statement->value, "a 'const', unlike a 'let',");
    case GP_STATEMENT_PARAM:
        model->params[i] = (gp_param){.name = name, .node = node};
        return declare_param(&model->params[i], scope, statement);
    case GP_STATEMENT_INPUT:
        model->inputs[i] = (gp_input){.name = name, .node = node};
        return declare_input(&model->inputs[i], scope, statement);
    case GP_STATEMENT_STATE:
        model->states[i] = (gp_state){.name = name, .node = node};
        return declare_state(&model->states[i], scope, statement);
    case GP_STATEMENT_LET:
        model->lets[i] = (gp_let){.name = name, .node = node};
        return range_of(&model->lets[i].range, scope, statement);
    case GP_STATEMENT_OUTPUT:
        model->outputs[i] = (gp_output){.name = name, .node = node};
        return declare_output(&model->outputs[i], scope, statement);
    case GP_STATEMENT_NET:
        model->nets[i] = (gp_net){.name = name};
        return declare_net(&model->nets[i], scope, statement);
    default:
        return GP_OK;
    }
}

static gp_status check_counts(const gp_syntax *syntax, gp_error *error) {
    static const struct {
        size_t most;
        const char *plural;
    } limits[GP_STATEMENT_KINDS] = {
        [GP_STATEMENT_PARAM] = {GP_MOST_WEIGHTS, "weights"},
        [GP_STATEMENT_INPUT] = {GP_MOST_VARIABLES, "inputs"},
        [GP_STATEMENT_STATE] = {GP_MOST_VARIABLES, "states"},
        [GP_STATEMENT_OUTPUT] = {GP_MOST_VARIABLES, "outputs"},
        [GP_STATEMENT_TABLE] = {GP_MOST_MODEL_FILES, "tables"},
    };
    if (syntax->statement_count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: the model is empty", syntax->model->path);
    for (size_t i = 0; i < syntax->statement_count; i++) {
        const gp_statement *statement = &syntax->statements[i];
        if (limits[statement->kind].plural && statement->index >= limits[statement->kind].most)
            return GP_FAIL_AT(error, statement->place, "the model is past the limit of %zu %s",
                              limits[statement->kind].most, limits[statement->kind].plural);
    }
    return GP_OK;
}

static gp_status allocate(gp_model *model, gp_arena *arena, const size_t *counts, gp_error *error) {
    model->const_count = counts[GP_STATEMENT_CONST];
    model->param_count = model->weight_count = counts[GP_STATEMENT_PARAM];
    model->input_count = counts[GP_STATEMENT_INPUT];
    model->state_count = counts[GP_STATEMENT_STATE];
    model->let_count = counts[GP_STATEMENT_LET];
    model->output_count = counts[GP_STATEMENT_OUTPUT];
    model->table_count = counts[GP_STATEMENT_TABLE];
    model->net_count = counts[GP_STATEMENT_NET];
    model->net_argument_count = counts[GP_STATEMENT_ARGUMENT];
    model->consts = GP_NEW(arena, gp_let, model->const_count);
    model->params = GP_NEW(arena, gp_param, model->param_count);
    model->inputs = GP_NEW(arena, gp_input, model->input_count);
    model->states = GP_NEW(arena, gp_state, model->state_count);
    model->lets = GP_NEW(arena, gp_let, model->let_count);
    model->outputs = GP_NEW(arena, gp_output, model->output_count);
    model->tables = GP_NEW(arena, gp_table, model->table_count);
    model->nets = GP_NEW(arena, gp_net, model->net_count);
    model->delays = GP_NEW(arena, gp_delay, 0);
    gp_graph_init(&model->graph, arena);
    return gp_arena_check(arena, error);
}

static gp_status read_tables(const gp_scope *scope) {
    gp_model *model = scope->model;
    size_t room = GP_MOST_TABLE_POINTS;
    for (size_t i = 0; i < scope->syntax->statement_count; i++) {
        const gp_statement *statement = &scope->syntax->statements[i];
        if (statement->kind != GP_STATEMENT_TABLE)
            continue;
        gp_table *table = &model->tables[statement->index];
        const gp_status status =
            gp_table_read(table, model->graph.arena, statement->path, room, scope->error);
        if (status != GP_OK) {
            gp_error_place(scope->error, statement->place);
            return status;
        }
        table->name = gp_scope_name(scope, statement->name);
        const size_t points = gp_table_points(table);
        room -= points;
        uint64_t hash = gp_hash_bytes(model->fingerprint, table->values, points * sizeof(double));
        for (size_t axis = 0; axis < table->axis_count; axis++)
            hash = gp_hash_bytes(hash, table->axes[axis], table->sizes[axis] * sizeof(double));
        model->fingerprint = hash;
    }
    return GP_OK;
}

gp_status gp_model_parse(gp_model *model, gp_arena *arena, const char *path, const char *text,
                         size_t length, gp_error *error) {
    GP_SCRATCH(scratch);
    *model = (gp_model){0};
    gp_syntax syntax = {.arena = &scratch, .model = model, .names = {.arena = arena}};
    gp_scope scope;
    GP_TRY(gp_syntax_read(&syntax, path, text, length, error));
    GP_TRY(check_counts(&syntax, error));
    GP_TRY(allocate(model, arena, syntax.counts, error));
    GP_TRY(gp_scope_open(&scope, &syntax, error));
    GP_TRY(read_tables(&scope));
    GP_TRY(gp_scope_define(&scope));
    for (size_t i = 0; i < syntax.statement_count; i++)
        GP_TRY(declare(&scope, &syntax.statements[i]));
    for (size_t i = 0; i < syntax.statement_count; i++) {
        const gp_statement *statement = &syntax.statements[i];
        if (statement->kind == GP_STATEMENT_NET)
            call_on_namesakes(&model->nets[statement->index], &scope, statement);
    }
    return gp_arena_check(arena, error);
}

gp_status gp_model_load(gp_model *model, gp_arena *arena, const char *path, gp_error *error) {
    return gp_model_parse(model, arena, path, NULL, 0, error);
}

// Returns from gp_model_find() if one of the declarations has the name.
#define SEARCH(declarations, count)                                                                \
    for (size_t i = 0; i < (count); i++) {                                                         \
        if (strcmp((declarations)[i].name, name) == 0) {                                           \
            *node = (declarations)[i].node;                                                        \
            return GP_OK;                                                                          \
        }                                                                                          \
        gp_suggest(&hint, (declarations)[i].name);                                                 \
    }

gp_status gp_model_find(gp_ref *node, const gp_model *model, const char *name, gp_error *error) {
    gp_suggestion hint = {.typed = name};
    SEARCH(model->lets, model->let_count)
    SEARCH(model->states, model->state_count)
    SEARCH(model->inputs, model->input_count)
    SEARCH(model->outputs, model->output_count)
    SEARCH(model->params, model->param_count)
    SEARCH(model->consts, model->const_count)
    for (size_t i = 0; i < model->net_count; i++)
        if (strcmp(model->nets[i].name, name) == 0 && model->nets[i].node == GP_ZERO)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "the arguments of the network '%s' are not all variables of %s; name a "
                           "'let' that calls it",
                           name, model->path);
    SEARCH(model->nets, model->net_count)
    gp_error_set(error, "%s has nothing named '%s'", model->path, name);
    gp_suggest_append(error, &hint, "");
    return GP_BAD_INPUT;
}
