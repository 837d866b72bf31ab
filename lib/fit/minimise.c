#include "fit/minimise.h"

#include "fit/accuracy.h"
#include "fit/normal.h"
#include "fit/secant.h"
#include "fit/shooting.h"
#include "numeric/dense.h"

#include <string.h>

// Gains in the cost, in units of the mean square. The first is a step of a hundredth of a
// standard error. Below the second, a fit that can go no further is within its errors anyway.
static const double CONVERGED_GAIN = 1e-4, HARMLESS_GAIN = 1;
// Rounding spoils J'J below this share of its diagonal.
static const double RIDGE = 1e-13;
static const double LEAST_DAMPING = 1e-9;
// A step that gains this share of its promise needs no bending, and teaches nothing.
static const double GOOD_SHARE = 0.75;
// A bend's squared length, as a share of the step's.
static const double MOST_BEND = 0.5;
enum { MOST_BENDS = 2, MOST_BOUND_PASSES = 4, MOST_REFUSALS = 80 };

typedef struct {
    gp_fit *p;
    double *gradient, *stiffness; // with the priors
    double *added, *step, *unbent;
    gp_secant secant;
    double *pins; // where a bound holds the unknown, or NaN
    double cost, damping;
    double damped_share; // of the last promise
    bool held_back;      // only the damping kept the last step short
} descender;

// A floating unknown's scale is the change that would move the outputs by their own spread.
static void rescale(gp_fit *p) {
    double signal = 0, total = 0;
    for (const gp_sensor *s = p->sensors; s != p->sensors + p->model->output_count; s++) {
        signal += (double)s->count * s->spread * s->spread / (s->level * s->level);
        total += (double)s->count;
    }
    signal *= p->measurements / fmax(total, 1);
    for (size_t c = 0; c < p->layout->count; c++) {
        const size_t first = gp_column_unknown(p, 0, c);
        const bool start = first >= gp_start_unknowns(p, 0), shared = c < p->layout->shared;
        const size_t count = shared ? 1 : start ? p->window_count : p->data->run_count;
        const size_t stride = start ? p->layout->live : p->layout->per_run;
        double effect = 0;
        for (size_t i = 0; p->unknowns[first].floating && i < count; i++)
            effect += p->normal->diagonal[first + i * stride];
        for (size_t i = 0; effect > 0 && isnormal(signal / effect) && i < count; i++)
            p->scales[first + i * stride] = sqrt(signal / effect);
    }
}

static void add_priors(const descender *d) {
    const gp_fit *p = d->p;
    for (size_t j = 0; j < p->unknown_count; j++) {
        const gp_pull pull = gp_unknown_pull(p, j);
        d->gradient[j] =
            p->normal->gradient[j] + pull.precision * (p->now->unknowns[j] - pull.centre);
        d->stiffness[j] = pull.precision + RIDGE * p->normal->diagonal[j];
    }
}

static double damping_of(const gp_fit *p, size_t j, double damping) {
    const double size = gp_unknown_size(p, j);
    return damping / (size * size);
}

static bool solve_pinned(const descender *d, double damping) {
    const gp_fit *p = d->p;
    for (size_t j = 0; j < p->unknown_count; j++) {
        const bool loose = isnan(d->pins[j]);
        d->added[j] = loose ? d->stiffness[j] + damping_of(p, j, damping) : GP_PINNED;
        d->step[j] = loose ? -d->gradient[j] : GP_PINNED * (d->pins[j] - p->now->unknowns[j]);
    }
    if (!gp_normal_factorise(p, d->added))
        return false;
    gp_normal_solve(d->step, p);
    return true;
}

// Sets the trial's unknowns. Returns the gain that the linear model promises, or NaN.
static double propose(descender *d, double damping) {
    const gp_fit *p = d->p;
    const double *now = p->now->unknowns;
    double *trial = p->trial->unknowns;
    for (size_t j = 0; j < p->unknown_count; j++) {
        const gp_unknown *u = &p->unknowns[j];
        const bool held = u->fixed || (d->gradient[j] > 0 ? now[j] <= u->low : now[j] >= u->high);
        d->pins[j] = held ? now[j] : NAN;
    }
    bool crossed = true;
    for (int pass = 0; crossed && pass < MOST_BOUND_PASSES; pass++) {
        if (!solve_pinned(d, damping))
            return NAN;
        crossed = false;
        for (size_t j = 0; j < p->unknown_count; j++) {
            const gp_unknown *u = &p->unknowns[j];
            trial[j] = isnan(d->pins[j]) ? now[j] + d->step[j] : d->pins[j];
            if (trial[j] < u->low || trial[j] > u->high) {
                trial[j] = d->pins[j] = trial[j] < u->low ? u->low : u->high;
                crossed = true;
            }
        }
    }
    double damped = 0, slope = 0;
    for (size_t j = 0; j < p->unknown_count; j++) {
        const double step = trial[j] - now[j];
        damped += damping_of(p, j, damping) * step * step;
        slope += d->gradient[j] * step;
    }
    d->damped_share = -damped / slope;
    return damped - slope;
}

