// Design by gradient: each run climbs its normalised gradient with momentum and a noise that dies
// away, and then makes the least moves that mend its limits.
#include "design/leverage.h"
#include "design/merit.h"
#include "design/method.h"

#include <string.h>

// Shares of a variable's range: the first step, the last, the first noise and the longest mend.
static const double PACE = 0.08, LAST_PACE = 0.001, NOISE = 0.1, LONGEST_MEND = 0.1;
static const double MOMENTUM = 0.8;
// A direction is damped when its squared effect on the states, summed over the holds, passes this.
static const double FREE_LEVERAGE = 10;
// From this progress on, a step that breaks a limit much further than the last is taken back. The
// run's steps then shrink by some powers of two, and recover by fewer with each good step.
static const double WARY_FROM = 0.4, FIRST_SETBACK = 0.3, LAST_SETBACK = 0.02;
static const double FRIGHT = 0.5, RECOVERY = 0.15, MOST_FRIGHT = 10;
enum { FIRST_SHARPNESS = 2, LAST_SHARPNESS = 5, STEPS_PER_PROBE = 4 };

// A leg's memory.
typedef struct {
    double *safe_worst, *fright;
    double *safe; // the last variables that were not taken back
    double *mean; // of the normalised gradients; while settling, the last direction
    double *force, *spare;
    gp_leverage *leverage;
} climber;

static size_t memory(size_t variables) {
    return 2 + 5 * variables + gp_leverage_doubles(variables);
}

static climber climber_of(const gp_leg *leg) {
    double *first = leg->draft->memory, *arrays = first + 2;
    const size_t n = leg->count;
    return (climber){.safe_worst = first,
                     .fright = first + 1,
                     .safe = arrays,
                     .mean = arrays + n,
                     .force = arrays + 2 * n,
                     .spare = arrays + 3 * n,
                     .leverage = (gp_leverage *)(arrays + 5 * n)};
}

// With no gradient to follow back, the middle of the ranges is the best guess.
static void calm_if_lost(gp_leg *leg) {
    if (!leg->lost)
        return;
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] += (0.5 - leg->x[j]) / 8;
}

static void take_gradient(const gp_move *move, size_t number) {
    const gp_leg *leg = &move->window->legs[number];
    const climber c = climber_of(leg);
    const double square = gp_leverage_product(c.leverage, leg->gradient, leg->gradient, leg->count);
    const double norm = square > 0 ? sqrt((double)leg->count / square) : 0;
    for (size_t j = 0; j < leg->count; j++)
        c.mean[j] += (1 - MOMENTUM) * (norm * leg->gradient[j] - c.mean[j]);
}

static bool take_back_setback(gp_leg *leg, const gp_move *move) {
    const climber c = climber_of(leg);
    const double setback = FIRST_SETBACK * (1 - move->progress) + LAST_SETBACK;
    if (move->progress > WARY_FROM && leg->worst > *c.safe_worst + setback) {
        memcpy(leg->x, c.safe, leg->count * sizeof *leg->x);
        *c.fright = fmin(*c.fright + FRIGHT, MOST_FRIGHT);
        return true;
    }
    memcpy(c.safe, leg->x, leg->count * sizeof *leg->x);
    *c.safe_worst = leg->worst;
    *c.fright = fmax(*c.fright - RECOVERY, 0);
    return false;
}

static void climb(const gp_move *move, size_t number) {
    gp_leg *leg = &move->window->legs[number];
    const climber c = climber_of(leg);
    if (!take_back_setback(leg, move))
        calm_if_lost(leg);
    gp_leg_temper(leg, move->progress);
    const double left = 1 - move->progress, caution = move->caution * exp2(-*c.fright);
    const double pace = caution * (PACE * left * sqrt(left) + LAST_PACE);
    const double noise = caution * NOISE * left * left;
    gp_random random = gp_move_random(move, leg, GP_PROBES + move->step);
    for (size_t j = 0; j < leg->count; j++)
        c.force[j] = pace * c.mean[j] + noise * (2 * gp_random_uniform(&random) - 1);
    gp_leverage_move(leg, c.leverage, c.force, c.spare, move->window->sketch->problem->model);
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] = gp_share_rounded(leg->x[j]);
    gp_leg_confine(leg, move->window->sketch->problem->model);
}

