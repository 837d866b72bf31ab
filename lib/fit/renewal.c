// The networks are widened by random units whose output weights are 0. One linearisation then
// tells what each unit is worth, and the least useful are pruned, as in the optimal brain surgeon
// of Hassibi and Stork, until the networks have their own sizes again.
#include "fit/renewal.h"

#include "fit/normal.h"
#include "fit/shooting.h"
#include "numeric/dense.h"
#include "numeric/product.h"
#include "numeric/random.h"

#include <string.h>

// A wider network has units to spare, and needs none.
enum { MOST_OWN_UNITS = 32 };
// Each network is offered so many, and fewer if that would add more than so many weights in all.
enum { MOST_OFFERED = 32, LEAST_OFFERED = 4, OFFERED_WEIGHTS = 320 };
// In units of the scaled arguments.
static const double MOST_STEEPNESS = 12;
// A variable with less is pinned.
static const double HELD_VARIANCE = 1e3 / GP_PINNED;

// A unit's columns in the wide problem: its inputs' weights, its bias, and its output weight.
typedef struct {
    size_t net, first, inputs, output;
    bool offered, pruned;
} unit;

typedef struct {
    gp_arena *arena;
    gp_fit *narrow, *wide;
    gp_model model;
    gp_weights weights;
    unit *units;
    size_t unit_count, offered; // the second to each network
    // The linear model's best step, and the inverse of its matrix, given what has been pruned.
    double *step, *inverse;
    double *small; // room for one unit's share of both
} surgery;

// Half of the units turn along one argument, as physical functions often do, and the rest along
// any direction. They turn anywhere in the range, from gently to sharply.
static void draw_unit(double *w, size_t inputs, gp_random *random) {
    const bool aligned = gp_random_uniform(random) < 0.5;
    const size_t axis = gp_random_bits(random) % inputs;
    const double steepness = pow(MOST_STEEPNESS, gp_random_uniform(random));
    double length = 0;
    for (size_t i = 0; i < inputs; i++) {
        w[i] = aligned ? i == axis : gp_random_normal(random);
        length += w[i] * w[i];
    }
    for (size_t i = 0; i < inputs; i++)
        w[i] *= steepness / sqrt(length);
    w[inputs] = steepness * 0.8 * (2 * gp_random_uniform(random) - 1);
}

static void widen_net(surgery *s, size_t k, gp_random *random) {
    const gp_net *old = &s->narrow->model->nets[k];
    const gp_net *net = &s->model.nets[k];
    const double *from = s->narrow->now->weights.values + old->first_weight;
    double *to = s->weights.values + net->first_weight;
    memcpy(to, from, old->weight_count * sizeof *to);
    if (net->weight_count == old->weight_count)
        return;
    const size_t inputs = net->argument_count, own = old->layer_sizes[0], all = net->layer_sizes[0];
    const size_t first = net->first_weight - s->model.param_count, outputs = all * (inputs + 1);
    for (size_t u = 0; u < all; u++) {
        if (u >= own)
            draw_unit(to + u * (inputs + 1), inputs, random);
        to[outputs + u] = u < own ? from[own * (inputs + 1) + u] : 0;
        s->units[s->unit_count++] =
            (unit){k, first + u * (inputs + 1), inputs + 1, first + outputs + u, u >= own, false};
    }
    to[net->weight_count - 1] = from[old->weight_count - 1];
}

