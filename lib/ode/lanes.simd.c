#include "ode/lanes.h"

gp_lanes *GP_KERNEL(gp_lanes_create)(gp_system *system) {
    gp_arena *arena = &system->arena;
    const gp_model *model = system->model;
    const gp_slopes *slopes = &system->rate_slopes;
    const size_t n = model->state_count, live = system->layout.live;
    const bool forward = system->derivatives == GP_BY_WEIGHTS;
    const size_t seeds = forward ? live : 1;
    const gp_lanes made = {
        .system = system,
        .frame = GP_NEW(arena, gp_vec, system->tape.slot_count),
        .channels = GP_NEW(arena, gp_channel, system->channel_count),
        .moments = GP_NEW(arena, gp_vec, system->moment_count),
        .start = GP_NEW(arena, gp_vec, n),
        .rates = GP_NEW(arena, gp_vec, GP_MOST_STAGES * n),
        .precision = GP_NEW(arena, gp_vec, n),
        .base = GP_NEW(arena, gp_vec, n),
        .correction = GP_NEW(arena, gp_vec, n),
        .newton = {GP_NEW(arena, gp_vec, n * n), GP_NEW(arena, gp_mask, n * n), n},
        .end = GP_NEW(arena, gp_vec, n),
        .errors = GP_NEW(arena, gp_vec, n),
        .sizes = GP_NEW(arena, gp_vec, n),
        .seeds = seeds,
        .partials = GP_NEW(arena, gp_vec, GP_MOST_STAGES * slopes->entry_count),
        .by_rates = GP_NEW(arena, gp_vec, live * seeds),
        .by_columns = GP_NEW(arena, gp_vec, slopes->column_count * GP_MOST_STAGES * seeds),
        .by_start = GP_NEW(arena, gp_vec, live * seeds),
        .sweep = forward ? GP_KERNEL(gp_sweep_memory_create)(system) : NULL,
    };
    gp_lanes *lanes = gp_copy(arena, &made, 1, sizeof made);
    if (arena->failed)
        return NULL;
    lanes->point = lanes->frame + system->tape.states;
    for (size_t i = 0; i < system->tape.constant_count; i++)
        lanes->frame[system->tape.constants[i].slot] = gp_splat(system->tape.constants[i].value);
    for (size_t c = 0; c < system->channel_count; c++) {
        gp_channel *channel = &lanes->channels[c];
        channel->input = c < model->input_count ? c : model->delays[c - model->input_count].input;
        channel->held = model->inputs[channel->input].interpolation == GP_HOLD;
    }
    return lanes;
}

void gp_lanes_load_params(gp_lanes *lanes, size_t lane, const gp_track *track) {
    const gp_system *system = lanes->system;
    gp_lane_put(lanes->frame + system->tape.params, lane,
                track->params ? track->params : system->weights->values,
                system->model->param_count);
}

void gp_lanes_set_up(gp_lanes *lanes) {
    const gp_system *system = lanes->system;
    gp_execute(lanes->frame, &system->tape.setup, &system->tape, system->weights);
    lanes->frame[system->tape.time] = gp_splat(0);
    gp_execute(lanes->frame, &system->moments, &system->tape, system->weights);
    for (size_t i = 0; i < system->moment_count; i++)
        lanes->moments[i] = lanes->frame[system->moments.results[i]];
    for (size_t d = 0; d < system->model->delay_count; d++)
        lanes->channels[system->model->input_count + d].delay =
            lanes->frame[system->delays.results[d]];
}

double gp_lanes_locate(gp_lanes *lanes, size_t lane, const gp_track *track, double time) {
    const gp_system *system = lanes->system;
    gp_vec *values = lanes->frame + system->tape.channels;
    double next = INFINITY;
    for (size_t i = 0; i < system->moment_count; i++)
        if (lanes->moments[i][lane] > time && lanes->moments[i][lane] < next)
            next = lanes->moments[i][lane];
    for (size_t c = 0; c < system->channel_count; c++) {
        gp_channel *channel = &lanes->channels[c];
        const gp_course *course = &track->inputs[channel->input];
        const double delay = channel->delay[lane];
        const size_t piece = gp_course_find(course, time - delay, channel->pieces[lane]);
        channel->pieces[lane] = piece;
        if (piece < course->knots && course->t[piece] + delay < next)
            next = course->t[piece] + delay;
        if (channel->held && piece > 0) {
            values[c][lane] = course->values[piece - 1];
            continue;
        }
        const gp_polynomial polynomial = gp_course_piece(course, piece);
        channel->origin[lane] = polynomial.origin + delay;
        gp_lane_put(channel->coefficients, lane, polynomial.coefficients, 4);
        values[c][lane] = polynomial.coefficients[0];
    }
    return next;
}

void gp_lanes_evaluate(gp_lanes *lanes, const gp_routine *routine, gp_vec time) {
    const gp_system *system = lanes->system;
    const gp_tape *tape = &system->tape;
    lanes->frame[tape->time] = time;
    for (size_t c = 0; c < system->channel_count; c++) {
        const gp_channel *channel = &lanes->channels[c];
        if (channel->held)
            continue;
        const gp_vec *k = channel->coefficients, since = time - channel->origin;
        lanes->frame[tape->channels + c] = k[0] + since * (k[1] + since * (k[2] + since * k[3]));
        if (c >= system->model->input_count)
            lanes->frame[tape->delay_slopes + c - system->model->input_count] =
                k[1] + since * (2 * k[2] + since * 3 * k[3]);
    }
    gp_execute(lanes->frame, routine, tape, system->weights);
}
