// Parses an expression into postfix terms, by precedence climbing.
#include "model/syntax.h"

typedef enum { COMPARISON, SUM, PRODUCT, SIGN, POWER } precedence;

typedef struct {
    const char *symbol;
    gp_op op;
    precedence binds;
    bool swapped;
} infix;

static const infix infixes[] = {
    {"+", GP_OP_ADD, SUM, false},
    {"-", GP_OP_SUBTRACT, SUM, false},
    {"*", GP_OP_MULTIPLY, PRODUCT, false},
    {"/", GP_OP_DIVIDE, PRODUCT, false},
    {"^", GP_OP_POWER, POWER, false},
    {"<", GP_OP_LESS, COMPARISON, false},
    {">", GP_OP_LESS, COMPARISON, true},
    {"<=", GP_OP_LESS_EQUAL, COMPARISON, false},
    {">=", GP_OP_LESS_EQUAL, COMPARISON, true},
    {"==", GP_OP_EQUAL, COMPARISON, false},
    {"!=", GP_OP_NOT_EQUAL, COMPARISON, false},
};

static gp_status parse(gp_syntax *syntax, gp_lexer *lexer, precedence weakest, size_t depth);

static const infix *infix_of(const gp_token *token) {
    for (size_t i = 0; i < sizeof infixes / sizeof *infixes; i++)
        if (gp_token_is(token, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

static gp_status emit(gp_syntax *syntax, gp_term term, gp_error *error) {
    if (GP_RESERVE(syntax->arena, syntax->terms, syntax->term_count + 1))
        syntax->terms[syntax->term_count++] = term;
    return gp_arena_check(syntax->arena, error);
}

gp_status gp_parse_name(size_t *name, gp_syntax *syntax, gp_lexer *lexer) {
    if (lexer->token.kind != GP_TOKEN_NAME)
        return GP_FAIL_EXPECTING(lexer, "a name");
    *name = gp_names_add(&syntax->names, lexer->token.text, (size_t)lexer->token.length);
    GP_TRY(gp_arena_check(syntax->names.arena, lexer->error));
    return gp_lexer_advance(lexer);
}

static gp_status parse_number_or_name(gp_term *term, gp_syntax *syntax, gp_lexer *lexer) {
    *term = (gp_term){GP_TERM_NUMBER, lexer->token.place, .value = lexer->token.value};
    if (lexer->token.kind == GP_TOKEN_NUMBER)
        return gp_lexer_advance(lexer);
    if (lexer->token.kind != GP_TOKEN_NAME)
        return GP_FAIL_EXPECTING(lexer, "a number or a name");
    term->kind = GP_TERM_NAME;
    return gp_parse_name(&term->name, syntax, lexer);
}

static gp_status parse_operand(gp_syntax *syntax, gp_lexer *lexer, size_t depth) {
    const gp_token first = lexer->token;
    if (gp_token_is(&first, "-") || gp_token_is(&first, "+")) {
        GP_TRY(gp_lexer_advance(lexer));
        GP_TRY(parse(syntax, lexer, SIGN, depth + 1));
        const gp_term minus = {GP_TERM_OPERATOR, first.place, .op = GP_OP_NEGATE, .count = 1};
        return gp_token_is(&first, "-") ? emit(syntax, minus, lexer->error) : GP_OK;
    }
    if (gp_token_is(&first, "(")) {
        GP_TRY(gp_lexer_advance(lexer));
        GP_TRY(parse(syntax, lexer, COMPARISON, depth + 1));
        return gp_lexer_expect(lexer, ")");
    }
    gp_term term;
    GP_TRY(parse_number_or_name(&term, syntax, lexer));
    if (term.kind == GP_TERM_NAME && gp_token_is(&lexer->token, "(")) {
        term.kind = GP_TERM_CALL;
        do {
            GP_TRY(gp_lexer_advance(lexer));
            GP_TRY(parse(syntax, lexer, COMPARISON, depth + 1));
            term.count++;
        } while (gp_token_is(&lexer->token, ","));
        GP_TRY(gp_lexer_expect(lexer, ")"));
    }
    if (gp_token_is(&lexer->token, "'") && lexer->brackets == 0)
        return GP_FAIL_AT(
            lexer->error, first.place,
            "a derivative cannot stand in an expression; name its formula with 'let'");
    return emit(syntax, term, lexer->error);
}

static gp_status parse(gp_syntax *syntax, gp_lexer *lexer, precedence weakest, size_t depth) {
    if (depth > GP_MOST_NESTING)
        return GP_FAIL_AT(lexer->error, lexer->token.place,
                          "the expression is nested past the limit of %d levels", GP_MOST_NESTING);
    GP_TRY(parse_operand(syntax, lexer, depth));
    bool compared = false;
    for (const infix *next; (next = infix_of(&lexer->token)) && next->binds >= weakest;) {
        const gp_term term = {GP_TERM_OPERATOR, lexer->token.place, .op = next->op,
                              .swapped = next->swapped, .count = 2};
        if (compared)
            return GP_FAIL_AT(lexer->error, term.place,
                              "comparisons do not chain; write (a < b)*(b < c)");
        compared = next->binds == COMPARISON;
        GP_TRY(gp_lexer_advance(lexer));
        // Only powers group to the right.
        GP_TRY(parse(syntax, lexer, next->binds == POWER ? POWER : next->binds + 1, depth + 1));
        GP_TRY(emit(syntax, term, lexer->error));
    }
    return GP_OK;
}

gp_status gp_parse_expression(gp_expression *expression, gp_syntax *syntax, gp_lexer *lexer) {
    *expression = (gp_expression){.first = syntax->term_count, .place = lexer->token.place};
    GP_TRY(parse(syntax, lexer, COMPARISON, 0));
    expression->count = syntax->term_count - expression->first;
    return GP_OK;
}

gp_status gp_parse_word(gp_expression *expression, gp_syntax *syntax, gp_lexer *lexer) {
    *expression = (gp_expression){syntax->term_count, 1, lexer->token.place};
    gp_term term;
    GP_TRY(parse_number_or_name(&term, syntax, lexer));
    return emit(syntax, term, lexer->error);
}
