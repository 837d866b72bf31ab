// Writes CSV, gzip or plain, so that only a finished stream looks finished.
#ifndef GP_STREAM_WRITER_H
#define GP_STREAM_WRITER_H

#include "base/pool.h"

#include <stdbool.h>

typedef struct {
    const char *path; // NULL: standard output. A file appears whole, and only on success.
    bool plain;
    gp_pool *pool;
} gp_sink;

typedef struct gp_writer gp_writer;

gp_status gp_writer_open(gp_writer **writer, const gp_sink *sink, gp_error *error);

// One row of text, such as the header.
gp_status gp_writer_cells(gp_writer *writer, const char *const *cells, size_t count,
                          gp_error *error);

// Rows of `columns` numbers with 15 digits, NaN as an empty cell. Each row begins with the
// run's `label` and then its stamp, where those are not NULL.
gp_status gp_writer_rows(gp_writer *writer, const char *label, const char *const *stamps,
                         const double *values, size_t rows, size_t columns, gp_error *error);

// Ends the stream well.
gp_status gp_writer_finish(gp_writer *writer, gp_error *error);

// Frees the writer. A stream that was not finished is left so that no reader takes it.
void gp_writer_close(gp_writer *writer);

#endif
