// Chooses where training starts, and which attempt wins.
#include "fit/train.h"

#include "fit/facts.h"
#include "fit/guess.h"
#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/predict.h"
#include "fit/result.h"
#include "fit/shooting.h"

// While the fit is poor, this many starts are tried unless the user says otherwise.
enum { STARTS_WHILE_POOR = 4 };

typedef struct {
    const gp_train_options *job;
    gp_arena *arena;
    gp_strategy plan;
    gp_journal journal;
    gp_weights first; // the guesses, or the given set
} trainer;

static gp_status check_outputs(const gp_model *model, const gp_data *data, gp_error *error) {
    if (model->output_count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s has no output, so there is nothing to fit",
                       model->path);
    for (size_t o = 0; o < model->output_count; o++) {
        size_t row = 0;
        while (row < data->rows && isnan(data->runs->measured[row * model->output_count + o]))
            row++;
        if (row == data->rows)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s: no record has a value for output '%s'; if its column has another "
                           "name, add --column %s=HEADER",
                           data->runs->source.file, model->outputs[o].name, model->outputs[o].name);
    }
    return GP_OK;
}

static gp_status open_journal(trainer *t, gp_error *error) {
    const gp_data *data = t->plan.data;
    gp_checkpoint checkpoint = t->job->checkpoint;
    uint64_t *print = &checkpoint.fingerprint;
    for (const gp_data_run *run = data->runs;
         checkpoint.path && run != data->runs + data->run_count; run++) {
        const size_t bytes = run->source.rows * sizeof(double);
        *print = gp_fingerprint(*print, run->source.t, bytes);
        *print = gp_fingerprint(*print, run->source.values, bytes * data->signals.columns.count);
    }
    for (size_t i = 0; i < t->job->given_count; i++)
        *print = gp_fingerprint(*print, t->job->given[i].values,
                                t->plan.model->weight_count * sizeof(double));
    GP_TRY(gp_journal_open(&t->journal, t->arena, checkpoint, error));
    if (t->journal.length > 0)
        gp_say(t->job->log, GP_LOG_NOTE, "resuming from %s", checkpoint.path);
    return GP_OK;
}

static gp_status drawn_weights(gp_weights *weights, const trainer *t, const gp_weights *from,
                               uint64_t seed, size_t start, gp_error *error) {
    *weights = *from;
    weights->values = gp_copy(t->arena, from->values, t->plan.model->weight_count, sizeof(double));
    GP_TRY(gp_arena_check(t->arena, error));
    gp_guess_draw(weights, t->plan.model, seed, start);
    return GP_OK;
}

static double window_of(const trainer *t, const gp_weights *weights) {
    return t->plan.window_given ? t->job->window : gp_weights_fact(weights, "window", 0);
}

// Stands at given weights with the starts that suit them, scored up to the horizon `tau`.
static gp_status settle(gp_attempt *attempt, const trainer *t, const gp_weights *weights,
                        double window, double tau, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_strategy *plan = &t->plan;
    GP_TRY(gp_attempt_begin(attempt, plan, weights, window, error));
    gp_fit *p = attempt->problem;
    gp_starts starts;
    GP_TRY(gp_estimate_starts(&starts, &scratch, plan->model, weights, plan->data,
                              (gp_fit_span){window, tau}, plan->problem.pool, error));
    for (size_t w = 0; w < p->window_count; w++)
        gp_fit_set_start(p, w, starts.states + w * plan->model->state_count);
    gp_recall_facts(p, weights);
    gp_fit_set_horizon(p, tau);
    attempt->descent.stop = GP_OUT_OF_EFFORT;
    attempt->start = (size_t)fmin(fmax(gp_weights_fact(weights, "start", 1), 1), 1e9) - 1;
    attempt->path = (gp_homotopy){.tau = tau, .step = gp_weights_fact(weights, "step", 0)};
    gp_simulate_now(p);
    return gp_fit_score(&attempt->score, p, error);
}

static double horizon_of(const gp_weights *weights) {
    return fmin(fmax(gp_weights_fact(weights, "tau", 0), 0), 1);
}

