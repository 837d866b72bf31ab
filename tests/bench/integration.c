// integration MODEL PLAN: the seconds that integrating the plan takes, with no reading or writing.
#include "base/clock.h"
#include "fit/data.h"
#include "ode/system.h"

#include <stdio.h>
#include <string.h>

static gp_status measure(double *seconds, const char *const *paths, gp_pool *pool,
                         gp_error *error) {
    GP_SCRATCH(arena);
    gp_model model;
    gp_weights weights;
    gp_data data;
    GP_TRY(gp_model_load(&model, &arena, paths[0], error));
    GP_TRY(gp_weights_load(&weights, &arena, &model, NULL, error));
    GP_TRY(gp_data_read(&data, &arena, &model, &(gp_source){paths + 1, .path_count = 1}, error));
    const size_t n = model.state_count;
    gp_track *tracks = GP_NEW(&arena, gp_track, data.run_count);
    double *states = GP_NEW(&arena, double, (data.rows * n));
    GP_TRY(gp_arena_check(&arena, error));
    for (size_t r = 0; r < data.run_count; r++) {
        const gp_data_run *run = &data.runs[r];
        tracks[r] = (gp_track){run->source.rows, run->source.t, run->inputs,
                               .states = states + run->first_row * n};
        memcpy(tracks[r].states, run->start, n * sizeof *states);
    }
    gp_system *system = NULL;
    GP_TRY(gp_system_create(&system, &model, &(gp_system_options){.pool = pool}, error));
    gp_system_bind(system, &weights);
    bool arrived = true;
    for (int repeat = 0; repeat < 3; repeat++) {
        const double began = gp_seconds();
        arrived &= gp_integrate(system, tracks, data.run_count,
                                &(gp_accuracy){.tolerance = GP_USUAL_TOLERANCE});
        *seconds = fmin(*seconds, gp_seconds() - began);
    }
    gp_system_free(system);
    return arrived ? GP_OK : GP_FAIL(error, GP_FAILED, "a run diverged");
}

int main(int argc, const char **argv) {
    gp_error error = {"usage: integration MODEL PLAN"};
    gp_pool *pool = NULL;
    double seconds = INFINITY;
    const bool done = argc == 3 && gp_pool_create(&pool, 0, &error) == GP_OK &&
                      measure(&seconds, argv + 1, pool, &error) == GP_OK;
    gp_pool_free(pool);
    if (done)
        printf("%.4g\n", seconds);
    else
        fprintf(stderr, "%s\n", error.message);
    return !done;
}
