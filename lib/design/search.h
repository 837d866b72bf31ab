// The search for a plan. Long runs are designed a window at a time, each window overlapping half
// of the last: a level then affects only what the gradient can still follow.
#ifndef GP_DESIGN_SEARCH_H
#define GP_DESIGN_SEARCH_H

#include "base/checkpoint.h"
#include "base/log.h"
#include "design/method.h"

typedef struct {
    const gp_problem *problem;
    const gp_method *method;
    const gp_holds *holds; // by run
    const bool *pinned;    // by state: runs keep the start that they have
    size_t every, k;
    gp_points given;
    size_t steps;   // of exploring, for each window; 0: by the job's size
    double seconds; // of exploring in all, in place of steps; NaN if not given
    uint64_t seed;
    gp_checkpoint *checkpoint;
    const gp_log *log;
} gp_search_options;

typedef struct {
    gp_plan plan; // the caller makes it a copy of the first
    gp_verdict *verdicts;
    bool stuck; // the search failed because no plan kept the limits
} gp_finding;

// Finds a plan that passes its audit, or else names the limit that stood in the way.
gp_status gp_search_plan(gp_finding *finding, gp_arena *arena, const gp_plan *first,
                         const gp_search_options *options, gp_error *error);

#endif
