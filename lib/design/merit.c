#include "design/merit.h"

#include <string.h>

// A run counts only until it is this far outside a limit, so that an unstable one is mended from
// its beginning.
static const double ASTRAY = 0.5;
// The integration's tolerance on the coarsest grid, and the steps allowed for a row of any grid.
static const double LOOSE = 1e-3;
enum { STEPS_PER_ROW = 2000 };
// The penalty's weight over a search, and the excess that a run may have before its own weight
// grows, by a factor a step.
static const double FIRST_FIRMNESS = 100, LAST_FIRMNESS = 3000, END_WEIGHT = 4;
static const double FIRST_EXCESS = 0.1, LAST_EXCESS = 0.005, TEMPERING = 1.05, MOST_TEMPER = 1000;

typedef struct {
    gp_leg *leg;
    const gp_track *track;
    const gp_problem *problem;
    double weight;
} assessor;

// Counts an excess, and returns the merit's slope by it.
static double charge(const assessor *a, double excess, double share) {
    const double capped = excess < ASTRAY ? excess : ASTRAY;
    a->leg->penalty += share * capped * (excess - capped / 2);
    return -a->weight * share * capped;
}

static void note_worst(gp_leg *leg, double excess) {
    leg->worst = excess > leg->worst ? excess : leg->worst;
}

// False if the row is astray. A state's first row is not the window's to mend.
static bool penalise_row(const assessor *a, size_t row) {
    const gp_problem *problem = a->problem;
    const double inset = a->leg->draft->temper->inset;
    const double *observed = a->track->observed + row * problem->limit_count;
    double *slopes = a->leg->by_observed + row * problem->limit_count;
    bool near = true;
    for (size_t j = 0; j < problem->limit_count; j++) {
        const gp_limit *limit = &problem->limits[j];
        const double below = limit->range.low - observed[j],
                     above = observed[j] - limit->range.high;
        const double beyond = below > above ? below : above;
        if (beyond <= -inset * limit->scale || !gp_limit_wanders(problem, j) ||
            (row == 0 && limit->kind == GP_LIMIT_STATE && a->leg->start_count == 0))
            continue;
        const double excess = fmin(beyond / limit->scale, 2 * ASTRAY);
        near &= excess < ASTRAY;
        a->leg->lost |= isnan(beyond);
        note_worst(a->leg, excess);
        const double slope = charge(a, excess + inset, 1) / limit->scale;
        slopes[j] += isnan(beyond) ? 0 : below > above ? -slope : slope;
    }
    return near;
}

// The rates of other inputs hold by construction.
static void penalise_rate(const assessor *a, size_t input) {
    const gp_limit *limit = &a->problem->limits[input];
    const size_t width = a->problem->limit_count;
    const double *values = a->track->observed + input, *t = a->track->t;
    for (size_t row = 1; row < a->leg->trusted; row++) {
        const double reach = limit->rate * (t[row] - t[row - 1]);
        const double change = values[row * width] - values[(row - 1) * width];
        const double excess = GP_RATE_EXCESS * (fabs(change) / reach - 1);
        const double padded = excess + a->leg->draft->temper->inset;
        if (padded <= 0)
            continue;
        note_worst(a->leg, excess);
        const double slope = copysign(GP_RATE_EXCESS, change) * charge(a, padded, 1) / reach;
        a->leg->by_observed[row * width + input] += slope;
        a->leg->by_observed[(row - 1) * width + input] -= slope;
    }
}

static void penalise_end(const assessor *a, size_t j, double share) {
    const gp_limit *limit = &a->problem->limits[j];
    const size_t cell = (a->track->rows - 1) * a->problem->limit_count + j;
    const double miss = (a->track->observed[cell] - limit->end) / limit->scale;
    if (fabs(miss) > GP_END_TOLERANCE / 2)
        note_worst(a->leg, fabs(miss));
    a->leg->by_observed[cell] += copysign(1, miss) * charge(a, fabs(miss), share) / limit->scale;
}

