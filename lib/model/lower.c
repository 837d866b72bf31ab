// Turns an expression's terms into nodes of the graph.
#include "model/scope.h"

#include <string.h>

typedef struct {
    const char *name;
    gp_op op;
    uint32_t count;
} builtin;

static const builtin builtins[] = {
    {"sin", GP_OP_SIN, 1},     {"cos", GP_OP_COS, 1},     {"tan", GP_OP_TAN, 1},
    {"asin", GP_OP_ASIN, 1},   {"acos", GP_OP_ACOS, 1},   {"atan", GP_OP_ATAN, 1},
    {"sinh", GP_OP_SINH, 1},   {"cosh", GP_OP_COSH, 1},   {"tanh", GP_OP_TANH, 1},
    {"exp", GP_OP_EXP, 1},     {"log", GP_OP_LOG, 1},     {"sqrt", GP_OP_SQRT, 1},
    {"abs", GP_OP_ABS, 1},     {"sign", GP_OP_SIGN, 1},   {"atan2", GP_OP_ATAN2, 2},
    {"hypot", GP_OP_HYPOT, 2}, {"min", GP_OP_MIN, 2},     {"max", GP_OP_MAX, 2},
    {"if", GP_OP_IF, 3},       {"delay", GP_OP_DELAY, 2},
};
enum { BUILTIN_COUNT = sizeof builtins / sizeof *builtins };

static const builtin *builtin_of(const char *name) {
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        if (strcmp(builtins[i].name, name) == 0)
            return &builtins[i];
    return NULL;
}

bool gp_is_builtin_function(const char *name) {
    return builtin_of(name) != NULL;
}

static gp_status lower_name(gp_ref *node, gp_scope *scope, const gp_term *term) {
    const gp_meaning *meaning = &scope->meanings[term->name];
    const char *name = gp_scope_name(scope, term->name);
    gp_graph *graph = &scope->model->graph;
    if (meaning->value) {
        *node = meaning->node;
    } else if (strcmp(name, "t") == 0) {
        *node = gp_graph_intern(graph, (gp_node){.op = GP_OP_TIME});
    } else if (strcmp(name, "pi") == 0) {
        *node = gp_graph_constant(graph, M_PI);
    } else if (strcmp(name, "inf") == 0) {
        return GP_FAIL_AT(scope->error, term->place,
                          "'inf' can only be an end of a range, as in [0, inf]");
    } else if (meaning->function || builtin_of(name)) {
        return GP_FAIL_AT(scope->error, term->place, "'%s' is a function; call it as %s(...)", name,
                          name);
    } else {
        gp_suggestion hint = {.typed = name};
        gp_scope_suggest(&hint, scope, false);
        gp_suggest(&hint, "pi");
        gp_suggest(&hint, "t");
        return GP_FAIL_SUGGESTING(scope->error, term->place, &hint, "unknown name '%s'", name);
    }
    return GP_OK;
}

static gp_status check_delay_time(const gp_scope *scope, gp_ref seconds, gp_place place) {
    const gp_graph *graph = &scope->model->graph;
    if (graph->nodes[seconds].value < 0)
        return GP_FAIL_AT(scope->error, place, "a delay cannot be negative");
    GP_SCRATCH(scratch);
    bool *used = GP_NEW(&scratch, bool, (size_t)seconds + 1);
    GP_TRY(gp_arena_check(&scratch, scope->error));
    gp_graph_mark(used, graph, &seconds, 1);
    for (gp_ref i = 0; i <= seconds; i++) {
        const gp_op op = graph->nodes[i].op;
        if (used[i] && ((op >= GP_OP_TIME && op <= GP_OP_DELAY) || op >= GP_OP_TABLE))
            return GP_FAIL_AT(scope->error, place,
                              "a delay's time must be made of constants and parameters");
    }
    return GP_OK;
}

static gp_status lower_delay(gp_ref *node, gp_scope *scope, gp_ref signal, gp_ref seconds,
                             gp_place place) {
    gp_model *model = scope->model;
    if (model->graph.nodes[signal].op != GP_OP_INPUT)
        return GP_FAIL_AT(scope->error, place, "only an input can be delayed");
    *node = signal;
    if (seconds == GP_ZERO)
        return GP_OK;
    const size_t input = model->graph.nodes[signal].index;
    size_t index = 0;
    while (index < model->delay_count &&
           (model->delays[index].input != input || model->delays[index].seconds != seconds))
        index++;
    *node = gp_graph_intern(&model->graph, (gp_node){.op = GP_OP_DELAY, .index = (uint32_t)index});
    if (index < model->delay_count)
        return GP_OK;
    if (index == GP_MOST_DELAYS)
        return GP_FAIL_AT(scope->error, place, "the model is past the limit of %d delays",
                          GP_MOST_DELAYS);
    GP_TRY(check_delay_time(scope, seconds, place));
    if (GP_RESERVE(model->graph.arena, model->delays, index + 1))
        model->delays[model->delay_count++] = (gp_delay){*node, input, seconds};
    return GP_OK;
}

