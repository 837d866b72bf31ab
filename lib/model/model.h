// A model file, compiled: its declarations and the graph of its expressions.
#ifndef GP_MODEL_MODEL_H
#define GP_MODEL_MODEL_H

#include "model/graph.h"

#include <math.h>

// The limits that greypipe-model(5) states.
enum {
    GP_MOST_MODEL_BYTES = 4 << 20, // with all includes
    GP_MOST_MODEL_FILES = 1000,
    GP_MOST_INCLUDE_DEPTH = 32,
    GP_MOST_NESTING = 200,
    GP_MOST_NAME_LENGTH = 128,
    GP_MOST_NODES = 500000,
    GP_MOST_VARIABLES = 1000, // each of states, inputs and outputs
    GP_MOST_DELAYS = 256,
    GP_MOST_WEIGHTS = 50000,
    GP_MOST_NET_ARGUMENTS = 256,
    GP_MOST_NET_LAYERS = 16,
    GP_MOST_TABLE_AXES = 8,
    GP_MOST_TABLE_POINTS = 4000000, // in all tables
};

// From -INFINITY to INFINITY if none was declared. One end alone may be infinite.
typedef struct {
    double low, high;
} gp_range;

static inline bool gp_range_finite(gp_range range) {
    return isfinite(range.low) && isfinite(range.high);
}

typedef struct {
    const char *name;
    gp_ref node;
    double guess;
    gp_range range;
    double prior; // the guess's standard deviation (of its logarithm, with `log`); 0 if none
    bool log, per_run;
} gp_param;

typedef enum { GP_HOLD, GP_LINEAR, GP_CUBIC } gp_interpolation;

typedef struct {
    const char *name;
    gp_ref node;
    gp_range range;
    double rate; // INFINITY if none
    gp_interpolation interpolation;
} gp_input;

// One distinct `delay(INPUT, E)`.
typedef struct {
    gp_ref node;
    size_t input;
    gp_ref seconds; // of constants and parameters
} gp_delay;

typedef struct {
    const char *name;
    gp_ref node, derivative;
    double start;
    gp_range range;
    bool known;
} gp_state;

typedef struct {
    const char *name;
    gp_ref node;
    gp_range range;
} gp_let;

typedef struct {
    const char *name;
    gp_ref node;
    bool relative; // declared with %
    bool log;      // logarithms are compared, and `noise` is theirs
    double noise;  // 0 if not declared; a fraction of the measurement if `relative`
} gp_output;

typedef struct {
    const char *name;
    const char *path; // as in the model's `files`
    size_t axis_count;
    size_t sizes[GP_MOST_TABLE_AXES]; // each at least 2
    const double *axes[GP_MOST_TABLE_AXES];
    const double *values; // the last axis varies fastest
} gp_table;

static inline size_t gp_table_points(const gp_table *table) {
    size_t points = 1;
    for (size_t axis = 0; axis < table->axis_count; axis++)
        points *= table->sizes[axis];
    return points;
}

// Weights lie layer by layer, and unit by unit within a layer: one for each of the unit's
// inputs, then its bias. The last layer is one linear unit.
typedef struct {
    const char *name;
    size_t argument_count;
    const char **argument_names;
    const gp_range *argument_ranges; // where not finite, training takes it from the data
    size_t first_argument;           // among the arguments of all networks
    size_t layer_count;              // hidden layers
    const size_t *layer_sizes;
    double scale;
    size_t first_weight, weight_count; // among the model's weights
    gp_ref node; // its call on the values of its arguments' names; GP_ZERO if one is missing
} gp_net;

// Its arguments, hidden units and output together.
static inline size_t gp_net_units(const gp_net *net) {
    size_t units = net->argument_count + 1;
    for (size_t layer = 0; layer < net->layer_count; layer++)
        units += net->layer_sizes[layer];
    return units;
}

typedef struct {
    const char *path;
    const char **files; // the model file and every include and table that it reads
    size_t file_count;
    uint64_t fingerprint; // of their contents
    gp_graph graph;
    gp_param *params;
    gp_input *inputs;
    gp_delay *delays;
    gp_state *states;
    gp_let *lets;
    gp_output *outputs;
    gp_table *tables;
    gp_net *nets;
    gp_let *consts;
    size_t param_count, input_count, delay_count, state_count, let_count, output_count;
    size_t table_count, net_count, const_count;
    size_t net_argument_count;
    size_t weight_count; // the parameters, then each network's weights
} gp_model;

gp_status gp_model_load(gp_model *model, gp_arena *arena, const char *path, gp_error *error);

// The same for text in memory. `path` names it in messages and anchors its includes.
gp_status gp_model_parse(gp_model *model, gp_arena *arena, const char *path, const char *text,
                         size_t length, gp_error *error);

// The value of an input, state, `let`, output, parameter, constant or network. The error suggests
// a name.
gp_status gp_model_find(gp_ref *node, const gp_model *model, const char *name, gp_error *error);

#endif
