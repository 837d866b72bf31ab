// One training from one set of first weights: the homotopy on whole runs, and on windows where no
// free run survives the record.
#ifndef GP_FIT_ATTEMPT_H
#define GP_FIT_ATTEMPT_H

#include "fit/homotopy.h"

typedef struct {
    const gp_model *model;
    const gp_data *data;
    gp_fit_options problem; // its `window` is the user's, or 0
    gp_homotopy_options homotopy;
    bool window_given, no_homotopy;
    size_t iterations; // at the whole horizon
} gp_strategy;

typedef struct {
    gp_fit *problem; // NULL until it has begun
    gp_homotopy path;
    gp_descent descent;
    double score;
    size_t start;
} gp_attempt;

void gp_attempt_free(gp_attempt *attempt);

#define GP_OWNED_ATTEMPT(name) __attribute__((cleanup(gp_attempt_free))) gp_attempt name = {0}

// Begins at the weights, with tau = 0.
gp_status gp_attempt_begin(gp_attempt *attempt, const gp_strategy *plan, const gp_weights *weights,
                           double window, gp_error *error);

// Goes on to the plan's end. If the model cannot be simulated that far, the score stays infinite
// and the error says why.
gp_status gp_attempt_run(gp_attempt *attempt, const gp_strategy *plan, gp_error *error);

// Whether the residuals are far above the noise and a large share of the signals.
gp_status gp_attempt_is_poor(bool *poor, const gp_attempt *attempt, gp_error *error);

// Whether a free run's error may be drift: it has lost the record, or it is poor and the model
// does not forget its start. Any model fits short windows well, so nothing less argues for them.
gp_status gp_attempt_drifts(bool *drifts, const gp_attempt *attempt, gp_error *error);

// Whether the model's trajectories part too fast for a free run over the record.
bool gp_attempt_is_unstable(const gp_attempt *attempt);

static inline void gp_attempt_swap(gp_attempt *a, gp_attempt *b) {
    const gp_attempt first = *a;
    *a = *b;
    *b = first;
}

#endif
