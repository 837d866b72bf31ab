// The fine simulation that decides whether runs keep their limits, also between rows.
#ifndef GP_DESIGN_AUDIT_H
#define GP_DESIGN_AUDIT_H

#include "design/plan.h"
#include "design/problem.h"

typedef enum { GP_LOWEST, GP_HIGHEST, GP_FASTEST, GP_FINAL, GP_FEATS } gp_feat;

// What one value did in one run.
typedef struct {
    double values[GP_FEATS], times[GP_FEATS];
} gp_reach;

typedef struct {
    // The caller gives rows, t, inputs, `stiff` and the first row of states. The audit fills the
    // other states, `observed` and the ending.
    gp_track track;
    bool ends;         // the run ends with these rows
    gp_reach *reaches; // by limit
    // The limit broken furthest, and by what share of its scale: 0 if all hold, and infinite if
    // the track did not arrive.
    double excess;
    size_t limit;
    gp_feat feat;
} gp_verdict;

// Runs end within this share of a value's scale of where they should.
#define GP_END_TOLERANCE 1e-3

// Twice the rate limit counts as this excess.
#define GP_RATE_EXCESS 0.25

// Gives the verdict its memory and its first state.
gp_status gp_verdict_prepare(gp_verdict *verdict, gp_arena *arena, const gp_problem *problem,
                             const double *start, gp_error *error);

// The same for each whole run of a plan.
gp_status gp_verdicts_prepare(gp_verdict **verdicts, gp_arena *arena, const gp_plan *plan,
                              const gp_problem *problem, gp_error *error);

gp_status gp_audit(gp_verdict *verdicts, size_t count, const gp_problem *problem, gp_error *error);
gp_status gp_audit_plan(gp_verdict **verdicts, gp_arena *arena, const gp_plan *plan,
                        const gp_problem *problem, gp_error *error);

// Finds the excess again, after the limits' scales have changed.
void gp_verdict_judge(gp_verdict *verdict, const gp_problem *problem);

// The error for a verdict with an excess. `origin` is the time of the run's first row.
gp_status gp_verdict_explain(const gp_verdict *verdict, const gp_problem *problem, const char *run,
                             double origin, gp_error *error);

// Logs how near the runs come to each limit.
void gp_audit_report(const gp_log *log, const gp_verdict *verdicts, size_t count,
                     const gp_problem *problem);

#endif
