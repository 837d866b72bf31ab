// Builds the normal equations: each piece on its own, in parallel, and then each window's pieces
// joined from its end backward.
#include "fit/normal.h"

#include "numeric/product.h"

#include <string.h>

// J'J keeps at least this many rows for each unknown, and sums at most so many into one.
enum { ROWS_PER_UNKNOWN = 40, MOST_MERGED = 16, LEAST_COLUMNS_TO_MERGE = 64 };
enum { WANTED_SHARES = 16, LEAST_SHARE_ROWS = 128, MOST_SHARE_ROWS = 2048 };

gp_status gp_normal_create(gp_fit *p, gp_error *error) {
    gp_arena *arena = &p->arena;
    const gp_column_layout *layout = p->layout;
    const size_t stride = gp_padded(layout->count), locals = layout->count - layout->shared;
    const size_t workers = gp_pool_size(p->options.pool), outputs = p->model->output_count;
    const gp_normal normal = {
        .stride = stride,
        .locals = locals,
        .gram = GP_NEW(arena, double, layout->count *stride),
        .blocks = GP_NEW(arena, double, p->piece_count *(locals + 1) * stride),
        .gradient = GP_NEW(arena, double, p->unknown_count),
        .diagonal = GP_NEW(arena, double, p->unknown_count),
        .sums = GP_NEW(arena, gp_sums, workers),
        .shares = GP_NEW(arena, size_t, p->piece_count + 1),
        .work = GP_NEW(arena, double, (3 * locals + 1) * stride),
        .eliminated = GP_NEW(arena, double, (p->unknown_count - layout->shared) * stride),
        .factor = GP_NEW(arena, double, layout->shared * layout->shared),
    };
    p->normal = gp_copy(arena, &normal, 1, sizeof normal);
    for (size_t i = 0; !arena->failed && i < workers; i++)
        normal.sums[i] = (gp_sums){.problem = p,
                                   .gram = GP_NEW(arena, double, layout->count *stride),
                                   .gradient = GP_NEW(arena, double, stride),
                                   .rows = GP_NEW(arena, double, GP_GRAM_ROWS *stride),
                                   .open_rows = GP_NEW(arena, size_t, outputs),
                                   .fills = GP_NEW(arena, size_t, outputs)};
    return gp_arena_check(arena, error);
}

void gp_sums_flush(gp_sums *sums) {
    const gp_fit *p = sums->problem;
    GP_KERNEL_PICK(gp_add_gram)(sums->gram, sums->rows, sums->row_count, p->layout->count);
    sums->row_count = 0;
    memset(sums->fills, 0, p->model->output_count * sizeof *sums->fills);
}

// Moves the local rows and gradient out of a Gram matrix, and makes their square symmetric.
static void move_locals(double *block, const gp_fit *p, double *gram, double *gradient) {
    const size_t shared = p->layout->shared, stride = p->normal->stride, locals = p->normal->locals;
    memcpy(block, gram + shared * stride, locals * stride * sizeof *block);
    memset(gram + shared * stride, 0, locals * stride * sizeof *gram);
    for (size_t i = 0; i < locals; i++) {
        for (size_t j = 0; j < i; j++)
            block[j * stride + shared + i] = block[i * stride + shared + j];
        block[locals * stride + shared + i] = gradient[shared + i];
        gradient[shared + i] = 0;
    }
}

static void sweep_share(void *context, size_t share, size_t worker) {
    const gp_fit *p = context;
    const gp_normal *normal = p->normal;
    // On the stack, so that threads do not write to one cache line.
    gp_sums sums = normal->sums[worker];
    for (size_t k = normal->shares[share]; k < normal->shares[share + 1]; k++) {
        if (p->now->tracks[k].rows == 0)
            continue;
        sums.view = gp_piece_look(p, p->now, k);
        sums.signs = k;
        gp_sensitivity_sweep(p->ends + k * p->layout->live * normal->stride, p->system, worker,
                             &p->now->tracks[k], GP_KERNEL_PICK(gp_sum_row), &sums);
        gp_sums_flush(&sums);
        move_locals(gp_normal_block(normal, k), p, sums.gram, sums.gradient);
    }
}

static void add_share(void *context, size_t share, size_t worker) {
    (void)share;
    const gp_fit *p = context;
    const gp_normal *normal = p->normal;
    const gp_sums *sums = &normal->sums[worker];
    for (size_t i = 0; i < p->layout->shared; i++) {
        double *from = sums->gram + i * normal->stride;
        GP_KERNEL_PICK(gp_add_row)(normal->gram + i * normal->stride, 1, from, i + 1);
        memset(from, 0, gp_padded(i + 1) * sizeof *from);
        normal->gradient[i] += sums->gradient[i];
        sums->gradient[i] = 0;
    }
}

