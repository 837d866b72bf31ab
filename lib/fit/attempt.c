#include "fit/attempt.h"

#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/polish.h"
#include "fit/shooting.h"

// Logarithms of growth: what a window should show, what a free run can bear, and the decay
// beyond which a model has forgotten its start.
static const double WINDOW_GROWTH = 2.5, BEARABLE_GROWTH = 5, FORGETTING = -1;
enum { LEAST_WINDOW_ROWS = 8 };

void gp_attempt_free(gp_attempt *attempt) {
    gp_fit_free(attempt->problem);
    attempt->problem = NULL;
}

gp_status gp_attempt_begin(gp_attempt *attempt, const gp_strategy *plan, const gp_weights *weights,
                           double window, gp_error *error) {
    gp_fit_options options = plan->problem;
    options.window = window;
    attempt->score = INFINITY;
    return gp_fit_create(&attempt->problem, plan->model, plan->data, weights, &options, error);
}

// Begins on other windows where `from` stands, with the starts that the two have in common.
static gp_status branch(gp_attempt *attempt, const gp_strategy *plan, const gp_attempt *from,
                        double window, bool from_anchor, gp_error *error) {
    const gp_fit *old = from->problem;
    attempt->start = from->start;
    GP_TRY(gp_attempt_begin(attempt, plan, &old->now->weights, window, error));
    gp_fit *p = attempt->problem;
    for (size_t j = 0; j < gp_start_unknowns(p, 0); j++)
        p->unknowns[j].anchor = p->now->unknowns[j] =
            from_anchor ? old->unknowns[j].anchor : old->now->unknowns[j];
    for (size_t w = 0, v = 0; !from_anchor && w < p->window_count; w++) {
        while (old->windows[v].run < p->windows[w].run)
            v++;
        if (p->windows[w].row == 0)
            gp_fit_set_start(p, w, old->now->tracks[old->windows[v].first_piece].states);
    }
    return GP_OK;
}

// The homotopy, then the last stage.
static gp_status advance(gp_attempt *attempt, const gp_strategy *plan, bool watch_growth,
                         gp_error *error) {
    gp_fit *p = attempt->problem;
    gp_homotopy *path = &attempt->path;
    gp_homotopy_options options = plan->homotopy;
    options.watch_growth = watch_growth;
    if (plan->no_homotopy)
        path->tau = options.until;
    GP_TRY(gp_homotopy_follow(path, p, &options, error));
    attempt->descent = (gp_descent){GP_LEVELLED, .damping = path->damping, .growth = path->growth};
    if (path->end == GP_PATH_UNSTABLE || path->end == GP_PATH_BLOCKED)
        return GP_OK;
    if (path->tau == 1 || plan->no_homotopy)
        GP_TRY(gp_polish(&attempt->descent, p, plan->iterations, error));
    if (!isfinite(p->now->misfit)) {
        path->end = GP_PATH_BLOCKED;
        return gp_fit_explain(p, error) == GP_BAD_INPUT ? GP_BAD_INPUT : GP_OK;
    }
    return gp_fit_score(&attempt->score, p, error);
}

static bool arrived(const gp_attempt *attempt) {
    return isfinite(attempt->score);
}

gp_status gp_attempt_is_poor(bool *poor, const gp_attempt *attempt, gp_error *error) {
    *poor = true;
    return arrived(attempt) ? gp_fit_misses(poor, attempt->problem, GP_POOR_SHARE, error) : GP_OK;
}

gp_status gp_attempt_drifts(bool *drifts, const gp_attempt *attempt, gp_error *error) {
    *drifts = true;
    if (!arrived(attempt))
        return GP_OK;
    const bool forgets = attempt->descent.growth.total < FORGETTING;
    return gp_fit_misses(drifts, attempt->problem, forgets ? GP_LOST_SHARE : GP_POOR_SHARE, error);
}

bool gp_attempt_is_unstable(const gp_attempt *attempt) {
    return attempt->descent.growth.rate * gp_longest_run(attempt->problem->data) >= BEARABLE_GROWTH;
}

// Enough rows, on average, for a start and something more.
static double shortest_window(const gp_fit *p) {
    double duration = 0, measurements = 0;
    for (const gp_data_run *run = p->data->runs; run != p->data->runs + p->data->run_count; run++)
        duration += run->source.t[run->source.rows - 1];
    for (size_t o = 0; o < p->model->output_count; o++)
        measurements += (double)p->sensors[o].count;
    return duration * fmax(LEAST_WINDOW_ROWS / (double)p->data->rows,
                           4 * (double)p->model->state_count / measurements);
}

