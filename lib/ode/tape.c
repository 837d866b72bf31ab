#include "ode/tape.h"

#include <string.h>

// What is known of a node while one routine is compiled.
typedef struct {
    uint32_t uses;
    bool varies;      // from one evaluation to the next
    bool absorbed;    // another node's instruction computes it
    gp_ref companion; // the product that a sum absorbs, or the partner of a sine or cosine
} node_plan;

typedef struct {
    gp_tape *tape;
    const gp_graph *graph;
    node_plan *plans;
    gp_routine *routine; // where instructions go now
} compiler;

static gp_slot take_slots(gp_tape *tape, size_t count) {
    tape->slot_count += count;
    return (gp_slot)(tape->slot_count - count);
}

void gp_tape_init(gp_tape *tape, gp_arena *arena, const gp_model *model) {
    *tape = (gp_tape){.arena = arena, .model = model, .slot_count = 1};
    tape->time = take_slots(tape, 1);
    tape->states = take_slots(tape, model->state_count);
    tape->channels = take_slots(tape, model->input_count + model->delay_count);
    tape->delay_slopes = take_slots(tape, model->delay_count);
    tape->params = take_slots(tape, model->param_count);
}

static void emit(const compiler *c, gp_instruction instruction) {
    gp_routine *routine = c->routine;
    if (GP_RESERVE(c->tape->arena, routine->instructions, routine->count + 1))
        routine->instructions[routine->count++] = instruction;
}

static gp_slot leaf_slot(gp_tape *tape, const gp_node *node) {
    switch (node->op) {
    case GP_OP_TIME:
        return tape->time;
    case GP_OP_STATE:
        return tape->states + node->index;
    case GP_OP_INPUT:
        return tape->channels + node->index;
    case GP_OP_DELAY:
        return tape->channels + (gp_slot)tape->model->input_count + node->index;
    case GP_OP_PARAM:
        return tape->params + node->index;
    default: {
        const gp_slot slot = take_slots(tape, 1);
        if (GP_RESERVE(tape->arena, tape->constants, tape->constant_count + 1))
            tape->constants[tape->constant_count++] = (gp_slot_value){slot, node->value};
        return slot;
    }
    }
}

static gp_slot own_slot(gp_tape *tape, gp_ref node) {
    if (!tape->slots[node])
        tape->slots[node] = take_slots(tape, 1);
    return tape->slots[node];
}

// Tables often share their breakpoints, and then share the search too.
static bool same_callee(const gp_model *model, const gp_site *a, const gp_site *b) {
    if (a->code != GP_DO_LOCATE)
        return a->index == b->index;
    const gp_table *first = &model->tables[a->index], *second = &model->tables[b->index];
    const size_t size = first->sizes[a->axis];
    return size == second->sizes[b->axis] &&
           memcmp(first->axes[a->axis], second->axes[b->axis], size * sizeof(double)) == 0;
}

// Finds the site or adds it with `slots` slots. NULL if memory ran out.
static gp_site *find_site(gp_tape *tape, gp_site wanted, size_t slots) {
    for (gp_site *site = tape->sites; site != tape->sites + tape->site_count; site++)
        if (site->code == wanted.code && site->count == wanted.count &&
            memcmp(site->arguments, wanted.arguments, wanted.count * sizeof(gp_slot)) == 0 &&
            same_callee(tape->model, site, &wanted))
            return site;
    wanted.arguments = gp_copy(tape->arena, wanted.arguments, wanted.count, sizeof(gp_slot));
    if (!GP_RESERVE(tape->arena, tape->sites, tape->site_count + 1))
        return NULL;
    wanted.first = take_slots(tape, slots);
    tape->sites[tape->site_count] = wanted;
    return &tape->sites[tape->site_count++];
}

