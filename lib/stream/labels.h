// Keeps the labels of runs apart.
#ifndef GP_STREAM_LABELS_H
#define GP_STREAM_LABELS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { GP_MOST_RUNS = 10000000 };

// Starts as {0}.
typedef struct {
    void *tree;
    size_t runs, last_number;
} gp_labels;

// Gives a run the label that it `asked` for, if that is free. Otherwise a number, or none, becomes
// the next free number, and a word gets a suffix. `again` is set if the same `section` of the
// input, counted from 1, asked for it before. The label lasts until the set is freed.
gp_status gp_labels_take(const char **label, bool *again, gp_labels *labels, const char *asked,
                         size_t section, gp_error *error);
void gp_labels_free(gp_labels *labels);

#endif
