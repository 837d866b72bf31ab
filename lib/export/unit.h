// What the parts of an export share: the expressions to write, and how to write numbers.
#ifndef GP_EXPORT_UNIT_H
#define GP_EXPORT_UNIT_H

#include "export/export.h"

#include <stdio.h>

// An FMU's relative tolerance, unless the importer sets another.
#define GP_FMU_TOLERANCE 1e-8

// The size that an importer should expect of a state.
static inline double gp_state_nominal(const gp_state *state) {
    if (gp_range_finite(state->range))
        return fmax(fabs(state->range.low), fabs(state->range.high));
    return state->start != 0 ? fabs(state->start) : 1;
}

// An array that a generated function fills. A Jacobian lies row by row.
typedef struct {
    gp_ref *nodes;
    size_t count;
    const char **rows, **columns; // the names of their indices; no columns for a vector
    size_t column_count;
} gp_result;

// A vector function of the states and inputs.
typedef struct {
    gp_result value, by_states, by_inputs;
} gp_mapping;

typedef struct {
    gp_arena *arena;
    const gp_model *model;
    const gp_weights *weights;
    const char *name;
    const char *guid; // of an FMU
    bool single;
    gp_graph graph;
    const char **output_names;
    gp_mapping derivatives, outputs;
    gp_result switches; // for an FMU: values whose change of sign makes a derivative jump
    bool *used;         // by node
    FILE *file;         // receives the text that is being written
    double misfit;      // a number that the precision cannot hold, else 0
} gp_unit;

gp_status gp_unit_prepare(gp_unit *unit, gp_arena *arena, const gp_model *model,
                          const gp_weights *weights, const gp_export_options *options,
                          gp_error *error);

// Gathers what `write` prints.
gp_status gp_unit_capture(gp_bytes *text, gp_unit *unit, void (*write)(gp_unit *unit),
                          gp_error *error);

// Prints with the unit's name for each '$', and the precision's suffix for each '@'.
void gp_unit_expand(const gp_unit *unit, const char *text);
void gp_unit_print(const gp_unit *unit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

typedef struct {
    char text[40];
} gp_literal;

// The shortest C constant that gives the value in the unit's precision.
gp_literal gp_unit_literal(gp_unit *unit, double value);

// Prints "{a, b, ...}" over as many lines as it takes.
void gp_unit_numbers(gp_unit *unit, const double *values, size_t count);

// A function's body, which fills one array or two from t, x, u and p.
void gp_write_formulas(gp_unit *unit, const gp_result *results, const char *const *arrays,
                       size_t count);

void gp_write_header(gp_unit *unit);
void gp_write_source(gp_unit *unit);
void gp_write_description(gp_unit *unit);
gp_status gp_pack_fmu(gp_bytes *fmu, gp_unit *unit, const char *compiler, gp_error *error);

// The files of templates/.
extern const char gp_template_interface[], gp_template_network[], gp_template_table[],
    gp_template_step[], gp_template_fmi[], gp_template_unit[];

#endif
