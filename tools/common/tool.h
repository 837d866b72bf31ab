// The frame around every tool: options, model, output, messages and exit status.
#ifndef GP_TOOLS_TOOL_H
#define GP_TOOLS_TOOL_H

#include "base/checkpoint.h"
#include "base/options.h"
#include "model/weights.h"
#include "stream/reader.h"
#include "stream/writer.h"

// What a tool takes besides --help, --version, --plain, --quiet and -o.
typedef enum {
    TOOL_MODEL = 1 << 0,       // MODEL as the first operand, and --list-files
    TOOL_INPUT = 1 << 1,       // FILE operands, --column, --dt and --merge
    TOOL_WEIGHTS = 1 << 2,     // -w
    TOOL_SEED = 1 << 3,        // --seed
    TOOL_THREADS = 1 << 4,     // --threads; without it there is no pool
    TOOL_CHECKPOINT = 1 << 5,  // --checkpoint
    TOOL_OWN_OUTPUT = 1 << 6,  // the result is no CSV stream, so there is no writer
    TOOL_NEW_WEIGHTS = 1 << 7, // the result is weights, so -o may replace the file of -w
    TOOL_IN_PLACE = 1 << 8,    // the result is the input's runs, so -o may replace a FILE
} tool_feature;

typedef struct {
    gp_arena *arena; // lasts until the tool ends
    gp_pool *pool;
    const gp_log *log;
    gp_model model;
    gp_source source;
    const char *weights_path; // NULL if not given; "-" is standard input
    uint64_t seed;
    // Its fingerprint covers the model, the seed and the tool's own options; the job adds its
    // data and weights. The frame removes the file once the result is written.
    gp_checkpoint checkpoint;
    gp_writer *writer;       // the frame finishes it if the run succeeds
    const char *output_path; // NULL: standard output
    gp_texts command;        // the whole command line
} tool_context;

typedef struct {
    const char *name;
    const char *usage;   // what follows the name: "MODEL [FILE...]"
    const char *summary; // for --help
    unsigned features;   // of tool_feature
    gp_options options;  // one named like a common option, such as --dt, takes its place
    gp_status (*run)(tool_context *context, gp_error *error);
} tool;

// Those of -w, or else the model's guesses.
static inline gp_status tool_load_weights(gp_weights *weights, const tool_context *context,
                                          gp_error *error) {
    return gp_weights_load(weights, context->arena, &context->model, context->weights_path, error);
}

// Returns the exit status.
int tool_main(const tool *self, int argc, char **argv);

#endif
