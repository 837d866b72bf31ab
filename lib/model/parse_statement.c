// Parses statements. No word is reserved: its place alone makes it a keyword.
#include "model/syntax.h"

#include <stdio.h>

typedef enum { RANGE, AMOUNT, LOG, PER_RUN, KNOWN, INTERPOLATION } clause_kind;

typedef struct {
    const char *word;
    gp_statement_kind statement;
    clause_kind kind;
    gp_interpolation interpolation;
} clause;

static const clause clauses[] = {
    {"in", GP_STATEMENT_PARAM, .kind = RANGE},
    {"prior", GP_STATEMENT_PARAM, .kind = AMOUNT},
    {"log", GP_STATEMENT_PARAM, .kind = LOG},
    {"per", GP_STATEMENT_PARAM, .kind = PER_RUN},
    {"in", GP_STATEMENT_INPUT, .kind = RANGE},
    {"rate", GP_STATEMENT_INPUT, .kind = AMOUNT},
    {"hold", GP_STATEMENT_INPUT, INTERPOLATION, GP_HOLD},
    {"linear", GP_STATEMENT_INPUT, INTERPOLATION, GP_LINEAR},
    {"cubic", GP_STATEMENT_INPUT, INTERPOLATION, GP_CUBIC},
    {"in", GP_STATEMENT_STATE, .kind = RANGE},
    {"known", GP_STATEMENT_STATE, .kind = KNOWN},
    {"in", GP_STATEMENT_LET, .kind = RANGE},
    {"noise", GP_STATEMENT_OUTPUT, .kind = AMOUNT},
    {"log", GP_STATEMENT_OUTPUT, .kind = LOG},
    {"scale", GP_STATEMENT_NET, .kind = AMOUNT},
    {"in", GP_STATEMENT_ARGUMENT, .kind = RANGE},
};

typedef enum { NO_VALUE, OPTIONAL_VALUE, NEEDED_VALUE } value_rule;

typedef struct {
    const char *keyword;
    value_rule value;
    const char *form;
} grammar;

static const grammar grammars[] = {
    [GP_STATEMENT_CONST] = {"const", NEEDED_VALUE, "const NAME = E"},
    [GP_STATEMENT_PARAM] = {"param", NEEDED_VALUE,
                            "param NAME = E [in [LO, HI]] [prior SD] [log] [per run]"},
    [GP_STATEMENT_INPUT] = {"input", NO_VALUE,
                            "input NAME [in [LO, HI]] [rate MAX] [hold|linear|cubic]"},
    [GP_STATEMENT_STATE] = {"state", OPTIONAL_VALUE, "state NAME [= E] [in [LO, HI]] [known]"},
    [GP_STATEMENT_LET] = {"let", NEEDED_VALUE, "let NAME = E [in [LO, HI]]"},
    [GP_STATEMENT_OUTPUT] = {"output", OPTIONAL_VALUE, "output NAME [= E] [noise SD[%]] [log]"},
    [GP_STATEMENT_TABLE] = {"table", NO_VALUE, "table NAME from \"FILE\""},
    [GP_STATEMENT_NET] = {"net", NO_VALUE,
                          "net NAME(ARG [in [LO, HI]], ...) hidden N [N...] [scale S]"},
    [GP_STATEMENT_DERIVATIVE] = {NULL, NEEDED_VALUE, "NAME' = E"},
};

static bool at_end(const gp_lexer *lexer) {
    return lexer->token.kind == GP_TOKEN_LINE_END || lexer->token.kind == GP_TOKEN_FILE_END;
}

static gp_status append(gp_syntax *syntax, gp_statement statement, gp_error *error) {
    statement.index = syntax->counts[statement.kind]++;
    if (GP_RESERVE(syntax->arena, syntax->statements, syntax->statement_count + 1))
        syntax->statements[syntax->statement_count++] = statement;
    return gp_arena_check(syntax->arena, error);
}

