// The holds that are being designed: the same stretch of every run, as a vector of variables a run.
#ifndef GP_DESIGN_WINDOW_H
#define GP_DESIGN_WINDOW_H

#include "design/audit.h"
#include "design/sketch.h"

// A spline's level moves its neighbours by 0.27 for each hold between them. So many holds away,
// the effect is below rounding in a plan.
enum { GP_SPLINE_REACH = 16 };

// The levels of one input that a leg varies.
typedef struct {
    size_t first, count;
    double *reaches; // how far each may be from the one before; NULL without a rate limit
} gp_span;

// One run's part of a window.
typedef struct {
    gp_draft *draft;
    size_t from, to; // holds
    bool ends;       // the run ends here
    size_t start_count, count;
    double *x, *gradient; // `start_count` starts, then each input's span
    gp_span *spans;
    size_t history; // the hold at which the courses begin
    double *knot_times, *knot_values;
    gp_course *courses;
    size_t *point_rows, point_count; // rows of the grid
    double *by_observed;
    gp_path path;
    // From the last evaluation.
    size_t trusted; // rows of the grid before the run went far astray
    bool lost;      // it did so where a value was not a number, which gives no gradient
    double penalty, worst, score;
} gp_leg;

typedef struct {
    size_t from, length; // in holds
    unsigned fineness;   // the grid halves each gap between points and knots so many times
} gp_window_place;

// Starts as {0}. Legs, tracks and gradients go together; the `active` ones come first.
typedef struct {
    const gp_sketch *sketch;
    gp_window_place place;
    gp_arena arena;
    gp_leg *legs;
    gp_track *tracks;
    gp_gradient *gradients;
    size_t count, active;
    double *points, *by_points; // room for all legs' points
} gp_window;

// Takes the runs that are not finished, and their variables from the drafts. A window that is
// open is closed first.
gp_status gp_window_open(gp_window *window, const gp_sketch *sketch, gp_window_place place,
                         gp_error *error);
void gp_window_close(gp_window *window);

// Moves a leg's variables to near ones that keep the inputs' ranges and rates.
void gp_leg_confine(gp_leg *leg, const gp_model *model);

// Writes the active legs' variables into their drafts, courses and tracks.
gp_status gp_window_apply(gp_window *window, gp_error *error);

// Fills a leg's gradient from its track's.
void gp_window_gather(gp_window *window, size_t number);

// Audits the active legs, as last applied.
gp_status gp_window_audit(gp_verdict **verdicts, gp_arena *arena, const gp_window *window,
                          gp_error *error);

// Makes a leg inactive. The last active one takes its place.
void gp_window_retire(gp_window *window, size_t number);

#endif
