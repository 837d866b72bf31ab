#include "stream/labels.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t section; // the last that asked for it
    size_t suffix;  // the last that was tried on it
} entry;

static int compare(const void *a, const void *b) {
    return strcmp(((const entry *)a)->text, ((const entry *)b)->text);
}

// Finds or adds the label that is `stem` followed by `ending`. NULL if memory ran out.
static entry *enter(bool *added, gp_labels *labels, const char *stem, const char *ending) {
    entry *made = malloc(sizeof *made + strlen(stem) + strlen(ending) + 1);
    if (!made)
        return NULL;
    char *text = (char *)(made + 1);
    stpcpy(stpcpy(text, stem), ending);
    *made = (entry){.text = text, .suffix = 1};
    entry **found = tsearch(made, &labels->tree, compare);
    *added = found && *found == made;
    if (!*added)
        free(made);
    return found ? *found : NULL;
}

gp_status gp_labels_take(const char **label, bool *again, gp_labels *labels, const char *asked,
                         size_t section, gp_error *error) {
    if (++labels->runs > GP_MOST_RUNS)
        return GP_FAIL(error, GP_BAD_INPUT, "more runs than the limit of %d", GP_MOST_RUNS);
    bool added = false;
    entry *wish = enter(&added, labels, asked, ""), *given = wish;
    const bool numeric = !asked[strspn(asked, "0123456789")];
    for (added &= asked[0] != '\0'; given && !added;) {
        char ending[24];
        snprintf(ending, sizeof ending, "%s%zu", numeric ? "" : "-",
                 numeric ? ++labels->last_number : ++wish->suffix);
        given = enter(&added, labels, numeric ? "" : asked, ending);
    }
    if (!given)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *again = wish->section == section;
    wish->section = section;
    *label = given->text;
    return GP_OK;
}

void gp_labels_free(gp_labels *labels) {
    tdestroy(labels->tree, free);
    *labels = (gp_labels){0};
}
