// Reads runs of numeric rows from CSV files, gzip or plain, in bounded memory.
#ifndef GP_STREAM_READER_H
#define GP_STREAM_READER_H

#include "base/arena.h"
#include "base/log.h"
#include "base/pool.h"

// Where the rows come from.
typedef struct {
    const char *const *paths; // none, or "-", means standard input
    size_t path_count;
    const char *const *renames; // each NAME=HEADER
    size_t rename_count;
    double dt;  // the spacing of the rows of a file that has no t column; 0 if not given
    bool merge; // the files come from several loggers: their rows join by run and time
    gp_pool *pool;
    const gp_log *log;
} gp_source;

// What to take from it, besides `run` and `t`.
typedef struct {
    const char *const *names; // NULL: every numeric column of the first header
    const bool *required;     // by name, or NULL: a header without such a column is an error
    size_t count;
    bool untimed; // the rows need no times (points); `t` then counts rows if there are none
    bool stamps;  // keep each time as it was written
} gp_columns;

// Consecutive rows of one run, or all of it.
typedef struct {
    const char *label; // differs from every other run's
    const char *file;
    size_t rows;
    double *t;           // rising, counted from the run's first row
    const char **stamps; // `t` as it was written, if asked for
    double origin;       // the time of the run's first row
    double *values;      // rows x columns; NaN is "not measured"
    size_t *lines;       // each row's line in `file`
    bool first, last;    // whether the run begins, or ends, with these rows
} gp_run;

typedef struct gp_reader gp_reader;

// Reads the first header. The arguments must outlive the reader.
gp_status gp_reader_open(gp_reader **reader, const gp_source *source, const gp_columns *columns,
                         gp_error *error);
void gp_reader_close(gp_reader *reader);

size_t gp_reader_column_count(const gp_reader *reader);
const char *gp_reader_column_name(const gp_reader *reader, size_t column);

// Whether the first header has the column; also answers for "run" and "t".
bool gp_reader_has(const gp_reader *reader, const char *name);

// The next rows, valid until the next call. No rows means that all input ended well.
gp_status gp_reader_next(gp_run *part, gp_reader *reader, gp_error *error);

#endif
