#include "fit/polish.h"

#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/normal.h"
#include "fit/renewal.h"
#include "fit/secant.h"

#include <stdlib.h>
#include <string.h>

enum { ROUND_ITERATIONS = 8, MOST_STEPS_PER_ROW = 48 };
// Networks never converge in the strict sense. They are done when a round gains less than this
// share of the cost.
static const double ROUND_GAIN = 3e-3;
// Units are renewed once a round gains less than the first share, while the residuals have the
// second share of structure. A renewal has failed if it gains less than the third.
static const double SLOW_GAIN = 0.2, LEAST_STRUCTURE = 0.1, RENEWAL_GAIN = 0.01;
// Keeps the old units nearly where they are while new ones are weighed, in units of the power.
static const double RENEWAL_DAMPING = 1e3;
enum { MOST_RENEWALS = 24, MOST_FAILED_RENEWALS = 8 };
static const double SETTLED_CHANGE = 0.03, LEAST_TOLERANCE = 1e-11;

static double steps_per_row(const gp_fit *p) {
    double steps = 0, rows = 0;
    for (size_t k = 0; k < p->piece_count; k++) {
        steps += (double)p->now->paths[k].count;
        rows += (double)p->now->tracks[k].rows;
    }
    return steps / fmax(rows, 1000);
}

// Tightens the tolerance if a finer integration would shift the residuals by more than a
// fraction of a standard error, or, for networks, by a few per cent of their size.
static gp_status check_accuracy(bool *tightened, gp_fit *p, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t outputs = p->model->output_count;
    const double tolerance = p->accuracy.tolerance, misfit = p->now->misfit;
    *tightened = false;
    if (tolerance <= LEAST_TOLERANCE || steps_per_row(p) > MOST_STEPS_PER_ROW)
        return GP_OK;
    gp_fit_point *coarse = p->now;
    p->now = p->trial;
    p->trial = coarse;
    memcpy(p->now->unknowns, coarse->unknowns, p->unknown_count * sizeof(double));
    p->accuracy.tolerance = tolerance / 30;
    const bool arrived = gp_simulate_now(p);
    double shift = 0;
    for (size_t k = 0; arrived && k < p->piece_count; k++) {
        const gp_piece_view fine = gp_piece_look(p, p->now, k);
        for (size_t i = fine.first * outputs; i < fine.rows * outputs; i++) {
            const gp_sensor *sensor = &p->sensors[i % outputs];
            const double slope = gp_compare(&p->model->outputs[i % outputs], sensor,
                                            fine.predicted[i], fine.measured[i])
                                     .slope;
            const double change =
                (coarse->tracks[k].observed[i] - fine.predicted[i]) * slope / sensor->level;
            shift += isnan(fine.measured[i]) ? 0 : change * change;
        }
    }
    const double allowed =
        p->model->net_count ? 1e-3 * misfit : fmax(0.1 * misfit / p->measurements, 1e-5 * misfit);
    *tightened = shift > fmax(allowed, 1e-7);
    if (getenv("GPDEBUG"))
        gp_say(p->options.log, GP_LOG_NOTE, " shift %g allowed %g tol %g", shift, allowed,
               tolerance);
    if (!*tightened) {
        p->trial = p->now;
        p->now = coarse;
        p->accuracy.tolerance = tolerance;
    }
    return gp_arena_check(&scratch, error);
}

typedef struct {
    gp_fit *p;
    gp_descent *total;
    size_t iterations; // the limit
    bool nets, simulated;
    // Of the weighted residuals: their power at low frequency, and the share of their variance
    // that the rows before predict, which white noise would not have.
    double power, structure;
    size_t renewals, failed_renewals;
} polisher;

static gp_status measure_colour(polisher *s, gp_error *error) {
    const gp_fit *p = s->p;
    double variance = 1e-300, innovation = 0;
    s->power = 0;
    for (size_t o = 0; o < p->model->output_count; o++) {
        gp_noise noise;
        GP_TRY(gp_noise_measure(&noise, p, o, true, error));
        const double share = (double)noise.count / p->measurements;
        s->power += share * noise.power;
        variance += share * noise.variance;
        innovation += share * noise.innovation;
    }
    s->power = fmin(s->power, variance * fmax(1, p->measurements / 20));
    s->structure = 1 - innovation / variance;
    return GP_OK;
}

