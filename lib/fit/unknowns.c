// What each unknown stands for, and its bounds, scale and prior.
#include "fit/problem.h"

#include <string.h>

static double encode_param(const gp_param *param, double value) {
    value = fmin(fmax(value, param->range.low), param->range.high);
    return !param->log ? value : value > 0 ? log(value) : log(param->guess);
}

static void describe_param(gp_unknown *unknown, double *scale, const gp_param *param) {
    const gp_range range = param->range;
    unknown->low = !param->log ? range.low : range.low > 0 ? log(range.low) : -INFINITY;
    unknown->high = param->log ? log(range.high) : range.high;
    unknown->guess = encode_param(param, param->guess);
    unknown->prior = param->prior > 0 ? 1 / (param->prior * param->prior) : 0;
    unknown->logarithm = param->log;
    const double width = range.high - range.low;
    *scale = param->log          ? 1
             : param->prior > 0  ? fmax(param->prior, fmin(fabs(param->guess), width))
             : param->guess != 0 ? fmin(fabs(param->guess), width)
                                 : width / 4;
    unknown->floating = !isfinite(*scale);
}

static void describe_weight(gp_fit *p, size_t j, size_t weight) {
    const gp_model *model = p->model;
    if (weight < model->param_count)
        describe_param(&p->unknowns[j], &p->scales[j], &model->params[weight]);
    for (size_t k = 0; k < model->net_count; k++)
        if (weight >= model->nets[k].first_weight)
            p->unknowns[j].net = k;
}

// The output that is this state as it is, or SIZE_MAX.
static size_t sensor_of(const gp_model *model, size_t state) {
    for (size_t o = 0; o < model->output_count; o++)
        if (model->outputs[o].node == model->states[state].node)
            return o;
    return SIZE_MAX;
}

// The state's first value in the window, from its column or its sensor.
static double guess_start(const gp_fit *p, const gp_fit_window *window, size_t state) {
    const gp_data_run *run = &p->data->runs[window->run];
    const size_t o = sensor_of(p->model, state);
    if (window->row == 0 && run->exact[state])
        return run->start[state];
    for (size_t row = window->row; row < window->row + window->rows; row++) {
        double value = gp_data_cell(p->data, &run->source, row, p->data->signals.states[state]);
        if (isnan(value) && o != SIZE_MAX)
            value = run->measured[row * p->model->output_count + o];
        if (!isnan(value))
            return value;
    }
    return run->start[state];
}

// Whether the expression is the state times positive constants and parameters.
static bool is_multiple(const gp_graph *graph, gp_ref ref, gp_ref state) {
    const gp_node *node = &graph->nodes[ref];
    for (size_t i = 0; node->op == GP_OP_MULTIPLY && i < 2; i++) {
        const gp_node *factor = &graph->nodes[node->arguments[i]];
        if (factor->op == GP_OP_PARAM || (factor->op == GP_OP_CONSTANT && factor->value > 0))
            return is_multiple(graph, node->arguments[1 - i], state);
    }
    return ref == state;
}

// A state whose root the rates take, under no condition, cannot start below 0, even if noise puts
// its first measurement there. Returns a flag for each state.
static bool *find_rooted_states(gp_fit *p) {
    const gp_model *model = p->model;
    bool *rooted = GP_NEW(&p->arena, bool, model->state_count);
    bool *taken = GP_NEW(&p->arena, bool, model->graph.count);
    if (p->arena.failed)
        return NULL;
    for (size_t i = 0; i < model->state_count; i++)
        taken[model->states[i].derivative] = true;
    for (size_t ref = model->graph.count; ref-- > 0;) {
        const gp_node *node = &model->graph.nodes[ref];
        for (size_t i = 0; taken[ref] && node->op != GP_OP_IF && i < node->count; i++)
            taken[node->arguments[i]] = true;
        const bool root = taken[ref] && (node->op == GP_OP_SQRT || node->op == GP_OP_POWER);
        const gp_node *power = root ? &model->graph.nodes[node->arguments[node->count - 1]] : NULL;
        if (!root || (power->op == GP_OP_CONSTANT && power->value == floor(power->value)))
            continue;
        for (size_t i = 0; i < model->state_count; i++)
            rooted[i] |= is_multiple(&model->graph, node->arguments[0], model->states[i].node);
    }
    return rooted;
}

static void describe_start(gp_fit *p, size_t w, size_t live, const bool *rooted) {
    const size_t i = p->layout->states[live], j = gp_start_unknowns(p, w) + live;
    const gp_range range = p->model->states[i].range;
    const gp_fit_window *window = &p->windows[w];
    gp_unknown *unknown = &p->unknowns[j];
    unknown->guess = p->start_guesses[w * p->model->state_count + i];
    unknown->fixed = window->row == 0 && p->data->runs[window->run].exact[i];
    if (rooted[i] && !unknown->fixed) {
        unknown->low = 0;
        unknown->guess = fmax(unknown->guess, 0);
    }
    unknown->floating = !gp_range_finite(range);
    p->scales[j] = (range.high - range.low) / 2;
    unknown->prior = unknown->floating ? 0 : 1 / (p->scales[j] * p->scales[j]);
}

