#include "fit/polish.h"

#include "fit/accuracy.h"
#include "fit/misfit.h"
#include "fit/noise.h"
#include "fit/normal.h"
#include "fit/renewal.h"
#include "fit/secant.h"
#include "fit/shooting.h"

#include <string.h>

enum { ROUND_ITERATIONS = 8 };
// Networks never converge in the strict sense. They are done when a round gains less than this
// share of the cost, and so is a fit that has lost the record.
static const double ROUND_GAIN = 3e-3;
// An iteration that gains less than this ends the round.
static const double IDLE_GAIN = 3e-5;
// Units are renewed once a round gains less than the first share. A renewal that gains the second
// has succeeded.
static const double SLOW_GAIN = 0.2, RENEWAL_GAIN = 0.01;
// Structure in the residuals is worth a renewal above the first share. Down to the second, it is
// worth a few if it amounts to the variance of so many measurements, which chance does not reach.
static const double PLAIN_STRUCTURE = 0.1, FAINT_STRUCTURE = 0.002, SURE_MEASUREMENTS = 100;
// Keeps the old units nearly where they are while new ones are weighed, in units of the power.
static const double RENEWAL_DAMPING = 1e3;
enum { MOST_RENEWALS = 24, MOST_FAINT_RENEWALS = 3, CHASE_ITERATIONS = 4, CHASE_ROUNDS = 4 };
// How many more renewals may fail in a row where the residuals are all structure.
static const double PATIENCE = 20;
static const double SETTLED_CHANGE = 0.03;

// Integration may shift the fit by a fraction of a standard error, or, for networks, by a few per
// cent of the residuals.
static double allowed_shift(const gp_fit *p) {
    return p->model->net_count ? 1e-3 * p->now->misfit
                               : fmax(0.1 * gp_mean_square(p), 1e-5 * p->now->misfit);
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
        p->decays[k] = decay;
    }
}

static gp_status run_round(gp_descent *descent, polisher *s, size_t most, gp_error *error) {
    const size_t left = s->iterations - s->total->iterations;
    const gp_effort effort = {.iterations = left < most ? left : most,
                              .least_gain = s->nets ? IDLE_GAIN : 0,
                              .damping = s->total->damping,
                              .weigh_nets = s->nets,
                              .simulated = s->simulated};
    GP_TRY(gp_minimise(descent, s->p, &effort, error));
    s->simulated = true;
    s->total->iterations += descent->iterations;
    return GP_OK;
}

// Goes on for as long as a few more rounds like the last would bring the cost to the target.
static gp_status chase(gp_descent *descent, polisher *s, double target, gp_error *error) {
    for (bool hopeful = true; hopeful;) {
        GP_TRY(run_round(descent, s, CHASE_ITERATIONS, error));
        s->total->damping = descent->damping;
        const double excess = gp_cost(s->p, s->p->now) - target;
        hopeful = descent->stop == GP_OUT_OF_EFFORT && s->total->iterations < s->iterations &&
                  excess > 0 && excess < CHASE_ROUNDS * descent->gain;
    }
    return GP_OK;
}

// Descends from renewed units, and goes back if that does not end clearly lower.
static gp_status try_renewal(polisher *s, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_fit *p = s->p;
    const double *before = gp_copy(&scratch, p->now->unknowns, p->unknown_count, sizeof(double));
    const double cost = gp_cost(p, p->now), damping = s->total->damping;
    const double wanted = cost * fmin(RENEWAL_GAIN, s->structure / 3);
    GP_TRY(gp_arena_check(&scratch, error));
    bool renewed = false;
    GP_TRY(gp_renew_units(&renewed, p, RENEWAL_DAMPING * s->power, s->renewals++, error));
    gp_descent descent = {.stop = GP_NO_SIMULATION};
    s->simulated = false;
    gp_secants_forget(p);
    if (renewed)
        GP_TRY(chase(&descent, s, cost - wanted, error));
    const double gain = descent.stop == GP_NO_SIMULATION ? 0 : cost - gp_cost(p, p->now);
    s->failed_renewals = gain > wanted && gain > 2 * s->power ? 0 : s->failed_renewals + 1;
    if (gain > 0) {
        gp_say(p->options.log, GP_LOG_NOTE, "renewed some units: %s", gp_fit_describe(p).text);
    } else {
        s->total->damping = damping;
        memcpy(p->now->unknowns, before, p->unknown_count * sizeof(double));
        gp_secants_forget(p);
        s->simulated = gp_simulate_now(p);
    }
    return GP_OK;
}

static bool wants_renewal(const polisher *s) {
    const double sure = fmax(FAINT_STRUCTURE, SURE_MEASUREMENTS / s->p->measurements);
    // Fitting many starts leaves a structure too, but one that lacks the low frequencies.
    const bool faint =
        s->structure > sure && s->power > gp_mean_square(s->p) && s->renewals < MOST_FAINT_RENEWALS;
    return (faint || s->structure > PLAIN_STRUCTURE) && s->renewals < MOST_RENEWALS &&
           (double)s->failed_renewals < 0.5 + PATIENCE * s->structure &&
           s->total->iterations < s->iterations;
}

gp_status gp_polish(gp_descent *total, gp_fit *p, size_t iterations, gp_error *error) {
    polisher s = {p, total, iterations, .nets = p->model->net_count > 0};
    *total = (gp_descent){GP_OUT_OF_EFFORT, .damping = total->damping > 0 ? total->damping : 1};
    bool tightened = false;
    for (bool settled = false; !settled && total->iterations < iterations;) {
        gp_descent descent;
        GP_TRY(run_round(&descent, &s, ROUND_ITERATIONS, error));
        *total = (gp_descent){descent.stop, total->iterations, descent.damping, 0, descent.growth};
        if (descent.stop == GP_NO_SIMULATION)
            break;
        const double gain = descent.gain / p->now->misfit;
        if (descent.stop == GP_OUT_OF_EFFORT && total->iterations < iterations &&
            gain < ROUND_GAIN) {
            bool lost = false;
            GP_TRY(gp_fit_misses(&lost, p, GP_LOST_SHARE, error));
            total->stop = s.nets || lost ? GP_LEVELLED : total->stop;
        }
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
        if (settled || tightened || (!s.nets && total->iterations == descent.iterations))
            tightened = gp_accuracy_tighten(p, allowed_shift(p));
        settled &= !tightened;
        if (!settled)
            total->stop = GP_OUT_OF_EFFORT;
    }
    return GP_OK;
}
