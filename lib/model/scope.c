// Binds names to statements, and defines them in the order in which they need each other.
#include "model/scope.h"

#include <stdio.h>
#include <string.h>

static gp_status claim(const gp_statement **slot, const gp_statement *statement,
                       const gp_scope *scope) {
    const gp_statement *earlier = *slot;
    if (earlier)
        return GP_FAIL_AT(scope->error, statement->place, "%s'%s' is already declared at %s:%u",
                          statement->kind == GP_STATEMENT_DERIVATIVE ? "the derivative of " : "",
                          gp_scope_name(scope, statement->name), earlier->place.file,
                          earlier->place.line);
    *slot = statement;
    return GP_OK;
}

static gp_status bind_value(gp_scope *scope, const gp_statement *statement) {
    const char *name = gp_scope_name(scope, statement->name);
    if (strcmp(name, "t") == 0 || strcmp(name, "pi") == 0)
        return GP_FAIL_AT(scope->error, statement->place, "'%s' is built in; choose another name",
                          name);
    if (strcmp(name, "run") == 0 && statement->kind > GP_STATEMENT_PARAM)
        return GP_FAIL_AT(scope->error, statement->place,
                          "'run' is the column that labels runs; choose another name");
    return claim(&scope->meanings[statement->name].value, statement, scope);
}

static gp_status bind(gp_scope *scope, const gp_statement *statement) {
    gp_meaning *meaning = &scope->meanings[statement->name];
    const char *name = gp_scope_name(scope, statement->name);
    switch (statement->kind) {
    case GP_STATEMENT_TABLE:
    case GP_STATEMENT_NET:
        if (gp_is_builtin_function(name))
            return GP_FAIL_AT(scope->error, statement->place,
                              "'%s' is a built-in function; choose another name", name);
        return claim(&meaning->function, statement, scope);
    case GP_STATEMENT_OUTPUT:
        return claim(&meaning->output, statement, scope);
    case GP_STATEMENT_DERIVATIVE:
        return claim(&meaning->derivative, statement, scope);
    case GP_STATEMENT_ARGUMENT:
    case GP_STATEMENT_LAYER:
        return GP_OK;
    default:
        return bind_value(scope, statement);
    }
}

// An output with a formula is a value too; one without measures the value of its name.
static gp_status bind_output(gp_scope *scope, const gp_statement *output) {
    const gp_statement *value = scope->meanings[output->name].value;
    const char *name = gp_scope_name(scope, output->name);
    const gp_expression formula = output->value;
    const gp_term *term = formula.count == 1 ? &scope->syntax->terms[formula.first] : NULL;
    const bool names_itself = term && term->kind == GP_TERM_NAME && term->name == output->name;
    if (formula.count > 0 && !names_itself) {
        if (value)
            return GP_FAIL_AT(scope->error, output->place,
                              "'%s' is already declared at %s:%u, and one column cannot hold "
                              "both; give the output another name",
                              name, value->place.file, value->place.line);
        return bind_value(scope, output);
    }
    if (value && (value->kind == GP_STATEMENT_STATE || value->kind == GP_STATEMENT_LET))
        return GP_OK;
    gp_suggestion hint = {.typed = name};
    if (!value)
        gp_scope_suggest(&hint, scope, false);
    return GP_FAIL_SUGGESTING(scope->error, output->place, &hint,
                              "output '%s' has no formula, and no state or 'let' has its name",
                              name);
}

static gp_status check_derivative(const gp_scope *scope, const gp_statement *derivative) {
    const gp_statement *value = scope->meanings[derivative->name].value;
    if (value && value->kind == GP_STATEMENT_STATE)
        return GP_OK;
    gp_suggestion hint = {.typed = gp_scope_name(scope, derivative->name)};
    if (!value)
        gp_scope_suggest(&hint, scope, false);
    return GP_FAIL_SUGGESTING(scope->error, derivative->place, &hint,
                              "'%s' has a derivative, but is not declared as a state", hint.typed);
}

