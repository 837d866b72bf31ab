// What a design must keep to and what it spreads, with the engine that computes both.
#ifndef GP_DESIGN_PROBLEM_H
#define GP_DESIGN_PROBLEM_H

#include "base/options.h"
#include "design/coordinates.h"
#include "ode/system.h"

typedef enum { GP_LIMIT_INPUT, GP_LIMIT_STATE, GP_LIMIT_LET } gp_limit_kind;

typedef struct {
    const char *name;
    gp_limit_kind kind;
    size_t index;   // among the model's inputs, states or lets
    gp_range range; // after the margin; perhaps not finite
    double rate;    // INFINITY if none
    double end;     // where runs must end, or NaN
    double scale;   // the width of the declared range, or a size that stands for it
} gp_limit;

// The system observes one value for each limit. The first limits are the model's inputs.
typedef struct {
    const gp_model *model;
    gp_system *system;
    gp_pool *pool;
    gp_limit *limits;
    size_t limit_count;
    const gp_coordinates *coordinates;
    size_t *axes; // the limit of each coordinate
    // The engine's errors are relative to a state's size, and ours to its range, which may be much
    // less (300 to 310 K). This factor on a tolerance makes up for it.
    double narrowness;
} gp_problem;

typedef struct {
    const gp_coordinates *coordinates;
    double margin; // moves each state's bounds inward by half this share of its range
    gp_settings end;
    gp_pool *pool;
} gp_problem_options;

// Free the problem's system when done, also after a failure.
gp_status gp_problem_create(gp_problem *problem, gp_arena *arena, const gp_model *model,
                            const gp_weights *weights, const gp_problem_options *options,
                            gp_error *error);

// A row's observed values as a point of the unit box.
static inline void gp_problem_point(double *point, const gp_problem *problem,
                                    const double *observed) {
    for (size_t axis = 0; axis < problem->coordinates->count; axis++)
        point[axis] =
            gp_coordinate_scale(&problem->coordinates->items[axis], observed[problem->axes[axis]]);
}

// False for held and linear inputs, which never leave the span of their levels.
static inline bool gp_limit_wanders(const gp_problem *problem, size_t limit) {
    return limit >= problem->model->input_count ||
           problem->model->inputs[limit].interpolation == GP_CUBIC;
}

#endif
