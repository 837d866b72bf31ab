// Gaussian elimination of a different small matrix in each lane. Lanes cannot branch, so a row
// is swapped upward by mask whenever it has a larger pivot.
#include "ode/lanes.h"

static inline void swap_where(gp_mask where, gp_vec *a, gp_vec *b) {
    const gp_vec first = *a;
    *a = gp_select(where, *b, first);
    *b = gp_select(where, first, *b);
}

void gp_lanes_factorise(gp_lane_matrix *matrix) {
    const size_t n = matrix->order;
    gp_vec *m = matrix->elements;
    for (size_t k = 0; k < n; k++) {
        for (size_t i = k + 1; i < n; i++) {
            const gp_mask larger = gp_abs(m[i * n + k]) > gp_abs(m[k * n + k]);
            matrix->swaps[k * n + i] = larger;
            for (size_t j = k; j < n && gp_any(larger); j++)
                swap_where(larger, &m[k * n + j], &m[i * n + j]);
        }
        m[k * n + k] = 1 / m[k * n + k];
        for (size_t i = k + 1; i < n; i++) {
            const gp_vec factor = m[i * n + k] *= m[k * n + k];
            if (gp_any(factor != 0))
                for (size_t j = k + 1; j < n; j++)
                    m[i * n + j] -= factor * m[k * n + j];
        }
    }
}

void gp_lanes_solve(gp_vec *x, size_t stride, const gp_lane_matrix *matrix) {
    const size_t n = matrix->order;
    const gp_vec *m = matrix->elements;
    for (size_t k = 0; k < n; k++) {
        for (size_t i = k + 1; i < n; i++)
            if (gp_any(matrix->swaps[k * n + i]))
                swap_where(matrix->swaps[k * n + i], &x[k * stride], &x[i * stride]);
        for (size_t i = k + 1; i < n; i++)
            x[i * stride] -= m[i * n + k] * x[k * stride];
    }
    for (size_t k = n; k-- > 0;) {
        gp_vec rest = x[k * stride];
        for (size_t j = n - 1; j > k; j--)
            rest -= m[k * n + j] * x[j * stride];
        x[k * stride] = rest * m[k * n + k];
    }
}
