// The engine: a model compiled for integrating many runs at once, with exact derivatives.
#ifndef GP_ODE_SYSTEM_H
#define GP_ODE_SYSTEM_H

#include "base/pool.h"
#include "model/weights.h"
#include "ode/course.h"

typedef enum {
    GP_BY_NOTHING,
    GP_BY_INPUTS,  // for gp_adjoint()
    GP_BY_WEIGHTS, // for gp_sensitivity_sweep()
} gp_derivatives;

typedef struct {
    const gp_ref *observed; // the nodes that gp_observe() computes
    size_t observed_count;
    gp_derivatives derivatives;
    const bool *free_starts; // with GP_BY_WEIGHTS, by state: its start is an unknown too
    bool fixed_weights;      // with GP_BY_WEIGHTS: only `per run` parameters and starts vary
    gp_pool *pool;
} gp_system_options;

// The steps that an integration took. Starts as {0}; free its arena when done.
typedef struct {
    gp_arena arena;
    size_t count, room;
    struct gp_step *steps;
    double *states; // at the start of each step
} gp_path;

// When a step begins.
double gp_path_time(const gp_path *path, size_t step);

typedef enum {
    GP_ARRIVED,
    GP_DIVERGED,  // a state ran away, or its derivative is not a number
    GP_EXHAUSTED, // too many steps
    GP_BAD_DELAY, // a delay is negative or not a number
    GP_PATH_LOST, // no memory for the path
} gp_ending;

// One run, or a part of one, to integrate. Tracks never affect each other.
typedef struct {
    size_t rows;
    const double *t;         // rising, counted from the run's start; need not be the inputs' knots
    const gp_course *inputs; // one for each of the model's
    const double *params;    // this run's own, or NULL for those of the weights
    double *states;          // rows x states. The caller fills the first row.
    double *observed;        // rows x observed, for gp_observe()
    gp_path *path;           // receives the steps, which derivatives need; or NULL
    const gp_path *guide;    // steps to take again while they are nearly accurate; or NULL
    bool stiff;              // use the implicit method. Set when the run proves stiff.
    // What came of it. States beyond the rows `reached` are NaN.
    gp_ending ending;
    size_t reached;
    double end_time;
    size_t culprit; // the state that stopped it
} gp_track;

typedef struct {
    double tolerance;     // of a step's error, relative to each state's size
    const double *sizes;  // by state; NULL: the largest value that the track has met so far
    size_t steps_per_row; // the work allowed, averaged over a track's rows; 0: the stated limit
    size_t equal_steps;   // if not 0, that many steps between stops, with no error control
} gp_accuracy;

// For results that users see: errors well below any sensor's noise.
#define GP_USUAL_TOLERANCE 1e-7

typedef struct gp_system gp_system;

// The model must outlive the system.
gp_status gp_system_create(gp_system **system, const gp_model *model,
                           const gp_system_options *options, gp_error *error);
void gp_system_free(gp_system *system);

// The weights that later calls use. They are not copied.
void gp_system_bind(gp_system *system, const gp_weights *weights);

// Fills the tracks' states. Steps end on every row and on the inputs' breakpoints. True if all
// tracks arrived.
bool gp_integrate(gp_system *system, gp_track *tracks, size_t count, const gp_accuracy *accuracy);

// The error for a track that did not arrive, naming the run, the time and the variable.
// `origin` is the time of the run's first row.
gp_status gp_track_explain(const gp_track *track, const gp_model *model, const char *run,
                           double origin, gp_error *error);

// Fills `observed` from each row's states and inputs. At a row where a held input changes, the
// new value counts.
void gp_observe(gp_system *system, const gp_track *tracks, size_t count);

// The gradient of a function of one track's observed values.
typedef struct {
    const double *by_observed; // given: rows x observed
    double *by_start;          // a number a state
    double *const *by_inputs;  // for each input, room for 2 * knots; the first `knots` are filled
} gp_gradient;

// Carries each gradient back along its track's path, exactly for the steps taken. A track that
// did not arrive counts as far as it got.
void gp_adjoint(gp_system *system, const gp_track *tracks, const gp_gradient *gradients,
                size_t count);

#endif
