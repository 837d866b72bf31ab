#include "fit/uncertainty.h"

#include "fit/influence.h"
#include "fit/noise.h"
#include "fit/normal.h"
#include "numeric/dense.h"
#include "numeric/random.h"

// Without a prior, an error is cut off at this many times the unknown's size.
static const double MOST_ERROR = 1e3;
// Rounding hides what is this many times less certain than it would be alone.
static const double MOST_INFLATION = 1e9;

typedef struct {
    gp_uncertainty *result;
    gp_arena *arena;
    gp_fit *p;
    size_t first;  // the first shared parameter's unknown
    size_t count;  // of directions: the shared parameters, then the `per run` ones
    double *added; // the priors' precisions
    double *directions, *covariance, *white;
} analyst;

static bool at_bound(const gp_fit *p, size_t j) {
    return p->now->unknowns[j] <= p->unknowns[j].low || p->now->unknowns[j] >= p->unknowns[j].high;
}

// A direction is how the estimate of a parameter answers to the gradient. All runs' copies of a
// `per run` parameter share one, with random signs.
static bool find_directions(const analyst *a) {
    const gp_fit *p = a->p;
    bool factorised = false;
    for (int attempt = 0; !factorised && attempt < 4; attempt++) {
        for (size_t j = 0; j < p->unknown_count; j++) {
            const double widest = MOST_ERROR * gp_unknown_size(p, j);
            a->added[j] = p->unknowns[j].fixed
                              ? GP_PINNED
                              : gp_unknown_pull(p, j).precision + 1 / (widest * widest) +
                                    1e-13 * pow(100, attempt) * p->normal->diagonal[j];
        }
        factorised = gp_normal_factorise(p, a->added);
    }
    gp_random random = gp_random_stream(0, 0);
    for (size_t i = 0; factorised && i < a->count; i++) {
        double *direction = a->directions + i * p->unknown_count;
        if (i < a->result->count)
            direction[a->first + i] = 1;
        for (size_t r = 0; i >= a->result->count && r < p->data->run_count; r++)
            direction[gp_run_unknowns(p, r) + i - a->result->count] =
                gp_random_uniform(&random) < 0.5 ? -1 : 1;
        gp_normal_solve(direction, p);
    }
    return factorised;
}

// The fit takes its unknowns' share out of the residuals, and more of it where they are coloured.
static double restore_fitted_share(const analyst *a, size_t i) {
    const gp_fit *p = a->p;
    const size_t at = i * a->count + i;
    const double colour = a->covariance[at] / (a->white[at] * gp_mean_square(p) + 1e-300);
    return 1 / sqrt(fmax(1 - gp_fit_freedom(p) * fmax(colour, 1) / p->measurements, 0.25));
}

static gp_status find_covariance(const analyst *a, gp_error *error) {
    const gp_fit *p = a->p;
    double *factors = GP_NEW(a->arena, double, a->count);
    GP_TRY(gp_arena_check(a->arena, error));
    GP_TRY(gp_influence_measure(a->covariance, a->white, p, a->directions, a->count, error));
    for (size_t i = 0; i < a->count; i++)
        factors[i] = restore_fitted_share(a, i);
    for (size_t i = 0; i < a->count; i++)
        for (size_t k = 0; k < a->count; k++) {
            const double *u = a->directions + i * p->unknown_count;
            const double *v = a->directions + k * p->unknown_count;
            double prior = 0;
            for (size_t j = 0; j < p->unknown_count; j++)
                prior += p->unknowns[j].fixed ? 0 : u[j] * a->added[j] * v[j];
            a->covariance[i * a->count + k] =
                a->covariance[i * a->count + k] * factors[i] * factors[k] + prior;
            a->white[i * a->count + k] += prior;
        }
    return GP_OK;
}

// The error beyond which an unknown counts as undetermined.
static double tolerable_error(const gp_fit *p, size_t j) {
    return fmin(gp_unknown_size(p, j), sqrt(MOST_INFLATION / p->normal->diagonal[j]));
}

static bool has_effect(const gp_fit *p, size_t j) {
    const double size = gp_unknown_size(p, j);
    return p->normal->diagonal[j] * size * size > 1e-12;
}

static const char *param_name(const analyst *a, size_t i) {
    return a->p->model->params[a->result->params[i]].name;
}