static gp_status widen(surgery *s, size_t offer, gp_error *error) {
    const gp_model *model = s->narrow->model;
    s->model = *model;
    s->model.nets = gp_copy(s->arena, model->nets, model->net_count, sizeof *model->nets);
    size_t *sizes = GP_NEW(s->arena, size_t, model->net_count), units = 0, widest = 0;
    GP_TRY(gp_arena_check(s->arena, error));
    s->model.weight_count = model->param_count;
    s->offered = MOST_OFFERED;
    while (s->offered > LEAST_OFFERED &&
           s->offered * (model->net_argument_count + 2 * model->net_count) > OFFERED_WEIGHTS)
        s->offered--;
    for (size_t k = 0; k < model->net_count; k++) {
        gp_net *net = &s->model.nets[k];
        if (net->layer_count == 1 && net->layer_sizes[0] <= MOST_OWN_UNITS) {
            units += sizes[k] = net->layer_sizes[0] + s->offered;
            net->layer_sizes = &sizes[k];
            net->weight_count += s->offered * (net->argument_count + 2);
            widest = net->argument_count + 2 > widest ? net->argument_count + 2 : widest;
        }
        net->first_weight = s->model.weight_count;
        s->model.weight_count += net->weight_count;
    }
    s->weights = s->narrow->now->weights;
    s->weights.values = GP_NEW(s->arena, double, s->model.weight_count);
    s->units = GP_NEW(s->arena, unit, units);
    s->small = GP_NEW(s->arena, double, (widest * (widest + 2)));
    GP_TRY(gp_arena_check(s->arena, error));
    memcpy(s->weights.values, s->narrow->now->weights.values, model->param_count * sizeof(double));
    gp_random random = gp_random_stream(offer, s->model.weight_count);
    for (size_t k = 0; k < model->net_count; k++)
        widen_net(s, k, &random);
    return GP_OK;
}

// Gives the wide problem all that the narrow one knows, and solves its linear model.
static gp_status linearise(bool *solved, surgery *s, double damping, gp_error *error) {
    gp_fit *wide = s->wide;
    const gp_fit *narrow = s->narrow;
    const gp_model *model = narrow->model;
    const size_t own = model->weight_count - model->param_count, rest = narrow->unknown_count - own;
    const size_t nets = wide->unknown_count - rest;
    memcpy(wide->now->unknowns + nets, narrow->now->unknowns + own, rest * sizeof(double));
    memcpy(wide->scales + nets, narrow->scales + own, rest * sizeof(double));
    memcpy(wide->sensors, narrow->sensors, model->output_count * sizeof(gp_sensor));
    memcpy(wide->decays, narrow->decays, model->net_count * sizeof(double));
    memcpy(wide->sizes, narrow->sizes, model->state_count * sizeof(double));
    wide->accuracy.tolerance = narrow->accuracy.tolerance;
    wide->normal->most_merged = narrow->normal->most_merged;
    gp_fit_set_horizon(wide, narrow->tau);
    double *added = GP_NEW(s->arena, double, wide->unknown_count);
    s->step = GP_NEW(s->arena, double, wide->unknown_count);
    GP_TRY(gp_arena_check(s->arena, error));
    if (!gp_simulate_now(wide))
        return gp_fit_check_memory(wide, error);
    gp_normal_build(wide, false);
    for (size_t j = 0; j < wide->unknown_count; j++) {
        const gp_pull pull = gp_unknown_pull(wide, j);
        // Parameters stay, so that no bound is crossed.
        const bool held = wide->unknowns[j].fixed || (j >= nets && j < gp_start_unknowns(wide, 0));
        added[j] = held ? GP_PINNED : pull.precision + (j < nets ? damping : 0);
        s->step[j] =
            -wide->normal->gradient[j] - pull.precision * (wide->now->unknowns[j] - pull.centre);
    }
    // The model is linear in the output weights, so they need no damping.
    for (const unit *u = s->units; u != s->units + s->unit_count; u++) {
        added[u->output] = wide->decays[u->net];
        for (size_t i = 0; u->offered && i < u->inputs; i++)
            added[u->first + i] = GP_PINNED;
    }
    *solved = gp_normal_factorise(wide, added);
    if (*solved) {
        gp_normal_solve(s->step, wide);
        gp_cholesky_invert(s->inverse = wide->normal->factor, wide->layout->shared);
    }
    return GP_OK;
}

// Holds one variable of a linear model at 0. Returns what that adds to the cost.
static double hold(double *step, double *inverse, size_t n, size_t j, double miss) {
    const double *row = inverse + j * n, variance = row[j];
    if (!(variance > HELD_VARIANCE))
        return 0;
    gp_row_kernel *add_row = GP_KERNEL_PICK(gp_add_row);
    add_row(step, -miss / variance, row, n);
    for (size_t i = 0; i < n; i++)
        if (i != j && inverse[i * n + i] > HELD_VARIANCE)
            add_row(inverse + i * n, -row[i] / variance, row, n);
    memset(inverse + j * n, 0, n * sizeof *inverse);
    return miss * miss / variance;
}

