// One thread's vectors: what its lanes are working on, and a Runge-Kutta step over them. A lane
// is a track when integrating and in the adjoint, a step or a row elsewhere. For *.simd.c files.
#ifndef GP_ODE_LANES_H
#define GP_ODE_LANES_H

#include "ode/engine.h"
#include "ode/execute.h"

#define gp_lanes_load_params GP_KERNEL(gp_lanes_load_params)
#define gp_lanes_set_up GP_KERNEL(gp_lanes_set_up)
#define gp_lanes_locate GP_KERNEL(gp_lanes_locate)
#define gp_lanes_evaluate GP_KERNEL(gp_lanes_evaluate)
#define gp_step_begin GP_KERNEL(gp_step_begin)
#define gp_step_stage GP_KERNEL(gp_step_stage)
#define gp_step_damp GP_KERNEL(gp_step_damp)
#define gp_step_keep_slopes GP_KERNEL(gp_step_keep_slopes)
#define gp_step_pull_back GP_KERNEL(gp_step_pull_back)
#define gp_lanes_factorise GP_KERNEL(gp_lanes_factorise)
#define gp_lanes_solve GP_KERNEL(gp_lanes_solve)
#define gp_switch_jump GP_KERNEL(gp_switch_jump)

// The piece of an input that each lane is on.
typedef struct {
    gp_vec origin, coefficients[4], delay;
    size_t pieces[GP_LANES];
    size_t input;
    bool held;
} gp_channel;

// A square matrix in each lane, and its LU factors.
typedef struct {
    gp_vec *elements;
    gp_mask *swaps;
    size_t order;
} gp_lane_matrix;

typedef struct gp_lanes {
    gp_vec t, h; // the time and length of the step being taken
    const gp_system *system;
    gp_vec *frame;
    gp_vec *point; // the frame's states
    gp_channel *channels;
    gp_vec *moments;
    // The rest of that step.
    const gp_tableau *method;
    gp_vec *start;
    gp_vec *rates;     // stages x states
    gp_vec *precision; // by state: how nearly an implicit stage is solved
    gp_vec *base, *correction;
    gp_lane_matrix newton;
    // For integrating, by state.
    gp_vec *end, *errors, *sizes;
    // For derivatives, with `seeds` of them side by side.
    size_t seeds;
    gp_vec *partials;   // stages x the entries of the rates' slopes
    gp_vec *by_rates;   // live x seeds
    gp_vec *by_columns; // columns x stages x seeds: by each stage's point and sources
    gp_vec *by_start;   // live x seeds
    struct gp_sweep_memory *sweep;
} gp_lanes;

// Gives a lane the track's parameters. They count after gp_lanes_set_up().
void gp_lanes_load_params(gp_lanes *lanes, size_t lane, const gp_track *track);
void gp_lanes_set_up(gp_lanes *lanes);

// Puts a lane on the inputs' pieces at `time`, and returns the next breakpoint.
double gp_lanes_locate(gp_lanes *lanes, size_t lane, const gp_track *track, double time);

// Runs a routine at the states in `point`.
void gp_lanes_evaluate(gp_lanes *lanes, const gp_routine *routine, gp_vec time);

static inline void gp_lane_put(gp_vec *vectors, size_t lane, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        vectors[i][lane] = values[i];
}

static inline void gp_lane_get(double *values, const gp_vec *vectors, size_t lane, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = vectors[i][lane];
}

// Puts a lane's point and inputs on a row, and returns its time.
static inline double gp_lane_visit_row(gp_lanes *lanes, size_t lane, const gp_track *track,
                                       size_t row, const gp_routine *routine) {
    const size_t n = lanes->system->model->state_count;
    gp_lane_put(lanes->point, lane, track->states + row * n, n);
    if (routine->reads_inputs)
        gp_lanes_locate(lanes, lane, track, track->t[row] + gp_row_snap(track, row));
    return track->t[row];
}

// Sets a lane up to take a step of the track's path again.
static inline void gp_lane_visit_step(gp_lanes *lanes, size_t lane, const gp_track *track,
                                      size_t step) {
    const size_t n = lanes->system->model->state_count;
    const gp_step *taken = &track->path->steps[step];
    gp_lane_put(lanes->start, lane, track->path->states + step * n, n);
    lanes->t[lane] = taken->t;
    lanes->h[lane] = taken->h;
    gp_lanes_locate(lanes, lane, track, taken->t + taken->h / 2);
}

// A step from `start` at `t` over `h`: begin, then each stage in turn. A stage fills its `rates`
// and leaves the frame as the routine, whose first results are the rates, computed it there. It
// returns the lanes whose implicit equations it could not solve. Without `precision` set by the
// caller they are solved to rounding.
void gp_step_begin(gp_lanes *lanes, bool precision_set);
gp_mask gp_step_stage(gp_lanes *lanes, size_t stage, const gp_routine *routine);

// Removes from an implicit step's error estimate what the method damps anyway.
void gp_step_damp(gp_lanes *lanes, gp_vec *errors);

// Takes a stage with the rates' slopes, and keeps them.
void gp_step_keep_slopes(gp_lanes *lanes, size_t stage);

// Turns `by_start` from derivatives by the step's end into those by its start, and fills
// `by_columns`. Forward and adjoint derivatives both rest on this.
void gp_step_pull_back(gp_lanes *lanes);

void gp_lanes_factorise(gp_lane_matrix *matrix);
void gp_lanes_solve(gp_vec *x, size_t stride, const gp_lane_matrix *matrix);

// If the track's step crosses or slides along a surface where the rates jump, the derivatives of
// the live states change by `push` times their product with `normal`. Spoils the lanes' step.
bool gp_switch_jump(double *push, double *normal, gp_lanes *lanes, const gp_track *track,
                    size_t step, size_t surface);

struct gp_sweep_memory *GP_KERNEL(gp_sweep_memory_create)(gp_system *system);

#endif
