// One Runge-Kutta step, explicit or diagonally implicit, and its exact derivative.
#include "ode/lanes.h"

enum { MOST_NEWTON_ITERATIONS = 12 };

static gp_lane_matrix identity(const gp_lanes *lanes, size_t order) {
    gp_lane_matrix matrix = lanes->newton;
    matrix.order = order;
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++)
            matrix.elements[i * order + j] = gp_splat(i == j);
    return matrix;
}

void gp_step_begin(gp_lanes *lanes, bool precision_set) {
    if (lanes->method->diagonal == 0)
        return;
    const gp_system *system = lanes->system;
    const size_t n = system->model->state_count;
    for (size_t i = 0; i < n; i++) {
        lanes->point[i] = lanes->start[i];
        if (!precision_set)
            lanes->precision[i] = 1e-11 * (gp_abs(lanes->start[i]) + system->least_sizes[i]);
    }
    gp_lanes_evaluate(lanes, &system->jacobian.routine, lanes->t);
    identity(lanes, n);
    const gp_vec reach = lanes->h * lanes->method->diagonal;
    for (size_t e = 0; e < system->jacobian.entry_count; e++) {
        const gp_entry *entry = &system->jacobian.entries[e];
        lanes->newton.elements[entry->row * n + entry->column] -= reach * lanes->frame[entry->slot];
    }
    gp_lanes_factorise(&lanes->newton);
}

// Newton's method on rate = f(base + reach * rate), with the Jacobian of the step's start.
static gp_mask solve_stage(gp_lanes *lanes, gp_vec *rates, size_t stage, gp_vec time) {
    const gp_system *system = lanes->system;
    const size_t n = system->model->state_count;
    const gp_vec reach = lanes->h * lanes->method->diagonal;
    for (size_t i = 0; i < n; i++) {
        lanes->base[i] = lanes->point[i];
        rates[i] = stage > 0 ? (rates - n)[i] : gp_splat(0);
        lanes->point[i] += reach * rates[i];
    }
    gp_mask unsolved = lanes->h > 0;
    for (int k = 0; k < MOST_NEWTON_ITERATIONS && gp_any(unsolved); k++) {
        gp_lanes_evaluate(lanes, &system->rates, time);
        for (size_t i = 0; i < n; i++)
            lanes->correction[i] = lanes->frame[system->rates.results[i]] - rates[i];
        gp_lanes_solve(lanes->correction, 1, &lanes->newton);
        gp_mask still = {0};
        for (size_t i = 0; i < n; i++) {
            rates[i] = gp_select(unsolved, rates[i] + lanes->correction[i], rates[i]);
            lanes->point[i] = lanes->base[i] + reach * rates[i];
            still |= ~(gp_abs(reach * lanes->correction[i]) <=
                       lanes->precision[i] + 1e-14 * gp_abs(lanes->point[i]));
        }
        unsolved &= still;
    }
    return unsolved;
}

gp_mask gp_step_stage(gp_lanes *lanes, size_t stage, const gp_routine *routine) {
    const size_t n = lanes->system->model->state_count;
    const gp_tableau *method = lanes->method;
    const gp_vec h = lanes->h, time = lanes->t + method->c[stage] * h;
    const gp_vec *start = lanes->start, *earlier = lanes->rates;
    gp_vec *point = lanes->point, *rates = lanes->rates + stage * n;
    for (size_t i = 0; i < n; i++) {
        gp_vec slope = {0};
        for (size_t s = 0; s < stage; s++)
            slope += method->a[stage][s] * earlier[s * n + i];
        point[i] = start[i] + h * slope;
    }
    if (method->diagonal != 0) {
        const gp_mask unsolved = solve_stage(lanes, rates, stage, time);
        if (routine != &lanes->system->rates)
            gp_lanes_evaluate(lanes, routine, time);
        return unsolved;
    }
    gp_lanes_evaluate(lanes, routine, time);
    const gp_vec *frame = lanes->frame;
    for (size_t i = 0; i < n; i++)
        rates[i] = frame[routine->results[i]];
    return (gp_mask){0};
}

void gp_step_damp(gp_lanes *lanes, gp_vec *errors) {
    if (lanes->method->diagonal != 0)
        gp_lanes_solve(errors, 1, &lanes->newton);
}

