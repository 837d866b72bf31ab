// The coordinates of the points whose spread a design is judged by.
#ifndef GP_DESIGN_COORDINATES_H
#define GP_DESIGN_COORDINATES_H

#include "model/model.h"

typedef struct {
    const char *name;
    gp_ref node;
    gp_range range;        // finite
    const gp_input *input; // NULL unless it is one
} gp_coordinate;

typedef struct {
    gp_coordinate *items;
    size_t count;
} gp_coordinates;

// The named inputs, states and lets, each of which needs a range. With no names, all inputs and
// then all states that have one.
gp_status gp_coordinates_choose(gp_coordinates *chosen, gp_arena *arena, const gp_model *model,
                                const char *const *names, size_t count, gp_error *error);

// Maps the range to [0, 1].
static inline double gp_coordinate_scale(const gp_coordinate *coordinate, double value) {
    return (value - coordinate->range.low) / (coordinate->range.high - coordinate->range.low);
}

#endif