// Sets are compared on the shortest horizon and windows that any was trained on.
static gp_status choose_given(trainer *t, gp_error *error) {
    const gp_train_options *job = t->job;
    double best = INFINITY, tau = 1, window = 0;
    for (size_t i = 0; i < job->given_count; i++) {
        const double own = window_of(t, &job->given[i]);
        window = own > 0 && (window == 0 || own < window) ? own : window;
        tau = horizon_of(&job->given[i]) > 0 ? fmin(tau, horizon_of(&job->given[i])) : tau;
    }
    size_t chosen = 0;
    for (size_t i = 0; job->given_count > 1 && i < job->given_count; i++) {
        if (t->plan.model->net_count > 0 && !job->given[i].nets_set)
            continue;
        GP_OWNED_ATTEMPT(attempt);
        GP_TRY(settle(&attempt, t, &job->given[i], window, tau, error));
        chosen = attempt.score < best ? i : chosen;
        best = fmin(best, attempt.score);
    }
    if (job->given_count > 1)
        gp_say(job->log, GP_LOG_NOTE, "set %zu of %zu fits best", chosen + 1, job->given_count);
    t->first = job->given[chosen];
    return GP_OK;
}

static gp_status find_first_weights(trainer *t, gp_error *error) {
    const gp_model *model = t->plan.model;
    GP_TRY(t->job->given_count ? choose_given(t, error)
                               : gp_weights_init(&t->first, t->arena, model, error));
    if (t->first.nets_set || model->net_count == 0)
        return GP_OK;
    GP_TRY(gp_guess_scaling(&t->first, model, t->plan.data, t->job->pool, error));
    gp_guess_draw(&t->first, model, t->job->seed, 0);
    return GP_OK;
}

// Takes up the homotopy where the given weights left it, if they still fit that far. Otherwise
// they are the anchor of a new one.
static gp_status resume(gp_attempt *attempt, const trainer *t, gp_error *error) {
    const gp_weights *given = &t->first;
    const double tau = horizon_of(given), window = window_of(t, given);
    if (tau > 0) {
        GP_TRY(settle(attempt, t, given, window, tau, error));
        if (gp_mean_square(attempt->problem) <= 4 * fmax(gp_weights_fact(given, "cost", 1), 1)) {
            gp_weights guesses, anchor;
            GP_TRY(gp_weights_init(&guesses, t->arena, t->plan.model, error));
            const double seed = fmin(fmax(gp_weights_fact(given, "seed", 1), 0), 0x1p63);
            GP_TRY(drawn_weights(&anchor, t, &guesses, (uint64_t)seed, attempt->start, error));
            gp_fit *p = attempt->problem;
            gp_unknowns_encode(p->trial->unknowns, p, &anchor);
            for (size_t j = 0; j < gp_start_unknowns(p, 0); j++)
                p->unknowns[j].anchor = p->trial->unknowns[j];
            attempt->score = INFINITY;
            return GP_OK;
        }
        gp_attempt_free(attempt);
        *attempt = (gp_attempt){0};
    }
    return gp_attempt_begin(attempt, &t->plan, given, window, error);
}

static bool on_windows(const gp_attempt *attempt) {
    return attempt->problem->options.window > 0;
}

// A fit on windows has more unknowns, so its score is lower for that alone.
static gp_status beats(bool *better, const gp_attempt *attempt, const gp_attempt *best,
                       gp_error *error) {
    *better = !best->problem || attempt->score < best->score;
    if (!best->problem || !isfinite(attempt->score) || !isfinite(best->score) ||
        attempt->problem->options.window == best->problem->options.window)
        return GP_OK;
    const gp_attempt *const pair[] = {attempt, best};
    bool failed[2];
    for (size_t i = 0; i < 2; i++)
        GP_TRY(on_windows(pair[i]) ? gp_attempt_is_poor(&failed[i], pair[i], error)
                                   : gp_attempt_drifts(&failed[i], pair[i], error));
    if (failed[0] != failed[1])
        *better = failed[1];
    else if (on_windows(attempt) != on_windows(best))
        *better = on_windows(best);
    return GP_OK;
}

static bool worth_drawing(const gp_model *model) {
    bool worth = model->net_count > 0;
    for (size_t i = 0; i < model->param_count; i++)
        worth |= model->params[i].guess != 0 || gp_range_finite(model->params[i].range);
    return worth;
}

