#include "design/window.h"

#include <string.h>

// A `let` may depend on a held input, so it is also looked at this early before each jump.
static const double EARLY = 1e-6;
enum { RATE_SWEEPS = 3 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Levels that would change the course before the leg are left as the last window made them.
static gp_span span_of(const gp_leg *leg, const gp_input *input) {
    if (!gp_range_finite(input->range))
        return (gp_span){0};
    const size_t settled =
        input->interpolation == GP_CUBIC ? GP_SPLINE_REACH : input->interpolation == GP_LINEAR;
    const size_t end = leg->draft->run->rows > 1 ? gp_level_count(input, leg->to) : 1;
    const size_t first = least(leg->from ? leg->from + settled : 0, end);
    return (gp_span){.first = first, .count = end - first};
}

static gp_status lay_variables(gp_leg *leg, gp_arena *arena, const gp_sketch *sketch,
                               gp_error *error) {
    const gp_model *model = sketch->problem->model;
    const gp_draft *draft = leg->draft;
    const size_t most = gp_draft_variables(draft, sketch, leg->to - leg->from);
    leg->x = GP_NEW(arena, double, 2 * most);
    leg->spans = GP_NEW(arena, gp_span, model->input_count);
    GP_TRY(gp_arena_check(arena, error));
    leg->gradient = leg->x + most;
    leg->count = leg->start_count = leg->from == 0 ? sketch->free_count : 0;
    memcpy(leg->x, draft->start, leg->count * sizeof *leg->x);
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_input *input = &model->inputs[i];
        gp_span *span = &leg->spans[i];
        *span = span_of(leg, input);
        memcpy(leg->x + leg->count, gp_draft_levels(draft, i) + span->first,
               span->count * sizeof *leg->x);
        leg->count += span->count;
        if (isinf(input->rate))
            continue;
        span->reaches = GP_NEW(arena, double, span->count);
        GP_TRY(gp_arena_check(arena, error));
        for (size_t j = 0; j < span->count; j++)
            span->reaches[j] = gp_level_reach(input, draft->run, &draft->holds, span->first + j) /
                               (input->range.high - input->range.low);
    }
    return GP_OK;
}

// An input that does not vary keeps the plan's rows, and is laid once.
static gp_status prepare_courses(gp_leg *leg, gp_gradient *gradient, gp_arena *arena,
                                 const gp_model *model, gp_error *error) {
    const gp_manoeuvre *run = leg->draft->run;
    const size_t *rows = leg->draft->holds.rows, inputs = model->input_count;
    leg->history = model->delay_count ? 0 : leg->from - least(leg->from, GP_SPLINE_REACH);
    const size_t knots = leg->to - leg->history + 1, first = rows[leg->history];
    leg->knot_times = GP_NEW(arena, double, 2 * knots);
    leg->courses = GP_NEW(arena, gp_course, inputs);
    double **by_inputs = GP_NEW(arena, double *, inputs);
    GP_TRY(gp_arena_check(arena, error));
    leg->knot_values = leg->knot_times + knots;
    for (size_t i = 0; i < knots; i++)
        leg->knot_times[i] = run->t[rows[leg->history + i]];
    for (size_t i = 0; i < inputs; i++) {
        const bool varies = gp_range_finite(model->inputs[i].range);
        if (!varies)
            GP_TRY(gp_course_lay(&leg->courses[i], arena, model->inputs[i].interpolation,
                                 run->t + first, run->inputs + first * inputs + i, inputs,
                                 rows[leg->to] - first + 1, error));
        by_inputs[i] = GP_NEW(arena, double, 2 * (varies ? knots : leg->courses[i].knots));
    }
    gradient->by_inputs = by_inputs;
    return gp_arena_check(arena, error);
}

