// Forward derivatives. Once the states are known, each step's own derivatives are independent,
// so lanes take consecutive steps or rows. Only the recursion S <- A S + B goes step by step,
// with vectors along the columns.
#include "numeric/product.h"
#include "ode/lanes.h"

#include <string.h>

// Inside, each network's columns are padded, and the parameters and starts come last.
typedef struct gp_sweep_memory {
    size_t *net_columns, tail, width;
    double *now, *next;    // live x width
    double *jacobian;      // observed x the layout's padded columns
    double *wide_row;      // one of its rows as it is inside
    gp_vec *weight_slopes; // of one call
    // For each call in turn: lanes x stages x its network's padded weights.
    double *step_gradients, *row_gradients;
    gp_vec *by_leaves;    // leaves x live
    gp_vec *row_partials; // the entries of the observed slopes
    double *push, *normal;
} memory;

typedef struct {
    gp_lanes *lanes;
    const gp_system *system;
    memory *m;
    const gp_track *track;
    gp_row_taker *take;
    void *context;
    size_t row;
} sweep;

static size_t call_width(const gp_system *system, const gp_site *call) {
    return gp_padded(system->model->nets[call->index].weight_count);
}

static size_t calls_width(const gp_system *system, const gp_slopes *slopes) {
    size_t width = 0;
    for (size_t k = 0; k < slopes->call_count; k++)
        width += call_width(system, slopes->calls[k]);
    return width;
}

// The layout's columns that belong to networks.
static size_t net_weights(const gp_system *system) {
    return system->layout.count - system->layout.live - system->leaf_count;
}

memory *GP_KERNEL(gp_sweep_memory_create)(gp_system *system) {
    gp_arena *arena = &system->arena;
    const gp_model *model = system->model;
    const size_t live = system->layout.live, stride = gp_padded(system->layout.count);
    memory m = {.net_columns = GP_NEW(arena, size_t, model->net_count)};
    for (size_t k = 0; m.net_columns && net_weights(system) && k < model->net_count; k++) {
        m.net_columns[k] = m.tail;
        m.tail += gp_padded(model->nets[k].weight_count);
    }
    m.width = m.tail + gp_padded(system->leaf_count + live);
    m.now = GP_NEW(arena, double, (live * m.width));
    m.next = GP_NEW(arena, double, (live * m.width));
    m.jacobian = GP_NEW(arena, double, (system->observed_count * stride + GP_MOST_LANES));
    m.wide_row = GP_NEW(arena, double, m.width);
    m.weight_slopes = GP_NEW(arena, gp_vec, m.tail);
    m.step_gradients = GP_NEW(
        arena, double, calls_width(system, &system->rate_slopes) * GP_LANES * GP_MOST_STAGES);
    m.row_gradients =
        GP_NEW(arena, double, calls_width(system, &system->observed_slopes) * GP_LANES);
    m.by_leaves = GP_NEW(arena, gp_vec, system->leaf_count * live);
    m.row_partials = GP_NEW(arena, gp_vec, system->observed_slopes.entry_count);
    m.push = GP_NEW(arena, double, live);
    m.normal = GP_NEW(arena, double, live);
    return gp_copy(arena, &m, 1, sizeof m);
}

// Stores each call's derivatives by its weights, turned so that a lane's lie in a row.
static void keep_gradients(double *gradients, const sweep *s, const gp_slopes *slopes, size_t stage,
                           size_t stages) {
    for (size_t k = 0; k < slopes->call_count; k++) {
        const gp_site *call = slopes->calls[k];
        const gp_net *net = &s->system->model->nets[call->index];
        const size_t width = gp_padded(net->weight_count);
        gp_net_gradient(s->m->weight_slopes, s->lanes->frame, call, net);
        for (size_t w = net->weight_count; w < width; w++)
            s->m->weight_slopes[w] = gp_splat(0);
        for (size_t w = 0; w < width; w += GP_LANES)
            gp_transpose(gradients + stage * width + w, stages * width, s->m->weight_slopes + w);
        gradients += GP_LANES * stages * width;
    }
}

