// How good a window's variables are: the spread of their points, less a penalty at the limits.
#ifndef GP_DESIGN_MERIT_H
#define GP_DESIGN_MERIT_H

#include "design/spread.h"
#include "design/window.h"

typedef struct {
    gp_spread *spread;  // NULL: the penalty alone
    double firmness;    // the penalty's weight, before each run's own factor
    double end_weight;  // of a missed end, against a broken limit in one row of the grid
    bool gradient;      // fill each leg's gradient, and not its score
    unsigned sharpness; // of the gradient's soft minimum
} gp_merit;

// Simulates the active legs and fills what came of each. A leg's penalty is half the sum of the
// squares of its excesses; its merit is its score less that times its weight.
gp_status gp_merit_evaluate(gp_window *window, const gp_merit *merit, gp_error *error);

// The merit for a search that has come `progress` of its way: the penalty stiffens as it goes.
gp_merit gp_merit_at(const gp_window *window, gp_spread *spread, double progress);

// Stiffens a run's own penalty while it strays further than is usual at that progress.
void gp_leg_temper(const gp_leg *leg, double progress);

static inline double gp_merit_weight(const gp_merit *merit, const gp_leg *leg) {
    return merit->spread ? merit->firmness * leg->draft->temper->firmness : 1;
}

// True if the leg was, on its grid, at least half its inset inside the limits.
static inline bool gp_leg_at_ease(const gp_leg *leg) {
    return leg->worst <= -leg->draft->temper->inset / 2;
}

#endif
