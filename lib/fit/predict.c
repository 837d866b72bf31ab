#include "fit/predict.h"

#include "fit/facts.h"
#include "fit/homotopy.h"
#include "fit/misfit.h"

#include <string.h>

// Shortens the windows that diverge, so that the others' starts are still fitted. False if none
// could be shortened.
static bool shorten_failures(gp_fit *p) {
    bool shortened = false;
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_track *track = &p->now->tracks[k];
        gp_fit_window *window = &p->windows[p->pieces[k].window];
        if (track->ending == GP_ARRIVED || window->rows == 1)
            continue;
        window->rows = (p->pieces[k].row - window->row + track->reached + 1) / 2;
        shortened = true;
    }
    return shortened;
}

static gp_status fit_starts(gp_fit *p, double until, gp_error *error) {
    enum { STAGE_ITERATIONS = 10, LAST_ITERATIONS = 60, LENGTHENING = 4 };
    gp_descent descent = {0};
    double tau = fmin(until, gp_first_horizon(p));
    while (p->tau < until || descent.stop == GP_NO_SIMULATION) {
        gp_fit_set_horizon(p, tau);
        const gp_effort effort = {tau < until ? STAGE_ITERATIONS : LAST_ITERATIONS,
                                  tau < until ? 1e-2 : 1e-7, .damping = 1};
        GP_TRY(gp_minimise(&descent, p, &effort, error));
        if (descent.stop != GP_NO_SIMULATION)
            tau = fmin(until, LENGTHENING * tau);
        else if (!shorten_failures(p))
            break; // whoever simulates from these starts meets the cause
    }
    return GP_OK;
}

static bool is_informed(const gp_fit *p, const gp_fit_window *window) {
    const gp_data_run *run = &p->data->runs[window->run];
    const size_t outputs = p->model->output_count;
    for (size_t i = window->row * outputs; i < run->source.rows * outputs; i++)
        if (!isnan(run->measured[i]))
            return true;
    return false;
}

gp_status gp_estimate_starts(gp_starts *starts, gp_arena *arena, const gp_model *model,
                             const gp_weights *weights, const gp_data *data, gp_fit_span span,
                             gp_pool *pool, gp_error *error) {
    GP_OWNED_FIT(p);
    const gp_fit_options options = {.window = span.window,
                                    .fixed_weights = true,
                                    .robust = gp_weights_fact(weights, "robust", 0) != 0,
                                    .pool = pool};
    GP_TRY(gp_fit_create(&p, model, data, weights, &options, error));
    // The fit is short, and a user's simulation goes on from it.
    p->accuracy.tolerance = 1e-6;
    gp_recall_facts(p, weights);
    GP_TRY(fit_starts(p, span.tau, error));
    const size_t count = p->window_count;
    *starts = (gp_starts){.count = count,
                          .rows = GP_NEW(arena, size_t, count),
                          .states = GP_NEW(arena, double, count * model->state_count),
                          .params = gp_copy(arena, p->now->params,
                                            data->run_count * model->param_count, sizeof(double)),
                          .informed = GP_NEW(arena, bool, count)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t w = 0; w < count; w++) {
        starts->rows[w] = data->runs[p->windows[w].run].first_row + p->windows[w].row;
        gp_fit_get_start(starts->states + w * model->state_count, p, w);
        starts->informed[w] = is_informed(p, &p->windows[w]);
    }
    return GP_OK;
}

gp_status gp_predict(gp_prediction *prediction, gp_arena *arena, const gp_model *model,
                     const gp_weights *weights, const gp_data *data, gp_pool *pool,
                     gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t n = model->state_count, width = model->output_count;
    gp_starts starts;
    GP_TRY(gp_estimate_starts(&starts, arena, model, weights, data,
                              (gp_fit_span){gp_weights_fact(weights, "window", 0), 1}, pool,
                              error));
    double *outputs = GP_NEW(arena, double, (data->rows * width));
    double *states = GP_NEW(arena, double, (data->rows * n));
    gp_track *tracks = GP_NEW(&scratch, gp_track, starts.count);
    const gp_ref *nodes = gp_output_nodes(&scratch, model);
    *prediction = (gp_prediction){outputs, states, starts.params};
    GP_TRY(gp_arena_check(arena, error));
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t w = 0, r = 0; w < starts.count; w++) {
        const size_t row = starts.rows[w];
        r += row == data->runs[r].first_row + data->runs[r].source.rows;
        tracks[w] =
            (gp_track){.rows = (w + 1 < starts.count ? starts.rows[w + 1] : data->rows) - row,
                       .t = data->runs[r].source.t + row - data->runs[r].first_row,
                       .inputs = data->runs[r].inputs,
                       .params = starts.params + r * model->param_count,
                       .states = states + row * n,
                       .observed = outputs + row * width};
        memcpy(tracks[w].states, starts.states + w * n, n * sizeof(double));
    }
    gp_system *system = NULL;
    GP_TRY(
        gp_system_create(&system, model, &(gp_system_options){nodes, width, .pool = pool}, error));
    gp_system_bind(system, weights);
    gp_integrate(system, tracks, starts.count, &(gp_accuracy){.tolerance = GP_USUAL_TOLERANCE});
    gp_observe(system, tracks, starts.count);
    gp_system_free(system);
    return GP_OK;
}
