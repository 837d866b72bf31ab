#include "stream/heading.h"

#include <string.h>
#include <strings.h>

size_t gp_heading_stem(const char *heading) {
    const size_t length = strlen(heading);
    size_t stem = strcspn(heading, "[(");
    if (stem == 0 || stem == length || heading[length - 1] != (heading[stem] == '[' ? ']' : ')'))
        return length;
    // In x[2] the bracket is an index.
    if (heading[stem - 1] != ' ' && stem + strspn(heading + stem + 1, "0123456789") + 2 == length &&
        stem + 2 < length)
        return length;
    while (stem > 1 && strchr(" \t\r\n", heading[stem - 1]))
        stem--;
    return stem;
}

bool gp_heading_is_unnamed(const char *heading) {
    return !heading[0] || strncmp(heading, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

gp_match gp_heading_match(const char *heading, const char *name) {
    const size_t length = strlen(name);
    if (strncasecmp(heading, name, length) != 0 ||
        (heading[length] && gp_heading_stem(heading) != length))
        return GP_MATCH_NONE;
    if (strncmp(heading, name, length) != 0)
        return GP_MATCH_CASELESS;
    return heading[length] ? GP_MATCH_WITH_UNIT : GP_MATCH_EXACT;
}

gp_status gp_heading_refuse_twins(const gp_row *header, size_t first, size_t second,
                                  const char *name, gp_error *error) {
    return GP_FAIL(
        error, GP_BAD_INPUT,
        "columns %zu ('%.80s') and %zu ('%.80s') both match the name %.80s: rename or remove one",
        first + 1, header->cells[first], second + 1, header->cells[second], name);
}

gp_status gp_heading_find(size_t *column, const gp_row *header, const char *name, gp_error *error) {
    gp_match best = GP_MATCH_NONE;
    size_t twin = *column = GP_NO_COLUMN;
    for (size_t i = 0; i < header->filled; i++) {
        const gp_match match = gp_heading_match(header->cells[i], name);
        if (match < best) {
            best = match;
            *column = i;
            twin = GP_NO_COLUMN;
        } else if (match == best && match != GP_MATCH_NONE) {
            twin = i;
        }
    }
    return twin == GP_NO_COLUMN ? GP_OK
                                : gp_heading_refuse_twins(header, *column, twin, name, error);
}
