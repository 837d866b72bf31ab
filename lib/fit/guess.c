#include "fit/guess.h"

#include "fit/misfit.h"
#include "fit/reach.h"
#include "fit/shooting.h"
#include "numeric/random.h"

#include <string.h>

static double draw_param(const gp_param *param, gp_random *random) {
    const gp_range range = param->range;
    const double share = gp_random_uniform(random), normal = gp_random_normal(random);
    if (param->prior > 0)
        return param->log ? param->guess * exp(param->prior * normal)
                          : param->guess + param->prior * normal;
    if (!gp_range_finite(range))
        return param->guess * exp(normal);
    // Bounds that span decades say that the order of magnitude is not known.
    if (range.low > 0 && (param->log || range.high > 30 * range.low))
        return range.low * pow(range.high / range.low, share);
    return range.low + (range.high - range.low) * share;
}

// Hidden units start in their nearly linear range and the output near 0, so that the first model
// is the physics alone.
static void draw_net(double *w, const gp_net *net, gp_random *random) {
    size_t inputs = net->argument_count;
    for (size_t layer = 0; layer <= net->layer_count; layer++) {
        const bool hidden = layer < net->layer_count;
        const size_t units = hidden ? net->layer_sizes[layer] : 1;
        const double bound = (hidden ? 1.2 : 0.1) / sqrt((double)inputs + 1);
        for (size_t i = 0; i < units * (inputs + 1); i++)
            *w++ = bound * (2 * gp_random_uniform(random) - 1);
        inputs = units;
    }
}

void gp_guess_draw(gp_weights *weights, const gp_model *model, uint64_t seed, size_t start) {
    gp_random random = gp_random_stream(seed, start);
    for (size_t k = 0; k < model->net_count; k++)
        draw_net(weights->values + model->nets[k].first_weight, &model->nets[k], &random);
    for (size_t i = 0; start > 0 && i < model->param_count; i++)
        weights->values[i] = draw_param(&model->params[i], &random);
    weights->nets_set = true;
}

gp_status gp_fit_reach(gp_range *reach, const gp_fit *p, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_model *model = p->model;
    gp_net_uses uses;
    GP_TRY(gp_net_uses_find(&uses, &scratch, model, p->data->signals.nodes,
                            p->data->signals.columns.count, true, error));
    size_t longest = 0;
    for (size_t k = 0; k < p->piece_count; k++)
        longest = p->pieces[k].rows > longest ? p->pieces[k].rows : longest;
    double *values = GP_NEW(&scratch, double, (longest * uses.count));
    const gp_range *empty = gp_reach_create(&scratch, model);
    GP_TRY(gp_arena_check(&scratch, error));
    memcpy(reach, empty, model->net_argument_count * sizeof *reach);
    if (uses.count == 0)
        return GP_OK;
    gp_system *system = NULL;
    GP_TRY(gp_system_create(&system, model,
                            &(gp_system_options){uses.nodes, .observed_count = uses.count}, error));
    gp_system_bind(system, &p->now->weights);
    for (size_t k = 0; k < p->piece_count; k++) {
        gp_track track = p->now->tracks[k];
        track.observed = values;
        gp_observe(system, &track, 1);
        gp_reach_widen(reach, &uses, values, uses.count, track.rows);
    }
    gp_system_free(system);
    return GP_OK;
}

// Puts what the record has of a state in place of the simulation's values.
static void impose_record(const gp_fit *p, size_t state) {
    const size_t n = p->model->state_count;
    size_t column = p->data->signals.states[state];
    for (size_t o = 0; o < p->model->output_count; o++)
        if (p->model->outputs[o].node == p->model->states[state].node && p->sensors[o].count > 0)
            column = p->data->signals.outputs[o];
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_track *track = &p->now->tracks[k];
        const gp_run *run = gp_piece_run(p, k);
        double latest = NAN;
        for (size_t row = 0, cells = 0; row < track->rows; row++) {
            const double cell = gp_data_cell(p->data, run, p->pieces[k].row + row, column);
            cells += !isnan(cell);
            latest = isnan(cell) ? latest : cell;
            if (cells > 1 || !isnan(cell))
                track->states[row * n + state] = latest;
        }
    }
}

gp_status gp_guess_scaling(gp_weights *weights, const gp_model *model, const gp_data *data,
                           gp_pool *pool, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t count = model->net_argument_count;
    const gp_range *declared = gp_copy(&scratch, weights->scaling, count, sizeof *declared);
    gp_range *reach = GP_NEW(&scratch, gp_range, count);
    GP_TRY(gp_arena_check(&scratch, error));
    bool complete = true;
    for (size_t i = 0; i < count; i++)
        if (!gp_range_finite(declared[i])) {
            weights->scaling[i] = (gp_range){-1, 1};
            complete = false;
        }
    if (complete)
        return GP_OK;
    // Short windows from measured starts keep a poor model near the record.
    GP_OWNED_FIT(p);
    const gp_fit_options options = {
        .window = gp_longest_run(data) / 8, .fixed_weights = true, .pool = pool};
    GP_TRY(gp_fit_create(&p, model, data, weights, &options, error));
    gp_fit_set_horizon(p, 1);
    gp_simulate_now(p);
    GP_TRY(gp_fit_check_memory(p, error));
    for (size_t i = 0; i < model->state_count; i++)
        impose_record(p, i);
    GP_TRY(gp_fit_reach(reach, p, error));
    for (size_t i = 0; i < count; i++) {
        if (gp_range_finite(declared[i]) || !gp_range_finite(reach[i]))
            continue;
        const double spare = reach[i].high > reach[i].low ? 0 : fmax(1, fabs(reach[i].low));
        weights->scaling[i] = (gp_range){reach[i].low - spare, reach[i].high + spare};
    }
    return GP_OK;
}