gp_status gp_scope_open(gp_scope *scope, const gp_syntax *syntax, gp_error *error) {
    *scope = (gp_scope){
        .syntax = syntax,
        .model = syntax->model,
        .meanings = GP_NEW(syntax->arena, gp_meaning, syntax->names.count),
        .error = error,
        .operands = GP_NEW(syntax->arena, gp_ref, syntax->term_count),
        .faults = GP_NEW(syntax->arena, const gp_term *, syntax->term_count),
    };
    GP_TRY(gp_arena_check(syntax->arena, error));
    for (size_t i = 0; i < syntax->statement_count; i++)
        GP_TRY(bind(scope, &syntax->statements[i]));
    for (size_t i = 0; i < syntax->statement_count; i++) {
        const gp_statement *statement = &syntax->statements[i];
        if (statement->kind == GP_STATEMENT_OUTPUT)
            GP_TRY(bind_output(scope, statement));
        if (statement->kind == GP_STATEMENT_DERIVATIVE)
            GP_TRY(check_derivative(scope, statement));
    }
    return GP_OK;
}

void gp_scope_suggest(gp_suggestion *hint, const gp_scope *scope, bool functions) {
    for (size_t name = 0; name < scope->syntax->names.count; name++)
        if (functions ? scope->meanings[name].function : scope->meanings[name].value)
            gp_suggest(hint, gp_scope_name(scope, name));
}

typedef enum { WAITING, OPEN, DEFINED } progress;

// A definition that waits for the names in it. The stack is explicit, since chains can be long.
typedef struct {
    const gp_statement *statement;
    size_t term;
} pending;

static gp_status refuse_circle(const gp_scope *scope, const pending *stack, size_t depth,
                               const gp_term *closing) {
    size_t first = depth - 1;
    while (stack[first].statement->name != closing->name)
        first--;
    char circle[sizeof scope->error->message / 2] = "";
    for (size_t i = first, used = 0; i < depth && used < sizeof circle; i++)
        used += (size_t)snprintf(circle + used, sizeof circle - used, "%s -> ",
                                 gp_scope_name(scope, stack[i].statement->name));
    const char *name = gp_scope_name(scope, closing->name);
    return GP_FAIL_AT(scope->error, closing->place, "'%s' is defined by itself: %s%s", name, circle,
                      name);
}

static gp_status define_from(gp_scope *scope, const gp_statement *root, pending *stack,
                             progress *progress_of) {
    size_t depth = 0;
    stack[depth++] = (pending){root, 0};
    while (depth > 0) {
        pending *top = &stack[depth - 1];
        const gp_expression formula = top->statement->value;
        const size_t name = top->statement->name;
        progress_of[name] = OPEN;
        if (top->term == formula.count) {
            GP_TRY(gp_lower(&scope->meanings[name].node, scope, formula));
            progress_of[name] = DEFINED;
            depth--;
            continue;
        }
        const gp_term *term = &scope->syntax->terms[formula.first + top->term++];
        if (term->kind != GP_TERM_NAME || !scope->meanings[term->name].value)
            continue;
        if (progress_of[term->name] == OPEN)
            return refuse_circle(scope, stack, depth, term);
        if (progress_of[term->name] == WAITING)
            stack[depth++] = (pending){scope->meanings[term->name].value, 0};
    }
    return GP_OK;
}

gp_status gp_scope_define(gp_scope *scope) {
    static const gp_op leaves[GP_STATEMENT_KINDS] = {
        [GP_STATEMENT_PARAM] = GP_OP_PARAM,
        [GP_STATEMENT_INPUT] = GP_OP_INPUT,
        [GP_STATEMENT_STATE] = GP_OP_STATE,
    };
    const gp_syntax *syntax = scope->syntax;
    pending *stack = GP_NEW(syntax->arena, pending, syntax->names.count);
    progress *progress_of = GP_NEW(syntax->arena, progress, syntax->names.count);
    GP_TRY(gp_arena_check(syntax->arena, scope->error));

    for (size_t i = 0; i < syntax->statement_count; i++) {
        const gp_statement *statement = &syntax->statements[i];
        if (leaves[statement->kind] == GP_OP_CONSTANT)
            continue;
        const gp_node leaf = {.op = leaves[statement->kind], .index = (uint32_t)statement->index};
        scope->meanings[statement->name].node = gp_graph_intern(&scope->model->graph, leaf);
        progress_of[statement->name] = DEFINED;
    }
    for (size_t i = 0; i < syntax->statement_count; i++) {
        const gp_statement *statement = &syntax->statements[i];
        if (scope->meanings[statement->name].value == statement &&
            progress_of[statement->name] == WAITING)
            GP_TRY(define_from(scope, statement, stack, progress_of));
    }
    return GP_OK;
}
