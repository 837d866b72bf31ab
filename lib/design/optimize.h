// Improves a plan: the most entropy that its runs can have within every limit.
#ifndef GP_DESIGN_OPTIMIZE_H
#define GP_DESIGN_OPTIMIZE_H

#include "base/checkpoint.h"
#include "design/plan.h"
#include "model/weights.h"
#include "stream/reader.h"

typedef enum { GP_BY_GRADIENT, GP_BY_CMA } gp_design_method;

typedef struct {
    gp_texts over; // none: all inputs and states that have a range
    double hold;   // NaN: as the plan shows
    size_t every;  // 0: a point a hold
    size_t k;
    gp_design_method method;
    size_t iterations; // 0: by the job's size
    double seconds;    // in place of iterations; NaN if not given
    bool fixed_start;
    gp_settings start, end;
    double margin;
    gp_source given; // data already recorded; its renames may be shared with the plan's
    uint64_t seed;
    gp_pool *pool;
    gp_checkpoint checkpoint; // the job adds its data to the fingerprint
    const gp_log *log;
} gp_design_options;

#define GP_DESIGN_DEFAULTS ((gp_design_options){.hold = NAN, .k = 1, .seconds = NAN})

// Replaces the plan by one that keeps every limit, or fails and names the limit. A plan that kept
// them is never made worse.
gp_status gp_optimize(gp_plan *plan, gp_arena *arena, const gp_model *model,
                      const gp_weights *weights, const gp_design_options *options, gp_error *error);

#endif
