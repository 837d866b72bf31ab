// A model as it was written: statements whose names are not yet resolved.
#ifndef GP_MODEL_SYNTAX_H
#define GP_MODEL_SYNTAX_H

#include "model/lexer.h"
#include "model/model.h"
#include "model/names.h"

typedef enum { GP_TERM_NUMBER, GP_TERM_NAME, GP_TERM_OPERATOR, GP_TERM_CALL } gp_term_kind;

typedef struct {
    gp_term_kind kind;
    gp_place place;
    double value;
    size_t name;
    gp_op op;
    bool swapped;   // > and >= take their operands in reverse
    uint32_t count; // of operands
} gp_term;

// Terms in postfix order, so that no length of expression needs recursion. None means "not given".
typedef struct {
    size_t first, count;
    gp_place place;
} gp_expression;

typedef enum {
    GP_STATEMENT_CONST,
    GP_STATEMENT_PARAM,
    GP_STATEMENT_INPUT,
    GP_STATEMENT_STATE,
    GP_STATEMENT_LET,
    GP_STATEMENT_OUTPUT,
    GP_STATEMENT_TABLE,
    GP_STATEMENT_NET,
    GP_STATEMENT_DERIVATIVE,
    // The parts of a network, which follow it as statements of their own.
    GP_STATEMENT_ARGUMENT,
    GP_STATEMENT_LAYER,
    GP_STATEMENT_KINDS,
} gp_statement_kind;

typedef struct {
    gp_statement_kind kind;
    gp_place place; // of its name
    size_t name;
    size_t index; // among the statements of its kind
    gp_expression value, low, high;
    gp_expression amount; // after `prior`, `rate`, `noise` or `scale`
    gp_interpolation interpolation;
    bool log, per_run, known, percent;
    const char *path; // of a table
    size_t argument_count, layer_count;
} gp_statement;

typedef struct {
    gp_arena *arena; // for what is dropped once the model is compiled
    gp_model *model; // receives the files and their fingerprint
    gp_names names;  // in the model's arena
    gp_term *terms;
    gp_statement *statements;
    size_t term_count, statement_count;
    size_t counts[GP_STATEMENT_KINDS];
    struct gp_source_file *sources;
    size_t source_count, bytes, depth;
} gp_syntax;

// Adds the statements of a file and of its includes. `text` NULL reads the file at `path`.
gp_status gp_syntax_read(gp_syntax *syntax, const char *path, const char *text, size_t length,
                         gp_error *error);

// Adds the statements of the file that a string names, unless they are there already.
gp_status gp_syntax_include(gp_syntax *syntax, const gp_token *string, gp_error *error);

// The path of the file that a string names, which joins the model's files.
gp_status gp_syntax_file(const char **path, gp_syntax *syntax, const gp_token *string,
                         gp_error *error);

gp_status gp_parse_statements(gp_syntax *syntax, gp_lexer *lexer);
gp_status gp_parse_expression(gp_expression *expression, gp_syntax *syntax, gp_lexer *lexer);

// Only a number or a name.
gp_status gp_parse_word(gp_expression *expression, gp_syntax *syntax, gp_lexer *lexer);
gp_status gp_parse_name(size_t *name, gp_syntax *syntax, gp_lexer *lexer);

#endif