static gp_status try_starts(gp_attempt *best, const trainer *t, gp_error *error) {
    const gp_train_options *job = t->job;
    const bool automatic = job->starts == 0 && job->given_count == 0 && !job->no_homotopy &&
                           job->homotopy.until == 1 && worth_drawing(t->plan.model);
    const size_t starts = automatic ? STARTS_WHILE_POOR : job->starts ? job->starts : 1;
    gp_error blockage = {{0}};
    bool poor = true;
    for (size_t start = 0; start < starts && (poor || !automatic); start++) {
        GP_OWNED_ATTEMPT(attempt);
        if (start == 0) {
            GP_TRY(resume(&attempt, t, error));
        } else {
            gp_say(job->log, GP_LOG_NOTE, "start %zu%s", start + 1,
                   automatic ? ", because the fit is poor" : "");
            gp_weights weights;
            GP_TRY(drawn_weights(&weights, t, &t->first, job->seed, start, error));
            attempt.start = start;
            GP_TRY(gp_attempt_begin(&attempt, &t->plan, &weights, window_of(t, &weights), error));
        }
        GP_TRY(gp_attempt_run(&attempt, &t->plan, error));
        blockage = start == 0 ? *error : blockage;
        // Two starts that end alike have most likely found the best that the model can do.
        const bool confirmed = best->problem && fabs(attempt.score - best->score) <
                                                    0.01 * attempt.problem->measurements;
        bool better = false;
        GP_TRY(beats(&better, &attempt, best, error));
        if (better)
            gp_attempt_swap(best, &attempt);
        GP_TRY(gp_attempt_is_poor(&poor, best, error));
        // Windows that no instability calls for may only be hiding a poor minimum.
        poor |= on_windows(best) && !t->plan.window_given && !gp_attempt_is_unstable(best);
        poor &= !confirmed;
    }
    *error = blockage;
    return isfinite(best->score) ? GP_OK : GP_FAILED;
}

// The weights that came in stand if training found nothing better.
static gp_status keep_given_if_better(gp_attempt *best, const trainer *t, gp_error *error) {
    GP_OWNED_ATTEMPT(given);
    const gp_fit *p = best->problem;
    GP_TRY(settle(&given, t, &t->first, p->options.window, p->tau, error));
    if (given.score < best->score) {
        gp_say(t->job->log, GP_LOG_NOTE, "the first weights fit at least as well, and are kept");
        given.descent = best->descent;
        gp_attempt_swap(best, &given);
    }
    return GP_OK;
}

gp_status gp_train(gp_trained *trained, gp_arena *arena, const gp_model *model, const gp_data *data,
                   const gp_train_options *job, gp_error *error) {
    trainer t = {job, arena,
                 .plan = {.model = model,
                          .data = data,
                          .problem = {.robust = job->robust,
                                      .pool = job->pool,
                                      .log = job->log,
                                      .journal = &t.journal},
                          .homotopy = job->homotopy,
                          .window_given = !isnan(job->window),
                          .no_homotopy = job->no_homotopy,
                          .iterations = job->iterations}};
    if (job->homotopy.lower > job->homotopy.upper)
        return GP_FAIL(error, GP_BAD_INPUT, "the lower threshold of a move is above the upper one");
    error->message[0] = '\0';
    GP_TRY(check_outputs(model, data, error));
    GP_TRY(open_journal(&t, error));
    GP_TRY(find_first_weights(&t, error));
    GP_OWNED_ATTEMPT(best);
    if (job->iterations == 0) {
        const double tau = horizon_of(&t.first);
        GP_TRY(settle(&best, &t, &t.first, window_of(&t, &t.first), tau > 0 ? tau : 1, error));
        if (!isfinite(best.score))
            return gp_fit_explain(best.problem, error);
        best.path.tau = tau;
    } else {
        GP_TRY(try_starts(&best, &t, error));
        if (job->given_count > 0 || model->net_count == 0)
            GP_TRY(keep_given_if_better(&best, &t, error));
    }
    return gp_conclude(trained, arena, &best, &t.first, job, error);
}
