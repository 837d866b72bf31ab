// What a model with given weights makes of a record: the starts that fit it best, and the
// trajectories from them.
#ifndef GP_FIT_PREDICT_H
#define GP_FIT_PREDICT_H

#include "base/pool.h"
#include "fit/data.h"
#include "model/weights.h"

typedef struct {
    size_t count;   // of windows
    size_t *rows;   // by window: its first row, among those of all runs
    double *states; // windows x states
    double *params; // runs x parameters, with each run's own `per run` ones
    bool *informed; // by window: it has a measurement
} gp_starts;

// What the starts are fitted to.
typedef struct {
    double window; // the windows' duration; with 0 each run is one window
    double tau;    // the share of each
} gp_fit_span;

gp_status gp_estimate_starts(gp_starts *starts, gp_arena *arena, const gp_model *model,
                             const gp_weights *weights, const gp_data *data, gp_fit_span span,
                             gp_pool *pool, gp_error *error);

// Rows after a divergence are NaN.
typedef struct {
    double *outputs, *states; // all rows x each
    const double *params;     // as in gp_starts
} gp_prediction;

// On windows if the weights were trained on them.
gp_status gp_predict(gp_prediction *prediction, gp_arena *arena, const gp_model *model,
                     const gp_weights *weights, const gp_data *data, gp_pool *pool,
                     gp_error *error);

#endif
