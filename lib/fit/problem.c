// Cuts a record into windows and pieces, and gives a problem its memory.
#include "fit/problem.h"

#include "fit/noise.h"
#include "fit/normal.h"
#include "numeric/dense.h"
#include "numeric/product.h"

#include <stdlib.h>

enum { LEAST_PIECE_ROWS = 256, MOST_PIECE_ROWS = 2048, WANTED_PIECES = 128 };

// Loose, because a fit checks it against the residuals and tightens it as they need.
static const double FIRST_TOLERANCE = 1e-3;

static bool row_measured(const gp_fit *p, const gp_data_run *run, size_t row) {
    for (size_t o = 0; o < p->model->output_count; o++)
        if (!isnan(run->measured[row * p->model->output_count + o]))
            return true;
    return false;
}

static void cut_windows(gp_fit *p, size_t r) {
    const gp_data_run *run = &p->data->runs[r];
    const double *t = run->source.t;
    size_t rows = run->source.rows;
    while (rows > 1 && !row_measured(p, run, rows - 1))
        rows--;
    const double parts = p->options.window > 0 ? round(t[rows - 1] / p->options.window) : 1;
    const double duration = parts > 1 ? t[rows - 1] / parts : INFINITY;
    for (size_t row = 0, end = 0; row < rows; row = end) {
        while (end < rows && (end < row + 2 || end + 1 == rows || t[end] - t[row] < duration))
            end++;
        if (!GP_RESERVE(&p->arena, p->windows, p->window_count + 1))
            return;
        p->windows[p->window_count++] = (gp_fit_window){r, row, .rows = end - row};
    }
}

static void cut_pieces(gp_fit *p) {
    size_t longest = p->data->rows / WANTED_PIECES, offset = 0;
    longest = longest < LEAST_PIECE_ROWS ? LEAST_PIECE_ROWS : longest;
    longest = longest > MOST_PIECE_ROWS ? MOST_PIECE_ROWS : longest;
    for (size_t w = 0; w < p->window_count; w++) {
        gp_fit_window *window = &p->windows[w];
        const size_t steps = window->rows - 1;
        window->first_piece = p->piece_count;
        window->pieces = steps > longest ? (steps + longest - 1) / longest : 1;
        if (!GP_RESERVE(&p->arena, p->pieces, p->piece_count + window->pieces))
            return;
        for (size_t k = 0; k < window->pieces; k++) {
            const size_t from = steps * k / window->pieces, to = steps * (k + 1) / window->pieces;
            p->pieces[p->piece_count++] = (gp_piece){w, window->row + from, to - from + 1, offset};
            offset += to - from + 1;
        }
    }
}

static void equip_point(gp_fit_point *point, gp_fit *p, const gp_weights *weights) {
    gp_arena *arena = &p->arena;
    const gp_model *model = p->model;
    const size_t rows = p->data->rows + p->piece_count;
    *point =
        (gp_fit_point){.unknowns = GP_NEW(arena, double, p->unknown_count),
                       .weights = *weights,
                       .params = GP_NEW(arena, double, p->data->run_count * model->param_count),
                       .tracks = GP_NEW(arena, gp_track, p->piece_count),
                       .paths = GP_NEW(arena, gp_path, p->piece_count),
                       .states = GP_NEW(arena, double, rows * model->state_count),
                       .observed = GP_NEW(arena, double, rows * model->output_count),
                       .piece_misfits = GP_NEW(arena, double, p->piece_count),
                       .misfit = INFINITY};
    point->weights.values = gp_copy(arena, weights->values, model->weight_count, sizeof(double));
    for (size_t k = 0; !arena->failed && k < p->piece_count; k++) {
        const gp_piece *piece = &p->pieces[k];
        const size_t r = p->windows[piece->window].run;
        point->tracks[k] =
            (gp_track){.t = p->data->runs[r].source.t + piece->row,
                       .inputs = p->data->runs[r].inputs,
                       .params = point->params + r * model->param_count,
                       .states = point->states + piece->offset * model->state_count,
                       .observed = point->observed + piece->offset * model->output_count,
                       .path = &point->paths[k]};
    }
}

static gp_status create_system(gp_fit *p, gp_error *error) {
    const gp_model *model = p->model;
    const gp_ref *outputs = gp_output_nodes(&p->arena, model);
    bool *free_starts = GP_NEW(&p->arena, bool, model->state_count);
    GP_TRY(gp_arena_check(&p->arena, error));
    for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++)
        for (size_t i = 0; i < model->state_count; i++)
            free_starts[i] |= w->row > 0 || !p->data->runs[w->run].exact[i];
    const gp_system_options options = {.observed = outputs,
                                       .observed_count = model->output_count,
                                       .derivatives = GP_BY_WEIGHTS,
                                       .free_starts = free_starts,
                                       .fixed_weights = p->options.fixed_weights,
                                       .pool = p->options.pool};
    GP_TRY(gp_system_create(&p->system, model, &options, error));
    p->layout = gp_system_layout(p->system);
    return GP_OK;
}

