// Takes the Jacobian's rows into the gradient and the sketch as the engine hands them over.
#include "fit/normal.h"
#include "numeric/product.h"
#include "numeric/vector.h"

#include <string.h>

typedef float half_vec __attribute__((vector_size(4 * GP_LANES), may_alias));

static void flush(gp_sums *sums) {
    const gp_fit *p = sums->problem;
    const gp_normal *normal = p->normal;
    const size_t stride = normal->stride;
    double *energies = sums->energies + stride;
    for (size_t i = 0; i < sums->row_count; i++) {
        double *row = sums->rows + i * stride;
        const double factor = 1 / sqrt(sums->counts[i]);
        half_vec *kept = normal->sketch_kept
                             ? (half_vec *)(normal->sketch + (sums->sketch_row + i) * stride)
                             : NULL;
        for (size_t j = 0; j < stride; j += GP_LANES) {
            const gp_vec scaled = factor * gp_load(row + j);
            gp_store(row + j, scaled);
            gp_store(energies + j, gp_load(energies + j) + scaled * scaled);
            if (kept)
                *kept++ = __builtin_convertvector(factor * scaled, half_vec);
        }
    }
    GP_KERNEL(gp_add_gram)(sums->gram, sums->rows, sums->rows, sums->row_count, p->layout->count);
    sums->sketch_row += sums->row_count;
    sums->row_count = 0;
}

static void begin_group(gp_sums *sums, size_t row) {
    if (sums->row_count >= GP_GRAM_ROWS)
        flush(sums);
    sums->group_end = row + gp_group_rows(sums->problem->normal, &sums->view, row);
    for (size_t o = 0; o < sums->problem->model->output_count; o++)
        sums->open_rows[o] = SIZE_MAX;
}

static void take_row(void *context, size_t row, const double *jacobian) {
    gp_sums *sums = context;
    const gp_fit *p = sums->problem;
    const gp_piece_view *view = &sums->view;
    const size_t outputs = p->model->output_count, stride = p->normal->stride;
    if (row < view->first)
        return;
    if (row >= sums->group_end)
        begin_group(sums, row);
    const double weight = row + 1 == view->rows ? sqrt(view->last_weight) : 1;
    double *gradient = sums->gradient, *energies = sums->energies;
    for (size_t o = 0; o < outputs; o++, jacobian += stride) {
        const size_t cell = row * outputs + o;
        if (isnan(view->measured[cell]))
            continue;
        const gp_residual residual = gp_compare(&p->model->outputs[o], &p->sensors[o],
                                                view->predicted[cell], view->measured[cell]);
        const double gain = weight * gp_loss_gain(&p->sensors[o], residual.value);
        const double slope = gain * residual.slope, value = gain * residual.value;
        const bool fresh = sums->open_rows[o] == SIZE_MAX;
        if (fresh)
            sums->open_rows[o] = sums->row_count++;
        double *count = &sums->counts[sums->open_rows[o]];
        *count = fresh ? 1 : *count + 1;
        sums->cells[cell] =
            (gp_cell_place){(uint32_t)(sums->sketch_row + sums->open_rows[o]), (float)gain};
        double *sum = sums->rows + sums->open_rows[o] * stride;
        for (size_t j = 0; j < stride; j += GP_LANES) {
            const gp_vec derivatives = slope * gp_load(jacobian + j);
            gp_store(gradient + j, gp_load(gradient + j) + value * derivatives);
            gp_store(energies + j, gp_load(energies + j) + derivatives * derivatives);
            gp_store(sum + j, derivatives + (fresh ? gp_splat(0) : gp_load(sum + j)));
        }
    }
}

// A piece's last row of its block, emptied.
static double *begin_gradient(const gp_normal *normal, size_t piece) {
    double *gradient = gp_normal_block(normal, piece) + normal->locals * normal->stride;
    return memset(gradient, 0, normal->stride * sizeof *gradient);
}

void GP_KERNEL(gp_sum_piece)(const gp_fit *p, size_t k, size_t worker) {
    const gp_normal *normal = p->normal;
    // On the stack, so that threads do not write to one cache line.
    gp_sums sums = normal->sums[worker];
    sums.view = gp_piece_look(p, p->now, k);
    sums.gradient = begin_gradient(normal, k);
    sums.cells = normal->cells + p->pieces[k].offset * p->model->output_count;
    sums.sketch_row = normal->sketch_spans[k].first;
    sums.energies = normal->energies + 2 * k * normal->stride;
    gp_sensitivity_sweep(p->ends + k * p->layout->live * normal->stride, p->system, worker,
                         &p->now->tracks[k], take_row, &sums);
    flush(&sums);
    normal->sketch_spans[k].end = sums.sketch_row;
}

void GP_KERNEL(gp_project_piece)(const gp_fit *p, size_t k, size_t worker) {
    (void)worker;
    const gp_normal *normal = p->normal;
    const gp_piece_view view = gp_piece_look(p, p->now, k);
    const gp_sketch_span span = normal->sketch_spans[k];
    const size_t outputs = p->model->output_count, stride = normal->stride;
    const gp_cell_place *cells = normal->cells + p->pieces[k].offset * outputs;
    const double *tried = p->trial->tracks[k].observed;
    memset(normal->changes + span.first, 0, (span.end - span.first) * sizeof(double));
    for (size_t o = 0; o < outputs; o++)
        for (size_t i = view.first * outputs + o; i < view.rows * outputs; i += outputs)
            if (!isnan(view.measured[i]))
                normal->changes[cells[i].row] +=
                    cells[i].gain * gp_residual_change(p, o, &view, tried, i);
    double *gradient = begin_gradient(normal, k);
    for (size_t row = span.first; row < span.end; row++) {
        const half_vec *derivatives = (const half_vec *)(normal->sketch + row * stride);
        const double change = normal->changes[row];
        for (size_t j = 0; j < stride; j += GP_LANES)
            gp_store(gradient + j, gp_load(gradient + j) +
                                       change * __builtin_convertvector(*derivatives++, gp_vec));
    }
}
