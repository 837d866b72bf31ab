// Products of small matrices. Training spends most of its time in these, at sizes where a BLAS
// call costs more to set up than to run, and on many threads at once.
#ifndef GP_NUMERIC_PRODUCT_H
#define GP_NUMERIC_PRODUCT_H

#include "numeric/isa.h"

#include <stdbool.h>

// Rounds a row's length up to whole vectors of any instruction set.
static inline size_t gp_padded(size_t length) {
    return (length + GP_MOST_LANES - 1) / GP_MOST_LANES * GP_MOST_LANES;
}

// result[i][j] = the sum over k < terms of left[i][k] * right[k][j], for padded rows.
typedef struct {
    double *result;
    const double *left, *right;
    size_t result_stride, right_stride;
    size_t left_row_stride, left_term_stride;
    size_t rows, columns, terms;
    bool add; // to what `result` holds
} gp_product;

typedef void gp_multiply_kernel(const gp_product *product);
GP_KERNEL_DECLARE(gp_multiply_kernel, gp_multiply);

// Adds `factor` times `from` to `to`, for rows of any length.
typedef void gp_row_kernel(double *to, double factor, const double *from, size_t count);
GP_KERNEL_DECLARE(gp_row_kernel, gp_add_row);

// Adds L'R, which is symmetric, to the lower triangle of `gram`, and spoils the upper one.
// L and R have `count` rows of `order` numbers; all three matrices' rows are padded.
typedef void gp_gram_kernel(double *gram, const double *left, const double *right, size_t count,
                            size_t order);
GP_KERNEL_DECLARE(gp_gram_kernel, gp_add_gram);

#endif
