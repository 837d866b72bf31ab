// Builds the normal equations: each piece on its own, in parallel, and then each window's pieces
// joined from its end backward.
#include "fit/normal.h"

#include "numeric/product.h"

#include <string.h>

enum { MOST_SKETCH_BYTES = 128 << 20, MOST_MERGED = 64 };
// Each column must keep this share of its squared length in the sketch.
static const double LEAST_KEPT = 0.75;
enum { WANTED_SHARES = 16, LEAST_SHARE_ROWS = 128, MOST_SHARE_ROWS = 2048 };

gp_status gp_normal_create(gp_fit *p, gp_error *error) {
    gp_arena *arena = &p->arena;
    const gp_column_layout *layout = p->layout;
    const size_t stride = gp_padded(layout->count), locals = layout->count - layout->shared;
    const size_t workers = gp_pool_size(p->options.pool), outputs = p->model->output_count;
    const size_t cells = (p->data->rows + p->piece_count) * outputs;
    const size_t fitting = MOST_SKETCH_BYTES / sizeof(float) / (stride + 2);
    const size_t room = cells < fitting ? cells : fitting;
    const gp_normal normal = {
        .stride = stride,
        .locals = locals,
        .gram = GP_NEW(arena, double, (layout->count * stride)),
        .blocks = GP_NEW(arena, double, (p->piece_count * (locals + 1) * stride)),
        .gradient = GP_NEW(arena, double, p->unknown_count),
        .diagonal = GP_NEW(arena, double, p->unknown_count),
        .sums = GP_NEW(arena, gp_sums, workers),
        .shares = GP_NEW(arena, size_t, p->piece_count + 1),
        .work = GP_NEW(arena, double, 2 * stride),
        .joints = {GP_NEW(arena, double, (GP_GRAM_ROWS + 2 * locals) * stride),
                   GP_NEW(arena, double, (GP_GRAM_ROWS + 2 * locals) * stride)},
        .most_merged = MOST_MERGED,
        .energies = GP_NEW(arena, double, 2 * p->piece_count * stride),
        .secants = GP_NEW(arena, double, (GP_SECANTS * stride)),
        .sketch_room = room,
        .sketch = GP_NEW(arena, float, (room * stride)),
        .sketch_spans = GP_NEW(arena, gp_sketch_span, p->piece_count),
        .cells = GP_NEW(arena, gp_cell_place, cells),
        .changes = GP_NEW(arena, double, room),
        .eliminated = GP_NEW(arena, double, (p->unknown_count - layout->shared) * stride),
        .factor = GP_NEW(arena, double, layout->shared * layout->shared),
    };
    p->normal = gp_copy(arena, &normal, 1, sizeof normal);
    for (size_t i = 0; !arena->failed && i < workers; i++)
        normal.sums[i] = (gp_sums){.problem = p,
                                   .gram = GP_NEW(arena, double, (layout->count * stride)),
                                   .rows = GP_NEW(arena, double, (GP_GRAM_ROWS + outputs) * stride),
                                   .counts = GP_NEW(arena, double, GP_GRAM_ROWS + outputs),
                                   .open_rows = GP_NEW(arena, size_t, outputs)};
    return gp_arena_check(arena, error);
}

static void add_row(double *to, double factor, const double *from, size_t count) {
    GP_KERNEL_PICK(gp_add_row)(to, factor, from, count);
}

// Moves the local rows out of a Gram matrix, and makes their square symmetric.
static void move_locals(double *block, const gp_fit *p, double *gram) {
    const size_t shared = p->layout->shared, stride = p->normal->stride, locals = p->normal->locals;
    memcpy(block, gram + shared * stride, locals * stride * sizeof *block);
    memset(gram + shared * stride, 0, locals * stride * sizeof *gram);
    for (size_t i = 0; i < locals; i++)
        for (size_t j = 0; j < i; j++)
            block[j * stride + shared + i] = block[i * stride + shared + j];
}

static void sweep_share(void *context, size_t share, size_t worker) {
    const gp_fit *p = context;
    const gp_normal *normal = p->normal;
    for (size_t k = normal->shares[share]; k < normal->shares[share + 1]; k++)
        if (p->now->tracks[k].rows > 0) {
            GP_KERNEL_PICK(gp_sum_piece)(p, k, worker);
            move_locals(gp_normal_block(normal, k), p, normal->sums[worker].gram);
        }
}

