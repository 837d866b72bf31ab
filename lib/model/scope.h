// What each name of a model stands for, and expressions turned into nodes by that.
#ifndef GP_MODEL_SCOPE_H
#define GP_MODEL_SCOPE_H

#include "model/syntax.h"

// Values and functions do not clash: `let drag = drag(rate)` is valid.
typedef struct {
    const gp_statement *value, *function, *output, *derivative;
    gp_ref node; // of the value
} gp_meaning;

typedef struct {
    const gp_syntax *syntax;
    gp_model *model;
    gp_meaning *meanings; // by name
    gp_error *error;
    // Room for the longest expression's operands. A fault is the term that made one infinite or
    // NaN, which is an error unless an `if` leaves it out.
    gp_ref *operands;
    const gp_term **faults;
} gp_scope;

static inline const char *gp_scope_name(const gp_scope *scope, size_t name) {
    return scope->syntax->names.texts[name];
}

// Gives each name its meaning, and refuses names that clash.
gp_status gp_scope_open(gp_scope *scope, const gp_syntax *syntax, gp_error *error);

// Gives each value its node. The model's tables must have been read.
gp_status gp_scope_define(gp_scope *scope);

// Suggests the values, or the functions, that the model declares.
void gp_scope_suggest(gp_suggestion *hint, const gp_scope *scope, bool functions);

// The names in the expression must have their nodes.
gp_status gp_lower(gp_ref *node, gp_scope *scope, gp_expression expression);

// `role` says in a message what must be constant: "the guess".
gp_status gp_lower_constant(double *value, gp_scope *scope, gp_expression expression,
                            const char *role);

bool gp_is_builtin_function(const char *name);

#endif