void gp_unknowns_describe(gp_fit *p, const gp_weights *weights) {
    const gp_column_layout *layout = p->layout;
    const size_t n = p->model->state_count;
    const bool *rooted = find_rooted_states(p);
    if (!rooted)
        return;
    for (size_t j = 0; j < p->unknown_count; j++) {
        p->unknowns[j] = (gp_unknown){-INFINITY, INFINITY, .net = SIZE_MAX};
        p->scales[j] = 1;
    }
    for (size_t j = 0; j < layout->shared; j++)
        describe_weight(p, j, layout->weights[j]);
    for (size_t r = 0; r < p->data->run_count; r++)
        for (size_t k = 0; k < layout->per_run; k++)
            describe_weight(p, gp_run_unknowns(p, r) + k, layout->weights[layout->shared + k]);
    for (size_t w = 0; w < p->window_count; w++) {
        for (size_t i = 0; i < n; i++)
            p->start_guesses[w * n + i] = guess_start(p, &p->windows[w], i);
        for (size_t live = 0; live < layout->live; live++)
            describe_start(p, w, live, rooted);
    }
    for (size_t j = 0; j < p->unknown_count; j++)
        p->now->unknowns[j] = p->unknowns[j].guess;
    gp_unknowns_encode(p->now->unknowns, p, weights);
    for (size_t j = 0; j < p->unknown_count; j++) {
        p->unknowns[j].anchor = p->now->unknowns[j];
        p->scales[j] = p->unknowns[j].floating ? 1 : p->scales[j];
    }
}

void gp_unknowns_encode(double *unknowns, const gp_fit *p, const gp_weights *weights) {
    const gp_column_layout *layout = p->layout;
    const gp_model *model = p->model;
    for (size_t j = 0; j < layout->shared; j++) {
        const size_t i = layout->weights[j];
        unknowns[j] = i < model->param_count ? encode_param(&model->params[i], weights->values[i])
                                             : weights->values[i];
    }
    for (size_t r = 0; layout->per_run && r < p->data->run_count; r++) {
        double *params = p->trial->params;
        gp_weights_for_run(params, weights, model, p->data->runs[r].source.label);
        for (size_t k = 0; k < layout->per_run; k++) {
            const size_t i = layout->weights[layout->shared + k];
            unknowns[gp_run_unknowns(p, r) + k] = encode_param(&model->params[i], params[i]);
        }
    }
}

static double decode(const gp_fit *p, const gp_fit_point *point, size_t j) {
    return p->unknowns[j].logarithm ? exp(point->unknowns[j]) : point->unknowns[j];
}

static void decode_start(double *states, const gp_fit *p, const gp_fit_point *point, size_t w) {
    const size_t n = p->model->state_count;
    memcpy(states, p->start_guesses + w * n, n * sizeof *states);
    for (size_t live = 0; live < p->layout->live; live++)
        states[p->layout->states[live]] = point->unknowns[gp_start_unknowns(p, w) + live];
}

void gp_unknowns_decode(gp_fit_point *point, const gp_fit *p) {
    const gp_column_layout *layout = p->layout;
    const size_t params = p->model->param_count;
    for (size_t j = 0; j < layout->shared; j++)
        point->weights.values[layout->weights[j]] = decode(p, point, j);
    for (size_t r = 0; r < p->data->run_count; r++) {
        memcpy(point->params + r * params, point->weights.values, params * sizeof(double));
        for (size_t k = 0; k < layout->per_run; k++)
            point->params[r * params + layout->weights[layout->shared + k]] =
                decode(p, point, gp_run_unknowns(p, r) + k);
    }
    for (size_t w = 0; w < p->window_count; w++)
        decode_start(point->tracks[p->windows[w].first_piece].states, p, point, w);
}

void gp_fit_get_start(double *states, const gp_fit *problem, size_t window) {
    decode_start(states, problem, problem->now, window);
}

void gp_fit_set_start(gp_fit *problem, size_t window, const double *states) {
    for (size_t live = 0; live < problem->layout->live; live++) {
        const size_t j = gp_start_unknowns(problem, window) + live;
        if (!problem->unknowns[j].fixed)
            problem->now->unknowns[j] = states[problem->layout->states[live]];
    }
}

gp_pull gp_unknown_pull(const gp_fit *problem, size_t j) {
    const gp_unknown *unknown = &problem->unknowns[j];
    const double unit = 1 / (problem->scales[j] * problem->scales[j]);
    const double pull = (1 - problem->tau) * unit;
    // A start that no measurement feels must still be determined.
    const double prior = unknown->net != SIZE_MAX             ? problem->decays[unknown->net]
                         : j >= gp_start_unknowns(problem, 0) ? unknown->prior + 1e-6 * unit
                                                              : unknown->prior;
    const double precision = pull + prior;
    return (gp_pull){precision > 0 ? (pull * unknown->anchor + prior * unknown->guess) / precision
                                   : 0,
                     precision};
}

double gp_unknown_size(const gp_fit *problem, size_t j) {
    const gp_unknown *unknown = &problem->unknowns[j];
    const bool plain_param =
        unknown->net == SIZE_MAX && !unknown->logarithm && j < gp_start_unknowns(problem, 0);
    const double value = fmin(fabs(problem->now->unknowns[j]), unknown->high - unknown->low);
    return plain_param ? fmax(problem->scales[j], value) : problem->scales[j];
}