// Emits a site's instruction unless this routine has it already.
static void emit_once(const compiler *c, const gp_site *site, uint32_t code,
                      const gp_routine **emitted_in) {
    if (*emitted_in != c->routine)
        emit(c, (gp_instruction){code, site->first, site->arguments[0], 0,
                                 (gp_slot)(site - c->tape->sites)});
    *emitted_in = c->routine;
}

static void compile_table(const compiler *c, gp_ref ref) {
    gp_tape *tape = c->tape;
    const gp_node *node = &c->graph->nodes[ref];
    gp_slot cells[GP_MOST_TABLE_AXES];
    for (size_t axis = 0; axis < node->count; axis++) {
        const gp_site wanted = {GP_DO_LOCATE, node->index, axis,
                                &tape->slots[node->arguments[axis]], .count = 1};
        gp_site *site = find_site(tape, wanted, GP_CELL_SLOTS);
        if (!site)
            return;
        emit_once(c, site, GP_DO_LOCATE, &site->computed_in);
        cells[axis] = site->first;
    }
    const gp_site wanted = {GP_OP_TABLE, node->index, 0, cells, .count = node->count};
    const gp_site *site = find_site(tape, wanted, 1 + ((size_t)1 << node->count));
    if (site)
        emit(c, (gp_instruction){node->op, own_slot(tape, ref), node->axis, 0,
                                 (gp_slot)(site - tape->sites)});
}

static void compile_net(const compiler *c, gp_ref ref) {
    gp_tape *tape = c->tape;
    const gp_node *node = &c->graph->nodes[ref];
    const gp_net *net = &tape->model->nets[node->index];
    gp_site wanted = {GP_OP_NET, node->index, .count = node->count, .units = gp_net_units(net)};
    wanted.arguments = GP_NEW(tape->arena, gp_slot, node->count);
    if (!wanted.arguments)
        return;
    for (size_t i = 0; i < node->count; i++)
        wanted.arguments[i] = tape->slots[node->arguments[i]];
    gp_site *site = find_site(tape, wanted, 2 * wanted.units);
    if (!site)
        return;
    emit_once(c, site, GP_OP_NET, &site->computed_in);
    tape->slots[ref] = site->first + (gp_slot)site->units - 1;
    if (node->op == GP_OP_NET_SLOPE) {
        emit_once(c, site, GP_OP_NET_SLOPE, &site->derived_in);
        tape->slots[ref] += 1 + node->axis;
    }
}

const gp_site *gp_tape_net_site(const gp_tape *tape, const gp_node *call) {
    for (const gp_site *site = tape->sites; site != tape->sites + tape->site_count; site++) {
        bool same = site->code == GP_OP_NET && site->index == call->index;
        for (size_t i = 0; same && i < call->count; i++)
            same = site->arguments[i] == tape->slots[call->arguments[i]];
        if (same)
            return site;
    }
    return NULL;
}

static void compile_arithmetic(const compiler *c, gp_ref ref) {
    gp_tape *tape = c->tape;
    const gp_node *node = &c->graph->nodes[ref];
    const gp_ref companion = c->plans[ref].companion;
    gp_slot in[3] = {0};
    for (size_t i = 0; i < node->count; i++)
        in[i] = tape->slots[node->arguments[i]];
    const gp_slot out = own_slot(tape, ref);
    if (!companion) {
        emit(c, (gp_instruction){node->op, out, in[0], in[1], in[2]});
    } else if (node->count == 1) {
        const gp_slot other = own_slot(tape, companion);
        const bool sine = node->op == GP_OP_SIN;
        emit(c, (gp_instruction){GP_DO_SIN_COS, sine ? out : other, in[0], sine ? other : out, 0});
    } else {
        const gp_ref *factors = c->graph->nodes[companion].arguments;
        const bool first = node->arguments[0] == companion;
        const uint32_t code = node->op == GP_OP_ADD ? GP_DO_MULTIPLY_ADD
                              : first               ? GP_DO_MULTIPLY_SUBTRACT
                                                    : GP_DO_SUBTRACT_PRODUCT;
        emit(c, (gp_instruction){code, out, tape->slots[factors[0]], tape->slots[factors[1]],
                                 in[first]});
    }
}

