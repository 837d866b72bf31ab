#include "stream/match.h"

#include "stream/heading.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum { HEADING, WANTED, OTHER } word_role;

// A heading or a name. Sorting brings together those that could match.
typedef struct {
    const char *text;
    size_t stem;
    word_role role;
    size_t index; // the column or the slot
} word;

static int compare_stems(const word *a, const word *b) {
    return a->stem != b->stem ? (a->stem < b->stem ? -1 : 1)
                              : strncasecmp(a->text, b->text, a->stem);
}

static int compare_words(const void *first, const void *second) {
    const word *a = first, *b = second;
    const int order = compare_stems(a, b);
    if (order != 0 || a->role != b->role)
        return order != 0 ? order : (int)a->role - (int)b->role;
    return (a->index > b->index) - (a->index < b->index);
}

// The name other than `name` that matches a heading best, if it matches as well as `match`.
static const word *find_rival(gp_match *match, const word *group, const word *end,
                              const word *heading, const word *name) {
    const word *rival = NULL;
    for (const word *other = end; other-- > group && other->role != HEADING;) {
        const gp_match theirs = gp_heading_match(heading->text, other->text);
        if (theirs <= *match && strcmp(other->text, name->text) != 0) {
            rival = other;
            *match = theirs;
        }
    }
    return rival;
}

static gp_status match_name(size_t *column, const word *name, const word *group, const word *end,
                            const gp_row *header, gp_error *error) {
    const word *best = NULL, *twin = NULL, *contender = NULL;
    gp_match best_match = GP_MATCH_NONE;
    for (const word *heading = group; heading->role == HEADING; heading++) {
        const gp_match match = gp_heading_match(heading->text, name->text);
        if (match == GP_MATCH_NONE || match > best_match)
            continue;
        gp_match theirs = match;
        const word *rival =
            match == GP_MATCH_EXACT ? NULL : find_rival(&theirs, group, end, heading, name);
        if (theirs < match)
            continue;
        twin = match == best_match ? best : NULL;
        best = heading;
        best_match = match;
        contender = rival;
    }
    if (twin)
        return gp_heading_refuse_twins(header, twin->index, best->index, name->text, error);
    if (contender)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "column '%.80s' could be %s or %s: say which with --column", best->text,
                       name->text, contender->text);
    *column = best ? best->index : GP_NO_COLUMN;
    return GP_OK;
}

static word make_word(const char *text, word_role role, size_t index) {
    return (word){text, gp_heading_stem(text), role, index};
}

gp_status gp_match_names(size_t *columns, const gp_row *header, const bool *taken,
                         gp_name_list names, gp_name_list others, gp_error *error) {
    GP_SCRATCH(scratch);
    word *words = GP_NEW(&scratch, word, header->filled + names.count + others.count), *end = words;
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t column = 0; column < header->filled; column++)
        if (!taken[column])
            *end++ = make_word(header->cells[column], HEADING, column);
    for (size_t slot = 0; slot < names.count; slot++)
        *end++ = make_word(names.names[slot], columns[slot] == GP_NO_COLUMN ? WANTED : OTHER, slot);
    for (size_t i = 0; i < others.count; i++)
        *end++ = make_word(others.names[i], OTHER, i);
    qsort(words, (size_t)(end - words), sizeof *words, compare_words);
    for (const word *group = words, *after = words; group < end; group = after) {
        while (after < end && compare_stems(group, after) == 0)
            after++;
        for (const word *name = group; name < after; name++)
            if (name->role == WANTED)
                GP_TRY(match_name(&columns[name->index], name, group, after, header, error));
    }
    return GP_OK;
}
