// Finds the known name that a mistyped one most likely meant.
#ifndef GP_BASE_SUGGEST_H
#define GP_BASE_SUGGEST_H

#include "base/error.h"

#include <stddef.h>

// Starts as {.typed = name}.
typedef struct {
    const char *typed;
    const char *best; // NULL while nothing offered was near enough
    size_t distance;
} gp_suggestion;

void gp_suggest(gp_suggestion *suggestion, const char *known);

// Ends the message with "; did you mean PREFIXbest?" if there is a best.
void gp_suggest_append(gp_error *error, const gp_suggestion *suggestion, const char *prefix);

#endif
