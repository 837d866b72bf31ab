#include "fit/homotopy.h"

#include "fit/accuracy.h"
#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/shooting.h"

#include <string.h>

// A stage only has to stay in the right valley.
enum { STAGE_ITERATIONS = 10, FIRST_STAGE_ITERATIONS = 30 };
static const double STAGE_GAIN = 1e-2;
// If half the step still moves the weights this share as far, the path has folded.
static const double FOLD_SHARE = 0.6;
// The logarithm of a growth beyond which a free run's cost is too rough to descend.
static const double MOST_GROWTH = 7;

double gp_first_horizon(const gp_fit *p) {
    enum { LEAST_ROWS = 6 };
    double unknowns = 0, measurements = 0, rows = 0;
    for (size_t j = 0; j < p->unknown_count; j++)
        unknowns += p->unknowns[j].fixed ? 0 : p->unknowns[j].net == SIZE_MAX ? 1 : 0.2;
    for (size_t o = 0; o < p->model->output_count; o++)
        measurements += (double)p->sensors[o].count;
    for (size_t w = 0; w < p->window_count; w++)
        rows += (double)p->windows[w].rows;
    const double share = fmin(
        0.25, fmax(LEAST_ROWS * (double)p->window_count / rows, unknowns / fmax(measurements, 1)));
    // Rows may crowd at the start, as they do over decades of time.
    double tau = share;
    for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++) {
        const size_t first_rows = 1 + (size_t)ceil(share * (double)w->rows);
        if (first_rows < w->rows)
            tau = fmin(tau, 2 * gp_window_duration(p, w, first_rows) /
                                gp_window_duration(p, w, w->rows));
    }
    return tau;
}

// The root mean square of the shared unknowns' scaled changes.
static double distance(const gp_fit *p, const double *before) {
    double sum = 0;
    for (size_t j = 0; j < p->layout->shared; j++) {
        const double change = (p->now->unknowns[j] - before[j]) / gp_unknown_size(p, j);
        sum += change * change;
    }
    return sqrt(sum / fmax((double)p->layout->shared, 1));
}

typedef struct {
    gp_homotopy *path;
    gp_fit *p;
    const gp_homotopy_options *options;
    double first_horizon;
    double *accepted;     // the unknowns at the path's tau
    double refused_move;  // of the trial before, if that moved too far
    double refused_step;  // the step before any refusal
    size_t steps_per_row; // that integrating took at the path's tau; 0 if not known
} follower;

static double least_step(const follower *f) {
    const double given = f->options->least_step;
    return given > 0 ? given : fmax(f->first_horizon / 16, f->path->tau / 64);
}

static gp_status accept(follower *f, const gp_descent *descent, double move, gp_error *error) {
    gp_homotopy *path = f->path;
    gp_fit *p = f->p;
    const bool first = path->tau == 0, jump = !first && move > f->options->upper;
    gp_accuracy_tighten(p, STAGE_GAIN * p->now->misfit);
    double change = 0;
    GP_TRY(gp_sensors_update(&change, p, error));
    if (!GP_RESERVE(&p->arena, path->stages, path->stage_count + 1))
        return gp_arena_check(&p->arena, error);
    path->stages[path->stage_count++] = (gp_stage){p->tau, gp_mean_square(p), move};
    gp_say(p->options.log, GP_LOG_NOTE, "tau %.4g: %s, move %.2g, %zu iterations%s", p->tau,
           gp_fit_describe(p).text, move, descent->iterations,
           jump ? " (a fold in the path: jumped)" : "");
    path->tau = p->tau;
    f->steps_per_row = gp_most_steps_per_row(p);
    path->damping = descent->damping;
    path->growth = descent->growth;
    if (jump)
        path->step = fmax(path->step, f->refused_step);
    else if (!first && move < f->options->lower)
        path->step *= 2;
    // However the weights wander, the number of stages stays in proportion to log(1 / first step).
    if (f->refused_move == 0 || jump)
        path->step = fmax(path->step, path->tau / 4);
    f->refused_move = f->refused_step = 0;
    if (f->options->watch_growth && descent->growth.total > MOST_GROWTH)
        path->end = GP_PATH_UNSTABLE;
    return GP_OK;
}