static void compile_node(const compiler *c, gp_ref ref) {
    const gp_node *node = &c->graph->nodes[ref];
    if (node->count == 0)
        c->tape->slots[ref] = leaf_slot(c->tape, node);
    else if (node->op == GP_OP_TABLE || node->op == GP_OP_TABLE_SLOPE)
        compile_table(c, ref);
    else if (node->op == GP_OP_NET || node->op == GP_OP_NET_SLOPE)
        compile_net(c, ref);
    else
        compile_arithmetic(c, ref);
}

// Lets a sum absorb a product that nothing else uses, and a sine the cosine of the same angle.
static void pair_nodes(const compiler *c, gp_ref *wave_of) {
    for (gp_ref ref = 0; ref < c->graph->count; ref++) {
        const gp_node *node = &c->graph->nodes[ref];
        node_plan *plan = &c->plans[ref];
        if (!plan->uses || !plan->varies)
            continue;
        if (node->op == GP_OP_SIN || node->op == GP_OP_COS) {
            const gp_ref earlier = wave_of[node->arguments[0]];
            wave_of[node->arguments[0]] = ref;
            plan->absorbed = earlier != 0;
            if (earlier)
                c->plans[earlier].companion = ref;
        }
        if (node->op != GP_OP_ADD && node->op != GP_OP_SUBTRACT)
            continue;
        for (size_t i = 0; i < 2 && !plan->companion; i++) {
            node_plan *term = &c->plans[node->arguments[i]];
            if (c->graph->nodes[node->arguments[i]].op == GP_OP_MULTIPLY && term->uses == 1 &&
                term->varies) {
                term->absorbed = true;
                plan->companion = node->arguments[i];
            }
        }
    }
}

void gp_tape_compile(gp_routine *routine, gp_tape *tape, const gp_graph *graph, const gp_ref *roots,
                     size_t count) {
    GP_SCRATCH(scratch);
    compiler c = {tape, graph, GP_NEW(&scratch, node_plan, graph->count), routine};
    gp_ref *wave_of = GP_NEW(&scratch, gp_ref, graph->count);
    *routine = (gp_routine){.results = GP_NEW(tape->arena, gp_slot, count)};
    tape->arena->failed |= scratch.failed;
    if (!GP_RESERVE(tape->arena, tape->slots, graph->count))
        return;
    for (size_t i = 0; i < count; i++)
        c.plans[roots[i]].uses++;
    for (size_t ref = graph->count; ref-- > 0;)
        for (size_t i = 0; c.plans[ref].uses && i < graph->nodes[ref].count; i++)
            c.plans[graph->nodes[ref].arguments[i]].uses++;
    for (gp_ref ref = 0; ref < graph->count; ref++) {
        const gp_node *node = &graph->nodes[ref];
        const bool input = node->op == GP_OP_INPUT || node->op == GP_OP_DELAY;
        routine->reads_inputs |= input && c.plans[ref].uses;
        routine->has_edges |=
            c.plans[ref].uses && (node->op == GP_OP_SQRT || node->op == GP_OP_POWER);
        c.plans[ref].varies = input || node->op == GP_OP_TIME || node->op == GP_OP_STATE;
        for (size_t i = 0; i < node->count; i++)
            c.plans[ref].varies |= c.plans[node->arguments[i]].varies;
    }
    pair_nodes(&c, wave_of);
    for (gp_ref ref = 0; ref < graph->count; ref++) {
        const node_plan *plan = &c.plans[ref];
        c.routine = plan->varies ? routine : &tape->setup;
        if (plan->uses && !plan->absorbed && (plan->varies || !tape->slots[ref]))
            compile_node(&c, ref);
    }
    for (size_t i = 0; i < count; i++)
        routine->results[i] = tape->slots[roots[i]];
}