// Bends the trial's step to follow a curved valley: a Gauss-Newton step from the trial, with the
// derivatives and the factors of `now`. It is geodesic acceleration over a finite step. False if
// the bend is so large that the step is simply too long.
static bool bend(const descender *d) {
    const gp_fit *p = d->p;
    double *trial = p->trial->unknowns, step = 0, change = 0;
    gp_normal_project(d->step, p);
    for (size_t j = 0; j < p->unknown_count; j++) {
        const double pull = d->gradient[j] + d->added[j] * (trial[j] - p->now->unknowns[j]);
        d->step[j] = d->added[j] == GP_PINNED ? 0 : -d->step[j] - pull;
    }
    gp_normal_solve(d->step, p);
    for (size_t j = 0; j < p->unknown_count; j++) {
        const gp_unknown *u = &p->unknowns[j];
        const double unit = damping_of(p, j, 1), moved = trial[j] - p->now->unknowns[j];
        step += unit * moved * moved;
        change += unit * d->step[j] * d->step[j];
        if (isnan(d->pins[j]))
            trial[j] = fmin(fmax(trial[j] + d->step[j], u->low), u->high);
    }
    return change < MOST_BEND * step;
}

static double simulate_trial(gp_fit *p) {
    return gp_simulate_trial(p) ? gp_cost(p, p->trial) : INFINITY;
}

// The cost of the trial, bent for as long as that brings it nearer to what was promised.
static double try_step(const descender *d, double promise) {
    gp_fit *p = d->p;
    const size_t bytes = p->unknown_count * sizeof(double);
    double cost = simulate_trial(p);
    for (int bends = 0; bends < MOST_BENDS && p->normal->sketch_kept && isfinite(cost) &&
                        d->cost - cost < GOOD_SHARE * promise;
         bends++) {
        memcpy(d->unbent, p->trial->unknowns, bytes);
        const bool modest = bend(d);
        const double bent = modest ? simulate_trial(p) : INFINITY;
        if (bent < cost) {
            const bool spent = cost - bent < 0.3 * (promise - d->cost + cost);
            cost = bent;
            if (spent)
                break;
            continue;
        }
        memcpy(p->trial->unknowns, d->unbent, bytes);
        return modest && cost < d->cost ? simulate_trial(p) : cost;
    }
    return cost;
}

static double gain_unit(const gp_fit *p) {
    return fmax(gp_mean_square(p), 1e-6);
}

static bool undamped_gain_below(descender *d, double gain) {
    return fabs(propose(d, LEAST_DAMPING)) < gain * gain_unit(d->p);
}

// The linear model cannot see the plateau on which a parameter has lost all effect, and from
// which there is no way back. So no step changes one by more than a few times its size.
static bool leaps(const gp_fit *p) {
    for (size_t j = 0; j < gp_start_unknowns(p, 0); j++) {
        const gp_unknown *u = &p->unknowns[j];
        if (u->net == SIZE_MAX && !u->floating &&
            fabs(p->trial->unknowns[j] - p->now->unknowns[j]) >
                (u->logarithm ? 1.5 : 4) * gp_unknown_size(p, j))
            return true;
    }
    return false;
}

// Raises the damping until a step lowers the cost, and takes it. Returns the gain, or 0.
static double take_step(descender *d, gp_stop *stop) {
    gp_fit *p = d->p;
    const double least = CONVERGED_GAIN * gain_unit(p);
    double rise = 2;
    for (int refusals = 0; refusals < MOST_REFUSALS; refusals++) {
        double promise = propose(d, d->damping);
        if (promise >= 0 && promise < least) {
            if (refusals > 0 || undamped_gain_below(d, CONVERGED_GAIN))
                break;
            d->damping = LEAST_DAMPING;
            promise = propose(d, d->damping);
        }
        const bool leap = promise > 0 && leaps(p);
        const double cost = promise > 0 && !leap ? try_step(d, promise) : INFINITY;
        const double gain = d->cost - cost;
        if (gain > 0) {
            // Nielsen's rule, with a faster fall where the linear model was nearly exact.
            const double agreement = 2 * gain / promise - 1;
            const double fall = fabs(agreement - 1) < 0.02 ? 0.1 : 1.0 / 3;
            d->damping *= fmax(fall, 1 - agreement * agreement * agreement);
            d->damping = fmax(d->damping, LEAST_DAMPING);
            d->cost = cost;
            d->held_back = gain > 0.9 * promise && d->damped_share > 0.5;
            if (gain < GOOD_SHARE * promise)
                gp_secant_expect(&d->secant, p, promise - gain);
            gp_fit_swap_points(p);
            return gain;
        }
        d->damping *= rise;
        rise = fmin(2 * rise, leap ? 4 : 32);
    }
    *stop = undamped_gain_below(d, HARMLESS_GAIN) ? GP_CONVERGED : GP_STALLED;
    d->damping = 1;
    return 0;
}

