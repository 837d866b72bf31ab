// The columns of a trajectory that a model can use.
#ifndef GP_FIT_SIGNALS_H
#define GP_FIT_SIGNALS_H

#include "model/model.h"
#include "stream/reader.h"

// Inputs, then states, then the outputs that are neither.
typedef struct {
    gp_columns columns;
    gp_ref *nodes;                     // by column
    size_t *inputs, *states, *outputs; // each one's column
} gp_signals;

// With `used`, a flag for each node of the model, only the inputs and states that it marks get a
// column, and all are required. Without, the inputs are.
gp_status gp_signals_choose(gp_signals *signals, gp_arena *arena, const gp_model *model,
                            const bool *used, gp_error *error);

// NULL if the arena fails.
const gp_ref *gp_output_nodes(gp_arena *arena, const gp_model *model);

#endif
