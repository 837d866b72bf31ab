// Integrates each run of a stream freely under its inputs, in bounded memory.
#ifndef GP_FIT_SIMULATION_H
#define GP_FIT_SIMULATION_H

#include "fit/table.h"

typedef struct {
    gp_table_options table;
    const gp_source *source; // NULL: one run from the model's start, for a model without inputs
    gp_accuracy accuracy;
    size_t fit_rows;     // estimate each start from the outputs in this many first rows
    double dt, duration; // add rows at this spacing; end runs at this time. 0 if not wanted.
} gp_simulation;

gp_status gp_simulate(const gp_simulation *simulation, gp_error *error);

#endif