// MacKay's count of the weights that the data, and not the prior, determine.
static void weigh_nets(const descender *d) {
    gp_fit *p = d->p;
    const size_t shared = p->layout->shared;
    for (size_t j = 0; j < p->unknown_count; j++)
        d->pins[j] = p->unknowns[j].fixed ? p->now->unknowns[j] : NAN;
    if (!solve_pinned(d, LEAST_DAMPING))
        return;
    gp_cholesky_invert(p->normal->factor, shared);
    memset(p->freedoms, 0, p->model->net_count * sizeof *p->freedoms);
    for (size_t j = 0; j < shared; j++)
        if (p->unknowns[j].net != SIZE_MAX)
            p->freedoms[p->unknowns[j].net] += 1 - d->added[j] * p->normal->factor[j * shared + j];
}

static gp_status descend(gp_descent *descent, gp_fit *p, const gp_effort *effort, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t n = p->unknown_count;
    double *vectors = GP_NEW(&scratch, double, 8 * n);
    GP_TRY(gp_arena_check(&scratch, error));
    descender d = {p,
                   .gradient = vectors,
                   .stiffness = vectors + n,
                   .added = vectors + 2 * n,
                   .step = vectors + 3 * n,
                   .unbent = vectors + 4 * n,
                   .pins = vectors + 5 * n,
                   .secant = {.expected = vectors + 6 * n, .step = vectors + 7 * n},
                   .damping = effort->damping};
    gp_accuracy_resize(p, true);
    while (descent->stop == GP_OUT_OF_EFFORT && descent->iterations < effort->iterations) {
        gp_normal_build(p, false);
        if (descent->iterations++ == 0) {
            rescale(p);
            d.cost = gp_cost(p, p->now);
            // More than this would hold back steps that are worth the whole cost.
            d.damping = fmax(fmin(d.damping, d.cost), LEAST_DAMPING);
        }
        add_priors(&d);
        gp_secants_apply(&d.secant, p);
        const double gain = take_step(&d, &descent->stop);
        descent->gain += gain;
        if (gain > 0 && gain < effort->least_gain * d.cost && !d.held_back)
            descent->stop = GP_LEVELLED;
        if (gain > 0 && gp_accuracy_resize(p, false)) {
            if (!gp_simulate_now(p))
                return GP_OK;
            d.cost = gp_cost(p, p->now);
        }
        gp_say(p->options.log, GP_LOG_PROGRESS, "tau %.4g, iteration %zu: mean square %.5g", p->tau,
               descent->iterations, gp_mean_square(p));
    }
    descent->damping = d.damping;
    gp_accuracy_resize(p, true);
    if (descent->iterations == 0)
        return GP_OK;
    if (effort->weigh_nets && p->model->net_count > 0)
        weigh_nets(&d);
    return gp_growth_measure(&descent->growth, p, error);
}

gp_status gp_minimise(gp_descent *descent, gp_fit *p, const gp_effort *effort, gp_error *error) {
    *descent = (gp_descent){GP_OUT_OF_EFFORT, .damping = effort->damping};
    const size_t bytes = p->unknown_count * sizeof(double);
    gp_checkpoint_part result[] = {
        {p->now->unknowns, bytes},
        {p->scales, bytes},
        {p->sizes, p->model->state_count * sizeof(double)},
        {p->freedoms, p->model->net_count * sizeof(double)},
        {&p->normal->most_merged, sizeof(size_t)},
        {p->normal->secants, GP_SECANTS * p->normal->stride * sizeof(double)},
        {descent, sizeof *descent}};
    const size_t parts = sizeof result / sizeof *result;
    if (!gp_journal_replay(p->options.journal, result, parts)) {
        if (effort->simulated || gp_simulate_now(p))
            GP_TRY(descend(descent, p, effort, error));
        else
            descent->stop = GP_NO_SIMULATION;
        GP_TRY(gp_fit_check_memory(p, error));
        result[0].data = p->now->unknowns;
        GP_TRY(gp_journal_record(p->options.journal, result, parts, error));
    }
    if (!gp_simulate_now(p))
        descent->stop = GP_NO_SIMULATION;
    return gp_fit_check_memory(p, error);
}
