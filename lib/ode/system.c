// Creates systems, and shares their work among the threads.
#include "ode/engine.h"

#include <stdlib.h>

// Error control needs a size for a state that has been 0 so far.
static double least_size(const gp_state *state) {
    if (gp_range_finite(state->range))
        return 1e-3 * (state->range.high - state->range.low);
    return state->start != 0 ? fmin(1e-6, fabs(state->start)) : 1e-6;
}

static void equip(gp_system *system, const gp_system_options *options) {
    const gp_model *model = system->model;
    const size_t workers = gp_pool_size(system->pool);
    gp_system_compile(system, options);
    system->least_sizes = GP_NEW(&system->arena, double, model->state_count);
    system->workers = GP_NEW(&system->arena, struct gp_lanes *, workers);
    for (size_t i = 0; !system->arena.failed && i < model->state_count; i++)
        system->least_sizes[i] = least_size(&model->states[i]);
    for (size_t i = 0; !system->arena.failed && i < workers; i++)
        system->workers[i] = GP_KERNEL_PICK(gp_lanes_create)(system);
}

gp_status gp_system_create(gp_system **system, const gp_model *model,
                           const gp_system_options *options, gp_error *error) {
    gp_system *made = malloc(sizeof *made);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *made = (gp_system){.model = model,
                        .pool = options->pool,
                        .derivatives = options->derivatives,
                        .channel_count = model->input_count + model->delay_count,
                        .observed_count = options->observed_count};
    equip(made, options);
    const gp_status status = gp_arena_check(&made->arena, error);
    if (status == GP_OK)
        *system = made;
    else
        gp_system_free(made);
    return status;
}

void gp_system_free(gp_system *system) {
    if (system)
        gp_arena_free(&system->arena);
    free(system);
}

void gp_system_bind(gp_system *system, const gp_weights *weights) {
    system->weights = weights;
}

const gp_column_layout *gp_system_layout(const gp_system *system) {
    return &system->layout;
}

static size_t groups(size_t tracks) {
    return (tracks + gp_isa_lanes() - 1) / gp_isa_lanes();
}

static void drain_queue(void *queue, size_t item, size_t worker) {
    (void)item;
    GP_KERNEL_PICK(gp_integrate_queue)(queue, worker);
}

bool gp_integrate(gp_system *system, gp_track *tracks, size_t count, const gp_accuracy *accuracy) {
    // The explicit pass hands on the tracks that prove stiff.
    for (int stiff = 0; stiff <= 1; stiff++) {
        size_t waiting = 0;
        for (size_t i = 0; i < count; i++)
            waiting += tracks[i].stiff == stiff;
        const size_t workers = gp_pool_size(system->pool);
        gp_queue queue = {system, tracks, count, accuracy, stiff, 0};
        gp_parallel(system->pool, groups(waiting) < workers ? groups(waiting) : workers,
                    drain_queue, &queue);
    }
    for (size_t i = 0; i < count; i++)
        if (tracks[i].ending != GP_ARRIVED)
            return false;
    return true;
}

double gp_path_time(const gp_path *path, size_t step) {
    return path->steps[step].t;
}

gp_status gp_track_explain(const gp_track *track, const gp_model *model, const char *run,
                           double origin, gp_error *error) {
    const double time = origin + track->end_time;
    switch (track->ending) {
    case GP_ARRIVED:
        return GP_OK;
    case GP_DIVERGED:
        return GP_FAIL(error, GP_FAILED,
                       "run %s diverged at t = %.12g: state '%s' runs away or its derivative is "
                       "not a number",
                       run, time, model->states[track->culprit].name);
    case GP_EXHAUSTED:
        return GP_FAIL(error, GP_FAILED,
                       "run %s reached the limit of integration steps at t = %.12g: state '%s' "
                       "changes too fast for the spacing of the rows",
                       run, time, model->states[track->culprit].name);
    case GP_BAD_DELAY:
        return GP_FAIL(error, GP_BAD_INPUT, "run %s: the delay of '%s' is negative or not a number",
                       run, model->inputs[model->delays[track->culprit].input].name);
    default:
        return GP_FAIL(error, GP_FAILED, "out of memory");
    }
}

typedef struct {
    gp_system *system;
    const gp_track *tracks;
    const gp_gradient *gradients;
    size_t count, rows, shares;
} batch;

static void observe_share(void *context, size_t share, size_t worker) {
    const batch *b = context;
    const size_t first = b->rows * share / b->shares;
    gp_row_span span = {b->tracks, first, b->rows * (share + 1) / b->shares - first};
    while (span.row >= span.track->rows)
        span.row -= span.track++->rows;
    GP_KERNEL_PICK(gp_observe_rows)(b->system->workers[worker], span);
}

void gp_observe(gp_system *system, const gp_track *tracks, size_t count) {
    enum { LEAST_SHARE = 2048 };
    batch b = {system, tracks, .count = count};
    for (size_t i = 0; i < count; i++)
        b.rows += tracks[i].rows;
    const size_t most = 4 * gp_pool_size(system->pool);
    b.shares = b.rows / LEAST_SHARE < most ? b.rows / LEAST_SHARE + 1 : most;
    if (b.rows > 0 && system->observed_count > 0)
        gp_parallel(system->pool, b.shares, observe_share, &b);
}

static void adjoin_group(void *context, size_t group, size_t worker) {
    const batch *b = context;
    const size_t lanes = gp_isa_lanes(), first = group * lanes;
    const size_t count = b->count - first < lanes ? b->count - first : lanes;
    gp_adjoiner *adjoin = GP_KERNEL_PICK(gp_adjoint_group);
    adjoin(b->system->workers[worker], b->tracks + first, b->gradients + first, count);
}

void gp_adjoint(gp_system *system, const gp_track *tracks, const gp_gradient *gradients,
                size_t count) {
    batch b = {system, tracks, gradients, .count = count};
    gp_parallel(system->pool, groups(count), adjoin_group, &b);
}

void gp_sensitivity_sweep(double *end, gp_system *system, size_t worker, const gp_track *track,
                          gp_row_taker *take, void *context) {
    GP_KERNEL_PICK(gp_sweep)(end, system->workers[worker], track, take, context);
}
