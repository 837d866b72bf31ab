// The inside of a gp_system, shared by the files of this layer.
#ifndef GP_ODE_ENGINE_H
#define GP_ODE_ENGINE_H

#include "numeric/isa.h"
#include "ode/sensitivity.h"
#include "ode/tableau.h"
#include "ode/tape.h"

#include <stdatomic.h>

typedef struct gp_step {
    double t, h;
    bool on_row;    // it starts on a row
    bool inner;     // it starts on neither a row nor a breakpoint
    bool switching; // a condition changes within it
} gp_step;

// A derivative that is not zero everywhere.
typedef struct {
    uint32_t row, column;
    gp_slot slot;
} gp_entry;

// A routine for some expressions, which are its first results, and their sparse derivatives. The
// columns are the live states, the leaves (channels, or the layout's parameters), then the calls.
typedef struct {
    gp_routine routine;
    gp_entry *entries; // in the order of their columns
    size_t entry_count, state_entry_count, column_count;
    const gp_site **calls; // of networks whose weights vary
    gp_ref *call_nodes;
    size_t call_count;
} gp_slopes;

struct gp_system {
    gp_arena arena;
    const gp_model *model;
    const gp_weights *weights;
    gp_pool *pool;
    gp_derivatives derivatives;
    size_t channel_count, observed_count, leaf_count;
    gp_column_layout layout;
    gp_tape tape;
    // The states' derivatives, then a number that changes whenever a condition does.
    gp_routine rates;
    gp_routine observed, delays;
    gp_routine moments; // when conditions on the time alone change
    size_t moment_count;
    gp_slopes jacobian;        // of all rates by all states, for the implicit method
    gp_slopes rate_slopes;     // rows are the live states
    gp_slopes observed_slopes; // rows are the observed values
    gp_slopes delay_slopes;    // rows are the delays' lengths
    gp_slopes surface_slopes;  // rows are the expressions of states whose sign makes a switch
    size_t surface_count;
    double *least_sizes;       // by state, for error control
    struct gp_lanes **workers; // each thread's memory
};

// Chooses the live states and compiles every routine. If memory runs out, the arena says so.
void gp_system_compile(gp_system *system, const gp_system_options *options);

// Times closer than this to a row count as that row: delays and decimal text cost a few bits.
static inline double gp_row_snap(const gp_track *track, size_t row) {
    if (row + 1 < track->rows)
        return 1e-7 * (track->t[row + 1] - track->t[row]);
    return row > 0 ? 1e-7 * (track->t[row] - track->t[row - 1]) : 0;
}

// Tracks that workers take one by one, as their lanes fall idle.
typedef struct {
    gp_system *system;
    gp_track *tracks;
    size_t count;
    const gp_accuracy *accuracy;
    bool stiff; // which of the tracks this pass takes
    atomic_size_t next;
} gp_queue;

// A share of all the tracks' rows.
typedef struct {
    const gp_track *track;
    size_t row, count;
} gp_row_span;

typedef struct gp_lanes *gp_lanes_maker(gp_system *system);
typedef void gp_integrator(gp_queue *queue, size_t worker);
typedef void gp_observer(struct gp_lanes *lanes, gp_row_span span);
typedef void gp_adjoiner(struct gp_lanes *lanes, const gp_track *tracks,
                         const gp_gradient *gradients, size_t count);
typedef void gp_sweeper(double *end, struct gp_lanes *lanes, const gp_track *track,
                        gp_row_taker *take, void *context);
GP_KERNEL_DECLARE(gp_lanes_maker, gp_lanes_create);
GP_KERNEL_DECLARE(gp_integrator, gp_integrate_queue);
GP_KERNEL_DECLARE(gp_observer, gp_observe_rows);
GP_KERNEL_DECLARE(gp_adjoiner, gp_adjoint_group); // a lane for each track
GP_KERNEL_DECLARE(gp_sweeper, gp_sweep);

#endif
