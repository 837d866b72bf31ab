#include "model/weights.h"

#include <string.h>

gp_status gp_weights_init(gp_weights *weights, gp_arena *arena, const gp_model *model,
                          gp_error *error) {
    *weights = (gp_weights){
        .arena = arena,
        .values = GP_NEW(arena, double, model->weight_count),
        .sd = GP_NEW(arena, double, model->weight_count),
        .notes = GP_NEW(arena, const char *, model->weight_count),
        .net_scales = GP_NEW(arena, double, model->net_count),
        .scaling = GP_NEW(arena, gp_range, model->net_argument_count),
        .seen = GP_NEW(arena, gp_range, model->net_argument_count),
    };
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < model->weight_count; i++)
        weights->sd[i] = NAN;
    for (size_t i = 0; i < model->param_count; i++)
        weights->values[i] = model->params[i].guess;
    for (size_t i = 0; i < model->net_count; i++) {
        const gp_net *net = &model->nets[i];
        weights->net_scales[i] = net->scale;
        for (size_t j = 0; j < net->argument_count; j++) {
            weights->scaling[net->first_argument + j] = net->argument_ranges[j];
            weights->seen[net->first_argument + j] = (gp_range){-INFINITY, INFINITY};
        }
    }
    return GP_OK;
}

gp_status gp_weights_load(gp_weights *weights, gp_arena *arena, const gp_model *model,
                          const char *path, gp_error *error) {
    if (path) {
        gp_weights *sets = NULL;
        size_t count = 0;
        GP_TRY(gp_weights_read(&sets, &count, arena, model, path, error));
        if (count > 1)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s holds %zu sets of weights; 'train --iterations 0' picks the best",
                           strcmp(path, "-") == 0 ? "standard input" : path, count);
        *weights = sets[0];
    } else {
        GP_TRY(gp_weights_init(weights, arena, model, error));
    }
    if (model->net_count > 0 && !weights->nets_set)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "the network '%s' of %s has no weights; train it, and give them with -w",
                       model->nets[0].name, model->path);
    return GP_OK;
}

// The first of the sorted run parameters that is not before the run.
static size_t first_of_run(const gp_weights *weights, const char *run) {
    size_t low = 0, high = weights->run_param_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(weights->run_params[middle].run, run) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool gp_weights_for_run(double *params, const gp_weights *weights, const gp_model *model,
                        const char *run) {
    memcpy(params, weights->values, model->param_count * sizeof *params);
    if (!run)
        return false;
    const bool sorted = weights->run_params == weights->sorted_run_params;
    bool found = false;
    for (size_t i = sorted ? first_of_run(weights, run) : 0; i < weights->run_param_count; i++) {
        const gp_run_param *own = &weights->run_params[i];
        if (strcmp(own->run, run) == 0) {
            params[own->param] = own->estimate.value;
            found = true;
        } else if (sorted) {
            break;
        }
    }
    return found;
}

static gp_fact *fact_of(const gp_weights *weights, const char *name) {
    for (size_t i = 0; i < weights->fact_count; i++)
        if (strcmp(weights->facts[i].name, name) == 0)
            return &weights->facts[i];
    return NULL;
}

double gp_weights_fact(const gp_weights *weights, const char *name, double otherwise) {
    const gp_fact *fact = fact_of(weights, name);
    return fact ? fact->value : otherwise;
}

void gp_weights_set_fact(gp_weights *weights, const char *name, double value) {
    gp_fact *fact = fact_of(weights, name);
    if (fact) {
        fact->value = value;
        return;
    }
    const char *copy = gp_format(weights->arena, "%s", name);
    if (GP_RESERVE(weights->arena, weights->facts, weights->fact_count + 1))
        weights->facts[weights->fact_count++] = (gp_fact){copy, value};
}
