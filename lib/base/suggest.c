#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, replacements and swaps of neighbours. Case is free.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            edits[i][j] = smaller(edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]),
                                  smaller(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                edits[i][j] = smaller(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[a_length][b_length];
}

void gp_suggest(gp_suggestion *suggestion, const char *known) {
    const size_t typed_length = strlen(suggestion->typed), known_length = strlen(known);
    if (typed_length > LONGEST_NAME || known_length > LONGEST_NAME)
        return;
    const size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    const size_t longer = typed_length > known_length ? typed_length : known_length;
    const bool near = distance <= (longer + 1) / 3;
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

void gp_suggest_append(gp_error *error, const gp_suggestion *suggestion, const char *prefix) {
    if (!suggestion->best)
        return;
    const size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "; did you mean %s%s?", prefix,
             suggestion->best);
}
