// Computes named expressions from each row's own states and inputs, with no integration.
#ifndef GP_FIT_EVALUATION_H
#define GP_FIT_EVALUATION_H

#include "fit/table.h"

// `count` evenly spaced values of a state or an input.
typedef struct {
    const char *name;
    double low, high;
    size_t count;
} gp_axis;

// Reads NAME=LO:HI:N, or NAME=VALUE for one value.
gp_status gp_axis_parse(gp_axis *axis, gp_arena *arena, const char *text, gp_error *error);

gp_status gp_evaluate_stream(const gp_table_options *options, const gp_source *source,
                             gp_error *error);

// The last axis varies fastest. States without an axis take the model's start.
gp_status gp_evaluate_grid(const gp_table_options *options, const gp_axis *axes, size_t count,
                           gp_error *error);

#endif