static size_t column_of(const unit *u, size_t i) {
    return i < u->inputs ? u->first + i : u->output;
}

// What losing the unit would add to the cost: its output goes, its inputs' weights can no longer
// help, and their decay is saved.
static double worth(const surgery *s, const unit *u) {
    const size_t n = u->inputs + 1, shared = s->wide->layout->shared;
    const double *values = s->wide->now->unknowns;
    double *step = s->small + n * n, cost = 0;
    for (size_t i = 0; i < n; i++) {
        step[i] = s->step[column_of(u, i)];
        for (size_t j = 0; j < n; j++)
            s->small[i * n + j] = s->inverse[column_of(u, i) * shared + column_of(u, j)];
    }
    for (size_t i = 0; i < u->inputs; i++)
        cost += hold(step, s->small, n, i, step[i]) -
                s->wide->decays[u->net] * values[u->first + i] * values[u->first + i];
    return cost + hold(step, s->small, n, n - 1, step[n - 1] + values[u->output]);
}

static void prune(const surgery *s, unit *u) {
    for (size_t i = 0; i <= u->inputs; i++) {
        const size_t j = column_of(u, i);
        hold(s->step, s->inverse, s->wide->layout->shared, j,
             s->step[j] + (j == u->output ? s->wide->now->unknowns[j] : 0));
    }
    u->pruned = true;
}

// The networks take turns. The last new unit of all is kept even if it looks worse, since the
// linear model cannot see how it will adapt.
static void prune_to_size(const surgery *s) {
    size_t offered = 0;
    for (size_t i = 0; i < s->unit_count; i++)
        offered += s->units[i].offered;
    for (size_t turn = 0; turn < s->offered * s->model.net_count; turn++) {
        unit *weakest = NULL;
        double least = INFINITY;
        for (unit *u = s->units; u != s->units + s->unit_count; u++) {
            if (u->pruned || u->net != turn % s->model.net_count || (u->offered && offered == 1))
                continue;
            const double value = worth(s, u);
            if (!weakest || value < least) {
                weakest = u;
                least = value;
            }
        }
        if (weakest) {
            offered -= weakest->offered;
            prune(s, weakest);
        }
    }
}

static void narrow_again(const surgery *s) {
    const gp_model *model = s->narrow->model;
    double *moved = s->wide->now->unknowns;
    for (size_t j = 0; j < s->model.weight_count - model->param_count; j++)
        moved[j] += s->step[j];
    for (size_t k = 0; k < model->net_count; k++) {
        const gp_net *net = &model->nets[k], *wide = &s->model.nets[k];
        const double *from = moved + wide->first_weight - model->param_count;
        double *to = s->narrow->now->unknowns + net->first_weight - model->param_count;
        memcpy(to, from, net->weight_count * sizeof *to);
        to[net->weight_count - 1] = from[wide->weight_count - 1];
        size_t place = 0;
        for (const unit *u = s->units; u != s->units + s->unit_count; u++)
            if (u->net == k && !u->pruned) {
                memcpy(to + place * u->inputs, moved + u->first, u->inputs * sizeof *to);
                to[net->layer_sizes[0] * u->inputs + place++] = moved[u->output];
            }
    }
}

gp_status gp_renew_units(bool *renewed, gp_fit *p, double damping, size_t offer, gp_error *error) {
    GP_SCRATCH(scratch);
    surgery s = {&scratch, .narrow = p};
    *renewed = false;
    GP_TRY(widen(&s, offer, error));
    if (s.unit_count == 0 || s.model.weight_count > GP_MOST_SHARED_UNKNOWNS)
        return GP_OK;
    GP_OWNED_FIT(wide);
    GP_TRY(gp_fit_create(&wide, &s.model, p->data, &s.weights, &p->options, error));
    s.wide = wide;
    GP_TRY(linearise(renewed, &s, damping, error));
    if (*renewed) {
        prune_to_size(&s);
        narrow_again(&s);
    }
    return GP_OK;
}
