#include "model/lexer.h"

#include "model/decimal.h"
#include "model/model.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { LONGEST_QUOTE = 40 };

void gp_error_place(gp_error *error, gp_place place) {
    gp_error_prefix(error, "%s:%u:%u: ", place.file, place.line, place.column);
}

static bool at(const gp_lexer *lexer, const char *text) {
    return strncmp(lexer->next, text, strlen(text)) == 0;
}

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

static void skip(gp_lexer *lexer, size_t bytes) {
    for (; bytes > 0; bytes--)
        lexer->place.column += !continues_character(*lexer->next++);
}

static bool skip_line_end(gp_lexer *lexer) {
    if (*lexer->next != '\r' && *lexer->next != '\n')
        return false;
    lexer->next += at(lexer, "\r\n") ? 2 : 1;
    lexer->place.line++;
    lexer->place.column = 1;
    return true;
}

static void skip_blanks(gp_lexer *lexer) {
    for (;;) {
        if (*lexer->next && strchr(" \t\f\v", *lexer->next))
            skip(lexer, 1);
        else if (*lexer->next == '#')
            skip(lexer, strcspn(lexer->next, "\r\n"));
        else if (at(lexer, NO_BREAK_SPACE))
            skip(lexer, strlen(NO_BREAK_SPACE));
        else if (at(lexer, BYTE_ORDER_MARK)) // also inside files that were joined with cat
            lexer->next += strlen(BYTE_ORDER_MARK);
        else if (lexer->brackets == 0 || !skip_line_end(lexer))
            return;
    }
}

static gp_status take(gp_lexer *lexer, gp_token_kind kind, size_t length) {
    lexer->token.kind = kind;
    lexer->token.length = (int)length;
    skip(lexer, length);
    return GP_OK;
}

static int quoted_length(size_t length) {
    return length < LONGEST_QUOTE ? (int)length : LONGEST_QUOTE;
}

static gp_status take_number(gp_lexer *lexer) {
    const char *text = lexer->next;
    char *end = NULL;
    lexer->token.value = gp_decimal_read(text, &end);

    const size_t length = (size_t)(end - text), rest = strspn(end, NAME_CHARACTERS ".");
    if (rest > 0 || memchr(text, 'x', length) || memchr(text, 'X', length))
        return GP_FAIL_AT(lexer->error, lexer->place, "'%.*s' is not a number%s",
                          quoted_length(length + rest), text,
                          rest > 0 && *end != '.' ? "; a product needs its '*'" : "");
    if (!isfinite(lexer->token.value))
        return GP_FAIL_AT(lexer->error, lexer->place, "the number '%.*s' is too large",
                          quoted_length(length), text);
    return take(lexer, GP_TOKEN_NUMBER, length);
}

static gp_status take_string(gp_lexer *lexer) {
    const size_t length = strcspn(lexer->next + 1, "\"\r\n");
    if (lexer->next[length + 1] != '"')
        return GP_FAIL_AT(lexer->error, lexer->place, "this '\"' is not closed on its line");
    skip(lexer, length + 2);
    lexer->token.kind = GP_TOKEN_STRING;
    lexer->token.text++;
    lexer->token.length = (int)length;
    return GP_OK;
}

static gp_status refuse_character(const gp_lexer *lexer) {
    static const struct {
        const char *text, *cure;
    } habits[] = {
        {"**", "write a power with '^'"},
        {"&", "for 'and', multiply the comparisons"},
        {"|", "for 'or', take max() of the comparisons"},
        {"//", "a comment starts with '#'"},
        {";", "write one statement a line, with nothing after it"},
        {"\\", "a line goes on while a parenthesis is open"},
        {"\u2212", "write a minus with '-'"},
        {"\u2019", "write a derivative with the plain apostrophe '"},
        {"\u201c", "write a file's name between plain quotes \""},
    };
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (at(lexer, habits[i].text))
            return GP_FAIL_AT(lexer->error, lexer->place, "unexpected '%s'; %s", habits[i].text,
                              habits[i].cure);
    const unsigned char byte = (unsigned char)*lexer->next;
    if (byte > ' ' && byte <= '~')
        return GP_FAIL_AT(lexer->error, lexer->place, "unexpected '%c'", byte);
    return GP_FAIL_AT(lexer->error, lexer->place,
                      "unexpected byte 0x%02x; outside comments and quotes a model is plain ASCII",
                      byte);
}