static void add_share(void *context, size_t share, size_t worker) {
    (void)share;
    const gp_fit *p = context;
    const gp_normal *normal = p->normal;
    for (size_t i = 0; i < p->layout->shared; i++) {
        double *from = normal->sums[worker].gram + i * normal->stride;
        add_row(normal->gram + i * normal->stride, 1, from, gp_padded(i + 1));
        memset(from, 0, gp_padded(i + 1) * sizeof *from);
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

// Several pieces' terms go in together, so that a large matrix passes the cache seldom.
static void add_joints(const gp_fit *p) {
    gp_normal *normal = p->normal;
    gp_gram_kernel *add_gram = GP_KERNEL_PICK(gp_add_gram);
    if (normal->joint_rows > 0)
        add_gram(normal->gram, normal->joints[0], normal->joints[1], normal->joint_rows,
                 p->layout->count);
    normal->joint_rows = 0;
}

// The next piece's start is z = E v, where v is this piece's columns. With T the next block's
// start rows, its terms in z become E'M + M'E, where M = T without z's columns + T_zz E / 2.
static void absorb_next_piece(const gp_fit *p, size_t k) {
    gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, live = p->layout->live, count = p->layout->count;
    const size_t stride = normal->stride, starts = count - live, half = live * stride;
    if (normal->joint_rows >= GP_GRAM_ROWS)
        add_joints(p);
    double *left = normal->joints[0] + normal->joint_rows * stride;
    double *m = normal->joints[1] + normal->joint_rows * stride;
    double *block = gp_normal_block(normal, k);
    const double *next = gp_normal_block(normal, k + 1), *end = p->ends + k * half;
    normal->joint_rows += 2 * live;
    for (size_t i = 0; i < live; i++) {
        const double *t = next + (starts - shared + i) * stride;
        memset(m + i * stride, 0, stride * sizeof *m);
        memcpy(m + i * stride, t, starts * sizeof *m);
        for (size_t j = 0; j < live; j++)
            add_row(m + i * stride, t[starts + j] / 2, end + j * stride, stride);
    }
    memcpy(m + half, end, half * sizeof *end);
    memcpy(left, end, half * sizeof *end);
    memcpy(left + half, m, half * sizeof *m);
    const gp_product product = {.result = block,
                                .left = left + shared,
                                .right = m,
                                .result_stride = stride,
                                .right_stride = stride,
                                .left_row_stride = 1,
                                .left_term_stride = stride,
                                .rows = normal->locals,
                                .columns = count,
                                .terms = 2 * live,
                                .add = true};
    GP_KERNEL_PICK(gp_multiply)(&product);
    for (size_t i = 0; i < starts - shared; i++)
        add_row(block + i * stride, 1, next + i * stride, starts);
}

// Sums the pieces' gradients into one by the unknowns.
static void join_gradients(double *gradient, const gp_fit *p) {
    const gp_normal *normal = p->normal;
    const size_t live = p->layout->live, count = p->layout->count, stride = normal->stride;
    const size_t last_row = normal->locals * stride;
    memset(gradient, 0, p->unknown_count * sizeof *gradient);
    for (size_t w = 0; w < p->window_count; w++) {
        const size_t first = p->windows[w].first_piece;
        for (size_t k = first + p->windows[w].active_pieces - 1; k-- > first;) {
            double *own = gp_normal_block(normal, k) + last_row;
            const double *next = gp_normal_block(normal, k + 1) + last_row;
            add_row(own, 1, next, count - live);
            for (size_t i = 0; i < live; i++)
                add_row(own, next[count - live + i], p->ends + (k * live + i) * stride, count);
        }
        const double *whole = gp_normal_block(normal, first) + last_row;
        add_row(gradient, 1, whole, p->layout->shared);
        for (size_t c = p->layout->shared; c < count; c++)
            gradient[gp_column_unknown(p, w, c)] += whole[c];
    }
}

// The sketch keeps a multiple of the columns, and more where rows are so short as to be cheap.
static void plan_sketch(const gp_fit *p, bool exact) {
    gp_normal *normal = p->normal;
    const double columns = fmax((double)p->layout->count, 1);
    const double wanted = 3 * columns + 2000 + 4e5 / columns;
    normal->merged =
        exact ? 1
              : (size_t)fmin(fmax(round(p->measurements / wanted), 1), (double)normal->most_merged);
    size_t rows = 0;
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_piece_view view = gp_piece_look(p, p->now, k);
        normal->sketch_spans[k].first = rows;
        for (size_t row = view.first; row < view.rows; row += gp_group_rows(normal, &view, row))
            rows += p->model->output_count;
    }
    normal->sketch_kept = !exact && rows <= normal->sketch_room;
}

static bool sketch_is_faithful(const gp_fit *p) {
    const size_t stride = p->normal->stride;
    double *energies = p->normal->energies;
    for (size_t k = 1; k < p->piece_count; k++)
        add_row(energies, 1, energies + 2 * k * stride, 2 * stride);
    for (size_t c = 0; c < p->layout->count; c++)
        if (energies[stride + c] < LEAST_KEPT * energies[c])
            return false;
    return true;
}

void gp_normal_build(gp_fit *p, bool exact) {
    gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, stride = normal->stride;
    normal->share_count = cut_shares(p);
    gp_system_bind(p->system, &p->now->weights);
    for (;; normal->most_merged = normal->merged / 2) {
        memset(normal->gram, 0, shared * stride * sizeof(double));
        memset(normal->energies, 0, 2 * p->piece_count * stride * sizeof(double));
        plan_sketch(p, exact);
        gp_parallel_ordered(p->options.pool, normal->share_count, sweep_share, add_share, p);
        if (normal->merged == 1 || sketch_is_faithful(p))
            break;
    }
    memset(normal->diagonal, 0, p->unknown_count * sizeof(double));
    join_gradients(normal->gradient, p);
    for (size_t w = 0; w < p->window_count; w++) {
        const gp_fit_window *window = &p->windows[w];
        for (size_t k = window->active_pieces - 1; k-- > 0;)
            absorb_next_piece(p, window->first_piece + k);
        const double *block = gp_normal_block(normal, window->first_piece);
        for (size_t i = 0; i < normal->locals; i++)
            normal->diagonal[gp_column_unknown(p, w, shared + i)] += block[i * stride + shared + i];
    }
    add_joints(p);
    for (size_t j = 0; j < shared; j++)
        normal->diagonal[j] = normal->gram[j * stride + j];
}

static void project_share(void *context, size_t share, size_t worker) {
    const gp_fit *p = context;
    for (size_t k = p->normal->shares[share]; k < p->normal->shares[share + 1]; k++)
        if (p->now->tracks[k].rows > 0)
            GP_KERNEL_PICK(gp_project_piece)(p, k, worker);
}

void gp_normal_project(double *gradient, const gp_fit *p) {
    gp_parallel(p->options.pool, p->normal->share_count, project_share, (void *)p);
    join_gradients(gradient, p);
}
