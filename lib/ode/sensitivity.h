// Forward derivatives of a track's observed values by the weights and the start.
#ifndef GP_ODE_SENSITIVITY_H
#define GP_ODE_SENSITIVITY_H

#include "ode/system.h"

// What the columns of the derivatives stand for: the shared weights, then the `per run`
// parameters, then the starts of the live states. A state is live if an unknown reaches it and
// it reaches something observed. A `log` parameter's column is by its logarithm.
typedef struct {
    size_t count, shared, per_run, live;
    const size_t *weights;   // for each shared and `per run` column, its place in the weights
    const size_t *states;    // for each live state, its number
    const bool *felt_states; // by state: it reaches something observed
    const bool *felt;        // by parameter: it reaches something observed
    const bool *smooth;      // and it appears outside conditions
} gp_column_layout;

const gp_column_layout *gp_system_layout(const gp_system *system);

// Receives observed x gp_padded(count) derivatives.
typedef void gp_row_taker(void *context, size_t row, const double *jacobian);

// Hands over the derivatives at each row of a track that arrived, exact for its path, and stores
// those of the live states at the last row in `end` (live x gp_padded(count)). It runs on the
// calling thread, which is `worker` of the system's pool.
void gp_sensitivity_sweep(double *end, gp_system *system, size_t worker, const gp_track *track,
                          gp_row_taker *take, void *context);

#endif
