// Reads runs of numeric rows from CSV files, gzip or plain, in bounded memory.
#ifndef GP_STREAM_READER_H
#define GP_STREAM_READER_H

#include "base/arena.h"
#include "base/log.h"
#include "base/pool.h"
#include "stream/cells.h"
#include "stream/stamp.h"

// Where the rows come from.
typedef struct {
    const char *const *paths; // none, or "-", means standard input
    size_t path_count;
    gp_cells *opened; // if not NULL, the first file, read as far as its header; it is not closed
    const char *const *renames; // each NAME=HEADER
    size_t rename_count;
    double dt;  // the spacing of the rows of a file that has no t column; 0 if not given
    bool merge; // the files come from several loggers: their rows join by run and time
    // For one of several sources that share their renames: a flag a rename, set once a header has
    // its HEADER. Those that are left are for gp_source_check_renames() to refuse.
    bool *renamed;
    gp_pool *pool;
    const gp_log *log;
} gp_source;

// What to take from it, besides `run` and `t`.
typedef struct {
    const char *const *names; // NULL: every numeric column of the first header
    const bool *required;     // by name, or NULL: a header without such a column is an error
    size_t count;
    // Names that mean something else, such as P beside p: their columns match no other name.
    const char *const *others;
    size_t other_count;
    bool untimed; // the rows need no times (points); `t` then counts rows if there are none
    bool ordered; // with `untimed`: times, if there are any, must rise all the same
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
    gp_stamp start;      // the same, exactly
    double *values;      // rows x columns; NaN is "not measured"
    size_t *lines;       // each row's line in `file`
    bool first, last;    // whether the run begins, or ends, with these rows
} gp_run;

// Call it when all sources that share `renamed` have been read to their ends.
gp_status gp_source_check_renames(const gp_source *source, gp_error *error);

typedef struct gp_reader gp_reader;

// Reads the first header. The arguments must outlive the reader.
gp_status gp_reader_open(gp_reader **reader, const gp_source *source, const gp_columns *columns,
                         gp_error *error);
void gp_reader_close(gp_reader *reader);

size_t gp_reader_column_count(const gp_reader *reader);
const char *gp_reader_column_name(const gp_reader *reader, size_t column);

// Whether the first header has the column; also answers for "run" and "t".
bool gp_reader_has(const gp_reader *reader, const char *name);

// The next rows, valid until the next call; their label and file last as long as the reader.
// No rows means that all input ended well. A file that has none is an error.
gp_status gp_reader_next(gp_run *part, gp_reader *reader, gp_error *error);

#endif