// As long as the model's growth allows, and well short of where the free run failed.
static double choose_window(const gp_attempt *failed) {
    const gp_fit *p = failed->problem;
    const double span = p->options.window > 0 ? p->options.window : gp_longest_run(p->data);
    const gp_growth growth = failed->descent.growth;
    double window = arrived(failed) ? span / 16 : span * fmin(failed->path.tau, 0.5);
    if (growth.total > WINDOW_GROWTH)
        window = fmin(window, WINDOW_GROWTH / growth.rate);
    return fmax(window, shortest_window(p));
}

// Fits on ever shorter windows until the fit arrives and is not poor.
static gp_status fit_windows(gp_attempt *best, const gp_strategy *plan, const gp_attempt *whole,
                             gp_error *error) {
    bool poor = true;
    for (const gp_attempt *failed = whole; poor; failed = best) {
        const double window = choose_window(failed);
        const double before =
            failed == whole ? gp_longest_run(plan->data) : best->problem->options.window;
        if (window > 0.7 * before)
            break;
        gp_say(plan->problem.log, GP_LOG_NOTE, "%s: fitting on windows of %.3g",
               arrived(failed) ? "the free run fits poorly" : "no free run survives", window);
        GP_OWNED_ATTEMPT(next);
        GP_TRY(branch(&next, plan, failed, window, true, error));
        GP_TRY(advance(&next, plan, window > shortest_window(next.problem), error));
        gp_attempt_swap(best, &next);
        GP_TRY(gp_attempt_is_poor(&poor, best, error));
    }
    return GP_OK;
}

// Whole runs say more than windows, so they win unless they drift, and so does the windows' model:
// it does not forget its start, and its own free run loses the record.
static gp_status rescue(gp_attempt *attempt, const gp_strategy *plan, gp_error *error) {
    GP_OWNED_ATTEMPT(windows);
    GP_TRY(fit_windows(&windows, plan, attempt, error));
    if (!windows.problem || !arrived(&windows))
        return GP_OK;
    const double growth = windows.descent.growth.rate * gp_longest_run(plan->data);
    bool lost = true, drifts = false, poor_windows = false;
    if (plan->homotopy.until == 1) {
        gp_say(plan->problem.log, GP_LOG_NOTE, "trying whole runs again from the windows' fit");
        GP_OWNED_ATTEMPT(again);
        GP_TRY(branch(&again, plan, &windows, 0, false, error));
        gp_fit_set_horizon(again.problem, 1);
        gp_simulate_now(again.problem);
        GP_TRY(gp_fit_misses(&lost, again.problem, GP_LOST_SHARE, error));
        again.path.step = windows.problem->options.window / gp_longest_run(plan->data);
        GP_TRY(advance(&again, plan, true, error));
        if (again.score < attempt->score)
            gp_attempt_swap(attempt, &again);
    }
    GP_TRY(gp_attempt_drifts(&drifts, attempt, error));
    GP_TRY(gp_attempt_is_poor(&poor_windows, &windows, error));
    if (!arrived(attempt) || (drifts && lost && growth > FORGETTING && !poor_windows))
        gp_attempt_swap(attempt, &windows);
    return GP_OK;
}

gp_status gp_attempt_run(gp_attempt *attempt, const gp_strategy *plan, gp_error *error) {
    const gp_fit *p = attempt->problem;
    const bool adaptable = !plan->window_given && !plan->no_homotopy && p->options.window == 0 &&
                           shortest_window(p) < gp_longest_run(plan->data) / 2;
    GP_TRY(advance(attempt, plan, adaptable, error));
    const gp_error blockage = *error;
    bool poor = !arrived(attempt);
    if (attempt->path.tau == 1)
        GP_TRY(gp_attempt_is_poor(&poor, attempt, error));
    if (poor && adaptable)
        GP_TRY(rescue(attempt, plan, error));
    if (!arrived(attempt) && attempt->path.end == GP_PATH_UNSTABLE)
        GP_TRY(advance(attempt, plan, false, error));
    else
        *error = blockage;
    return GP_OK;
}
