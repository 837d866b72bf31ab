// The rows of files one after another, with their times checked and the starts of runs marked.
#ifndef GP_STREAM_FEED_H
#define GP_STREAM_FEED_H

#include "stream/scan.h"

typedef struct {
    gp_stamp time;
    const char *stamp; // if asked for
    const double *values;
    const char *file;
    size_t line;       // 0 until the file has had a row
    const char *label; // as written, or empty
    size_t section;    // counts headers, from 1
    bool first;        // of its run
} gp_feed_row;

typedef struct {
    gp_feed_row row; // the current one
    bool ended;      // there is none
    gp_binding binding;
    const char *const *paths; // still to read
    size_t path_count;
    bool partial; // other feeds may have the required columns
    gp_scan *scan;
    gp_scanned rest;
    bool under_header; // no row since the last header
    size_t counted;    // rows of the run, where they have no times
    size_t blank_line; // of an empty row since the last one, or 0
    char *label;
    char made_stamp[GP_NUMBER_ROOM];
} gp_feed;

// Reads the first header, once `binding` and `partial` are set. Close the feed even if this fails.
gp_status gp_feed_open(gp_feed *feed, const char *const *paths, size_t path_count, gp_cells *opened,
                       gp_error *error);
void gp_feed_close(gp_feed *feed);

// Moves to the next row, at first to the first.
gp_status gp_feed_advance(gp_feed *feed, gp_error *error);

#endif
