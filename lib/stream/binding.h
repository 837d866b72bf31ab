// Decides which column of a header holds each name that is asked for.
#ifndef GP_STREAM_BINDING_H
#define GP_STREAM_BINDING_H

#include "stream/cells.h"
#include "stream/reader.h"

// The names that have a meaning of their own come before those of the values.
enum { GP_SLOT_RUN, GP_SLOT_TIME, GP_SLOT_VALUES };

typedef struct {
    gp_arena *arena;
    const gp_source *source;
    const gp_columns *wanted;
    size_t count; // of slots
    const char **names;
    size_t *columns;       // in the latest header, or GP_NO_COLUMN
    const char **headings; // the first with a unit that each name matched
    bool *renamed;         // by rename: some header had its HEADER
    gp_hints hints;
    bool remarked;    // on a match that ignores case
    bool discovering; // the first header will give the names
} gp_binding;

gp_status gp_binding_init(gp_binding *binding, gp_arena *arena, const gp_source *source,
                          const gp_columns *wanted, gp_error *error);

// Matches the names to the file's latest header.
gp_status gp_bind(gp_binding *binding, const gp_cells *file, gp_error *error);

// The error for a name that the header lacks.
gp_status gp_binding_refuse_missing(const gp_binding *binding, size_t slot, const gp_cells *file,
                                    gp_error *error);

// Whether times must be there, and rise, in a file that has a column for them.
static inline bool gp_binding_ordered(const gp_binding *binding) {
    return !binding->wanted->untimed || binding->wanted->ordered || binding->source->merge;
}

#endif
