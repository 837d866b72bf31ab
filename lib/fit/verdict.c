#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/result.h"

enum { MOST_LISTED = 10 };

static void say_why(const gp_attempt *attempt) {
    static const char *const reasons[] = {
        [GP_CONVERGED] = "converged",
        [GP_LEVELLED] = "levelled off (further iterations gain almost nothing)",
        [GP_OUT_OF_EFFORT] = "stopped at the limit of iterations, not converged",
        [GP_STALLED] = ("stalled, not converged (no step lowers the cost, though the derivatives "
                        "promise one)"),
        [GP_NO_SIMULATION] = "diverged",
    };
    const gp_fit *p = attempt->problem;
    const gp_log *log = p->options.log;
    if (attempt->path.end == GP_PATH_FOLDED)
        gp_say(log, GP_LOG_NOTE, "stopped at a fold in the path, at tau %.4g: %s", p->tau,
               gp_fit_describe(p).text);
    else if (p->tau < 1)
        gp_say(log, GP_LOG_NOTE, "stopped at tau %.4g, as asked: %s", p->tau,
               gp_fit_describe(p).text);
    else
        gp_say(log, GP_LOG_NOTE, "%s: %s after %zu iterations on the whole horizon",
               reasons[attempt->descent.stop], gp_fit_describe(p).text,
               attempt->descent.iterations);
    if (p->options.window > 0)
        gp_say(
            log, GP_LOG_NOTE,
            "fitted on %zu windows of %.3g, each from its own start: a longer free run may drift",
            p->window_count, p->options.window);
    for (size_t k = 0; k < p->piece_count; k++)
        if (p->now->tracks[k].stiff) {
            gp_say(log, GP_LOG_NOTE, "the model is stiff, and was integrated implicitly");
            break;
        }
}

// The largest of Gaussian residuals is near sqrt(2 ln n) of their deviation.
static gp_status say_wild_rows(const gp_fit *p, size_t o, const gp_noise *noise, gp_error *error) {
    GP_SCRATCH(scratch);
    double *residuals = GP_NEW(&scratch, double, p->data->rows);
    GP_TRY(gp_arena_check(&scratch, error));
    gp_residuals(residuals, p, o);
    const double deviation =
        fmax(fmax(noise->typical, p->model->outputs[o].noise), 1e-6 * p->sensors[o].spread);
    const double limit = deviation * (sqrt(2 * log((double)noise->count + 1)) + 1.5);
    size_t wild = 0;
    for (const gp_data_run *run = p->data->runs; run != p->data->runs + p->data->run_count; run++) {
        const double *r = residuals + run->first_row;
        for (size_t row = 0; row < run->source.rows; row++) {
            // A stretch where the model is wrong is not a wild row, so it must stand out from
            // the measurements a few rows away too.
            const double before = row >= 3 ? r[row - 3] : NAN;
            const double after = row + 3 < run->source.rows ? r[row + 3] : NAN;
            if (!(fabs(r[row]) > limit) || fabs(r[row] - before) < 0.7 * limit ||
                fabs(r[row] - after) < 0.7 * limit || ++wild > MOST_LISTED)
                continue;
            gp_say(p->options.log, GP_LOG_NOTE,
                   "  %s:%zu: %s looks wild (run %s, t = %.12g): %.0f deviations off",
                   run->source.file, run->source.lines[row], p->model->outputs[o].name,
                   run->source.label, run->source.origin + run->source.t[row],
                   fabs(r[row]) / deviation);
        }
    }
    if (wild > 0)
        gp_say(p->options.log, GP_LOG_NOTE, "  %s: %zu of %zu rows look wild%s",
               p->model->outputs[o].name, wild, noise->count,
               p->options.robust ? ", and count for little" : "; --robust discounts them");
    return GP_OK;
}

static gp_status say_errors(const gp_fit *p, gp_error *error) {
    for (size_t o = 0; o < p->model->output_count; o++) {
        const gp_output *output = &p->model->outputs[o];
        gp_noise noise;
        GP_TRY(gp_noise_measure(&noise, p, o, false, error));
        const char *kind = output->log ? "log " : output->relative ? "relative " : "";
        const double share = 100 * noise.rms / p->sensors[o].spread;
        if (output->noise > 0)
            gp_say(p->options.log, GP_LOG_NOTE,
                   "  %s: rms %serror %.4g, %.3g times its noise, %.2g%% of its spread",
                   output->name, kind, noise.rms, noise.rms / output->noise, share);
        else
            gp_say(p->options.log, GP_LOG_NOTE,
                   "  %s: rms %serror %.4g, taken as its noise, %.2g%% of its spread", output->name,
                   kind, noise.rms, share);
        GP_TRY(say_wild_rows(p, o, &noise, error));
    }
    return GP_OK;
}

gp_status gp_give_verdict(const gp_trained *trained, const gp_attempt *attempt, gp_error *error) {
    const gp_fit *p = attempt->problem;
    const gp_log *log = p->options.log;
    const gp_weights *weights = &trained->weights;
    say_why(attempt);
    GP_TRY(say_errors(p, error));
    for (size_t i = 0; i < p->model->param_count; i++)
        if (weights->notes[i])
            gp_say(log, GP_LOG_NOTE, "  %s: %s", p->model->params[i].name, weights->notes[i]);
    for (size_t i = 0, listed = 0; i < weights->run_param_count && listed < MOST_LISTED; i++) {
        const gp_run_param *own = &weights->run_params[i];
        listed += own->estimate.note != NULL;
        if (own->estimate.note)
            gp_say(log, GP_LOG_NOTE, "  %s in run %s: %s", p->model->params[own->param].name,
                   own->run, own->estimate.note);
    }
    for (size_t i = 0; i < trained->uncertainty.combination_count; i++)
        gp_say(log, GP_LOG_NOTE, "  the data cannot separate these, which trade off: %s",
               trained->uncertainty.combinations[i]);
    return GP_OK;
}
