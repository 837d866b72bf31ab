// Works out which derivatives a system needs, and compiles them with the model's equations.
#include "ode/engine.h"

typedef struct {
    gp_system *system;
    gp_graph graph;
    gp_arena *scratch;
    bool nets_vary;
} builder;

static bool failed(const builder *b) {
    b->system->arena.failed |= b->scratch->failed;
    return b->system->arena.failed;
}

static bool *mark(builder *b, const gp_ref *roots, size_t count) {
    bool *used = GP_NEW(b->scratch, bool, b->graph.count);
    if (used)
        gp_graph_mark(used, &b->graph, roots, count);
    return used;
}

// Extends `flags` from nodes to all that is computed from them.
static void spread(bool *flags, const gp_graph *graph) {
    for (size_t ref = 0; ref < graph->count; ref++)
        for (size_t i = 0; i < graph->nodes[ref].count; i++)
            flags[ref] |= flags[graph->nodes[ref].arguments[i]];
}

static void find_reached(bool *reached, const builder *b, const gp_system_options *options) {
    const gp_model *model = b->system->model;
    const gp_graph *graph = &b->graph;
    for (size_t ref = 0; ref < graph->count; ref++) {
        const gp_node *node = &graph->nodes[ref];
        reached[ref] =
            (node->op == GP_OP_NET && b->nets_vary) || node->op == GP_OP_DELAY ||
            (node->op == GP_OP_PARAM && (b->nets_vary || model->params[node->index].per_run)) ||
            (node->op == GP_OP_STATE &&
             (options->derivatives == GP_BY_INPUTS ||
              (options->free_starts && options->free_starts[node->index])));
    }
    for (bool grew = true; grew;) {
        spread(reached, graph);
        grew = false;
        for (const gp_state *s = model->states; s != model->states + model->state_count; s++) {
            grew |= reached[s->derivative] && !reached[s->node];
            reached[s->node] |= reached[s->derivative];
        }
    }
}

static void choose_live_states(builder *b, const gp_system_options *options) {
    gp_system *system = b->system;
    const gp_model *model = system->model;
    bool *reached = GP_NEW(b->scratch, bool, b->graph.count);
    bool *felt = mark(b, options->observed, options->observed_count);
    size_t *live = GP_NEW(&system->arena, size_t, model->state_count);
    bool *params = GP_NEW(&system->arena, bool, model->param_count);
    bool *states = GP_NEW(&system->arena, bool, model->state_count);
    if (failed(b))
        return;
    find_reached(reached, b, options);
    for (bool grew = true; grew;) {
        grew = false;
        for (const gp_state *s = model->states; s != model->states + model->state_count; s++)
            if (felt[s->node] && !felt[s->derivative]) {
                gp_graph_mark(felt, &b->graph, &s->derivative, 1);
                grew = true;
            }
    }
    for (size_t i = 0; i < model->state_count; i++) {
        states[i] = felt[model->states[i].node];
        if (states[i] && reached[model->states[i].node])
            live[system->layout.live++] = i;
    }
    for (size_t i = 0; i < model->param_count; i++)
        params[i] = felt[model->params[i].node];
    system->layout.states = live;
    system->layout.felt = params;
    system->layout.felt_states = states;
}

static void lay_out_columns(builder *b) {
    const gp_model *model = b->system->model;
    gp_column_layout *layout = &b->system->layout;
    size_t *weights = GP_NEW(&b->system->arena, size_t, model->weight_count);
    if (failed(b))
        return;
    for (size_t i = model->param_count; b->nets_vary && i < model->weight_count; i++)
        weights[layout->shared++] = i;
    const size_t first_param = layout->shared;
    for (size_t i = 0; b->nets_vary && i < model->param_count; i++)
        if (!model->params[i].per_run)
            weights[layout->shared++] = i;
    for (size_t i = 0; i < model->param_count; i++)
        if (model->params[i].per_run)
            weights[layout->shared + layout->per_run++] = i;
    layout->weights = weights;
    layout->count = layout->shared + layout->per_run + layout->live;
    b->system->leaf_count = layout->shared + layout->per_run - first_param;
}

