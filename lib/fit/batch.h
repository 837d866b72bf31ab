// Gathers a stream's rows into batches of bounded size: many short runs, so that lanes and
// threads are busy, or a stretch of a long one with the rows around it that its inputs need.
#ifndef GP_FIT_BATCH_H
#define GP_FIT_BATCH_H

#include "fit/data.h"

// If the data are one unfinished or continued run, only rows `from` to before `to` are new and
// settled, and the next stretch begins at `to`. Otherwise they are 0 and SIZE_MAX.
typedef gp_status gp_batch_taker(void *context, const gp_data *data, size_t from, size_t to,
                                 gp_error *error);

typedef struct {
    // Set these; the rest starts as 0.
    gp_arena *arena;
    const gp_model *model;
    const gp_signals *signals;
    gp_batch_taker *take;
    void *context;
    // These may change as rows come.
    bool keep_whole;   // the open run must not be cut yet
    bool inputs_ended; // its later rows bring no input
    double history;    // how far back its inputs are read

    gp_run *runs;    // the last one is open
    size_t *overrun; // by run: its last rows that only shape the inputs
    size_t run_count, rows, room, from, full_at;
    double *t, *values;
    size_t *lines, *stamp_places;
    char *stamp_text;
    size_t text_length;
    size_t *knots_due; // by input: how many more past the open run's end would shape it
} gp_batch;

// Takes the label, file and origin, which must last, from `run`.
gp_status gp_batch_begin_run(gp_batch *batch, const gp_run *run, gp_error *error);

// `values` may be NULL for an empty row.
gp_status gp_batch_add(gp_batch *batch, double t, const char *stamp, size_t line,
                       const double *values, gp_error *error);

// A row past the open run's end, which interpolated inputs head for. Only more of these may follow.
gp_status gp_batch_add_overrun(gp_batch *batch, double t, size_t line, const double *values,
                               gp_error *error);
gp_status gp_batch_finish(gp_batch *batch, gp_error *error);

#endif
