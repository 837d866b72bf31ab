// Joins the rows of several loggers' files by run and time.
#ifndef GP_STREAM_MERGE_H
#define GP_STREAM_MERGE_H

#include "stream/feed.h"

typedef struct {
    gp_feed_row row; // the current one
    bool ended;      // there is none
    gp_feed *feeds;
    size_t feed_count;
    const char **names; // of all feeds' values
    size_t name_count;
    struct gp_merge_part *parts;
    double *values;
} gp_merge;

// The feeds are open, and have not advanced.
gp_status gp_merge_init(gp_merge *merge, gp_arena *arena, gp_feed *feeds, size_t count,
                        gp_error *error);

// Moves to the next row, at first to the first.
gp_status gp_merge_advance(gp_merge *merge, gp_error *error);

#endif