// A step that starts where a delayed, held input jumps would begin with the old value if the
// delay were longer.
static void add_delayed_jumps(const sweep *s, size_t first, size_t busy) {
    gp_lanes *lanes = s->lanes;
    const gp_system *system = s->system;
    const size_t live = system->layout.live, n = system->model->state_count;
    for (size_t e = 0; e < system->delay_slopes.entry_count; e++) {
        const gp_entry *entry = &system->delay_slopes.entries[e];
        const size_t c = system->model->input_count + entry->row;
        const gp_channel *channel = &lanes->channels[c];
        const gp_course *course = &s->track->inputs[channel->input];
        gp_vec *value = &lanes->frame[system->tape.channels + c];
        const gp_vec after = *value;
        gp_vec before = after;
        for (size_t lane = 0; channel->held && lane < busy; lane++) {
            const size_t piece = channel->pieces[lane];
            const gp_step *step = &s->track->path->steps[first + lane];
            if (piece >= 2 && !step->inner &&
                step->t - channel->delay[lane] - course->t[piece - 1] < 1e-6 * step->h)
                before[lane] = course->values[piece - 2];
        }
        if (!gp_any(before != after))
            continue;
        memcpy(lanes->point, lanes->start, n * sizeof(gp_vec));
        *value = before;
        gp_lanes_evaluate(lanes, &system->rates, lanes->t);
        for (size_t i = 0; i < n; i++)
            lanes->correction[i] = lanes->frame[system->rates.results[i]];
        *value = after;
        gp_lanes_evaluate(lanes, &system->rates, lanes->t);
        for (size_t j = 0; j < live; j++) {
            const size_t state = system->layout.states[j];
            const gp_vec jump =
                lanes->frame[entry->slot] *
                (lanes->correction[state] - lanes->frame[system->rates.results[state]]);
            for (size_t i = 0; i < live; i++)
                s->m->by_leaves[(entry->column - live) * live + i] +=
                    lanes->by_start[j * live + i] * jump;
        }
    }
}

static void linearise_steps(const sweep *s, size_t first, size_t busy) {
    gp_lanes *lanes = s->lanes;
    const size_t live = s->system->layout.live, stages = lanes->method->stages;
    lanes->h = gp_splat(0);
    for (size_t lane = 0; lane < busy; lane++) {
        for (size_t c = 0; c < s->system->channel_count; c++)
            lanes->channels[c].pieces[lane] = lanes->channels[c].pieces[(lane - 1) % GP_LANES];
        gp_lane_visit_step(lanes, lane, s->track, first + lane);
    }
    gp_step_begin(lanes, false);
    for (size_t stage = 0; stage < stages; stage++) {
        gp_step_keep_slopes(lanes, stage);
        keep_gradients(s->m->step_gradients, s, &s->system->rate_slopes, stage, stages);
    }
    for (size_t j = 0; j < live; j++)
        for (size_t i = 0; i < live; i++)
            lanes->by_start[j * live + i] = gp_splat(i == j);
    gp_step_pull_back(lanes);
    for (size_t leaf = 0; leaf < s->system->leaf_count; leaf++)
        for (size_t i = 0; i < live; i++) {
            gp_vec sum = {0};
            for (size_t stage = 0; stage < stages; stage++)
                sum += lanes->by_columns[((live + leaf) * stages + stage) * live + i];
            s->m->by_leaves[leaf * live + i] = sum;
        }
    add_delayed_jumps(s, first, busy);
}

static void apply_step(const sweep *s, size_t lane) {
    memory *m = s->m;
    const gp_system *system = s->system;
    const size_t live = system->layout.live, stages = s->lanes->method->stages;
    gp_product product = {.result = m->next,
                          .left = (const double *)s->lanes->by_start + lane,
                          .right = m->now,
                          .result_stride = m->width,
                          .right_stride = m->width,
                          .left_row_stride = GP_LANES,
                          .left_term_stride = live * GP_LANES,
                          .rows = live,
                          .columns = m->width,
                          .terms = live};
    GP_KERNEL(gp_multiply)(&product);
    const double *gradients = m->step_gradients;
    product.terms = stages;
    product.add = true;
    for (size_t k = 0; k < system->rate_slopes.call_count; k++) {
        const gp_site *call = system->rate_slopes.calls[k];
        const size_t width = call_width(system, call), column = live + system->leaf_count + k;
        product.result = m->next + m->net_columns[call->index];
        product.left = (const double *)(s->lanes->by_columns + column * stages * live) + lane;
        product.right = gradients + lane * stages * width;
        product.columns = product.right_stride = width;
        GP_KERNEL(gp_multiply)(&product);
        gradients += GP_LANES * stages * width;
    }
    for (size_t leaf = 0; leaf < system->leaf_count; leaf++)
        for (size_t i = 0; i < live; i++)
            m->next[i * m->width + m->tail + leaf] += m->by_leaves[leaf * live + i][lane];
    double *spare = m->now;
    m->now = m->next;
    m->next = spare;
}

static void apply_switches(const sweep *s, size_t step) {
    const memory *m = s->m;
    const size_t live = s->system->layout.live;
    for (size_t surface = 0; surface < s->system->surface_count; surface++) {
        if (!gp_switch_jump(m->push, m->normal, s->lanes, s->track, step, surface))
            continue;
        memset(m->wide_row, 0, m->width * sizeof(double));
        for (size_t j = 0; j < live; j++)
            GP_KERNEL(gp_add_row)(m->wide_row, m->normal[j], m->now + j * m->width, m->width);
        for (size_t i = 0; i < live; i++)
            GP_KERNEL(gp_add_row)(m->now + i * m->width, m->push[i], m->wide_row, m->width);
    }
}