// The evidence framework: each network's weights decay as much as makes the record most likely.
// Residuals that are large or correlated carry less evidence, by their power at low frequency.
static void update_decays(double *change, const polisher *s) {
    const gp_fit *p = s->p;
    for (size_t k = 0; k < p->model->net_count; k++) {
        double norm = 1e-12;
        for (size_t j = 0; j < p->layout->shared; j++)
            if (p->unknowns[j].net == k)
                norm += p->now->unknowns[j] * p->now->unknowns[j];
        const double decay = s->power * fmin(fmax(p->freedoms[k], 1) / norm, 100);
        *change = fmax(*change, fabs(decay - p->decays[k]) * norm / fmax(p->now->misfit, 1));
        if (getenv("GPDEBUG"))
            gp_say(p->options.log, GP_LOG_NOTE,
                   " net %zu power %g structure %g freedom %g norm %g decay %g", k, s->power,
                   s->structure, p->freedoms[k], norm, decay);
        p->decays[k] = decay;
    }
}

static gp_status run_round(gp_descent *round, polisher *s, gp_error *error) {
    const size_t left = s->iterations - s->total->iterations;
    const gp_effort effort = {left < ROUND_ITERATIONS ? left : ROUND_ITERATIONS, 0,
                              s->total->damping, s->nets, s->simulated};
    GP_TRY(gp_minimise(round, s->p, &effort, error));
    s->simulated = true;
    s->total->iterations += round->iterations;
    return GP_OK;
}

// Descends from renewed units, and goes back if that does not end clearly lower.
static gp_status try_renewal(polisher *s, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_fit *p = s->p;
    const double *before = gp_copy(&scratch, p->now->unknowns, p->unknown_count, sizeof(double));
    const double cost = gp_cost(p, p->now);
    GP_TRY(gp_arena_check(&scratch, error));
    bool renewed = false;
    GP_TRY(gp_renew_units(&renewed, p, RENEWAL_DAMPING * s->power, s->renewals++, error));
    gp_descent round = {.stop = GP_NO_SIMULATION};
    s->simulated = false;
    gp_secants_forget(p);
    if (renewed)
        GP_TRY(run_round(&round, s, error));
    const double gain = round.stop == GP_NO_SIMULATION ? 0 : cost - gp_cost(p, p->now);
    if (getenv("GPDEBUG"))
        gp_say(p->options.log, GP_LOG_NOTE, " renewal from %g gain %g", cost, gain);
    s->failed_renewals =
        gain > RENEWAL_GAIN * cost && gain > 2 * s->power ? 0 : s->failed_renewals + 1;
    if (gain > 0) {
        s->total->damping = round.damping;
        gp_say(p->options.log, GP_LOG_NOTE, "renewed some units: %s", gp_fit_describe(p).text);
    } else {
        memcpy(p->now->unknowns, before, p->unknown_count * sizeof(double));
        gp_secants_forget(p);
        s->simulated = gp_simulate_now(p);
    }
    return GP_OK;
}

static bool wants_renewal(const polisher *s) {
    return s->structure > LEAST_STRUCTURE && s->renewals < MOST_RENEWALS &&
           s->failed_renewals < MOST_FAILED_RENEWALS && s->total->iterations < s->iterations;
}

gp_status gp_polish(gp_descent *total, gp_fit *p, size_t iterations, gp_error *error) {
    polisher s = {p, total, iterations, .nets = p->model->net_count > 0};
    *total = (gp_descent){GP_OUT_OF_EFFORT, .damping = total->damping > 0 ? total->damping : 1};
    bool tightened = false;
    for (bool settled = false; !settled && total->iterations < iterations;) {
        gp_descent round;
        GP_TRY(run_round(&round, &s, error));
        *total = (gp_descent){round.stop, total->iterations, round.damping, 0, round.growth};
        if (round.stop == GP_NO_SIMULATION)
            break;
        const double gain = round.gain / p->now->misfit;
        if (s.nets && round.stop == GP_OUT_OF_EFFORT && total->iterations < iterations &&
            gain < ROUND_GAIN)
            total->stop = GP_LEVELLED;
        double change = 0;
        GP_TRY(gp_sensors_update(&change, p, error));
        if (s.nets) {
            GP_TRY(measure_colour(&s, error));
            update_decays(&change, &s);
        }
        settled = total->stop != GP_OUT_OF_EFFORT && change < SETTLED_CHANGE;
        if (s.nets && gain < SLOW_GAIN && wants_renewal(&s)) {
            GP_TRY(try_renewal(&s, error));
            while (s.failed_renewals > 0 && wants_renewal(&s))
                GP_TRY(try_renewal(&s, error));
            settled = false;
        }
        if (settled || tightened || total->iterations == round.iterations)
            GP_TRY(check_accuracy(&tightened, p, error));
        settled &= !tightened;
        if (!settled)
            total->stop = GP_OUT_OF_EFFORT;
    }
    return GP_OK;
}
