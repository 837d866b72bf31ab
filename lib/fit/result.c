#include "fit/result.h"

#include "fit/facts.h"
#include "fit/guess.h"
#include "fit/misfit.h"

#include <stdio.h>
#include <string.h>

static void store_run_params(gp_weights *weights, const gp_fit *p, const gp_uncertainty *u) {
    const gp_column_layout *layout = p->layout;
    const size_t runs = p->data->run_count;
    weights->run_params = GP_NEW(weights->arena, gp_run_param, runs * layout->per_run);
    for (size_t k = 0; weights->run_params && k < layout->per_run; k++) {
        const size_t i = layout->weights[layout->shared + k];
        weights->values[i] = 0;
        for (size_t r = 0; r < runs; r++) {
            const size_t j = gp_run_unknowns(p, r) + k;
            const double value = p->now->params[r * p->model->param_count + i];
            weights->run_params[weights->run_param_count++] =
                (gp_run_param){i, p->data->runs[r].source.label, {value, u->sd[j], u->notes[j]}};
            weights->values[i] += value / (double)runs;
        }
    }
}

static const char *stage_fact(char name[static 64], size_t number, const char *part) {
    snprintf(name, 64, "stage.%zu.%s", number, part);
    return name;
}

static void store_stage(gp_weights *weights, size_t number, gp_stage stage) {
    char name[64];
    gp_weights_set_fact(weights, stage_fact(name, number, "tau"), stage.tau);
    gp_weights_set_fact(weights, stage_fact(name, number, "cost"), stage.cost);
    gp_weights_set_fact(weights, stage_fact(name, number, "move"), stage.move);
}

static void store_stages(gp_weights *weights, const gp_attempt *attempt, const gp_weights *first) {
    const gp_homotopy *path = &attempt->path;
    char name[64];
    size_t stored = 0;
    for (;;) {
        const gp_stage earlier = {gp_weights_fact(first, stage_fact(name, stored + 1, "tau"), NAN),
                                  gp_weights_fact(first, stage_fact(name, stored + 1, "cost"), 0),
                                  gp_weights_fact(first, stage_fact(name, stored + 1, "move"), 0)};
        if (!(earlier.tau < (path->stage_count ? path->stages->tau : INFINITY)))
            break;
        store_stage(weights, ++stored, earlier);
    }
    for (size_t i = 0; i < path->stage_count; i++) {
        gp_stage stage = path->stages[i];
        if (i + 1 == path->stage_count)
            stage.cost = gp_mean_square(attempt->problem);
        store_stage(weights, ++stored, stage);
    }
}

static void store_history(gp_weights *weights, const gp_attempt *attempt, double seed) {
    const gp_fit *p = attempt->problem;
    gp_weights_set_fact(weights, "seed", seed);
    gp_weights_set_fact(weights, "start", (double)attempt->start + 1);
    gp_weights_set_fact(weights, "rows", (double)p->data->rows);
    gp_weights_set_fact(weights, "cost", gp_mean_square(p));
    gp_weights_set_fact(weights, "tau", attempt->path.tau);
    gp_weights_set_fact(weights, "step", attempt->path.step);
    gp_weights_set_fact(weights, "window", p->options.window);
    gp_weights_set_fact(weights, "robust", p->options.robust);
    gp_store_facts(weights, p);
}

gp_status gp_conclude(gp_trained *trained, gp_arena *arena, const gp_attempt *attempt,
                      const gp_weights *first, const gp_train_options *training, gp_error *error) {
    gp_fit *p = attempt->problem;
    const gp_model *model = p->model;
    gp_weights *weights = &trained->weights;
    gp_uncertainty *u = &trained->uncertainty;
    GP_TRY(gp_weights_init(weights, arena, model, error));
    GP_TRY(gp_uncertainty_find(u, arena, p, error));
    GP_TRY(gp_fit_reach(weights->seen, p, error));
    u->params = gp_copy(arena, u->params, u->count, sizeof *u->params);
    memcpy(weights->values, p->now->weights.values, model->weight_count * sizeof(double));
    weights->nets_set = true;
    weights->scaling = first->scaling;
    weights->net_scales = first->net_scales;
    for (size_t j = 0; j < p->layout->shared; j++) {
        weights->sd[p->layout->weights[j]] = u->sd[j];
        weights->notes[p->layout->weights[j]] = u->notes[j];
    }
    store_run_params(weights, p, u);
    const double seed = (double)training->seed;
    store_history(weights, attempt,
                  training->starts > 1 ? seed : gp_weights_fact(first, "seed", seed));
    store_stages(weights, attempt, first);
    GP_TRY(gp_arena_check(arena, error));
    return gp_give_verdict(trained, attempt, error);
}

gp_status gp_write_correlation(gp_writer *writer, const gp_trained *trained, const gp_model *model,
                               gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_uncertainty *u = &trained->uncertainty;
    const char **header = GP_NEW(&scratch, const char *, u->count + 1);
    GP_TRY(gp_arena_check(&scratch, error));
    header[0] = "name";
    for (size_t i = 0; i < u->count; i++)
        header[i + 1] = model->params[u->params[i]].name;
    GP_TRY(gp_writer_cells(writer, header, u->count + 1, error));
    for (size_t i = 0; i < u->count; i++)
        GP_TRY(gp_writer_rows(writer, header[i + 1], NULL, u->correlation + i * u->count, 1,
                              u->count, error));
    return GP_OK;
}
