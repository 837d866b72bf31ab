// The Gauss-Newton equations J'J d = -J'r at a problem's current point. J is never stored: the
// shared unknowns have one dense block, and each window a few rows for its start and its run's
// parameters, which are eliminated before the dense block is factorised.
#ifndef GP_FIT_NORMAL_H
#define GP_FIT_NORMAL_H

#include "fit/misfit.h"
#include "numeric/isa.h"

enum { GP_GRAM_ROWS = 120 };

// One thread's sums over the pieces that it sweeps. Rows are the layout's padded columns.
typedef struct {
    const gp_fit *problem;
    gp_piece_view view;
    size_t merged; // rows of J that are summed into one row for J'J
    double *gram, *gradient;
    double *rows; // waiting to be added to the Gram matrix
    size_t row_count;
    size_t *open_rows, *fills; // by output: the row being summed, and how many it holds
    uint64_t signs;
} gp_sums;

GP_KERNEL_DECLARE(gp_row_taker, gp_sum_row);
void gp_sums_flush(gp_sums *sums);

typedef struct gp_normal {
    size_t stride, locals; // a row's length; the `per run` and start columns
    double *gram;          // the shared block's lower triangle
    double *blocks;        // for each piece, its local rows and then its local gradient
    double *gradient;      // J'r, by unknown
    double *diagonal;      // of J'J, by unknown
    gp_sums *sums;         // by thread
    size_t *shares;        // the first piece of each task
    double *work;
    // The factors.
    double *eliminated; // a row for each local unknown
    double *factor;     // shared x shared
} gp_normal;

gp_status gp_normal_create(gp_fit *problem, gp_error *error);

// Unless `exact`, J'J may come from sums of neighbouring rows when there are many more rows than
// unknowns. The gradient is always exact.
void gp_normal_build(gp_fit *problem, bool exact);

// After a build, a window's rows are in the block of its first piece.
static inline double *gp_normal_block(const gp_normal *normal, size_t piece) {
    return normal->blocks + piece * (normal->locals + 1) * normal->stride;
}

// As `added`, holds an unknown where the right side, divided by this, says.
#define GP_PINNED 1e150

// solve.c. Factorises J'J plus the diagonal `added`. False if that is not positive definite.
bool gp_normal_factorise(const gp_fit *problem, const double *added);

// Replaces the right side, a number for each unknown, by the solution.
void gp_normal_solve(double *x, const gp_fit *problem);

// The inverse's diagonal entry for a run's `k`th `per run` parameter.
double gp_normal_run_variance(const gp_fit *problem, size_t run, size_t k);

#endif
