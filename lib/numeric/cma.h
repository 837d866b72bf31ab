// Active CMA-ES: minimises a function of many variables from the ranks of its values alone.
#ifndef GP_NUMERIC_CMA_H
#define GP_NUMERIC_CMA_H

#include "numeric/random.h"

#include <stddef.h>

typedef struct {
    size_t variables;
    size_t population; // at least 4
    // The most variables in a diagonal block of the covariance. Time and memory grow with this
    // times the variables; with one block, it is the standard method.
    size_t block;
} gp_cma_shape;

// A view of one array of doubles, which holds all that the search knows.
typedef struct {
    gp_cma_shape shape;
    double *sigma, *generations;
    double *mean;
    double *costs; // the caller fills each member's before an update
    double *weights, *sigma_path, *covariance_path;
    double *normals, *steps;       // population x variables: before and after the factor
    double *covariances, *factors; // the blocks' lower triangles, and their Cholesky factors
} gp_cma;

size_t gp_cma_doubles(gp_cma_shape shape);
gp_cma gp_cma_view(double *memory, gp_cma_shape shape);

// Begins at the `mean` that the caller has filled. Call gp_dense_prepare() first.
void gp_cma_start(const gp_cma *cma, double sigma);

void gp_cma_sample(double *x, const gp_cma *cma, size_t member, gp_random *random);

// Learns from a whole population's costs. NaN ranks last.
void gp_cma_update(const gp_cma *cma);

#endif
