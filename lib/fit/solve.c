// Solves the normal equations by eliminating, from the last column down, each window's start,
// then each run's parameters, and leaving the shared block to LAPACK.
#include "fit/normal.h"

#include "numeric/dense.h"
#include "numeric/product.h"

#include <string.h>

static double *factor_row(const gp_fit *p, size_t unknown) {
    return p->normal->eliminated + (unknown - p->layout->shared) * p->normal->stride;
}

// Turns the row of a window's local column into a row of the Cholesky factor, and takes it out of
// the local rows before it. The shared block's turn comes later, for all rows at once.
static bool eliminate(const gp_fit *p, size_t window, size_t column, const double *added) {
    gp_row_kernel *add_row = GP_KERNEL_PICK(gp_add_row);
    const size_t j = gp_column_unknown(p, window, column);
    double *row = factor_row(p, j);
    const double pivot = sqrt(row[column] + added[j]);
    if (!(pivot > 0))
        return false;
    for (size_t c = 0; c < column; c++)
        row[c] *= 1 / pivot;
    row[column] = pivot;
    for (size_t c = p->layout->shared; c < column; c++)
        add_row(factor_row(p, gp_column_unknown(p, window, c)), -row[c], row, c + 1);
    return true;
}

static bool ends_run(const gp_fit *p, size_t window) {
    return window + 1 == p->window_count || p->windows[window + 1].run != p->windows[window].run;
}

// The window's first local column, counting its run's parameters with its last window.
static size_t first_local(const gp_fit *p, size_t window) {
    return p->layout->shared + (ends_run(p, window) ? 0 : p->layout->per_run);
}

typedef struct {
    const gp_fit *problem;
    size_t rows, shares;
} update;

static void square_share(void *context, size_t share, size_t worker) {
    const update *u = context;
    const gp_normal *normal = u->problem->normal;
    const size_t end = u->rows * (share + 1) / u->shares;
    gp_gram_kernel *add_gram = GP_KERNEL_PICK(gp_add_gram);
    for (size_t row = u->rows * share / u->shares; row < end; row += GP_GRAM_ROWS) {
        const double *rows = normal->eliminated + row * normal->stride;
        add_gram(normal->sums[worker].gram, rows, rows,
                 end - row < GP_GRAM_ROWS ? end - row : GP_GRAM_ROWS, u->problem->layout->count);
    }
}

static void subtract_share(void *context, size_t share, size_t worker) {
    (void)share;
    const gp_fit *p = ((const update *)context)->problem;
    const size_t shared = p->layout->shared, stride = p->normal->stride;
    double *gram = p->normal->sums[worker].gram;
    for (size_t i = 0; i < shared; i++)
        GP_KERNEL_PICK(gp_add_row)(p->normal->factor + i * shared, -1, gram + i * stride, i + 1);
    memset(gram, 0, p->layout->count * stride * sizeof *gram);
}

bool gp_normal_factorise(const gp_fit *p, const double *added) {
    const gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, count = p->layout->count, stride = normal->stride;
    const size_t rows = p->unknown_count - shared;
    gp_row_kernel *add_row = GP_KERNEL_PICK(gp_add_row);
    memset(normal->eliminated, 0, rows * stride * sizeof(double));
    for (size_t w = 0; w < p->window_count; w++) {
        const double *block = gp_normal_block(normal, p->windows[w].first_piece);
        for (size_t c = shared; c < count; c++)
            add_row(factor_row(p, gp_column_unknown(p, w, c)), 1, block + (c - shared) * stride,
                    c + 1);
        for (size_t c = count; c-- > first_local(p, w);)
            if (!eliminate(p, w, c, added))
                return false;
    }
    if (shared == 0)
        return true;
    for (size_t i = 0; i < shared; i++) {
        memcpy(normal->factor + i * shared, normal->gram + i * stride, (i + 1) * sizeof(double));
        normal->factor[i * shared + i] += added[i];
    }
    update u = {p, rows, 1 + rows * shared / 65536};
    u.shares = u.shares > 1 + rows / GP_GRAM_ROWS ? 1 + rows / GP_GRAM_ROWS : u.shares;
    gp_parallel_ordered(p->options.pool, u.shares, square_share, subtract_share, &u);
    return gp_cholesky(normal->factor, shared);
}

void gp_normal_solve(double *x, const gp_fit *p) {
    const size_t shared = p->layout->shared, count = p->layout->count;
    for (size_t w = 0; w < p->window_count; w++)
        for (size_t c = count; c-- > first_local(p, w);) {
            const size_t j = gp_column_unknown(p, w, c);
            const double *row = factor_row(p, j);
            x[j] /= row[c];
            GP_KERNEL_PICK(gp_add_row)(x, -x[j], row, shared);
            for (size_t before = shared; before < c; before++)
                x[gp_column_unknown(p, w, before)] -= x[j] * row[before];
        }
    gp_cholesky_solve(x, p->normal->factor, shared);
    for (size_t w = p->window_count; w-- > 0;)
        for (size_t c = first_local(p, w); c < count; c++) {
            const size_t j = gp_column_unknown(p, w, c);
            const double *row = factor_row(p, j);
            double rest = x[j];
            for (size_t before = 0; before < c; before++)
                rest -= row[before] * x[gp_column_unknown(p, w, before)];
            x[j] = rest / row[c];
        }
}

double gp_normal_run_variance(const gp_fit *p, size_t run, size_t k) {
    const size_t shared = p->layout->shared, stride = p->normal->stride;
    double *x = p->normal->work, *solved = x + stride, variance = 0;
    memset(x, 0, stride * sizeof *x);
    x[shared + k] = 1;
    for (size_t c = shared + k + 1; c-- > shared;) {
        const double *row = factor_row(p, gp_run_unknowns(p, run) + c - shared);
        x[c] /= row[c];
        variance += x[c] * x[c];
        GP_KERNEL_PICK(gp_add_row)(x, -x[c], row, c);
    }
    memcpy(solved, x, shared * sizeof *x);
    gp_cholesky_solve(solved, p->normal->factor, shared);
    for (size_t c = 0; c < shared; c++)
        variance += x[c] * solved[c];
    return variance;
}