static void describe(const analyst *a, size_t j, size_t param, double variance) {
    const gp_fit *p = a->p;
    const gp_unknown *unknown = &p->unknowns[j];
    const double value = p->now->unknowns[j];
    const bool known = has_effect(p, j) || unknown->prior > 0;
    a->result->sd[j] = !known ? NAN : sqrt(variance) * (unknown->logarithm ? exp(value) : 1);
    a->result->notes[j] = !p->layout->smooth[param] && p->layout->felt[param]
                              ? "no gradient: it appears only in a condition"
                          : at_bound(p, j)
                              ? value <= unknown->low ? "at lower bound" : "at upper bound"
                          : !has_effect(p, j)                      ? "no effect"
                          : sqrt(variance) > tolerable_error(p, j) ? "undetermined"
                                                                   : NULL;
}

// Names the parameters that take part in a direction, with their shares of it.
static void name_combination(const analyst *a, const double *direction, double variance) {
    gp_uncertainty *result = a->result;
    double largest = 0;
    for (size_t i = 0; i < result->count; i++)
        largest = fmax(largest, fabs(direction[i]));
    const char *text = "";
    size_t members = 0;
    bool first_rises = true;
    for (size_t i = 0; text && i < result->count; i++) {
        if (fabs(direction[i]) < fmin(0.2 * largest, 0.1 / sqrt(variance)))
            continue;
        first_rises = members == 0 ? direction[i] > 0 : first_rises;
        text = gp_format(a->arena, "%s%s%s %s", text, members++ ? ", " : "", param_name(a, i),
                         (direction[i] > 0) == first_rises ? "up" : "down");
        if (!result->notes[a->first + i] && fabs(direction[i]) >= 0.2 * largest)
            result->notes[a->first + i] = "undetermined";
    }
    if (members > 1 && GP_RESERVE(a->arena, result->combinations, result->combination_count + 1))
        result->combinations[result->combination_count++] = text;
}

static gp_status find_combinations(const analyst *a, gp_error *error) {
    const size_t n = a->result->count;
    double *scaled = GP_NEW(a->arena, double, (n * n)), *values = GP_NEW(a->arena, double, n);
    GP_TRY(gp_arena_check(a->arena, error));
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++) {
            const size_t first = a->first + i, second = a->first + k;
            const double covariance = a->covariance[i * a->count + k];
            a->result->correlation[i * n + k] = covariance / sqrt(a->covariance[i * a->count + i] *
                                                                  a->covariance[k * a->count + k]);
            if (has_effect(a->p, first) && has_effect(a->p, second) && isfinite(covariance))
                scaled[i * n + k] =
                    covariance / (tolerable_error(a->p, first) * tolerable_error(a->p, second));
        }
    GP_TRY(gp_eigen(values, scaled, n, error));
    for (size_t i = n; i-- > 0 && values[i] > 2;)
        name_combination(a, scaled + i * n, values[i]);
    return gp_arena_check(a->arena, error);
}

gp_status gp_uncertainty_find(gp_uncertainty *result, gp_arena *arena, gp_fit *p, gp_error *error) {
    const gp_column_layout *layout = p->layout;
    const size_t n = p->model->param_count - layout->per_run, count = p->model->param_count;
    const size_t first = layout->shared - n, unknowns = gp_start_unknowns(p, 0);
    *result = (gp_uncertainty){n, layout->weights + first, GP_NEW(arena, double, (n * n)),
                               GP_NEW(arena, double, unknowns),
                               .notes = GP_NEW(arena, const char *, unknowns)};
    const analyst a = {.result = result,
                       .arena = arena,
                       .p = p,
                       .first = first,
                       .count = count,
                       .added = GP_NEW(arena, double, p->unknown_count),
                       .directions = GP_NEW(arena, double, count * p->unknown_count),
                       .covariance = GP_NEW(arena, double, (count * count)),
                       .white = GP_NEW(arena, double, (count * count))};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t j = 0; j < unknowns; j++)
        result->sd[j] = NAN;
    for (size_t i = 0; i < n * n; i++)
        result->correlation[i] = NAN;
    if (count == 0)
        return GP_OK;
    gp_normal_build(p, true);
    if (!find_directions(&a))
        return GP_OK;
    GP_TRY(find_covariance(&a, error));
    for (size_t i = 0; i < n; i++)
        describe(&a, first + i, result->params[i], a.covariance[i * count + i]);
    for (size_t k = 0; k < layout->per_run; k++) {
        const size_t at = (n + k) * count + n + k;
        for (size_t r = 0; r < p->data->run_count; r++)
            describe(&a, gp_run_unknowns(p, r) + k, layout->weights[layout->shared + k],
                     gp_normal_run_variance(p, r, k) * a.covariance[at] / a.white[at]);
    }
    return find_combinations(&a, error);
}