// The shares depend on the rows alone, so the sums do not depend on the threads.
static size_t cut_shares(const gp_fit *p) {
    size_t total = 0, count = 0, rows = 0;
    for (size_t k = 0; k < p->piece_count; k++)
        total += p->now->tracks[k].rows;
    size_t wanted = total / WANTED_SHARES;
    wanted = wanted < LEAST_SHARE_ROWS  ? LEAST_SHARE_ROWS
             : wanted > MOST_SHARE_ROWS ? MOST_SHARE_ROWS
                                        : wanted;
    for (size_t k = 0; k < p->piece_count; k++) {
        rows += p->now->tracks[k].rows;
        if (rows >= wanted || k + 1 == p->piece_count) {
            p->normal->shares[++count] = k + 1;
            rows = 0;
        }
    }
    return count;
}

// The next piece's start is z = E v, where v is this piece's columns. With T the next block's
// start rows, its terms in z become E'M + M'E, where M = T without z's columns + T_zz E / 2.
static void absorb_next_piece(const gp_fit *p, size_t k) {
    const gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, live = p->layout->live, count = p->layout->count;
    const size_t stride = normal->stride, locals = normal->locals, starts = count - live;
    double *block = gp_normal_block(normal, k);
    const double *next = gp_normal_block(normal, k + 1), *end = p->ends + k * live * stride;
    double *m = normal->work + live * stride, *gradient = normal->work + 3 * live * stride;
    memcpy(normal->work, end, live * stride * sizeof *end);
    memcpy(m + live * stride, end, live * stride * sizeof *end);
    memset(gradient, 0, stride * sizeof *gradient);
    for (size_t i = 0; i < live; i++) {
        const double *t = next + (starts - shared + i) * stride;
        memset(m + i * stride, 0, stride * sizeof *m);
        memcpy(m + i * stride, t, starts * sizeof *m);
        for (size_t j = 0; j < live; j++)
            GP_KERNEL_PICK(gp_add_row)(m + i * stride, t[starts + j] / 2, end + j * stride, stride);
        GP_KERNEL_PICK(gp_add_row)
        (gradient, next[locals * stride + starts + i], end + i * stride, stride);
    }
    gp_product product = {normal->gram, normal->work, m,     stride,   stride, 1,
                          stride,       shared,       count, 2 * live, true};
    GP_KERNEL_PICK(gp_multiply)(&product);
    product.result = block;
    product.left += shared;
    product.rows = locals;
    GP_KERNEL_PICK(gp_multiply)(&product);
    GP_KERNEL_PICK(gp_add_row)(normal->gradient, 1, gradient, shared);
    GP_KERNEL_PICK(gp_add_row)(block + locals * stride, 1, gradient, count);
    for (size_t i = 0; i < starts - shared; i++) {
        GP_KERNEL_PICK(gp_add_row)(block + i * stride, 1, next + i * stride, starts);
        block[locals * stride + shared + i] += next[locals * stride + shared + i];
    }
}

// The starts need enough rows too, though each is felt by its own window alone.
static size_t rows_to_merge(const gp_fit *p) {
    const double rows = (double)(ROWS_PER_UNKNOWN * p->layout->count + 8 * p->unknown_count);
    const double merged = fmin(fmax(p->measurements / rows, 1), MOST_MERGED);
    return p->layout->count < LEAST_COLUMNS_TO_MERGE ? 1 : (size_t)merged;
}

void gp_normal_build(gp_fit *p, bool exact) {
    gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, stride = normal->stride;
    memset(normal->gram, 0, shared * stride * sizeof(double));
    memset(normal->gradient, 0, p->unknown_count * sizeof(double));
    memset(normal->diagonal, 0, p->unknown_count * sizeof(double));
    for (size_t i = 0; i < gp_pool_size(p->options.pool); i++)
        normal->sums[i].merged = exact ? 1 : rows_to_merge(p);
    gp_system_bind(p->system, &p->now->weights);
    gp_parallel_ordered(p->options.pool, cut_shares(p), sweep_share, add_share, p);
    for (size_t w = 0; w < p->window_count; w++) {
        const gp_fit_window *window = &p->windows[w];
        for (size_t k = window->active_pieces - 1; k-- > 0;)
            absorb_next_piece(p, window->first_piece + k);
        const double *block = gp_normal_block(normal, window->first_piece);
        for (size_t i = 0; i < normal->locals; i++) {
            const size_t j = gp_column_unknown(p, w, shared + i);
            normal->gradient[j] += block[normal->locals * stride + shared + i];
            normal->diagonal[j] += block[i * stride + shared + i];
        }
    }
    for (size_t j = 0; j < shared; j++)
        normal->diagonal[j] = normal->gram[j * stride + j];
}
