// Design without gradients. Each run has an active CMA-ES of its own, ranked by the merit of its
// own points, so that one simulation of the plan teaches every run.
#include "design/merit.h"
#include "design/method.h"
#include "numeric/cma.h"
#include "numeric/dense.h"

#include <string.h>

enum { BLOCK = 64, POPULATION = 16 };
static const double SIGMA = 0.25, LAST_SIGMA = 0.004, WIDER_SIGMA = 0.07;

static gp_cma_shape shape_of(size_t variables) {
    return (gp_cma_shape){variables, POPULATION, BLOCK};
}

// The search's own memory comes after the leg's champion: its cost, then its variables.
static size_t memory(size_t variables) {
    return 1 + variables + gp_cma_doubles(shape_of(variables));
}

static double *champion_of(const gp_leg *leg) {
    return leg->draft->memory;
}

static gp_cma search_of(const gp_leg *leg) {
    return gp_cma_view(leg->draft->memory + 1 + leg->count, shape_of(leg->count));
}

// The search is over angles, whose sines are the variables; so it meets no bounds.
static void take_angles(gp_leg *leg, const double *angles, const gp_model *model) {
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] = (1 + sin(angles[j])) / 2;
    gp_leg_confine(leg, model);
}

static void centre_search(const gp_leg *leg, double sigma) {
    const gp_cma search = search_of(leg);
    for (size_t j = 0; j < leg->count; j++)
        search.mean[j] = asin(2 * leg->x[j] - 1);
    *search.sigma = sigma;
}

static void crown(const gp_leg *leg, double cost) {
    double *champion = champion_of(leg);
    champion[0] = cost;
    memcpy(champion + 1, leg->x, leg->count * sizeof *leg->x);
}

// Here `move->step` is the member's number.
static void draw_member(const gp_move *move, size_t number) {
    gp_leg *leg = &move->window->legs[number];
    const gp_cma search = search_of(leg);
    gp_random random =
        gp_move_random(move, leg, (uint64_t)*search.generations * POPULATION + move->step);
    gp_cma_sample(leg->x, &search, move->step, &random);
    take_angles(leg, leg->x, move->window->sketch->problem->model);
}

static void update_search(const gp_move *move, size_t number) {
    const gp_cma search = search_of(&move->window->legs[number]);
    gp_cma_update(&search);
}

static gp_status breed(const gp_move *move, const gp_merit *merit, gp_error *error) {
    gp_window *window = move->window;
    gp_move draw = *move;
    GP_TRY(gp_dense_prepare(error));
    for (size_t member = 0; member < POPULATION; member++) {
        draw.step = member;
        gp_move_each(&draw, draw_member);
        GP_TRY(gp_merit_evaluate(window, merit, error));
        for (size_t i = 0; i < window->active; i++) {
            const gp_leg *leg = &window->legs[i];
            const double cost = gp_merit_weight(merit, leg) * leg->penalty - leg->score;
            search_of(leg).costs[member] = cost;
            if (cost < *champion_of(leg))
                crown(leg, cost);
        }
    }
    gp_move_each(move, update_search);
    return GP_OK;
}

static gp_status explore(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    const double sigma = move->caution * (SIGMA * pow(1 - move->progress, 1.5) + LAST_SIGMA);
    for (size_t i = 0; i < window->active; i++) {
        const gp_leg *leg = &window->legs[i];
        const gp_cma search = search_of(leg);
        if (move->step == 0) {
            centre_search(leg, sigma);
            gp_cma_start(&search, sigma);
        }
        // The other runs' draws are noise to this one, which would mislead its step size.
        *search.sigma = fmax(fmin(*search.sigma, sigma), 0.7 * sigma);
    }
    gp_merit merit = gp_merit_at(window, move->spread, move->progress);
    GP_TRY(breed(move, &merit, error));
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        gp_leg_temper(leg, move->progress);
        take_angles(leg, search_of(leg).mean, window->sketch->problem->model);
    }
    return GP_OK;
}

static gp_status settle(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    const gp_merit merit = {.end_weight = 1};
    GP_TRY(gp_merit_evaluate(window, &merit, error));
    for (size_t i = 0; i < window->active; i++) {
        const gp_leg *leg = &window->legs[i];
        // Where a model switches, small moves change nothing; so every other round casts wider.
        if (move->step == 0 && move->round % 2 == 1 && move->round > 1)
            centre_search(leg, WIDER_SIGMA * (double)move->round);
        crown(leg, gp_leg_at_ease(leg) ? 0 : leg->penalty);
    }
    GP_TRY(breed(move, &merit, error));
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        memcpy(leg->x, champion_of(leg) + 1, leg->count * sizeof *leg->x);
    }
    return GP_OK;
}

const gp_method gp_evolution = {
    .memory = memory,
    .explore = explore,
    .settle = settle,
    .settle_steps = 16,
    .steps = 1200,
    .effort = 6,
};
