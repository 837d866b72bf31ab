// Records in, weights out.
#ifndef GP_FIT_TRAIN_H
#define GP_FIT_TRAIN_H

#include "fit/attempt.h"
#include "fit/uncertainty.h"

typedef struct {
    gp_homotopy_options homotopy;
    bool no_homotopy, robust;
    double window;     // NaN: whole runs unless no free run survives them
    size_t starts;     // 0: one, and a few more if the fit is poor
    size_t iterations; // at the whole horizon
    uint64_t seed;
    const gp_weights *given; // sets to go on from, of which the best is taken
    size_t given_count;
    gp_checkpoint checkpoint;
    gp_pool *pool;
    const gp_log *log;
} gp_train_options;

#define GP_TRAINING_DEFAULTS                                                                       \
    {                                                                                              \
        .homotopy = {.until = 1, .lower = 0.6, .upper = 1.2}, .window = NAN, .iterations = 1000,   \
        .seed = 1                                                                                  \
    }

typedef struct {
    gp_weights weights;
    gp_uncertainty uncertainty;
} gp_trained;

// Logs each stage and ends with a verdict.
gp_status gp_train(gp_trained *trained, gp_arena *arena, const gp_model *model, const gp_data *data,
                   const gp_train_options *job, gp_error *error);

// The matrix of the shared parameters' correlations, with their names.
gp_status gp_write_correlation(gp_writer *writer, const gp_trained *trained, const gp_model *model,
                               gp_error *error);

#endif
