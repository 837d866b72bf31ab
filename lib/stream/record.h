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
} gp_record;

// A stream without rows is an error.
gp_status gp_record_read(gp_record *record, gp_arena *arena, const gp_source *source,
                         const gp_columns *columns, gp_error *error);

#endif
