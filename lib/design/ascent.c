// Design by gradient: Adam on each run's normalised gradient, then the least moves that mend the
// limits.
#include "design/merit.h"
#include "design/method.h"
#include "numeric/random.h"

#include <string.h>

static size_t memory(size_t variables) {
    return 2 * variables;
}

// A run that diverges far from any limit gives no gradient to follow, so it is calmed.
static void calm_if_lost(gp_leg *leg, const gp_track *track) {
    if (track->ending == GP_ARRIVED || leg->trusted < track->reached)
        return;
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] += (0.5 - leg->x[j]) / 8;
}

static void climb(gp_leg *leg, const gp_move *move, double pace, gp_random random) {
    const double b1 = 0.8, b2 = 0.98;
    double *mean = leg->draft->memory, *square = mean + leg->count, total = 0;
    for (size_t j = 0; j < leg->count; j++)
        total += leg->gradient[j] * leg->gradient[j];
    const double norm = total > 0 ? sqrt((double)leg->count / total) : 0;
    const double fresh = fmax(1 - b2, 1 / (double)(move->step + 1));
    if (move->step == 0)
        memset(mean, 0, 2 * leg->count * sizeof *mean);
    const double noise = 0.0 * pace * (1 - move->progress);
    for (size_t j = 0; j < leg->count; j++) {
        const double slope = leg->gradient[j] * norm;
        mean[j] += (1 - b1) * (slope - mean[j]);
        square[j] += fresh * (slope * slope - square[j]);
        const double moved = leg->x[j] + pace * mean[j] / sqrt(square[j] + 1e-12) +
                             (noise ? noise * (2 * gp_random_uniform(&random) - 1) : 0);
        leg->x[j] = gp_share_rounded(moved);
    }
}

static gp_status explore(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    const double progress = move->progress;
    gp_merit merit = gp_merit_at(window, move->spread, progress);
    merit.gradient = true;
    merit.sharpness = (unsigned)(2 + progress * (5 - 2));
    GP_TRY(gp_merit_evaluate(window, &merit, error));
    const double pace = move->caution * (0.1 * pow(1 - progress, 1.5) + 0.001);
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        gp_leg_temper(leg, progress);
        calm_if_lost(leg, &window->tracks[i]);
        climb(leg, move, pace, gp_random_stream(move->seed, move->step * window->count + i));
        gp_leg_confine(leg, window->sketch->problem->model);
    }
    return GP_OK;
}

// Craig's method: on linear excesses, the shortest way to their zero by conjugate directions.
static void mend(gp_leg *leg, bool first, double longest) {
    double *direction = leg->draft->memory, along = 0, before = 0, length = 0, largest = 0;
    for (size_t j = 0; j < leg->count; j++) {
        if (leg->gradient[j] < 0 ? leg->x[j] <= 0 : leg->x[j] >= 1)
            leg->gradient[j] = direction[j] = 0;
        along += leg->gradient[j] * direction[j];
        before += direction[j] * direction[j];
    }
    const double kept = !first && along < 0 ? -along / before : 0;
    for (size_t j = 0; j < leg->count; j++) {
        direction[j] = leg->gradient[j] + kept * direction[j];
        length += direction[j] * direction[j];
        largest = fmax(largest, fabs(direction[j]));
    }
    const double step = length > 0 ? fmin(2 * leg->penalty / length, longest / largest) : 0;
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] += step * direction[j];
}

static gp_status settle(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    GP_TRY(gp_merit_evaluate(window, &(gp_merit){.end_weight = 1, .gradient = true}, error));
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        if (gp_leg_at_ease(leg))
            continue;
        calm_if_lost(leg, &window->tracks[i]);
        mend(leg, move->step == 0, 0.05 * move->caution);
        gp_leg_confine(leg, window->sketch->problem->model);
    }
    return GP_OK;
}

const gp_method gp_ascent = {memory, explore, settle, .settle_steps = 16, .steps = 2000};