// A longer delay moves a smooth input back along its slope.
static void add_delay_terms(gp_ref *slopes, builder *b, const gp_ref *of, size_t count, gp_ref by) {
    const gp_model *model = b->system->model;
    gp_graph *graph = &b->graph;
    for (size_t d = 0; d < model->delay_count; d++) {
        const gp_delay *delay = &model->delays[d];
        gp_ref lengthening = GP_ZERO;
        gp_graph_derive(&lengthening, graph, &delay->seconds, 1, by);
        if (lengthening == GP_ZERO || model->inputs[delay->input].interpolation == GP_HOLD)
            continue;
        gp_ref *by_input = GP_NEW(b->scratch, gp_ref, count);
        if (!by_input)
            return;
        gp_graph_derive(by_input, graph, of, count, delay->node);
        const gp_node slope = {GP_OP_DELAY, .index = (uint32_t)(model->delay_count + d)};
        const gp_ref fall =
            gp_graph_binary(graph, GP_OP_MULTIPLY, gp_graph_add(graph, slope), lengthening);
        for (size_t i = 0; i < count; i++)
            slopes[i] = gp_graph_binary(graph, GP_OP_SUBTRACT, slopes[i],
                                        gp_graph_binary(graph, GP_OP_MULTIPLY, by_input[i], fall));
    }
}

typedef struct {
    const gp_ref *nodes;
    size_t count;
} node_list;

// What one gp_slopes computes: the values, and the derivatives of the rows by the columns.
typedef struct {
    node_list values, rows, columns;
    size_t state_columns; // they come first
    bool by_calls;        // the networks' calls are further columns
} request;

static void compile_slopes(gp_slopes *slopes, builder *b, request r) {
    gp_arena *arena = &b->system->arena;
    const bool *used = mark(b, r.rows.nodes, r.rows.count);
    gp_ref *column = GP_NEW(b->scratch, gp_ref, r.rows.count);
    gp_ref *roots = gp_copy(b->scratch, r.values.nodes, r.values.count, sizeof *roots);
    if (failed(b))
        return;
    for (gp_ref ref = 0; r.by_calls && ref < b->system->model->graph.count; ref++)
        if (used[ref] && b->graph.nodes[ref].op == GP_OP_NET &&
            GP_RESERVE(arena, slopes->call_nodes, slopes->call_count + 1))
            slopes->call_nodes[slopes->call_count++] = ref;
    slopes->column_count = r.columns.count + slopes->call_count;
    size_t root_count = r.values.count;
    for (uint32_t j = 0; j < slopes->column_count; j++) {
        const gp_ref by =
            j < r.columns.count ? r.columns.nodes[j] : slopes->call_nodes[j - r.columns.count];
        gp_graph_derive(column, &b->graph, r.rows.nodes, r.rows.count, by);
        const gp_node leaf = b->graph.nodes[by];
        if (leaf.op == GP_OP_PARAM)
            add_delay_terms(column, b, r.rows.nodes, r.rows.count, by);
        const bool by_log = leaf.op == GP_OP_PARAM && b->system->model->params[leaf.index].log;
        for (uint32_t i = 0; i < r.rows.count; i++) {
            if (column[i] == GP_ZERO)
                continue;
            if (!GP_RESERVE(arena, slopes->entries, slopes->entry_count + 1) ||
                !GP_RESERVE(b->scratch, roots, root_count + 1 + slopes->call_count))
                return;
            slopes->entries[slopes->entry_count++] = (gp_entry){i, j, 0};
            slopes->state_entry_count += j < r.state_columns;
            roots[root_count++] =
                by_log ? gp_graph_binary(&b->graph, GP_OP_MULTIPLY, column[i], by) : column[i];
        }
    }
    if (!GP_RESERVE(b->scratch, roots, root_count + slopes->call_count))
        return;
    // Asking for any slope of a call brings the backward pass that its weights' gradient needs.
    for (size_t k = 0; k < slopes->call_count; k++) {
        gp_node slope = b->graph.nodes[slopes->call_nodes[k]];
        slope.op = GP_OP_NET_SLOPE;
        roots[root_count++] = gp_graph_add(&b->graph, slope);
    }
    gp_tape_compile(&slopes->routine, &b->system->tape, &b->graph, roots, root_count);
    for (size_t e = 0; !failed(b) && e < slopes->entry_count; e++)
        slopes->entries[e].slot = slopes->routine.results[r.values.count + e];
}