// The grid has the knots and the rows that give points, and even parts between them.
static gp_status lay_grid(gp_leg *leg, gp_track *track, gp_window *window, gp_error *error) {
    const gp_problem *problem = window->sketch->problem;
    const gp_manoeuvre *run = leg->draft->run;
    const size_t *knots = leg->draft->holds.rows, every = window->sketch->every;
    const size_t last = knots[leg->to], parts = (size_t)1 << window->place.fineness;
    const size_t points = (last - knots[leg->from]) / every + 1;
    const bool lets = problem->limits[problem->limit_count - 1].kind == GP_LIMIT_LET;
    double *t = GP_NEW(&window->arena, double, (points + leg->to - leg->from) * (parts + 1) + 1);
    leg->point_rows = GP_NEW(&window->arena, size_t, points);
    GP_TRY(gp_arena_check(&window->arena, error));
    size_t count = 0;
    for (size_t row = knots[leg->from], knot = leg->from, next = 0;; row = next) {
        if (row % every == 0 && (row < last || leg->ends))
            leg->point_rows[leg->point_count++] = count;
        t[count++] = run->t[row];
        if (row == last)
            break;
        knot += knots[knot] == row;
        next = least(knots[knot], (row / every + 1) * every);
        const double gap = run->t[next] - run->t[row];
        for (size_t part = 1; part < parts; part++)
            t[count++] = run->t[row] + gap * (double)part / (double)parts;
        if (lets && next == knots[knot] && next < last)
            t[count++] = run->t[next] - EARLY * gap;
    }
    track->t = t;
    track->rows = count;
    return GP_OK;
}

static gp_status add_leg(gp_window *window, gp_draft *draft, gp_error *error) {
    const gp_problem *problem = window->sketch->problem;
    const gp_model *model = problem->model;
    gp_arena *arena = &window->arena;
    gp_leg *leg = &window->legs[window->count];
    gp_track *track = &window->tracks[window->count];
    gp_gradient *gradient = &window->gradients[window->count++];
    leg->draft = draft;
    leg->from = window->place.from;
    leg->to = least(leg->from + window->place.length, draft->holds.count);
    leg->ends = leg->to == draft->holds.count;
    GP_TRY(lay_variables(leg, arena, window->sketch, error));
    GP_TRY(prepare_courses(leg, gradient, arena, model, error));
    GP_TRY(lay_grid(leg, track, window, error));
    track->inputs = leg->courses;
    track->path = &leg->path;
    track->states = GP_NEW(arena, double, track->rows * model->state_count);
    track->observed = GP_NEW(arena, double, track->rows * problem->limit_count);
    gradient->by_observed = leg->by_observed =
        GP_NEW(arena, double, track->rows * problem->limit_count);
    gradient->by_start = GP_NEW(arena, double, model->state_count);
    return gp_arena_check(arena, error);
}

gp_status gp_window_open(gp_window *window, const gp_sketch *sketch, gp_window_place place,
                         gp_error *error) {
    gp_window_close(window);
    gp_arena *arena = &window->arena;
    window->sketch = sketch;
    window->place = place;
    window->legs = GP_NEW(arena, gp_leg, sketch->draft_count);
    window->tracks = GP_NEW(arena, gp_track, sketch->draft_count);
    window->gradients = GP_NEW(arena, gp_gradient, sketch->draft_count);
    GP_TRY(gp_arena_check(arena, error));
    size_t points = 0;
    for (size_t i = 0; i < sketch->draft_count; i++)
        if (place.from == 0 || sketch->drafts[i].holds.count > place.from + place.length / 2) {
            GP_TRY(add_leg(window, &sketch->drafts[i], error));
            points += window->legs[window->count - 1].point_count;
        }
    window->active = window->count;
    window->points = GP_NEW(arena, double, points * sketch->problem->coordinates->count);
    window->by_points = GP_NEW(arena, double, points * sketch->problem->coordinates->count);
    return gp_arena_check(arena, error);
}

void gp_window_close(gp_window *window) {
    for (size_t i = 0; i < window->count; i++)
        gp_arena_free(&window->legs[i].path.arena);
    gp_arena_free(&window->arena);
    *window = (gp_window){0};
}

static double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

// Neighbours that are too far apart first share the correction, so that no end is favoured.
static void confine_rate(double *levels, const gp_span *span, const double *before) {
    for (size_t sweep = 0; sweep < 2 * RATE_SWEEPS; sweep++)
        for (size_t j = 1 + sweep % 2; j < span->count; j += 2) {
            const double change = levels[j] - levels[j - 1];
            const double excess = change - clamp(change, -span->reaches[j], span->reaches[j]);
            levels[j - 1] += excess / 2;
            levels[j] -= excess / 2;
        }
    for (size_t j = 0; j < span->count; before = &levels[j++])
        if (before)
            levels[j] = clamp(levels[j], *before - span->reaches[j], *before + span->reaches[j]);
}

