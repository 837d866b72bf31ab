// Design without gradients. Each run has an active CMA-ES of its own, ranked by the merit of its
// own points, so that one simulation of the plan teaches every run.
#include "design/merit.h"
#include "design/method.h"
#include "numeric/cma.h"
#include "numeric/dense.h"

#include <string.h>

enum { BLOCK = 64, POPULATION = 16 };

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

static void crown(const gp_leg *leg, double cost) {
    double *champion = champion_of(leg);
    champion[0] = cost;
    memcpy(champion + 1, leg->x, leg->count * sizeof *leg->x);
}

typedef struct {
    const gp_move *move;
    size_t member;
} drawing;

static void draw_member(void *context, size_t number, size_t worker) {
    (void)worker;
    const drawing *draw = context;
    const gp_window *window = draw->move->window;
    gp_leg *leg = &window->legs[number];
    const gp_cma search = search_of(leg);
    const uint64_t run = (uint64_t)(leg->draft - window->sketch->drafts);
    const uint64_t sample = (uint64_t)*search.generations * POPULATION + draw->member;
    gp_random random = gp_random_stream(draw->move->seed, run << 32 | sample);
    gp_cma_sample(leg->x, &search, draw->member, &random);
    take_angles(leg, leg->x, window->sketch->problem->model);
}

static void update_search(void *context, size_t number, size_t worker) {
    (void)worker;
    const gp_cma search = search_of(&((const gp_window *)context)->legs[number]);
    gp_cma_update(&search);
}

static gp_status breed(const gp_move *move, const gp_merit *merit, gp_error *error) {
    gp_window *window = move->window;
    gp_pool *pool = window->sketch->problem->pool;
    GP_TRY(gp_dense_prepare(error));
    for (size_t member = 0; member < POPULATION; member++) {
        gp_parallel(pool, window->active, draw_member, &(drawing){move, member});
        GP_TRY(gp_merit_evaluate(window, merit, error));
        for (size_t i = 0; i < window->active; i++) {
            const gp_leg *leg = &window->legs[i];
            const double cost = gp_merit_weight(merit, leg) * leg->penalty - leg->score;
            search_of(leg).costs[member] = cost;
            if (cost < *champion_of(leg))
                crown(leg, cost);
        }
    }
    gp_parallel(pool, window->active, update_search, window);
    return GP_OK;
}

static gp_status explore(const gp_move *move, gp_error *error) {
    gp_window *window = move->window;
    const double sigma = move->caution * (0.4 * pow(1 - move->progress, 1) + 0.01);
    for (size_t i = 0; i < window->active; i++) {
        const gp_leg *leg = &window->legs[i];
        const gp_cma search = search_of(leg);
        for (size_t j = 0; move->step == 0 && j < leg->count; j++)
            search.mean[j] = asin(2 * leg->x[j] - 1);
        if (move->step == 0)
            gp_cma_start(&search, sigma);
        // The other runs' draws are noise to this one, and would keep its steps from shrinking.
        *search.sigma = fmin(*search.sigma, sigma);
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
        crown(leg, gp_leg_at_ease(leg) ? 0 : leg->penalty);
    }
    GP_TRY(breed(move, &merit, error));
    for (size_t i = 0; i < window->active; i++) {
        gp_leg *leg = &window->legs[i];
        memcpy(leg->x, champion_of(leg) + 1, leg->count * sizeof *leg->x);
    }
    return GP_OK;
}

const gp_method gp_evolution = {memory, explore, settle, .settle_steps = 16, .steps = 600};
