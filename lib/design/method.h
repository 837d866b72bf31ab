// The ways of improving a window. A method keeps all that it knows in the drafts' memory.
#ifndef GP_DESIGN_METHOD_H
#define GP_DESIGN_METHOD_H

#include "design/spread.h"
#include "design/window.h"
#include "numeric/random.h"

typedef struct {
    gp_window *window;
    gp_spread *spread;
    uint64_t seed;
    size_t step;     // within this window's exploring, or within one round of settling
    double progress; // of the exploring, from 0 to 1
    double caution;  // a factor on the size of moves: 1 at first, less after a failure
    size_t round;    // of settling, from 0
} gp_move;

// Runs a task for each active leg, on any threads.
typedef void gp_leg_task(const gp_move *move, size_t leg);
void gp_move_each(const gp_move *move, gp_leg_task *task);

// A stream of a run's own, for each `serial`.
static inline gp_random gp_move_random(const gp_move *move, const gp_leg *leg, uint64_t serial) {
    const uint64_t run = (uint64_t)(leg->draft - move->window->sketch->drafts);
    return gp_random_stream(move->seed, run << 32 ^ serial);
}

typedef struct {
    // The doubles that a run of so many variables needs.
    size_t (*memory)(size_t variables);
    // One step toward more entropy, and one toward the limits alone. Both leave the legs'
    // variables confined. Settling leaves a leg that it finds well within the limits.
    gp_status (*explore)(const gp_move *move, gp_error *error);
    gp_status (*settle)(const gp_move *move, gp_error *error);
    size_t settle_steps; // between audits
    size_t steps;        // the default for exploring a small job
    double effort;       // of a step, against one gradient
} gp_method;

extern const gp_method gp_ascent, gp_evolution;

#endif