// Leaves the padding out. It may write a little past the row, into one that is packed later.
static void pack(double *row, const sweep *s, const double *wide) {
    const gp_model *model = s->system->model;
    for (size_t k = 0; s->m->tail && k < model->net_count; k++) {
        for (size_t j = 0; j < model->nets[k].weight_count; j += GP_LANES)
            gp_store(row + j, gp_load(wide + s->m->net_columns[k] + j));
        row += model->nets[k].weight_count;
    }
    for (size_t j = 0; j < s->m->width - s->m->tail; j += GP_LANES)
        gp_store(row + j, gp_load(wide + s->m->tail + j));
}

static void linearise_rows(const sweep *s) {
    const gp_slopes *slopes = &s->system->observed_slopes;
    gp_vec time = {0};
    for (size_t lane = 0; lane < GP_LANES && s->row + lane < s->track->rows; lane++)
        time[lane] = gp_lane_visit_row(s->lanes, lane, s->track, s->row + lane, &slopes->routine);
    gp_lanes_evaluate(s->lanes, &slopes->routine, time);
    for (size_t e = 0; e < slopes->entry_count; e++)
        s->m->row_partials[e] = s->lanes->frame[slopes->entries[e].slot];
    keep_gradients(s->m->row_gradients, s, slopes, 0, 1);
}

static void add_row_term(const sweep *s, size_t column, double partial, size_t lane) {
    const memory *m = s->m;
    const size_t live = s->system->layout.live, calls_from = live + s->system->leaf_count;
    if (column < live) {
        GP_KERNEL(gp_add_row)(m->wide_row, partial, m->now + column * m->width, m->width);
    } else if (column < calls_from) {
        m->wide_row[m->tail + column - live] += partial;
    } else {
        const gp_site *const *calls = s->system->observed_slopes.calls;
        const double *gradients = m->row_gradients;
        for (size_t k = 0; k < column - calls_from; k++)
            gradients += GP_LANES * call_width(s->system, calls[k]);
        const gp_site *call = calls[column - calls_from];
        const size_t width = call_width(s->system, call);
        double *columns = m->wide_row + m->net_columns[call->index];
        GP_KERNEL(gp_add_row)(columns, partial, gradients + lane * width, width);
    }
}

static void hand_over_row(sweep *s) {
    const memory *m = s->m;
    const gp_slopes *slopes = &s->system->observed_slopes;
    const size_t lane = s->row % GP_LANES, stride = gp_padded(s->system->layout.count);
    if (lane == 0)
        linearise_rows(s);
    for (size_t o = 0; o < s->system->observed_count; o++) {
        const double *wide = m->wide_row;
        const gp_slot slot = s->system->observed.results[o] - s->system->tape.states;
        if (slot >= s->system->model->state_count)
            memset(m->wide_row, 0, m->width * sizeof(double));
        bool found = false;
        for (size_t e = 0; e < slopes->entry_count; e++) {
            const gp_entry *entry = &slopes->entries[e];
            if (entry->row != o)
                continue;
            found = true;
            // A state that is observed as it is needs no sum.
            if (slot < s->system->model->state_count)
                wide = m->now + entry->column * m->width;
            else
                add_row_term(s, entry->column, m->row_partials[e][lane], lane);
        }
        if (found)
            pack(m->jacobian + o * stride, s, wide);
        else
            memset(m->jacobian + o * stride, 0, stride * sizeof(double));
    }
    s->take(s->context, s->row++, m->jacobian);
}

void GP_KERNEL(gp_sweep)(double *end, gp_lanes *lanes, const gp_track *track, gp_row_taker *take,
                         void *context) {
    const gp_system *system = lanes->system;
    const gp_path *path = track->path;
    const size_t live = system->layout.live, stride = gp_padded(system->layout.count);
    memory *m = lanes->sweep;
    sweep s = {lanes, system, m, track, take, context, 0};
    const unsigned float_mode = gp_flush_denormals();
    lanes->method = track->stiff ? &gp_implicit_method : &gp_explicit_method;
    for (size_t lane = 0; lane < GP_LANES; lane++)
        gp_lanes_load_params(lanes, lane, track);
    gp_lanes_set_up(lanes);
    memset(m->now, 0, live * m->width * sizeof(double));
    for (size_t i = 0; i < live; i++)
        m->now[i * m->width + m->tail + system->leaf_count + i] = 1;
    for (size_t step = 0; step < path->count; step++) {
        const size_t lane = step % GP_LANES;
        if (path->steps[step].on_row)
            hand_over_row(&s);
        if (lane == 0)
            linearise_steps(&s, step,
                            path->count - step < GP_LANES ? path->count - step : GP_LANES);
        apply_step(&s, lane);
        if (path->steps[step].switching)
            apply_switches(&s, step);
    }
    hand_over_row(&s);
    for (size_t i = 0; i < live; i++) {
        pack(m->jacobian, &s, m->now + i * m->width);
        memcpy(end + i * stride, m->jacobian, stride * sizeof(double));
    }
    gp_restore_float_mode(float_mode);
}
