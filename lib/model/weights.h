// The numbers that complete a model, and the stream that stores them.
#ifndef GP_MODEL_WEIGHTS_H
#define GP_MODEL_WEIGHTS_H

#include "model/model.h"
#include "stream/writer.h"

typedef struct {
    double value;
    double sd;        // NaN if not known
    const char *note; // or NULL
} gp_estimate;

// The value that a `per run` parameter has in one run.
typedef struct {
    size_t param;
    const char *run;
    gp_estimate estimate;
} gp_run_param;

// Something that training found out, stored as the row `fit.NAME`: seed, cost, tau and so on.
typedef struct {
    const char *name;
    double value;
} gp_fact;

typedef struct {
    gp_arena *arena;
    double *values;     // the model's `weight_count`; a `per run` parameter has its mean here
    double *sd;         // of each value; NaN if not known
    const char **notes; // on each value; NULL for none
    bool nets_set;      // the networks have weights
    double *net_scales; // each network's output factor
    gp_range *scaling;  // for each network argument, the range that maps to [-1, 1]
    gp_range *seen;     // and the range that training met; not finite if unknown
    gp_run_param *run_params;
    size_t run_param_count;
    const gp_run_param *sorted_run_params; // equals `run_params` while those are sorted by run
    gp_fact *facts;
    size_t fact_count;
} gp_weights;

// The parameters' guesses and the networks' declared scaling; their weights are 0 and not set.
gp_status gp_weights_init(gp_weights *weights, gp_arena *arena, const gp_model *model,
                          gp_error *error);

// Reads every set of a stream of joined weights. Parameters that a set lacks keep their guesses.
// A set may lack all networks (a typed list of parameters), but not a part of them.
gp_status gp_weights_read(gp_weights **sets, size_t *count, gp_arena *arena, const gp_model *model,
                          const char *path, gp_error *error);

// Weights to run the model with: the one set in `path`, or the guesses if `path` is NULL.
// A network without weights is an error.
gp_status gp_weights_load(gp_weights *weights, gp_arena *arena, const gp_model *model,
                          const char *path, gp_error *error);

gp_status gp_weights_write(gp_writer *writer, const gp_weights *weights, const gp_model *model,
                           gp_error *error);

// Fills the model's parameters for a run. True if the weights hold values for that very run.
bool gp_weights_for_run(double *params, const gp_weights *weights, const gp_model *model,
                        const char *run);

double gp_weights_fact(const gp_weights *weights, const char *name, double otherwise);

// Copies the name. If memory runs out, the weights' arena says so.
void gp_weights_set_fact(gp_weights *weights, const char *name, double value);

#endif