// The operation that a call names, with the number of arguments that it takes.
static gp_status find_function(gp_node *call, const gp_scope *scope, const gp_term *term) {
    const gp_meaning *meaning = &scope->meanings[term->name];
    const gp_statement *declared = meaning->function;
    const char *name = gp_scope_name(scope, term->name);
    const builtin *known = builtin_of(name);
    if (known) {
        *call = (gp_node){.op = known->op, .count = known->count};
    } else if (declared && declared->kind == GP_STATEMENT_NET) {
        *call = (gp_node){GP_OP_NET, (uint32_t)declared->index,
                          .count = (uint32_t)declared->argument_count};
    } else if (declared) {
        *call = (gp_node){GP_OP_TABLE, (uint32_t)declared->index,
                          .count = (uint32_t)scope->model->tables[declared->index].axis_count};
    } else if (meaning->value) {
        return GP_FAIL_AT(scope->error, term->place,
                          "'%s' is not a function; a product needs its '*'", name);
    } else {
        gp_suggestion hint = {.typed = name};
        gp_scope_suggest(&hint, scope, true);
        for (size_t i = 0; i < BUILTIN_COUNT; i++)
            gp_suggest(&hint, builtins[i].name);
        return GP_FAIL_SUGGESTING(scope->error, term->place, &hint, "unknown function '%s'", name);
    }
    return GP_OK;
}

static gp_status lower_call(gp_ref *node, gp_scope *scope, const gp_term *term,
                            const gp_ref *operands) {
    gp_graph *graph = &scope->model->graph;
    gp_node call = {0};
    GP_TRY(find_function(&call, scope, term));
    const bool takes_more = call.op == GP_OP_MIN || call.op == GP_OP_MAX;
    if (term->count < call.count || (term->count > call.count && !takes_more))
        return GP_FAIL_AT(scope->error, term->place, "'%s' takes %u argument%s, not %u",
                          gp_scope_name(scope, term->name), call.count, call.count == 1 ? "" : "s",
                          term->count);
    if (call.op == GP_OP_DELAY)
        return lower_delay(node, scope, operands[0], operands[1], term->place);
    call.arguments = operands;
    *node = gp_graph_add(graph, call);
    for (uint32_t i = call.count; i < term->count; i++)
        *node = gp_graph_binary(graph, call.op, *node, operands[i]);
    return GP_OK;
}

static gp_status lower_term(gp_ref *node, gp_scope *scope, const gp_term *term,
                            const gp_ref *operands) {
    gp_graph *graph = &scope->model->graph;
    if (term->kind == GP_TERM_NAME)
        return lower_name(node, scope, term);
    if (term->kind == GP_TERM_CALL)
        return lower_call(node, scope, term, operands);
    if (term->kind == GP_TERM_NUMBER)
        *node = gp_graph_constant(graph, term->value);
    else if (term->count == 1)
        *node = gp_graph_unary(graph, term->op, operands[0]);
    else
        *node = gp_graph_binary(graph, term->op, operands[term->swapped], operands[!term->swapped]);
    return GP_OK;
}

static bool divides_by_zero(const gp_term *term, const gp_ref *operands) {
    return term->kind == GP_TERM_OPERATOR && term->op == GP_OP_DIVIDE && operands[1] == GP_ZERO;
}

// The term to blame for `node`, which `term` made of the operands from `first` on; or NULL.
static const gp_term *fault_of(const gp_scope *scope, gp_ref node, const gp_term *term,
                               size_t first) {
    const gp_graph *graph = &scope->model->graph;
    const gp_ref *operands = scope->operands + first;
    const gp_term *const *faults = scope->faults + first;
    if (term->kind == GP_TERM_CALL && strcmp(gp_scope_name(scope, term->name), "if") == 0 &&
        gp_graph_is_constant(graph, operands[0]) && !faults[0])
        return faults[operands[0] == GP_ZERO ? 2 : 1];
    for (uint32_t i = 0; i < term->count; i++)
        if (faults[i])
            return faults[i];
    return divides_by_zero(term, operands) || !isfinite(graph->nodes[node].value) ? term : NULL;
}

gp_status gp_lower(gp_ref *node, gp_scope *scope, gp_expression expression) {
    const gp_graph *graph = &scope->model->graph;
    size_t depth = 0;
    for (size_t i = 0; i < expression.count; i++) {
        const gp_term *term = &scope->syntax->terms[expression.first + i];
        gp_ref result = GP_ZERO;
        depth -= term->count;
        GP_TRY(lower_term(&result, scope, term, scope->operands + depth));
        GP_TRY(gp_arena_check(graph->arena, scope->error));
        if (graph->count > GP_MOST_NODES)
            return GP_FAIL_AT(scope->error, term->place,
                              "the model is past the limit of %d operations", GP_MOST_NODES);
        scope->faults[depth] = fault_of(scope, result, term, depth);
        scope->operands[depth++] = result;
    }
    const gp_term *fault = scope->faults[0];
    if (fault)
        return GP_FAIL_AT(scope->error, fault->place, "%s",
                          fault->op == GP_OP_DIVIDE ? "division by zero, or overflow"
                                                    : "the result is not a finite number");
    *node = scope->operands[0];
    return GP_OK;
}

gp_status gp_lower_constant(double *value, gp_scope *scope, gp_expression expression,
                            const char *role) {
    const gp_graph *graph = &scope->model->graph;
    gp_ref node = GP_ZERO;
    GP_TRY(gp_lower(&node, scope, expression));
    *value = graph->nodes[node].value;
    if (gp_graph_is_constant(graph, node))
        return GP_OK;
    for (size_t i = 0; i < expression.count; i++) {
        const gp_term *term = &scope->syntax->terms[expression.first + i];
        if (term->kind != GP_TERM_NAME && term->kind != GP_TERM_CALL)
            continue;
        const gp_meaning *meaning = &scope->meanings[term->name];
        const char *name = gp_scope_name(scope, term->name);
        if (term->kind == GP_TERM_CALL
                ? meaning->function != NULL
                : !gp_graph_is_constant(graph, meaning->node) || strcmp(name, "t") == 0)
            return GP_FAIL_AT(scope->error, term->place, "%s must be a constant, but uses '%s'",
                              role, name);
    }
    return GP_FAIL_AT(scope->error, expression.place, "%s must be a constant", role);
}
