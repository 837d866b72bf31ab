// The table that `simulate` and `evaluate` write: the signals and the names asked for, computed
// from each row's states.
#ifndef GP_FIT_TABLE_H
#define GP_FIT_TABLE_H

#include "fit/data.h"
#include "fit/reach.h"
#include "ode/system.h"

typedef struct {
    const gp_model *model;
    const gp_weights *weights;
    const char *const *with; // names to write after the signals
    size_t with_count;
    gp_writer *writer;
    gp_pool *pool;
    const gp_log *log;
} gp_table_options;

typedef struct {
    gp_table_options options;
    gp_system *system; // observes the columns, the networks' arguments, then the delays
    const char **names;
    size_t columns, width;
    size_t strict;        // in this many first columns, a value that is no number is a failure
    bool labelled, timed; // the rows begin with `run`, and with `t`
    bool started;         // the header is written
    gp_net_uses uses;
    gp_range *reach;
    double longest_delay;   // in the last run written
    size_t gaps, strangers; // cells without a number; runs without `per run` values
} gp_result_table;

// With `dynamics`, the networks in the states' derivatives are watched too.
gp_status gp_result_table_open(gp_result_table *table, gp_arena *arena,
                               const gp_table_options *options, const gp_signals *signals,
                               bool dynamics, gp_error *error);
void gp_result_table_close(gp_result_table *table);

// A track for each run's rows from `from` up to and including `to`, with its own parameters and
// room for its states and observed values.
gp_status gp_result_table_tracks(gp_track **tracks, gp_arena *arena, gp_result_table *table,
                                 const gp_data *data, size_t from, size_t to, gp_error *error);

// Writes the tracks' rows before `to`.
gp_status gp_result_table_write(gp_result_table *table, const gp_data *data, const gp_track *tracks,
                                size_t from, size_t to, gp_error *error);

// Says what the user should know about all that was written.
void gp_result_table_remark(const gp_result_table *table);

// Says where the `per run` parameters came from, unless the caller has replaced them.
void gp_result_table_remark_on_runs(const gp_result_table *table);

#endif