static gp_status take_symbol(gp_lexer *lexer) {
    const char symbol = *lexer->next;
    if (!symbol || !strchr("+-*/^()[],='%<>!", symbol) || at(lexer, "**") || at(lexer, "//"))
        return refuse_character(lexer);
    if (strchr("([", symbol) && lexer->brackets++ == 0)
        lexer->opening = lexer->place;
    if (strchr(")]", symbol) && lexer->brackets > 0)
        lexer->brackets--;
    return take(lexer, GP_TOKEN_SYMBOL, strchr("<>=!", symbol) && lexer->next[1] == '=' ? 2 : 1);
}

gp_status gp_lexer_advance(gp_lexer *lexer) {
    skip_blanks(lexer);
    lexer->token =
        (gp_token){.kind = GP_TOKEN_LINE_END, .place = lexer->place, .text = lexer->next};
    if (lexer->next == lexer->end)
        return take(lexer, GP_TOKEN_FILE_END, 0);
    if (skip_line_end(lexer))
        return GP_OK;
    if (strspn(lexer->next + (*lexer->next == '.'), DIGITS) > 0)
        return take_number(lexer);
    if (*lexer->next == '"')
        return take_string(lexer);
    const size_t length = strspn(lexer->next, NAME_CHARACTERS);
    if (length > GP_MOST_NAME_LENGTH)
        return GP_FAIL_AT(lexer->error, lexer->place,
                          "this name is longer than the limit of %d characters",
                          GP_MOST_NAME_LENGTH);
    return length > 0 ? take(lexer, GP_TOKEN_NAME, length) : take_symbol(lexer);
}

gp_status gp_lexer_start(gp_lexer *lexer, const char *file, const char *text, size_t length,
                         gp_error *error) {
    *lexer = (gp_lexer){.next = text, .end = text + length, .place = {file, 1, 1}, .error = error};
    if (at(lexer, "\x1f\x8b"))
        return GP_FAIL_AT(error, lexer->place, "this is a gzip stream, not a model");
    if (at(lexer, "\xff\xfe") || at(lexer, "\xfe\xff") || (length > 1 && !(text[0] && text[1])))
        return GP_FAIL_AT(error, lexer->place, "this is UTF-16 or not text; save it as UTF-8");
    return gp_lexer_advance(lexer);
}

bool gp_token_is(const gp_token *token, const char *text) {
    return (token->kind == GP_TOKEN_NAME || token->kind == GP_TOKEN_SYMBOL) &&
           strncmp(token->text, text, (size_t)token->length) == 0 && text[token->length] == '\0';
}

gp_status gp_lexer_expect(gp_lexer *lexer, const char *text) {
    if (gp_token_is(&lexer->token, text))
        return gp_lexer_advance(lexer);
    char wanted[LONGEST_QUOTE];
    snprintf(wanted, sizeof wanted, "'%s'", text);
    return GP_FAIL_EXPECTING(lexer, wanted);
}

void gp_lexer_complain(const gp_lexer *lexer, const char *wanted) {
    const gp_token *token = &lexer->token;
    char found[LONGEST_QUOTE + 3] = "the end of the line", open[80] = "";
    if (token->kind == GP_TOKEN_FILE_END)
        snprintf(found, sizeof found, "the end of the file");
    else if (token->kind != GP_TOKEN_LINE_END)
        snprintf(found, sizeof found, token->kind == GP_TOKEN_STRING ? "\"%.*s\"" : "'%.*s'",
                 quoted_length((size_t)token->length), token->text);
    if (lexer->brackets > 0 && lexer->opening.line < token->place.line)
        snprintf(open, sizeof open, "; the bracket at line %u, column %u is still open",
                 lexer->opening.line, lexer->opening.column);
    gp_error_set(lexer->error, "expected %s, found %s%s", wanted, found, open);
    gp_error_place(lexer->error, token->place);
}
