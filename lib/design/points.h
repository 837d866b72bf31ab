// Reads a stream of points.
#ifndef GP_DESIGN_POINTS_H
#define GP_DESIGN_POINTS_H

#include "numeric/entropy.h"
#include "stream/reader.h"

#include <math.h>

// Every column but `run` and `t` is a coordinate, and every point needs them all.
gp_status gp_points_read(gp_points *points, gp_arena *arena, const gp_source *source,
                         gp_error *error);

// Whether a coordinate lies outside [0, 1] by more than rounding.
static inline bool gp_outside_box(double coordinate) {
    return fabs(coordinate - 0.5) > 0.5 + 1e-9;
}

// The number of points that have a coordinate outside the unit box.
size_t gp_points_outside(gp_points points);

#endif
