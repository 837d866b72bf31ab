// Takes the Jacobian's rows into the gradient and the Gram matrix as the engine hands them over.
#include "fit/normal.h"
#include "numeric/vector.h"

// The next row of J'J's factor for an output. Summing rows with random signs keeps J'J right on
// average, whatever the rows hold.
static double *open_row(double *sign, gp_sums *sums, size_t o, size_t stride) {
    if (sums->fills[o] == 0) {
        if (sums->row_count == GP_GRAM_ROWS)
            gp_sums_flush(sums);
        sums->open_rows[o] = sums->row_count++;
    }
    sums->signs = sums->signs * 6364136223846793005U + 1442695040888963407U;
    *sign = sums->signs >> 63 ? 1 : -1;
    sums->fills[o] = sums->fills[o] + 1 == sums->merged ? 0 : sums->fills[o] + 1;
    return sums->rows + sums->open_rows[o] * stride;
}

void GP_KERNEL(gp_sum_row)(void *context, size_t row, const double *jacobian) {
    gp_sums *sums = context;
    const gp_fit *p = sums->problem;
    const gp_piece_view *view = &sums->view;
    const size_t outputs = p->model->output_count, stride = p->normal->stride;
    if (row < view->first)
        return;
    const double weight = row + 1 == view->rows ? sqrt(view->last_weight) : 1;
    double *gradient = sums->gradient;
    for (size_t o = 0; o < outputs; o++, jacobian += stride) {
        const double measured = view->measured[row * outputs + o];
        if (isnan(measured))
            continue;
        const gp_residual residual = gp_compare(&p->model->outputs[o], &p->sensors[o],
                                                view->predicted[row * outputs + o], measured);
        const double gain = weight * gp_loss_gain(&p->sensors[o], residual.value);
        const double slope = gain * residual.slope, value = gain * residual.value;
        const bool fresh = sums->fills[o] == 0;
        double sign = 0;
        double *sum = open_row(&sign, sums, o, stride);
        for (size_t j = 0; j < stride; j += GP_LANES) {
            const gp_vec derivatives = slope * gp_load(jacobian + j);
            gp_store(gradient + j, gp_load(gradient + j) + value * derivatives);
            gp_store(sum + j, sign * derivatives + (fresh ? gp_splat(0) : gp_load(sum + j)));
        }
    }
}