static gp_status parse_clause(gp_statement *statement, const clause *rule, gp_syntax *syntax,
                              gp_lexer *lexer) {
    GP_TRY(gp_lexer_advance(lexer));
    switch (rule->kind) {
    case RANGE:
        GP_TRY(gp_lexer_expect(lexer, "["));
        GP_TRY(gp_parse_expression(&statement->low, syntax, lexer));
        GP_TRY(gp_lexer_expect(lexer, ","));
        GP_TRY(gp_parse_expression(&statement->high, syntax, lexer));
        return gp_lexer_expect(lexer, "]");
    case AMOUNT:
        GP_TRY(gp_parse_expression(&statement->amount, syntax, lexer));
        statement->percent =
            statement->kind == GP_STATEMENT_OUTPUT && gp_token_is(&lexer->token, "%");
        return statement->percent ? gp_lexer_advance(lexer) : GP_OK;
    case PER_RUN:
        statement->per_run = true;
        return gp_lexer_expect(lexer, "run");
    case LOG:
        statement->log = true;
        break;
    case KNOWN:
        statement->known = true;
        break;
    case INTERPOLATION:
        statement->interpolation = rule->interpolation;
        break;
    }
    return GP_OK;
}

static const clause *clause_of(gp_statement_kind kind, const gp_token *token) {
    for (size_t i = 0; i < sizeof clauses / sizeof *clauses; i++)
        if (clauses[i].statement == kind && gp_token_is(token, clauses[i].word))
            return &clauses[i];
    return NULL;
}

// Clauses come in any order.
static gp_status parse_clauses(gp_statement *statement, gp_syntax *syntax, gp_lexer *lexer) {
    const clause *given[INTERPOLATION + 1] = {0};
    for (const clause *rule; (rule = clause_of(statement->kind, &lexer->token));) {
        if (given[rule->kind])
            return GP_FAIL_AT(lexer->error, lexer->token.place, "'%s' was already given",
                              given[rule->kind]->word);
        given[rule->kind] = rule;
        GP_TRY(parse_clause(statement, rule, syntax, lexer));
    }
    return GP_OK;
}

static gp_status parse_string(gp_token *string, gp_lexer *lexer) {
    *string = lexer->token;
    if (string->kind != GP_TOKEN_STRING)
        return GP_FAIL_EXPECTING(lexer, "a file's name in double quotes");
    return gp_lexer_advance(lexer);
}

static gp_status parse_net_parts(gp_statement *net, gp_syntax *syntax, gp_lexer *lexer) {
    for (const char *before = "("; net->argument_count == 0 || gp_token_is(&lexer->token, ",");
         before = ",") {
        GP_TRY(gp_lexer_expect(lexer, before));
        gp_statement argument = {.kind = GP_STATEMENT_ARGUMENT, .place = lexer->token.place};
        if (++net->argument_count > GP_MOST_NET_ARGUMENTS)
            return GP_FAIL_AT(lexer->error, argument.place,
                              "the network is past the limit of %d arguments",
                              GP_MOST_NET_ARGUMENTS);
        GP_TRY(gp_parse_name(&argument.name, syntax, lexer));
        GP_TRY(parse_clauses(&argument, syntax, lexer));
        GP_TRY(append(syntax, argument, lexer->error));
    }
    GP_TRY(gp_lexer_expect(lexer, ")"));
    GP_TRY(gp_lexer_expect(lexer, "hidden"));
    do {
        gp_statement layer = {GP_STATEMENT_LAYER, lexer->token.place, .name = net->name};
        if (++net->layer_count > GP_MOST_NET_LAYERS)
            return GP_FAIL_AT(lexer->error, layer.place,
                              "the network is past the limit of %d layers", GP_MOST_NET_LAYERS);
        GP_TRY(gp_parse_word(&layer.value, syntax, lexer));
        GP_TRY(append(syntax, layer, lexer->error));
    } while (lexer->token.kind <= GP_TOKEN_NUMBER && !gp_token_is(&lexer->token, "scale"));
    return GP_OK;
}

