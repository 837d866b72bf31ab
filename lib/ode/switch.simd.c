// Where the rates jump on a surface in the states, as dry friction's do, a change of the state
// moves the moment of the jump. The slopes of the rates know nothing of that; this adds it.
#include "ode/lanes.h"

#include <string.h>

// Lanes that hold the points just before and just after the surface.
enum { BEFORE, AFTER };

static double surface_at_point(gp_lanes *lanes, size_t surface, gp_vec time) {
    const gp_routine *routine = &lanes->system->surface_slopes.routine;
    gp_lanes_evaluate(lanes, routine, time);
    return lanes->frame[routine->results[surface]][0];
}

// Retakes the step until a stage lies beyond the surface, and then puts the two lanes' points
// on either side of it. False if no stage does.
static bool straddle(gp_lanes *lanes, size_t surface) {
    const size_t n = lanes->system->model->state_count;
    memcpy(lanes->point, lanes->start, n * sizeof(gp_vec));
    const double near = surface_at_point(lanes, surface, lanes->t);
    gp_step_begin(lanes, false);
    for (size_t stage = 0; stage < lanes->method->stages; stage++) {
        gp_step_stage(lanes, stage, &lanes->system->rates);
        const double far = surface_at_point(lanes, surface, lanes->t);
        if (!(near * far < 0))
            continue;
        const double crossing = near / (near - far), gap = 0.01;
        gp_vec share = gp_splat(crossing * (1 - gap));
        share[AFTER] = crossing + gap * (1 - crossing);
        for (size_t i = 0; i < n; i++)
            lanes->point[i] = lanes->start[i] + share * (lanes->point[i] - lanes->start[i]);
        return true;
    }
    return false;
}

bool gp_switch_jump(double *push, double *normal, gp_lanes *lanes, const gp_track *track,
                    size_t step, size_t surface) {
    const gp_system *system = lanes->system;
    const gp_slopes *slopes = &system->surface_slopes;
    const size_t n = system->model->state_count, live = system->layout.live;
    gp_lane_visit_step(lanes, BEFORE, track, step);
    gp_lane_visit_step(lanes, AFTER, track, step);
    if (!straddle(lanes, surface))
        return false;
    gp_vec *rates = lanes->rates;
    gp_lanes_evaluate(lanes, &system->rates, lanes->t);
    for (size_t i = 0; i < n; i++)
        rates[i] = lanes->frame[system->rates.results[i]];
    const double side = surface_at_point(lanes, surface, lanes->t);
    const gp_vec height = lanes->frame[slopes->routine.results[surface]];
    memset(normal, 0, live * sizeof *normal);
    for (size_t e = 0; e < slopes->entry_count; e++)
        if (slopes->entries[e].row == surface)
            normal[slopes->entries[e].column] = lanes->frame[slopes->entries[e].slot][BEFORE];
    // How fast each side's rates carry the state across, with time and the inputs moving too.
    const double moment = 1e-2 * lanes->h[0];
    for (size_t i = 0; i < n; i++)
        lanes->point[i] += moment * rates[i];
    surface_at_point(lanes, surface, lanes->t + moment);
    const gp_vec speed = (lanes->frame[slopes->routine.results[surface]] - height) / moment;
    const bool slides = speed[BEFORE] * speed[AFTER] < 0;
    const double *end = step + 1 < track->path->count ? track->path->states + (step + 1) * n
                                                      : track->states + (track->rows - 1) * n;
    gp_lane_put(lanes->point, BEFORE, end, n);
    if (!slides && !(side * surface_at_point(lanes, surface, lanes->t + lanes->h) < 0))
        return false;
    const double approach = slides ? speed[BEFORE] - speed[AFTER] : speed[BEFORE];
    for (size_t i = 0; i < live; i++) {
        const gp_vec rate = rates[system->layout.states[i]];
        push[i] = (rate[AFTER] - rate[BEFORE]) / approach;
    }
    return side * approach < 0;
}
