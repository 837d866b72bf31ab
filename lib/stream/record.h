// A whole stream in memory.
#ifndef GP_STREAM_RECORD_H
#define GP_STREAM_RECORD_H

#include "stream/reader.h"

typedef struct {
    gp_run *runs; // whole runs
    size_t run_count;
    const char **names;
    size_t column_count;
    double *values; // the rows of all runs; each run's `values` points into it
    size_t rows;
    bool timed; // the first header has `t`, or the source a spacing
} gp_record;

enum { GP_MOST_RECORD_ROWS = 100000000, GP_MOST_RECORD_VALUES = 1000000000 };

// A stream without rows is an error.
gp_status gp_record_read(gp_record *record, gp_arena *arena, const gp_source *source,
                         const gp_columns *columns, gp_error *error);

#endif
