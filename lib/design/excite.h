// First plans, made of the classical test signals.
#ifndef GP_DESIGN_EXCITE_H
#define GP_DESIGN_EXCITE_H

#include "design/plan.h"

typedef enum { GP_STEPS, GP_MULTISINE, GP_CHIRP, GP_DOUBLET, GP_3211 } gp_signal;

typedef struct {
    size_t runs;        // 0: one for each duration
    gp_reals durations; // one for all runs, or one each
    double dt;
    double hold; // NaN: GP_USUAL_HOLD rows
    gp_signal signal;
    double amplitude; // the share of each input's range to use, about its middle
    gp_settings start;
    uint64_t seed;
    const gp_log *log;
} gp_excitation;

// Writes the plan a run at a time.
gp_status gp_excite(gp_writer *writer, const gp_model *model, const gp_excitation *wish,
                    gp_error *error);

#endif