// The expression whose sign decides a condition, or GP_ZERO if the node is none.
static gp_ref surface_of(gp_graph *graph, gp_ref ref) {
    const gp_node node = graph->nodes[ref];
    if (node.op == GP_OP_LESS || node.op == GP_OP_LESS_EQUAL)
        return gp_graph_binary(graph, GP_OP_SUBTRACT, node.arguments[0], node.arguments[1]);
    return node.op == GP_OP_SIGN ? node.arguments[0] : GP_ZERO;
}

static bool reads(builder *b, gp_ref root, gp_op first, gp_op last) {
    const bool *used = mark(b, &root, 1);
    for (gp_ref ref = 0; used && ref <= root; ref++)
        if (used[ref] && b->graph.nodes[ref].op >= first && b->graph.nodes[ref].op <= last)
            return true;
    return false;
}

// A condition that is linear in the time changes at a known moment. Steps end there, so that none
// passes over a short pulse.
static void compile_moments(builder *b, const gp_ref *rates) {
    gp_system *system = b->system;
    gp_graph *graph = &b->graph;
    const gp_ref time = gp_graph_add(graph, (gp_node){.op = GP_OP_TIME});
    const size_t nodes = graph->count;
    const bool *used = mark(b, rates, system->model->state_count);
    gp_ref *moments = GP_NEW(b->scratch, gp_ref, nodes);
    for (gp_ref ref = 0; !failed(b) && used[time] && ref < nodes; ref++) {
        const gp_ref surface = used[ref] ? surface_of(graph, ref) : GP_ZERO;
        if (surface == GP_ZERO || reads(b, surface, GP_OP_STATE, GP_OP_DELAY))
            continue;
        gp_ref slope = GP_ZERO;
        gp_graph_derive(&slope, graph, &surface, 1, time);
        if (slope != GP_ZERO && !reads(b, slope, GP_OP_TIME, GP_OP_TIME))
            moments[system->moment_count++] = gp_graph_binary(
                graph, GP_OP_SUBTRACT, time, gp_graph_binary(graph, GP_OP_DIVIDE, surface, slope));
    }
    gp_tape_compile(&system->moments, &system->tape, graph, moments, system->moment_count);
}

// Appends to the rates a sum that changes with every condition, and returns the expressions of
// states whose signs decide them.
static gp_ref *find_switches(gp_ref *rates, builder *b) {
    gp_system *system = b->system;
    gp_graph *graph = &b->graph;
    const size_t states = system->model->state_count, nodes = graph->count;
    const bool *used = mark(b, rates, states);
    bool *moving = GP_NEW(b->scratch, bool, nodes);
    gp_ref *surfaces = GP_NEW(b->scratch, gp_ref, nodes);
    if (failed(b))
        return NULL;
    for (size_t i = 0; i < states; i++)
        moving[system->model->states[i].node] = true;
    spread(moving, graph);
    for (gp_ref ref = 0; ref < nodes; ref++) {
        const gp_ref surface = used[ref] && moving[ref] ? surface_of(graph, ref) : GP_ZERO;
        if (surface == GP_ZERO)
            continue;
        surfaces[system->surface_count++] = surface;
        const gp_ref weight = gp_graph_constant(graph, cbrt(1.5 + (double)ref));
        rates[states] = gp_graph_binary(graph, GP_OP_ADD, rates[states],
                                        gp_graph_binary(graph, GP_OP_MULTIPLY, weight, ref));
    }
    return surfaces;
}

static size_t leaf_param(const gp_system *system, size_t leaf) {
    const gp_column_layout *layout = &system->layout;
    return layout->weights[layout->shared + layout->per_run - system->leaf_count + leaf];
}

static gp_ref channel_node(const gp_model *model, size_t channel) {
    return channel < model->input_count ? model->inputs[channel].node
                                        : model->delays[channel - model->input_count].node;
}

static void note_smooth_params(const builder *b, const gp_slopes *slopes, bool *smooth) {
    for (size_t e = slopes->state_entry_count; e < slopes->entry_count; e++) {
        const size_t leaf = slopes->entries[e].column - b->system->layout.live;
        if (leaf < b->system->leaf_count)
            smooth[leaf_param(b->system, leaf)] = true;
    }
}

