// Filtering Jv by the autoregression and squaring it gives v'J'CJv, so C is never formed.
#include "fit/influence.h"

#include "fit/misfit.h"
#include "fit/noise.h"
#include "numeric/product.h"

#include <string.h>

// Rows are padded lists of directions.
typedef struct {
    const struct survey *survey;
    gp_piece_view view;
    double *columns; // by the layout's column: the directions, at this piece's start
    double *moved;   // by output: Jv at this row
    double *history; // outputs x (1 + lags): the filtered Jv, latest first
    double *coloured, *white;
} filter;

typedef struct survey {
    const gp_fit *p;
    const double *directions;
    size_t count, stride;
    gp_noise *noises;
    filter *filters; // by thread
    double *coloured, *white;
} survey;

static void add_square(double *sum, double factor, const double *row, const survey *s) {
    for (size_t i = 0; i < s->count; i++)
        for (size_t j = 0; j <= i; j++)
            sum[i * s->count + j] += factor * row[i] * row[j];
}

// Returns the size of what came out.
static double feed(const filter *f, size_t o, double gain) {
    const survey *s = f->survey;
    const gp_noise *noise = &s->noises[o];
    double *latest = f->history + o * (1 + GP_MOST_LAGS) * s->stride, size = 0;
    memmove(latest + s->stride, latest, noise->order * s->stride * sizeof *latest);
    for (size_t i = 0; i < s->count; i++) {
        double sum = gain * f->moved[o * s->stride + i];
        for (size_t lag = 1; lag <= noise->order; lag++)
            sum += noise->lags[lag - 1] * latest[lag * s->stride + i];
        latest[i] = sum;
        size += sum * sum / (f->coloured[i * s->count + i] + 1e-300);
    }
    add_square(f->coloured, noise->innovation, latest, s);
    return size * noise->innovation;
}

static void project(const filter *f, double *result, const double *rows, size_t row_count) {
    const survey *s = f->survey;
    const size_t columns = s->p->layout->count;
    const gp_product product = {.result = result,
                                .left = rows,
                                .right = f->columns,
                                .result_stride = s->stride,
                                .right_stride = s->stride,
                                .left_row_stride = gp_padded(columns),
                                .left_term_stride = 1,
                                .rows = row_count,
                                .columns = s->count,
                                .terms = columns,
                                .add = false};
    GP_KERNEL_PICK(gp_multiply)(&product);
}

static void take_row(void *context, size_t row, const double *jacobian) {
    const filter *f = context;
    const gp_fit *p = f->survey->p;
    const size_t outputs = p->model->output_count;
    project(f, f->moved, jacobian, outputs);
    for (size_t o = 0; row >= f->view.first && o < outputs; o++) {
        const double measured = f->view.measured[row * outputs + o];
        if (isnan(measured))
            continue;
        const gp_residual residual = gp_compare(&p->model->outputs[o], &p->sensors[o],
                                                f->view.predicted[row * outputs + o], measured);
        const double gain = gp_loss_gain(&p->sensors[o], residual.value) * residual.slope;
        add_square(f->white, gain * gain, f->moved + o * f->survey->stride, f->survey);
        feed(f, o, gain);
    }
}

static void sweep_window(void *context, size_t w, size_t worker) {
    const survey *s = context;
    const gp_fit *p = s->p;
    const gp_fit_window *window = &p->windows[w];
    const size_t live = p->layout->live, outputs = p->model->output_count;
    filter f = s->filters[worker];
    for (size_t c = 0; c < p->layout->count; c++)
        for (size_t i = 0; i < s->count; i++)
            f.columns[c * s->stride + i] =
                s->directions[i * p->unknown_count + gp_column_unknown(p, w, c)];
    memset(f.history, 0, outputs * (1 + GP_MOST_LAGS) * s->stride * sizeof(double));
    for (size_t k = window->first_piece; k < window->first_piece + window->active_pieces; k++) {
        double *end = p->ends + k * live * gp_padded(p->layout->count);
        f.view = gp_piece_look(p, p->now, k);
        gp_sensitivity_sweep(end, p->system, worker, &p->now->tracks[k], take_row, &f);
        project(&f, f.moved, end, live);
        memcpy(f.columns + (p->layout->count - live) * s->stride, f.moved,
               live * s->stride * sizeof(double));
    }
    // The filter rings on after the last row.
    for (size_t o = 0; o < outputs; o++)
        for (size_t k = 0; s->noises[o].order > 0 && k < 8 * window->active_rows; k++)
            if (feed(&f, o, 0) < 1e-9 && k >= s->noises[o].order)
                break;
}

static void add_window(void *context, size_t w, size_t worker) {
    (void)w;
    const survey *s = context;
    const filter *f = &s->filters[worker];
    for (size_t i = 0; i < s->count; i++)
        for (size_t j = 0; j <= i; j++) {
            const size_t at = i * s->count + j, mirror = j * s->count + i;
            s->coloured[mirror] = s->coloured[at] += f->coloured[at];
            s->white[mirror] = s->white[at] += f->white[at];
            f->coloured[at] = f->white[at] = 0;
        }
}

gp_status gp_influence_measure(double *coloured, double *white, const gp_fit *p,
                               const double *directions, size_t count, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t outputs = p->model->output_count, workers = gp_pool_size(p->options.pool);
    const size_t stride = gp_padded(count);
    survey s = {.p = p,
                .directions = directions,
                .count = count,
                .stride = stride,
                .noises = GP_NEW(&scratch, gp_noise, outputs),
                .filters = GP_NEW(&scratch, filter, workers),
                .coloured = coloured,
                .white = white};
    for (size_t i = 0; !scratch.failed && i < workers; i++)
        s.filters[i] =
            (filter){&s,
                     .columns = GP_NEW(&scratch, double, (p->layout->count * stride)),
                     .moved = GP_NEW(&scratch, double, (outputs + p->layout->live) * stride),
                     .history = GP_NEW(&scratch, double, (outputs * (1 + GP_MOST_LAGS) * stride)),
                     .coloured = GP_NEW(&scratch, double, (count * count)),
                     .white = GP_NEW(&scratch, double, (count * count))};
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t o = 0; o < outputs; o++)
        GP_TRY(gp_noise_measure(&s.noises[o], p, o, true, error));
    memset(coloured, 0, count * count * sizeof *coloured);
    memset(white, 0, count * count * sizeof *white);
    gp_system_bind(p->system, &p->now->weights);
    gp_parallel_ordered(p->options.pool, p->window_count, sweep_window, add_window, &s);
    return GP_OK;
}