void gp_leg_confine(gp_leg *leg, const gp_model *model) {
    for (size_t j = 0; j < leg->count; j++)
        leg->x[j] = clamp(leg->x[j], 0, 1);
    double *levels = leg->x + leg->start_count;
    for (size_t i = 0; i < model->input_count; levels += leg->spans[i++].count) {
        const gp_span *span = &leg->spans[i];
        if (span->reaches)
            confine_rate(levels, span,
                         span->first ? gp_draft_levels(leg->draft, i) + span->first - 1 : NULL);
    }
}

static gp_status apply_leg(gp_window *window, gp_leg *leg, gp_track *track, gp_error *error) {
    const gp_sketch *sketch = window->sketch;
    const gp_model *model = sketch->problem->model;
    const gp_draft *draft = leg->draft;
    const double *x = leg->x;
    for (size_t j = 0; j < leg->start_count; j++) {
        const gp_limit *state = sketch->free_states[j];
        draft->start[j] = *x++;
        draft->state[state->index] = gp_range_at(state->range, draft->start[j]);
    }
    memcpy(track->states, draft->state, model->state_count * sizeof(double));
    track->stiff = draft->temper->stiff;
    for (size_t i = 0; i < model->input_count; x += leg->spans[i++].count) {
        const gp_input *input = &model->inputs[i];
        const gp_span *span = &leg->spans[i];
        if (!gp_range_finite(input->range))
            continue;
        double *levels = gp_draft_levels(draft, i);
        memcpy(levels + span->first, x, span->count * sizeof *x);
        const size_t knots = span->first + span->count - leg->history;
        for (size_t j = 0; j < knots; j++)
            leg->knot_values[j] = gp_range_at(input->range, levels[leg->history + j]);
        GP_TRY(gp_course_lay(&leg->courses[i], &window->arena, input->interpolation,
                             leg->knot_times, leg->knot_values, 1, knots, error));
    }
    return GP_OK;
}

gp_status gp_window_apply(gp_window *window, gp_error *error) {
    for (size_t i = 0; i < window->active; i++)
        GP_TRY(apply_leg(window, &window->legs[i], &window->tracks[i], error));
    return GP_OK;
}

void gp_window_gather(gp_window *window, size_t number) {
    const gp_sketch *sketch = window->sketch;
    const gp_leg *leg = &window->legs[number];
    const gp_gradient *by = &window->gradients[number];
    double *gradient = leg->gradient;
    for (size_t j = 0; j < leg->start_count; j++) {
        const gp_limit *state = sketch->free_states[j];
        *gradient++ = by->by_start[state->index] * (state->range.high - state->range.low);
    }
    for (size_t i = 0; i < sketch->problem->model->input_count; i++)
        for (size_t j = 0; j < leg->spans[i].count; j++)
            *gradient++ = by->by_inputs[i][leg->spans[i].first - leg->history + j] *
                          sketch->problem->limits[i].scale;
    for (size_t j = 0; j < leg->count; j++)
        leg->gradient[j] = fabs(leg->gradient[j]) < 1e100 ? leg->gradient[j] : 0;
}

gp_status gp_window_audit(gp_verdict **verdicts, gp_arena *arena, const gp_window *window,
                          gp_error *error) {
    *verdicts = GP_NEW(arena, gp_verdict, window->active);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < window->active; i++) {
        const gp_leg *leg = &window->legs[i];
        const gp_draft *draft = leg->draft;
        const size_t first = draft->holds.rows[leg->from];
        (*verdicts)[i] = (gp_verdict){.track = {.rows = draft->holds.rows[leg->to] - first + 1,
                                                .t = draft->run->t + first,
                                                .inputs = leg->courses,
                                                .stiff = draft->temper->stiff},
                                      .ends = leg->ends};
        GP_TRY(gp_verdict_prepare(&(*verdicts)[i], arena, window->sketch->problem, draft->state,
                                  error));
    }
    return gp_audit(*verdicts, window->active, window->sketch->problem, error);
}

void gp_window_retire(gp_window *window, size_t number) {
    const size_t last = --window->active;
    const gp_leg leg = window->legs[number];
    window->legs[number] = window->legs[last];
    window->legs[last] = leg;
    window->tracks[number] = window->tracks[last];
    window->tracks[number].path = &window->legs[number].path;
    window->gradients[number] = window->gradients[last];
}