// A probe has the same signs whenever it is renewed. Here `move->step` is its number.
static void seed_probe(const gp_move *move, size_t number) {
    const gp_problem *problem = move->window->sketch->problem;
    const gp_leg *leg = &move->window->legs[number];
    const size_t width = problem->limit_count, rows = move->window->tracks[number].rows;
    gp_random random = gp_move_random(move, leg, move->step);
    memset(leg->by_observed, 0, rows * width * sizeof(double));
    for (size_t row = 0; row < leg->trusted; row++)
        for (size_t j = problem->model->input_count; j < width; j++)
            leg->by_observed[row * width + j] =
                (double)((int)(gp_random_bits(&random) & 2) - 1) / problem->limits[j].scale;
    // An end that is set outweighs all the rows before it, so that steps learn to leave it alone.
    for (size_t j = 0; leg->ends && j < width; j++)
        if (!isnan(problem->limits[j].end))
            leg->by_observed[(rows - 1) * width + j] *= 2 * sqrt((double)rows);
}

static void keep_probe(const gp_move *move, size_t number) {
    const gp_leg *leg = &move->window->legs[number];
    const double rows = (double)move->window->tracks[number].rows / (double)(leg->to - leg->from);
    gp_window_gather(move->window, number);
    gp_leverage_learn(climber_of(leg).leverage, leg, move->step,
                      1 / sqrt(FREE_LEVERAGE * GP_PROBES * rows));
}

// Renews one of each leg's probes, about the last evaluation.
static void probe(gp_move move, size_t which) {
    const gp_window *window = move.window;
    move.step = which;
    gp_move_each(&move, seed_probe);
    gp_adjoint(window->sketch->problem->system, window->tracks, window->gradients, window->active);
    gp_move_each(&move, keep_probe);
}

static gp_status begin(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    for (size_t i = 0; i < window->active; i++)
        memset(window->legs[i].draft->memory, 0, memory(window->legs[i].count) * sizeof(double));
    GP_TRY(gp_merit_evaluate(window, &(gp_merit){0}, error));
    for (size_t which = 0; which < GP_PROBES; which++)
        probe(*move, which);
    return GP_OK;
}

static gp_status explore(const gp_move *move, gp_error *error) {
    if (move->step == 0)
        GP_TRY(begin(move, error));
    gp_merit merit = gp_merit_at(move->window, move->spread, move->progress);
    merit.gradient = true;
    merit.sharpness =
        FIRST_SHARPNESS + (unsigned)(move->progress * (LAST_SHARPNESS - FIRST_SHARPNESS));
    GP_TRY(gp_merit_evaluate(move->window, &merit, error));
    gp_move_each(move, take_gradient);
    if ((move->step + 1) % STEPS_PER_PROBE == 0)
        probe(*move, move->step / STEPS_PER_PROBE % GP_PROBES);
    gp_move_each(move, climb);
    return GP_OK;
}

// Craig's method: for linear excesses, the shortest way to their zero by conjugate directions.
static void mend(const gp_move *move, size_t number) {
    gp_leg *leg = &move->window->legs[number];
    if (gp_leg_at_ease(leg))
        return;
    calm_if_lost(leg);
    const climber c = climber_of(leg);
    const size_t n = leg->count;
    double *direction = c.mean;
    for (size_t j = 0; j < n; j++)
        if (leg->gradient[j] < 0 ? leg->x[j] <= 0 : leg->x[j] >= 1)
            leg->gradient[j] = direction[j] = 0;
    const double along =
        move->step ? gp_leverage_product(c.leverage, direction, leg->gradient, n) : 0;
    const double before = gp_leverage_product(c.leverage, direction, direction, n);
    const double kept = along < 0 && before > 0 ? -along / before : 0;
    for (size_t j = 0; j < n; j++)
        direction[j] = leg->gradient[j] + kept * direction[j];
    const double square = gp_leverage_product(c.leverage, direction, direction, n);
    if (!(square > 0))
        return;
    const double step =
        fmin(2 * leg->penalty / square, move->caution * LONGEST_MEND / sqrt(square));
    for (size_t j = 0; j < n; j++)
        c.force[j] = step * direction[j];
    gp_leverage_move(leg, c.leverage, c.force, c.spare, move->window->sketch->problem->model);
}

static gp_status settle(const gp_move *move, gp_error *error) {
    GP_TRY(gp_merit_evaluate(move->window, &(gp_merit){.end_weight = 1, .gradient = true}, error));
    gp_move_each(move, mend);
    return GP_OK;
}

const gp_method gp_ascent = {
    .memory = memory,
    .explore = explore,
    .settle = settle,
    .settle_steps = 16,
    .steps = 1200,
    .effort = 1,
};
