// The Gauss-Newton equations J'J d = -J'r at a problem's current point. J is never stored: the
// shared unknowns have one dense block, and each window a few rows for its start and its run's
// parameters, which are eliminated before the dense block is factorised.
//
// Where rows far outnumber the unknowns and change slowly, J'J comes from a sketch of J that has
// the mean of each few rows. J'r is always exact.
#ifndef GP_FIT_NORMAL_H
#define GP_FIT_NORMAL_H

#include "fit/misfit.h"
#include "numeric/isa.h"

enum { GP_GRAM_ROWS = 120, GP_SECANTS = 12 };

// The sketch's row that a measurement went to, and with what factor on its residual.
typedef struct {
    uint32_t row;
    float gain;
} gp_cell_place;

typedef struct {
    size_t first, end;
} gp_sketch_span;

// One thread's sums over the pieces that it sweeps. Rows are the layout's padded columns.
typedef struct {
    const gp_fit *problem;
    double *gram;
    double *rows;      // of the sketch, waiting to be added to the Gram matrix
    double *counts;    // of the rows that each of them sums
    size_t *open_rows; // by output: which of them is being summed
    // For the piece at hand.
    gp_piece_view view;
    double *gradient;
    gp_cell_place *cells;
    size_t row_count, sketch_row, group_end;
    double *energies;
} gp_sums;

// Each leaves a gradient by the layout's columns in the last row of the piece's block.
typedef void gp_piece_kernel(const gp_fit *problem, size_t piece, size_t worker);
GP_KERNEL_DECLARE(gp_piece_kernel, gp_sum_piece);
GP_KERNEL_DECLARE(gp_piece_kernel, gp_project_piece);

typedef struct gp_normal {
    size_t stride, locals; // a row's length; the `per run` and start columns
    double *gram;          // the shared block's lower triangle
    double *blocks;        // for each piece, its local rows and then its gradient
    double *gradient;      // J'r, by unknown
    double *diagonal;      // of J'J, by unknown
    gp_sums *sums;         // by thread
    size_t *shares;        // the first piece of each task
    double *work;
    double *joints[2]; // L and R of the terms L'R that joining pieces has yet to add to `gram`
    size_t joint_rows;
    size_t share_count;
    // The sketch, which is kept if it fits.
    size_t merged, most_merged, sketch_room;
    double *energies; // by piece: the squared lengths of J's columns, then of the sketch's
    bool sketch_kept;
    float *sketch;
    gp_sketch_span *sketch_spans; // by piece
    gp_cell_place *cells;
    double *changes;    // by row of the sketch
    double *secants;    // rows of the shared columns; see secant.h
    double *eliminated; // the factors: a row for each local unknown
    double *factor;     // shared x shared
} gp_normal;

gp_status gp_normal_create(gp_fit *problem, gp_error *error);

// How many rows, from this one on, are summed. A start is felt in its window's first rows most,
// so there the groups are short.
static inline size_t gp_group_rows(const gp_normal *normal, const gp_piece_view *view, size_t row) {
    return view->first == 0 && 1 + row / 4 < normal->merged ? 1 + row / 4 : normal->merged;
}

// With `exact`, no rows are summed.
void gp_normal_build(gp_fit *problem, bool exact);

// J' times the change of the residuals from `now` to `trial`, by the sketch that was kept.
void gp_normal_project(double *gradient, const gp_fit *problem);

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