static gp_status equip(gp_fit *p, const gp_weights *weights, gp_error *error) {
    gp_arena *arena = &p->arena;
    const gp_model *model = p->model;
    if (!p->options.fixed_weights && model->weight_count > GP_MOST_SHARED_UNKNOWNS)
        return GP_FAIL(error, GP_BAD_INPUT, "%s has %zu weights: training's limit is %d",
                       model->path, model->weight_count, GP_MOST_SHARED_UNKNOWNS);
    if (!p->options.fixed_weights)
        GP_TRY(gp_dense_prepare(error));
    for (size_t r = 0; r < p->data->run_count; r++)
        cut_windows(p, r);
    cut_pieces(p);
    GP_TRY(create_system(p, error));
    p->unknown_count = gp_start_unknowns(p, p->window_count);
    p->start_guesses = GP_NEW(arena, double, p->window_count * model->state_count);
    p->unknowns = GP_NEW(arena, gp_unknown, p->unknown_count);
    p->scales = GP_NEW(arena, double, p->unknown_count);
    p->sensors = GP_NEW(arena, gp_sensor, model->output_count);
    p->decays = GP_NEW(arena, double, model->net_count);
    p->freedoms = GP_NEW(arena, double, model->net_count);
    p->sizes = GP_NEW(arena, double, model->state_count);
    p->queue = GP_NEW(arena, gp_track, p->piece_count);
    p->ends = GP_NEW(arena, double, p->piece_count * p->layout->live * gp_padded(p->layout->count));
    p->moves = GP_NEW(arena, double, gp_padded(p->layout->count) + model->state_count);
    p->accuracy = (gp_accuracy){FIRST_TOLERANCE, .sizes = p->sizes};
    equip_point(p->now = &p->points[0], p, weights);
    equip_point(p->trial = &p->points[1], p, weights);
    GP_TRY(gp_normal_create(p, error));
    GP_TRY(gp_sensors_survey(p, error));
    gp_unknowns_describe(p, weights);
    return gp_arena_check(arena, error);
}

gp_status gp_fit_create(gp_fit **problem, const gp_model *model, const gp_data *data,
                        const gp_weights *weights, const gp_fit_options *options, gp_error *error) {
    gp_fit *p = malloc(sizeof *p);
    if (!p)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *p = (gp_fit){.model = model, .data = data, .options = *options};
    const gp_status status = equip(p, weights, error);
    if (status == GP_OK)
        *problem = p;
    else
        gp_fit_free(p);
    return status;
}

void gp_fit_free(gp_fit *problem) {
    if (!problem)
        return;
    for (const gp_fit_point *point = problem->points; point != problem->points + 2; point++)
        for (size_t k = 0; point->paths && k < problem->piece_count; k++)
            gp_arena_free(&point->paths[k].arena);
    gp_system_free(problem->system);
    gp_arena_free(&problem->arena);
    free(problem);
}

// The row that the horizon has partly passed counts in part, or the cost would jump with tau.
static void limit_window(gp_fit *p, gp_fit_window *window) {
    const gp_data_run *run = &p->data->runs[window->run];
    const double *t = run->source.t + window->row;
    const double horizon = t[0] + p->tau * gp_window_duration(p, window, window->rows);
    size_t last = 0;
    while (last + 1 < window->rows && (t[last] < horizon || p->tau >= 1))
        last++;
    window->active_rows = last + 1;
    window->last_weight =
        last > 0 && p->tau < 1 ? fmin(1, (horizon - t[last - 1]) / (t[last] - t[last - 1])) : 1;
    const size_t outputs = p->model->output_count;
    for (size_t i = 0; i < window->active_rows * outputs; i++)
        if (!isnan(run->measured[window->row * outputs + i]))
            p->measurements += i < last * outputs ? 1 : window->last_weight;
    window->active_pieces = 0;
    for (size_t k = window->first_piece; k < window->first_piece + window->pieces; k++) {
        const gp_piece *piece = &p->pieces[k];
        const size_t from = piece->row - window->row;
        const size_t within = from < last || from == 0 ? window->active_rows - from : 0;
        p->now->tracks[k].rows = p->trial->tracks[k].rows =
            within < piece->rows ? within : piece->rows;
        window->active_pieces += within > 0;
    }
}

void gp_fit_set_horizon(gp_fit *problem, double tau) {
    problem->tau = tau;
    problem->measurements = 0;
    for (size_t w = 0; w < problem->window_count; w++)
        limit_window(problem, &problem->windows[w]);
}
