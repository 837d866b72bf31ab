// Carries a gradient back from the observed values to the start and the inputs, a track a lane.
#include "ode/lanes.h"

#include <string.h>

typedef struct {
    gp_lanes *lanes;
    const gp_track *tracks;
    const gp_gradient *gradients;
    size_t count;
    size_t steps[GP_LANES], rows[GP_LANES]; // how many are still to pass
} descent;

static void add_to_input(const descent *d, size_t lane, size_t c, double time, double weight) {
    const gp_channel *channel = &d->lanes->channels[c];
    if (weight != 0)
        gp_course_add_gradient(d->gradients[lane].by_inputs[channel->input],
                               &d->tracks[lane].inputs[channel->input], channel->pieces[lane],
                               time - channel->delay[lane], weight);
}

// Lanes that stand on a row take in its gradient.
static void pass_rows(descent *d) {
    gp_lanes *lanes = d->lanes;
    const gp_system *system = lanes->system;
    const gp_slopes *slopes = &system->observed_slopes;
    const size_t live = system->layout.live;
    const double *given[GP_LANES] = {0};
    gp_vec time = {0};
    for (size_t lane = 0; lane < d->count; lane++) {
        const gp_track *track = &d->tracks[lane];
        const size_t step = d->steps[lane];
        if (d->rows[lane] == 0 || (step < track->path->count && !track->path->steps[step].on_row))
            continue;
        const size_t row = --d->rows[lane];
        given[lane] = d->gradients[lane].by_observed + row * system->observed_count;
        time[lane] = gp_lane_visit_row(lanes, lane, track, row, &system->observed);
    }
    gp_lanes_evaluate(lanes, &slopes->routine, time);
    for (size_t lane = 0; lane < d->count; lane++)
        for (size_t e = 0; given[lane] && e < slopes->entry_count; e++) {
            const gp_entry *entry = &slopes->entries[e];
            if (given[lane][entry->row] == 0)
                continue;
            const double term = given[lane][entry->row] * lanes->frame[entry->slot][lane];
            if (entry->column < live)
                lanes->by_start[entry->column][lane] += term;
            else
                add_to_input(d, lane, entry->column - live, time[lane], term);
        }
}

// False if no lane has a step left.
static bool pass_steps(descent *d) {
    gp_lanes *lanes = d->lanes;
    const gp_tableau *method = lanes->method;
    const size_t live = lanes->system->layout.live;
    gp_mask moving = {0};
    lanes->h = gp_splat(0);
    for (size_t lane = 0; lane < d->count; lane++)
        if (d->steps[lane] > 0) {
            gp_lane_visit_step(lanes, lane, &d->tracks[lane], --d->steps[lane]);
            moving[lane] = -1;
        }
    if (!gp_any(moving))
        return false;
    gp_step_begin(lanes, false);
    for (size_t stage = 0; stage < method->stages; stage++)
        gp_step_keep_slopes(lanes, stage);
    memcpy(lanes->end, lanes->by_start, live * sizeof(gp_vec));
    gp_step_pull_back(lanes);
    for (size_t i = 0; i < live; i++)
        lanes->by_start[i] = gp_select(moving, lanes->by_start[i], lanes->end[i]);
    for (size_t c = 0; c < lanes->system->channel_count; c++) {
        gp_vec *by_input = lanes->by_columns + (live + c) * method->stages;
        const size_t distinct = lanes->channels[c].held ? 1 : method->stages;
        for (size_t stage = distinct; stage < method->stages; stage++)
            by_input[0] += by_input[stage];
        for (size_t stage = 0; stage < distinct; stage++) {
            const gp_vec time = lanes->t + method->c[stage] * lanes->h;
            for (size_t lane = 0; lane < d->count; lane++)
                if (moving[lane])
                    add_to_input(d, lane, c, time[lane], by_input[stage][lane]);
        }
    }
    return true;
}

void GP_KERNEL(gp_adjoint_group)(gp_lanes *lanes, const gp_track *tracks,
                                 const gp_gradient *gradients, size_t count) {
    const gp_model *model = lanes->system->model;
    const gp_column_layout *layout = &lanes->system->layout;
    descent d = {lanes, tracks, gradients, .count = count};
    for (size_t lane = 0; lane < count; lane++) {
        gp_lanes_load_params(lanes, lane, &tracks[lane]);
        for (size_t i = 0; i < model->input_count; i++)
            memset(gradients[lane].by_inputs[i], 0,
                   2 * tracks[lane].inputs[i].knots * sizeof(double));
    }
    gp_lanes_set_up(lanes);
    memset(lanes->by_start, 0, layout->live * sizeof(gp_vec));
    for (int stiff = 0; stiff <= 1; stiff++) {
        lanes->method = stiff ? &gp_implicit_method : &gp_explicit_method;
        for (size_t lane = 0; lane < count; lane++) {
            d.steps[lane] = tracks[lane].stiff == stiff ? tracks[lane].path->count : 0;
            d.rows[lane] = tracks[lane].stiff == stiff ? tracks[lane].reached : 0;
        }
        do
            pass_rows(&d);
        while (pass_steps(&d));
    }
    for (size_t lane = 0; lane < count; lane++) {
        memset(gradients[lane].by_start, 0, model->state_count * sizeof(double));
        for (size_t i = 0; i < layout->live; i++)
            gradients[lane].by_start[layout->states[i]] = lanes->by_start[i][lane];
        for (size_t i = 0; i < model->input_count; i++)
            gp_course_finish_gradient(gradients[lane].by_inputs[i], &tracks[lane].inputs[i]);
    }
}
