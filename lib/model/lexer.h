// Splits a model's text into tokens.
#ifndef GP_MODEL_LEXER_H
#define GP_MODEL_LEXER_H

#include "base/arena.h"
#include "base/suggest.h"

#include <stdint.h>

typedef struct {
    const char *file;
    uint32_t line, column; // from 1; columns count characters
} gp_place;

// Yields GP_BAD_INPUT, with a message that begins "FILE:LINE:COLUMN: ".
#define GP_FAIL_AT(error, place, ...)                                                              \
    (gp_error_set(error, __VA_ARGS__), gp_error_place(error, place), GP_BAD_INPUT)

// The same, ending in the name that was likely meant.
#define GP_FAIL_SUGGESTING(error, place, suggestion, ...)                                          \
    (gp_error_set(error, __VA_ARGS__), gp_suggest_append(error, suggestion, ""),                   \
     gp_error_place(error, place), GP_BAD_INPUT)

void gp_error_place(gp_error *error, gp_place place);

typedef enum {
    GP_TOKEN_NAME,
    GP_TOKEN_NUMBER,
    GP_TOKEN_STRING, // its text is what stands between the quotes
    GP_TOKEN_SYMBOL,
    GP_TOKEN_LINE_END,
    GP_TOKEN_FILE_END,
} gp_token_kind;

typedef struct {
    gp_token_kind kind;
    gp_place place;
    const char *text;
    int length;
    double value; // of a number
} gp_token;

typedef struct {
    const char *next, *end;
    gp_place place;   // of `next`
    size_t brackets;  // while any is open, a line's end is no token
    gp_place opening; // of the outermost
    gp_token token;
    gp_error *error;
} gp_lexer;

// Reads the first token. `text[length]` must be a zero byte.
gp_status gp_lexer_start(gp_lexer *lexer, const char *file, const char *text, size_t length,
                         gp_error *error);
gp_status gp_lexer_advance(gp_lexer *lexer);

// Whether the token is this word or symbol.
bool gp_token_is(const gp_token *token, const char *text);

// Moves past the token if it is this word or symbol, and fails if it is not.
gp_status gp_lexer_expect(gp_lexer *lexer, const char *text);

// Says that `wanted` should stand where the token does.
void gp_lexer_complain(const gp_lexer *lexer, const char *wanted);
#define GP_FAIL_EXPECTING(lexer, wanted) (gp_lexer_complain(lexer, wanted), GP_BAD_INPUT)

#endif
