// A plan while it is being designed: its starts and levels as shares of their ranges.
#ifndef GP_DESIGN_SKETCH_H
#define GP_DESIGN_SKETCH_H

#include "base/checkpoint.h"
#include "design/holds.h"
#include "design/problem.h"

// What the search has learnt about one run.
typedef struct {
    double inset;    // how far inside the limits the penalty begins, as a share of their scale
    double firmness; // of the penalty, relative to the schedule
    bool stiff;
} gp_temper;

// One run.
typedef struct {
    gp_manoeuvre *run; // receives the result
    gp_holds holds;
    double *start;  // by free state
    double *levels; // inputs x (holds + 1); unused for an input that has no finite range
    double *state;  // where the run's next window begins
    double *memory; // the method's
    gp_temper *temper;
} gp_draft;

enum { GP_SKETCH_PARTS = 2 };

typedef struct {
    const gp_problem *problem;
    gp_draft *drafts;
    size_t draft_count;
    const gp_limit **free_states; // those whose starts vary
    size_t free_count;
    size_t every;                              // rows a point
    size_t longest;                            // run, in holds
    gp_checkpoint_part parts[GP_SKETCH_PARTS]; // all that changes
} gp_sketch;

typedef struct {
    const gp_problem *problem;
    const gp_holds *holds; // by run
    const bool *pinned;    // by state: runs keep the start that they have
    size_t every;
    size_t window;                      // the most holds that are designed at once
    size_t (*memory)(size_t variables); // the doubles that the method needs for a run
} gp_sketch_options;

gp_status gp_sketch_create(gp_sketch *sketch, gp_arena *arena, gp_plan *result,
                           const gp_sketch_options *options, gp_error *error);

// Begins from a plan, drawn toward the middle of the ranges if `caution` is below 1.
void gp_sketch_reset(const gp_sketch *sketch, const gp_plan *first, double caution, uint64_t seed);

// Writes the starts and inputs into the result.
gp_status gp_sketch_finish(const gp_sketch *sketch, gp_error *error);

// The most variables that a run has in a window of `length` holds.
size_t gp_draft_variables(const gp_draft *draft, const gp_sketch *sketch, size_t length);

static inline double *gp_draft_levels(const gp_draft *draft, size_t input) {
    return draft->levels + input * (draft->holds.count + 1);
}

static inline double gp_range_at(gp_range range, double share) {
    const double value = range.low + share * (range.high - range.low);
    return value < range.high ? value : range.high;
}

// Shares keep to a grid, so that rounding (another unit, another processor) seldom changes one,
// and so does not grow into another design.
static inline double gp_share_rounded(double share) {
    return (double)(int64_t)(share * 0x1p20 + 0.5) * 0x1p-20;
}

#endif
