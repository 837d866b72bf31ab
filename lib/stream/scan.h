// Turns the rows under one header after another into numbers, a batch at a time on all threads.
#ifndef GP_STREAM_SCAN_H
#define GP_STREAM_SCAN_H

#include "stream/binding.h"
#include "stream/stamp.h"

typedef struct {
    gp_stamp time;     // its value is NaN if there is none
    const char *label; // NULL: that of the row before
    const char *stamp; // if asked for, and the header has such a column
    size_t line;
    bool header; // not a row, but a header: the binding now stands for it
    bool blank;  // all its cells are empty, in a file without times
} gp_scanned_row;

// Valid until the next rows are asked for.
typedef struct {
    const gp_scanned_row *rows;
    const double *values;
    size_t count;
} gp_scanned;

typedef struct gp_scan gp_scan;

// Opens the file, unless it is `opened`, and binds its first header. The binding must outlive the
// scan.
gp_status gp_scan_open(gp_scan **scan, const char *path, gp_cells *opened, gp_binding *binding,
                       gp_error *error);
void gp_scan_close(gp_scan *scan);

const gp_cells *gp_scan_file(const gp_scan *scan);

// No rows means that the file ended well.
gp_status gp_scan_next(gp_scanned *scanned, gp_scan *scan, gp_error *error);

#endif
