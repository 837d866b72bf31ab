#include "fit/polish.h"

#include "fit/misfit.h"
#include "fit/noise.h"

#include <stdlib.h>
#include <string.h>

enum { ROUND_ITERATIONS = 12, MOST_STEPS_PER_ROW = 48 };
// Networks never converge in the strict sense. They are done when a round gains less than this
// share of the cost.
static const double ROUND_GAIN = 1e-3;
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

// The evidence framework: each network's weights decay as much as makes the record most likely.
// Residuals that are large or correlated carry less evidence, by their power at low frequency.
static gp_status update_decays(double *change, gp_fit *p, gp_error *error) {
    double power = 0;
    for (size_t o = 0; o < p->model->output_count; o++) {
        gp_noise noise;
        GP_TRY(gp_noise_measure(&noise, p, o, true, error));
        power += noise.power * (double)noise.count / p->measurements;
    }
    power = fmin(power, gp_mean_square(p) * fmax(1, p->measurements / 20));
    if (getenv("GPPOWER"))
        power = atof(getenv("GPPOWER"));
    for (size_t k = 0; k < p->model->net_count; k++) {
        double norm = 1e-12;
        for (size_t j = 0; j < p->layout->shared; j++)
            if (p->unknowns[j].net == k)
                norm += p->now->unknowns[j] * p->now->unknowns[j];
        const double decay = power * fmin(fmax(p->freedoms[k], 1) / norm, 100);
        *change = fmax(*change, fabs(decay - p->decays[k]) * norm / fmax(p->now->misfit, 1));
        if (getenv("GPDEBUG"))
            gp_say(p->options.log, GP_LOG_NOTE, " net %zu power %g freedom %g norm %g decay %g", k,
                   power, p->freedoms[k], norm, decay);
        p->decays[k] = decay;
    }
    return GP_OK;
}

gp_status gp_polish(gp_descent *total, gp_fit *p, size_t iterations, gp_error *error) {
    const bool nets = p->model->net_count > 0 && !p->options.fixed_weights;
    *total = (gp_descent){GP_OUT_OF_EFFORT, .damping = total->damping > 0 ? total->damping : 1};
    bool tightened = false;
    for (bool settled = false; !settled && total->iterations < iterations;) {
        const size_t left = iterations - total->iterations;
        const gp_effort effort = {left < ROUND_ITERATIONS ? left : ROUND_ITERATIONS, 0,
                                  total->damping, nets, total->iterations > 0};
        gp_descent round;
        GP_TRY(gp_minimise(&round, p, &effort, error));
        *total = (gp_descent){round.stop, total->iterations + round.iterations, round.damping,
                              total->gain + round.gain, round.growth};
        if (round.stop == GP_NO_SIMULATION)
            break;
        if (nets && round.stop == GP_OUT_OF_EFFORT && effort.iterations == ROUND_ITERATIONS &&
            round.gain < (getenv("GPGAIN") ? atof(getenv("GPGAIN")) : ROUND_GAIN) * p->now->misfit)
            total->stop = GP_LEVELLED;
        double change = 0;
        GP_TRY(gp_sensors_update(&change, p, error));
        if (nets)
            GP_TRY(update_decays(&change, p, error));
        settled = total->stop != GP_OUT_OF_EFFORT && change < SETTLED_CHANGE;
        if (settled || tightened || total->iterations == round.iterations)
            GP_TRY(check_accuracy(&tightened, p, error));
        settled &= !tightened;
        if (!settled)
            total->stop = GP_OUT_OF_EFFORT;
    }
    return GP_OK;
}
