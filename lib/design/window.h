// The holds that are being designed: the same stretch of every run, as a vector of variables a run.
#ifndef GP_DESIGN_WINDOW_H
#define GP_DESIGN_WINDOW_H

#include "design/audit.h"
#include "design/holds.h"

// A spline's level moves its neighbours by 0.27 for each hold between them. So many holds away,
// the effect is below rounding in a plan.
enum { GP_SPLINE_REACH = 16 };

// What the search has learnt about one run.
typedef struct {
    double inset;    // how far inside the limits the penalty begins, as a share of their scale
    double firmness; // of the penalty, relative to the schedule
    bool stiff;
} gp_temper;

// A run being designed. Starts and levels are shares of their ranges.
typedef struct {
    gp_manoeuvre *run;
    gp_holds holds;
    double *start;  // by free state
    double *levels; // inputs x (holds + 1); unused for an input that has no finite range
    double *state;  // where the run's next window begins
    double *memory; // the method's
    gp_temper *temper;
} gp_draft;

typedef struct {
    const gp_problem *problem;
    gp_draft *drafts;
    size_t draft_count;
    const gp_limit **free_states; // those whose starts vary
    size_t free_count;
    size_t every; // rows a point
} gp_sketch;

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

// The most variables that a run has in a window of `length` holds.
size_t gp_draft_variables(const gp_draft *draft, const gp_sketch *sketch, size_t length);

// Moves a leg's variables to near ones that keep the inputs' ranges and rates.
void gp_leg_confine(gp_leg *leg, const gp_model *model);

// Writes the active legs' variables into their drafts, courses and tracks.
gp_status gp_window_apply(gp_window *window, gp_error *error);

// Fills a leg's gradient from its track's.
void gp_window_gather(gp_window *window, size_t leg);

// Audits the active legs, as last applied.
gp_status gp_window_audit(gp_verdict **verdicts, gp_arena *arena, const gp_window *window,
                          gp_error *error);

// Makes a leg inactive. The last active one takes its place.
void gp_window_retire(gp_window *window, size_t leg);

static inline double gp_range_at(gp_range range, double share) {
    const double value = range.low + share * (range.high - range.low);
    return value < range.high ? value : range.high;
}

// Variables keep to a grid, so that rounding (another unit, another processor) seldom changes one,
// and so does not grow into another design.
static inline double gp_share_rounded(double share) {
    return (double)(int64_t)(share * 0x1p20 + 0.5) * 0x1p-20;
}

static inline double *gp_draft_levels(const gp_draft *draft, size_t input) {
    return draft->levels + input * (draft->holds.count + 1);
}

#endif
