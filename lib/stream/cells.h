// Reads a CSV file, gzip or plain, as rows of text.
#ifndef GP_STREAM_CELLS_H
#define GP_STREAM_CELLS_H

#include "stream/sniff.h"
#include "stream/value.h"

typedef struct gp_cells {
    gp_text text;
    gp_dialect dialect;
    gp_hints hints;
    gp_splitter header, body;
    bool titled;     // a joined stream may have titles, because no row of data lacks numbers
    size_t searched; // no further header starts before this line
    gp_lines below_header;
} gp_cells;

// Opens `path` ("-" is standard input) and finds its dialect and header. The `names` that the
// header may hold, if any are known, tell it from the title lines above it. The arguments must
// outlive the file.
gp_status gp_cells_open(gp_cells **file, const char *path, const char *const *names, size_t count,
                        gp_error *error);
gp_status gp_cells_open_hinted(gp_cells **file, const char *path, gp_hints hints, gp_error *error);
void gp_cells_close(gp_cells *file);

// Takes back the skipping of a row of units, for files in which a row of words is a fault. Call
// it directly after a header was read.
static inline void gp_cells_expect_no_units(gp_cells *file) {
    file->text.lines = file->below_header;
}

// The path, or "standard input".
const char *gp_cells_name(const gp_cells *file);

// The latest header.
const gp_row *gp_cells_header(const gp_cells *file);

// The header's column for a name, or GP_NO_COLUMN: the exact match, else the one that differs in
// case or by a unit. Two such columns are an error.
gp_status gp_cells_column(size_t *column, const gp_cells *file, const char *name, gp_error *error);

// The next row below the header, valid until the next call. No cells means that the file ended
// well. Comments and empty rows are passed over. A row has a cell for each of the header's
// `filled`: one that is shorter, or longer than the header, is an error.
gp_status gp_cells_next(gp_row *row, gp_cells *file, gp_error *error);

// A cell of the latest row as a number in the file's dialect. "Not measured" gives NaN, and `inf`
// an infinity. The error for a word names the file, line and column.
gp_status gp_cells_number(double *value, const gp_cells *file, size_t column, gp_error *error);

// The error for a cell that should have been a number, and is of this kind.
gp_status gp_cells_refuse(const gp_cells *file, const gp_row *row, size_t column,
                          gp_value_kind kind, gp_error *error);

// Whether a row is too short or too long for the header.
static inline bool gp_cells_misfit(const gp_cells *file, const gp_row *row) {
    return row->count < file->header.row.filled || row->filled > file->header.row.count;
}

#endif
