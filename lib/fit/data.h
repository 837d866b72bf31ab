// A record as a model sees it: the inputs' courses, the measurements and what is known of the
// starts.
#ifndef GP_FIT_DATA_H
#define GP_FIT_DATA_H

#include "fit/signals.h"
#include "ode/course.h"

typedef struct {
    gp_run source;    // label, file, origin, rows, t, lines, and the values by the signals' columns
    size_t first_row; // among the rows of all runs
    gp_course *inputs;
    double *measured; // rows x outputs; NaN where not measured
    double *start;    // from the first row, else from the model
    bool *exact;      // by state: the start is not to be estimated
} gp_data_run;

typedef struct {
    gp_signals signals;
    gp_data_run *runs;
    size_t run_count, rows;
} gp_data;

// The runs, whose columns are the signals', must outlive the data.
gp_status gp_data_make(gp_data *data, gp_arena *arena, const gp_model *model,
                       const gp_signals *signals, const gp_run *runs, size_t count,
                       gp_error *error);

gp_status gp_data_read(gp_data *data, gp_arena *arena, const gp_model *model,
                       const gp_source *source, gp_error *error);

// NaN if the cell is empty or the column was not chosen.
static inline double gp_data_cell(const gp_data *data, const gp_run *run, size_t row,
                                  size_t column) {
    return column == GP_NO_COLUMN ? NAN : run->values[row * data->signals.columns.count + column];
}

// Its duration.
double gp_longest_run(const gp_data *data);

#endif