static gp_status parse_body(gp_statement *statement, gp_syntax *syntax, gp_lexer *lexer) {
    const grammar *rule = &grammars[statement->kind];
    GP_TRY(gp_parse_name(&statement->name, syntax, lexer));
    if (statement->kind == GP_STATEMENT_DERIVATIVE)
        GP_TRY(gp_lexer_expect(lexer, "'"));
    if (statement->kind == GP_STATEMENT_NET)
        GP_TRY(parse_net_parts(statement, syntax, lexer));
    if (statement->kind == GP_STATEMENT_TABLE) {
        gp_token string;
        GP_TRY(gp_lexer_expect(lexer, "from"));
        GP_TRY(parse_string(&string, lexer));
        GP_TRY(gp_syntax_file(&statement->path, syntax, &string, lexer->error));
    }
    if (rule->value == NEEDED_VALUE ||
        (rule->value == OPTIONAL_VALUE && gp_token_is(&lexer->token, "="))) {
        GP_TRY(gp_lexer_expect(lexer, "="));
        GP_TRY(gp_parse_expression(&statement->value, syntax, lexer));
    }
    GP_TRY(parse_clauses(statement, syntax, lexer));
    if (at_end(lexer))
        return GP_OK;
    char wanted[128];
    snprintf(wanted, sizeof wanted, "the end of the statement (%s)", rule->form);
    return GP_FAIL_EXPECTING(lexer, wanted);
}

static gp_status parse_declaration(gp_statement_kind kind, gp_syntax *syntax, gp_lexer *lexer) {
    // Its place in the list comes first, so that a network's parts follow it.
    const size_t position = syntax->statement_count;
    GP_TRY(append(syntax, (gp_statement){.kind = kind, .place = lexer->token.place}, lexer->error));
    gp_statement statement = syntax->statements[position];
    GP_TRY(parse_body(&statement, syntax, lexer));
    syntax->statements[position] = statement;
    return GP_OK;
}

static gp_status refuse_statement(const gp_token *first, const gp_token *second, gp_error *error) {
    char word[GP_MOST_NAME_LENGTH + 1];
    snprintf(word, sizeof word, "%.*s", first->length, first->text);
    if (gp_token_is(second, "="))
        return GP_FAIL_AT(error, first->place,
                          "'%s =' needs 'let', 'const' or 'param' before it; a derivative is "
                          "written NAME' = E",
                          word);
    gp_suggestion hint = {.typed = word};
    gp_suggest(&hint, "include");
    for (size_t kind = 0; kind < GP_STATEMENT_DERIVATIVE; kind++)
        gp_suggest(&hint, grammars[kind].keyword);
    return GP_FAIL_SUGGESTING(error, first->place, &hint, "no statement begins with '%s'%s", word,
                              hint.best
                                  ? ""
                                  : "; there are include, const, param, input, state, let, output, "
                                    "table, net and NAME' = E");
}

static gp_status parse_statement(gp_syntax *syntax, gp_lexer *lexer) {
    const gp_lexer start = *lexer;
    if (start.token.kind != GP_TOKEN_NAME)
        return GP_FAIL_EXPECTING(lexer,
                                 "a statement (a line goes on only while a parenthesis is open)");
    GP_TRY(gp_lexer_advance(lexer));
    if (gp_token_is(&lexer->token, "'")) {
        *lexer = start;
        return parse_declaration(GP_STATEMENT_DERIVATIVE, syntax, lexer);
    }
    if (gp_token_is(&start.token, "include")) {
        gp_token string;
        GP_TRY(parse_string(&string, lexer));
        return at_end(lexer) ? gp_syntax_include(syntax, &string, lexer->error)
                             : GP_FAIL_EXPECTING(lexer, "the end of the line");
    }
    for (gp_statement_kind kind = 0; kind < GP_STATEMENT_DERIVATIVE; kind++)
        if (gp_token_is(&start.token, grammars[kind].keyword))
            return parse_declaration(kind, syntax, lexer);
    return refuse_statement(&start.token, &lexer->token, lexer->error);
}

gp_status gp_parse_statements(gp_syntax *syntax, gp_lexer *lexer) {
    while (lexer->token.kind != GP_TOKEN_FILE_END)
        GP_TRY(at_end(lexer) ? gp_lexer_advance(lexer) : parse_statement(syntax, lexer));
    return GP_OK;
}