// Where a state rests on a steep restoring slope beside a kink, as a tank does on its rim, an
// explicit step can be accurate beyond its stability. Its exact derivative would explode, so the
// slopes by that state are flattened to what the step can bear.
static void flatten_steep_slopes(gp_vec *partials, const gp_slopes *slopes, gp_vec h) {
    const double stable = -3.5;
    const gp_entry *entries = slopes->entries;
    for (size_t own = 0; own < slopes->state_entry_count; own++) {
        const gp_vec decay = h * partials[own];
        if (entries[own].row != entries[own].column || !gp_any(decay < stable))
            continue;
        const gp_vec factor = gp_select(decay < stable, stable / decay, gp_splat(1));
        for (size_t e = 0; e < slopes->state_entry_count; e++)
            if (entries[e].column == entries[own].column)
                partials[e] *= factor;
    }
}

void gp_step_keep_slopes(gp_lanes *lanes, size_t stage) {
    const gp_slopes *slopes = &lanes->system->rate_slopes;
    gp_step_stage(lanes, stage, &slopes->routine);
    gp_vec *partials = lanes->partials + stage * slopes->entry_count;
    const gp_vec *frame = lanes->frame;
    const gp_entry *entries = slopes->entries;
    for (size_t e = 0, count = slopes->entry_count; e < count; e++)
        partials[e] = frame[entries[e].slot];
    if (lanes->method->diagonal == 0)
        flatten_steep_slopes(partials, slopes, lanes->h);
}

// An implicit stage's rate also acts on its own point.
static void pull_through_stage(gp_lanes *lanes, const gp_vec *partials) {
    const gp_slopes *slopes = &lanes->system->rate_slopes;
    gp_lane_matrix transposed = identity(lanes, lanes->system->layout.live);
    const gp_vec reach = lanes->h * lanes->method->diagonal;
    for (size_t e = 0; e < slopes->state_entry_count; e++) {
        const gp_entry *entry = &slopes->entries[e];
        transposed.elements[entry->column * transposed.order + entry->row] -= reach * partials[e];
    }
    gp_lanes_factorise(&transposed);
    for (size_t seed = 0; seed < lanes->seeds; seed++)
        gp_lanes_solve(lanes->by_rates + seed, lanes->seeds, &transposed);
}

void gp_step_pull_back(gp_lanes *lanes) {
    const gp_slopes *slopes = &lanes->system->rate_slopes;
    const gp_tableau *method = lanes->method;
    const size_t live = lanes->system->layout.live, seeds = lanes->seeds;
    const size_t stages = method->stages, columns = slopes->column_count;
    const gp_vec h = lanes->h;
    gp_vec *by_start = lanes->by_start, *by_rates = lanes->by_rates,
           *by_columns = lanes->by_columns;
    for (size_t stage = stages; stage-- > 0;) {
        for (size_t i = 0; i < live; i++) {
            const gp_vec *by_point = by_columns + i * stages * seeds;
            for (size_t seed = 0; seed < seeds; seed++) {
                gp_vec sum = method->b[stage] * by_start[i * seeds + seed];
                for (size_t later = stage + 1; later < stages; later++)
                    sum += method->a[later][stage] * by_point[later * seeds + seed];
                by_rates[i * seeds + seed] = h * sum;
            }
        }
        const gp_vec *partials = lanes->partials + stage * slopes->entry_count;
        if (method->diagonal != 0)
            pull_through_stage(lanes, partials);
        const gp_entry *entries = slopes->entries;
        for (size_t column = 0, first = 0, end = 0; column < columns; column++, first = end) {
            while (end < slopes->entry_count && entries[end].column == column)
                end++;
            for (size_t seed = 0; seed < seeds; seed++) {
                gp_vec sum = {0};
                for (size_t e = first; e < end; e++)
                    sum += partials[e] * by_rates[entries[e].row * seeds + seed];
                by_columns[(column * stages + stage) * seeds + seed] = sum;
            }
        }
    }
    for (size_t i = 0; i < live; i++)
        for (size_t seed = 0; seed < seeds; seed++) {
            gp_vec sum = by_start[i * seeds + seed];
            for (size_t stage = 0; stage < stages; stage++)
                sum += by_columns[(i * stages + stage) * seeds + seed];
            by_start[i * seeds + seed] = sum;
        }
}
