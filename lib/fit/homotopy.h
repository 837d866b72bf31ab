// Follows the minimum from the anchor at tau = 0 toward the whole record at tau = 1.
#ifndef GP_FIT_HOMOTOPY_H
#define GP_FIT_HOMOTOPY_H

#include "fit/minimise.h"

typedef struct {
    double until;
    double first_step, least_step; // 0: from the data
    double lower, upper;           // moves that double the step, and that reject it
    bool stop_at_fold;
    bool watch_growth; // give up when trajectories part too fast for a free run
} gp_homotopy_options;

typedef struct {
    double tau, cost, move;
} gp_stage;

typedef enum {
    GP_PATH_ENDED,    // at `until`
    GP_PATH_FOLDED,   // and the options say to stop there
    GP_PATH_UNSTABLE, // trajectories part too fast
    GP_PATH_BLOCKED,  // the model diverges just beyond the horizon; the error says where
} gp_path_end;

// Starts as {0}, or with the `tau` and `step` of an earlier job.
typedef struct {
    double tau, step, damping;
    gp_growth growth;
    gp_path_end end;
    gp_stage *stages; // in the problem's arena
    size_t stage_count;
} gp_homotopy;

// A horizon with a few rows in each window, and more measurements than unknowns where it can.
double gp_first_horizon(const gp_fit *problem);

// Leaves the problem at the last horizon that it accepted.
gp_status gp_homotopy_follow(gp_homotopy *path, gp_fit *problem, const gp_homotopy_options *options,
                             gp_error *error);

#endif