static void refuse(follower *f, double move) {
    gp_homotopy *path = f->path;
    gp_fit *p = f->p;
    gp_say(p->options.log, GP_LOG_PROGRESS, "tau %.4g: %s, so the step is halved", p->tau,
           isfinite(move) ? "the weights moved too far" : "the model diverges");
    path->step = p->tau - path->tau;
    f->refused_step = fmax(f->refused_step, path->step);
    f->refused_move = move;
    if (path->step <= least_step(f))
        path->end = isfinite(move) ? GP_PATH_FOLDED : GP_PATH_BLOCKED;
    path->step /= 2;
    memcpy(p->now->unknowns, f->accepted, p->unknown_count * sizeof(double));
}

// A floating parameter takes its scale from its effect. That is far too small while the states
// are far from the data, as for the cube of a state that starts at 0. So the rest goes first.
static gp_status fit_scaled_unknowns(gp_fit *p, gp_error *error) {
    size_t held = 0;
    for (size_t j = 0; j < gp_start_unknowns(p, 0); j++)
        held += p->unknowns[j].fixed = p->unknowns[j].floating;
    gp_descent descent;
    const gp_effort effort = {STAGE_ITERATIONS, STAGE_GAIN, .damping = 1};
    const gp_status status = held > 0 ? gp_minimise(&descent, p, &effort, error) : GP_OK;
    for (size_t j = 0; j < gp_start_unknowns(p, 0); j++)
        p->unknowns[j].fixed = false;
    return status;
}

static gp_status try_stage(follower *f, gp_error *error) {
    const gp_homotopy *path = f->path;
    const gp_homotopy_options *options = f->options;
    gp_fit *p = f->p;
    const bool first = path->tau == 0;
    const bool last = path->tau + (f->refused_move > 0 ? 1 : 1.3) * path->step >= options->until;
    memcpy(f->accepted, p->now->unknowns, p->unknown_count * sizeof(double));
    gp_fit_set_horizon(p, last ? options->until : path->tau + path->step);
    if (first)
        GP_TRY(fit_scaled_unknowns(p, error));
    const gp_effort effort = {first ? FIRST_STAGE_ITERATIONS : STAGE_ITERATIONS, STAGE_GAIN,
                              .damping = path->damping > 0 ? path->damping : 1};
    gp_descent descent;
    // A horizon that is suddenly far costlier has most likely run into a singularity, which a
    // shorter step can still steer around.
    if (f->steps_per_row > 0 && path->step > least_step(f))
        p->accuracy.steps_per_row = 200 + 30 * f->steps_per_row;
    const gp_status status = gp_minimise(&descent, p, &effort, error);
    p->accuracy.steps_per_row = 0;
    GP_TRY(status);
    if (descent.stop == GP_NO_SIMULATION) {
        if (gp_fit_explain(p, error) == GP_BAD_INPUT)
            return GP_BAD_INPUT;
        refuse(f, INFINITY);
        return GP_OK;
    }
    const double move = distance(p, f->accepted);
    const bool fold = p->tau - path->tau <= least_step(f) ||
                      (f->refused_move > 0 && move > FOLD_SHARE * f->refused_move);
    if (first || move <= options->upper || (fold && !options->stop_at_fold))
        return accept(f, &descent, move, error);
    refuse(f, move);
    return GP_OK;
}

gp_status gp_homotopy_follow(gp_homotopy *path, gp_fit *p, const gp_homotopy_options *options,
                             gp_error *error) {
    GP_SCRATCH(scratch);
    follower f = {path, p, options, gp_first_horizon(p),
                  .accepted = GP_NEW(&scratch, double, p->unknown_count)};
    GP_TRY(gp_arena_check(&scratch, error));
    if (!(path->step > 0))
        path->step = options->first_step > 0 ? options->first_step : f.first_horizon;
    path->end = GP_PATH_ENDED;
    while (path->end == GP_PATH_ENDED && path->tau < options->until)
        GP_TRY(try_stage(&f, error));
    if (p->tau != path->tau || path->stage_count == 0) {
        gp_fit_set_horizon(p, path->tau);
        gp_simulate_now(p);
    }
    return GP_OK;
}