static void penalise(const assessor *a, double end_weight) {
    const gp_problem *problem = a->problem;
    gp_leg *leg = a->leg;
    const size_t rows = a->track->rows;
    memset(leg->by_observed, 0, rows * problem->limit_count * sizeof(double));
    leg->penalty = leg->score = 0;
    leg->worst = -leg->draft->temper->inset;
    leg->trusted = 0;
    leg->lost = false;
    while (leg->trusted < a->track->reached && penalise_row(a, leg->trusted))
        leg->trusted++;
    if (leg->trusted < rows) {
        leg->lost |= leg->trusted == a->track->reached;
        charge(a, 2 * ASTRAY, (double)(rows - leg->trusted));
        note_worst(leg, ASTRAY);
    }
    for (size_t j = 0; j < problem->limit_count; j++) {
        if (isfinite(problem->limits[j].rate) && gp_limit_wanders(problem, j))
            penalise_rate(a, j);
        if (!isnan(problem->limits[j].end) && leg->ends && leg->trusted == rows)
            penalise_end(a, j, end_weight);
    }
}

static size_t trusted_points(const gp_leg *leg) {
    size_t count = leg->point_count;
    while (count > 0 && leg->point_rows[count - 1] >= leg->trusted)
        count--;
    return count;
}

static gp_points list_points(const gp_window *window) {
    const gp_problem *problem = window->sketch->problem;
    gp_points points = {window->points, 0, problem->coordinates->count};
    for (size_t i = 0; i < window->active; i++) {
        const gp_leg *leg = &window->legs[i];
        for (size_t j = 0, count = trusted_points(leg); j < count; j++)
            gp_problem_point(window->points + points.count++ * points.dimensions, problem,
                             window->tracks[i].observed +
                                 leg->point_rows[j] * problem->limit_count);
    }
    return points;
}

static gp_status add_spread(gp_window *window, const gp_merit *merit, gp_error *error) {
    const gp_problem *problem = window->sketch->problem;
    const gp_points points = list_points(window);
    double *results = window->by_points;
    GP_TRY(merit->gradient
               ? gp_spread_gradient(results, merit->spread, points, merit->sharpness, error)
               : gp_spread_score(results, merit->spread, points, error));
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        for (size_t j = 0, count = trusted_points(leg); j < count; j++) {
            double *slopes = leg->by_observed + leg->point_rows[j] * problem->limit_count;
            if (!merit->gradient)
                leg->score += *results++;
            for (size_t axis = 0; merit->gradient && axis < points.dimensions; axis++)
                slopes[problem->axes[axis]] +=
                    *results++ / problem->limits[problem->axes[axis]].scale;
        }
    }
    return GP_OK;
}

gp_status gp_merit_evaluate(gp_window *window, const gp_merit *merit, gp_error *error) {
    const gp_problem *problem = window->sketch->problem;
    const gp_accuracy accuracy = {
        .tolerance = ldexp(LOOSE * problem->narrowness, -2 * (int)window->place.fineness),
        .steps_per_row = STEPS_PER_ROW};
    GP_TRY(gp_window_apply(window, error));
    gp_integrate(problem->system, window->tracks, window->active, &accuracy);
    gp_observe(problem->system, window->tracks, window->active);
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        const gp_track *track = &window->tracks[i];
        if (track->ending == GP_PATH_LOST || track->ending == GP_BAD_DELAY)
            return gp_track_explain(track, problem->model, leg->draft->run->label, 0, error);
        leg->draft->temper->stiff = track->stiff;
        penalise(&(assessor){leg, track, problem, gp_merit_weight(merit, leg)}, merit->end_weight);
    }
    if (merit->spread)
        GP_TRY(add_spread(window, merit, error));
    if (!merit->gradient)
        return GP_OK;
    gp_adjoint(problem->system, window->tracks, window->gradients, window->active);
    for (size_t i = 0; i < window->active; i++)
        gp_window_gather(window, i);
    return GP_OK;
}

static double between(double first, double last, double progress) {
    return first * pow(last / first, progress);
}

gp_merit gp_merit_at(const gp_window *window, gp_spread *spread, double progress) {
    const double parts = ldexp(1, (int)window->place.fineness);
    return (gp_merit){spread, between(FIRST_FIRMNESS, LAST_FIRMNESS, progress) / parts,
                      .end_weight = END_WEIGHT * parts};
}

void gp_leg_temper(const gp_leg *leg, double progress) {
    double *firmness = &leg->draft->temper->firmness;
    const bool loose = leg->worst > between(FIRST_EXCESS, LAST_EXCESS, progress);
    *firmness = fmin(fmax(*firmness * (loose ? TEMPERING : 1 / TEMPERING), 1), MOST_TEMPER);
}
