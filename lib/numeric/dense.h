// Dense linear algebra on row-major matrices.
#ifndef GP_NUMERIC_DENSE_H
#define GP_NUMERIC_DENSE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

// Call once before the rest: OpenBLAS hangs if it cannot have its buffer, so we look first.
gp_status gp_dense_prepare(gp_error *error);

// Replaces the lower triangle of a symmetric matrix by L, where L L' is the matrix.
// False if it is not positive definite.
bool gp_cholesky(double *matrix, size_t n);

// Replaces `vector` by the solution of L L' x = vector.
void gp_cholesky_solve(double *vector, const double *factor, size_t n);

// Replaces L by the whole inverse of L L'.
void gp_cholesky_invert(double *factor, size_t n);

// Replaces a symmetric matrix, of which the lower triangle is read, by its eigenvectors, one a
// row, in the order of the rising `values`.
gp_status gp_eigen(double *values, double *matrix, size_t n, gp_error *error);

#endif
