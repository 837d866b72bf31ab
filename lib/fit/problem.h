// A least-squares problem: a model's free-running outputs against a record, as a function of the
// unknowns. These are the shared weights, then each run's `per run` parameters, then each
// window's start.
#ifndef GP_FIT_PROBLEM_H
#define GP_FIT_PROBLEM_H

#include "fit/data.h"
#include "fit/journal.h"
#include "ode/sensitivity.h"

// Rows of a run that are simulated from one start: all of them, unless the plant is unstable.
typedef struct {
    size_t run, row, rows;
    size_t first_piece, pieces;
    // Within the horizon. The last of these rows counts only in part.
    size_t active_rows, active_pieces;
    double last_weight;
} gp_fit_window;

// A long window is cut into pieces, so that it can use all lanes and threads. Each piece begins
// on the last row of the one before.
typedef struct {
    size_t window, row, rows; // `row` counts from the run's first
    size_t offset;            // its first row in a point's arrays
} gp_piece;

typedef struct {
    double low, high;
    double guess, prior; // the prior's precision, which lasts; 0 if none
    double anchor;       // where the homotopy starts, and what it pulls toward
    bool fixed;          // an exact start
    bool floating;       // nothing declared gives it a scale, so its effect on the outputs does
    bool logarithm;      // it is a parameter's logarithm
    size_t net;          // the network that it is a weight of, or SIZE_MAX
} gp_unknown;

// What is known of one output's measurements, in the terms in which they are compared.
typedef struct {
    size_t count;
    double spread;    // their standard deviation
    double roughness; // the noise that their differences suggest
    double smallest;  // the least magnitude but 0
    double level;     // the noise that residuals are divided by
    double knee;      // where the robust loss bends, in levels; 0 for plain squares
} gp_sensor;

// Unknowns, and the simulation that they give.
typedef struct {
    double *unknowns;
    gp_weights weights;
    double *params;   // runs x parameters
    gp_track *tracks; // one a piece
    gp_path *paths;
    double *states, *observed, *piece_misfits;
    double misfit; // the sum of the weighted losses; infinite if a track did not arrive
} gp_fit_point;

typedef struct {
    double window; // duration; 0 for whole runs
    bool fixed_weights, robust;
    gp_pool *pool;
    const gp_log *log;
    gp_journal *journal; // or NULL
} gp_fit_options;

typedef struct {
    gp_arena arena;
    const gp_model *model;
    const gp_data *data;
    gp_fit_options options;
    gp_system *system;
    const gp_column_layout *layout;
    gp_fit_window *windows;
    gp_piece *pieces;
    size_t window_count, piece_count;
    double *start_guesses; // windows x states
    gp_unknown *unknowns;
    double *scales; // by unknown: a change that is large
    size_t unknown_count;
    gp_sensor *sensors;
    double tau;
    double measurements; // within the horizon
    double *decays;      // by network: the precision of its weights' prior
    double *freedoms;    // by network: how many of its weights the data determine
    gp_accuracy accuracy;
    double *sizes;
    gp_fit_point points[2], *now, *trial;
    bool starved;    // a path ran out of memory, which must not pass for a diverging trial
    gp_track *queue; // room for every track
    // For each piece, live x padded columns: the derivatives of its end at `now`.
    double *ends;
    double *moves; // scratch: room for a row of them, and a state
    struct gp_normal *normal;
} gp_fit;

enum { GP_MOST_SHARED_UNKNOWNS = 10000 };

// Starts at the weights, which are copied and must outlive the problem, and anchors there.
gp_status gp_fit_create(gp_fit **problem, const gp_model *model, const gp_data *data,
                        const gp_weights *weights, const gp_fit_options *options, gp_error *error);
void gp_fit_free(gp_fit *problem);

static inline void gp_fit_release(gp_fit **problem) {
    gp_fit_free(*problem);
}

// Declares a problem that is freed when its scope ends.
#define GP_OWNED_FIT(name) __attribute__((cleanup(gp_fit_release))) typeof(gp_fit *)(name) = NULL

static inline size_t gp_run_unknowns(const gp_fit *p, size_t run) {
    return p->layout->shared + run * p->layout->per_run;
}

static inline size_t gp_start_unknowns(const gp_fit *p, size_t window) {
    return gp_run_unknowns(p, p->data->run_count) + window * p->layout->live;
}

// The unknown that a column of the layout stands for in a window.
static inline size_t gp_column_unknown(const gp_fit *p, size_t window, size_t column) {
    const size_t shared = p->layout->shared, starts = shared + p->layout->per_run;
    return column < shared   ? column
           : column < starts ? gp_run_unknowns(p, p->windows[window].run) + column - shared
                             : gp_start_unknowns(p, window) + column - starts;
}

static inline const gp_run *gp_piece_run(const gp_fit *p, size_t piece) {
    return &p->data->runs[p->windows[p->pieces[piece].window].run].source;
}

static inline double gp_window_duration(const gp_fit *p, const gp_fit_window *window, size_t rows) {
    const double *t = p->data->runs[window->run].source.t + window->row;
    return t[rows - 1] - t[0];
}

static inline void gp_fit_swap_points(gp_fit *p) {
    gp_fit_point *spare = p->now;
    p->now = p->trial;
    p->trial = spare;
}

// Fits the first `tau` of each window's duration.
void gp_fit_set_horizon(gp_fit *problem, double tau);

// unknowns.c: from a model's terms to the unknowns and back.
void gp_unknowns_describe(gp_fit *problem, const gp_weights *weights);
void gp_unknowns_encode(double *unknowns, const gp_fit *problem, const gp_weights *weights);
void gp_unknowns_decode(gp_fit_point *point, const gp_fit *problem);

// A window's start at `now`, and a new one for it.
void gp_fit_get_start(double *states, const gp_fit *problem, size_t window);
void gp_fit_set_start(gp_fit *problem, size_t window, const double *states);

// The prior and the homotopy's pull on unknown `j`, as one parabola.
typedef struct {
    double centre, precision;
} gp_pull;

gp_pull gp_unknown_pull(const gp_fit *problem, size_t j);

// The scale, or the value where that is larger: a guess may be far too small.
double gp_unknown_size(const gp_fit *problem, size_t j);

#endif