static void compile_derivatives(builder *b, const gp_system_options *options, const gp_ref *rates,
                                const gp_ref *delays, const gp_ref *surfaces) {
    gp_system *system = b->system;
    const gp_model *model = system->model;
    gp_column_layout *layout = &system->layout;
    const bool by_weights = options->derivatives == GP_BY_WEIGHTS;
    choose_live_states(b, options);
    if (by_weights)
        lay_out_columns(b);
    else
        system->leaf_count = system->channel_count;
    const size_t live = layout->live, count = live + system->leaf_count;
    gp_ref *columns = GP_NEW(b->scratch, gp_ref, count), *rows = GP_NEW(b->scratch, gp_ref, live);
    bool *smooth = GP_NEW(&system->arena, bool, model->param_count);
    if (failed(b))
        return;
    for (size_t i = 0; i < live; i++) {
        columns[i] = model->states[layout->states[i]].node;
        rows[i] = rates[layout->states[i]];
    }
    for (size_t i = 0; i < system->leaf_count; i++)
        columns[live + i] =
            by_weights ? model->params[leaf_param(system, i)].node : channel_node(model, i);
    const node_list all = {columns, count}, conditions = {surfaces, system->surface_count};
    compile_slopes(&system->rate_slopes, b,
                   (request){.values = {rates, model->state_count},
                             .rows = {rows, live},
                             .columns = all,
                             .state_columns = live,
                             .by_calls = b->nets_vary});
    compile_slopes(&system->observed_slopes, b,
                   (request){.rows = {options->observed, options->observed_count},
                             .columns = all,
                             .state_columns = live,
                             .by_calls = b->nets_vary});
    if (!by_weights)
        return;
    compile_slopes(
        &system->delay_slopes, b,
        (request){.rows = {delays, model->delay_count}, .columns = all, .state_columns = live});
    compile_slopes(&system->surface_slopes, b,
                   (request){.values = conditions,
                             .rows = conditions,
                             .columns = {columns, live},
                             .state_columns = live});
    note_smooth_params(b, &system->rate_slopes, smooth);
    note_smooth_params(b, &system->observed_slopes, smooth);
    note_smooth_params(b, &system->delay_slopes, smooth);
    layout->smooth = smooth;
}

// Sites move while routines are added, so calls get theirs last.
static void find_call_sites(gp_slopes *slopes, builder *b) {
    slopes->calls = GP_NEW(&b->system->arena, const gp_site *, slopes->call_count);
    for (size_t k = 0; !failed(b) && k < slopes->call_count; k++)
        slopes->calls[k] =
            gp_tape_net_site(&b->system->tape, &b->graph.nodes[slopes->call_nodes[k]]);
}

void gp_system_compile(gp_system *system, const gp_system_options *options) {
    GP_SCRATCH(scratch);
    const gp_model *model = system->model;
    const size_t n = model->state_count;
    builder b = {system, .scratch = &scratch,
                 .nets_vary = options->derivatives == GP_BY_WEIGHTS && !options->fixed_weights};
    gp_graph_copy(&b.graph, &scratch, &model->graph);
    gp_tape_init(&system->tape, &system->arena, model);
    gp_ref *rates = GP_NEW(&scratch, gp_ref, n + 1), *states = GP_NEW(&scratch, gp_ref, n);
    gp_ref *delays = GP_NEW(&scratch, gp_ref, model->delay_count);
    if (failed(&b))
        return;
    for (size_t i = 0; i < n; i++) {
        rates[i] = model->states[i].derivative;
        states[i] = model->states[i].node;
    }
    for (size_t d = 0; d < model->delay_count; d++)
        delays[d] = model->delays[d].seconds;
    const gp_ref *surfaces = find_switches(rates, &b);
    if (failed(&b))
        return;
    gp_tape *tape = &system->tape;
    gp_tape_compile(&system->rates, tape, &b.graph, rates, n + 1);
    gp_tape_compile(&system->observed, tape, &b.graph, options->observed, options->observed_count);
    gp_tape_compile(&system->delays, tape, &b.graph, delays, model->delay_count);
    compile_moments(&b, rates);
    compile_slopes(&system->jacobian, &b,
                   (request){.rows = {rates, n}, .columns = {states, n}, .state_columns = n});
    if (options->derivatives != GP_BY_NOTHING)
        compile_derivatives(&b, options, rates, delays, surfaces);
    find_call_sites(&system->rate_slopes, &b);
    find_call_sites(&system->observed_slopes, &b);
}
