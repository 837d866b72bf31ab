#include "fit/growth.h"

#include "numeric/product.h"

#include <stdlib.h>
#include <string.h>

// The spectral radius is the limit of a power's norm. A high power keeps an integrator's
// polynomial growth, and the states' units, from counting.
enum { SQUARINGS = 6, MOST_SAMPLES = 64 };

typedef struct {
    double *now, *spare;
    size_t order, stride;
} matrix;

// Multiplies from the left, scales the result to norm 1, and returns the norm's logarithm.
static double multiply(matrix *m, const double *left, size_t left_stride) {
    const gp_product product = {.result = m->spare,
                                .left = left,
                                .right = m->now,
                                .result_stride = m->stride,
                                .right_stride = m->stride,
                                .left_row_stride = left_stride,
                                .left_term_stride = 1,
                                .rows = m->order,
                                .columns = m->order,
                                .terms = m->order,
                                .add = false};
    GP_KERNEL_PICK(gp_multiply)(&product);
    double norm = 1e-300;
    for (size_t i = 0; i < m->order * m->stride; i++)
        norm = fmax(norm, fabs(m->spare[i]));
    for (size_t i = 0; i < m->order * m->stride; i++)
        m->now[i] = m->spare[i] / norm;
    return log(norm);
}

static double window_growth(matrix *m, const gp_fit *p, const gp_fit_window *window) {
    const size_t live = m->order, stride = gp_padded(p->layout->count);
    memset(m->now, 0, live * m->stride * sizeof(double));
    for (size_t i = 0; i < live; i++)
        m->now[i * m->stride + i] = 1;
    double growth = 0;
    for (size_t k = window->first_piece; k < window->first_piece + window->active_pieces; k++)
        growth += multiply(m, p->ends + k * live * stride + p->layout->count - live, stride);
    for (int squaring = 1; squaring <= SQUARINGS; squaring++)
        growth += ldexp(multiply(m, m->now, m->stride), -squaring);
    return growth;
}

static int compare_totals(const void *a, const void *b) {
    const double first = ((const gp_growth *)a)->total, second = ((const gp_growth *)b)->total;
    return (first > second) - (first < second);
}

gp_status gp_growth_measure(gp_growth *growth, const gp_fit *p, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t live = p->layout->live, stride = gp_padded(live);
    matrix m = {GP_NEW(&scratch, double, (live * stride)),
                GP_NEW(&scratch, double, (live * stride)), live, stride};
    GP_TRY(gp_arena_check(&scratch, error));
    gp_growth samples[MOST_SAMPLES];
    const size_t count = p->window_count < MOST_SAMPLES ? p->window_count : MOST_SAMPLES;
    for (size_t i = 0; i < count; i++) {
        const gp_fit_window *window = &p->windows[i * p->window_count / count];
        const double total = window_growth(&m, p, window);
        const double duration = gp_window_duration(p, window, window->active_rows);
        samples[i] = (gp_growth){total, duration > 0 ? total / duration : 0};
    }
    qsort(samples, count, sizeof *samples, compare_totals);
    *growth = samples[count * 3 / 4];
    return GP_OK;
}
