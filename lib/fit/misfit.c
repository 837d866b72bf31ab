#include "fit/misfit.h"

gp_piece_view gp_piece_look(const gp_fit *problem, const gp_fit_point *point, size_t k) {
    const gp_piece *piece = &problem->pieces[k];
    const gp_fit_window *window = &problem->windows[piece->window];
    const bool last = k + 1 == window->first_piece + window->active_pieces;
    return (gp_piece_view){
        point->tracks[k].observed,
        problem->data->runs[window->run].measured + piece->row * problem->model->output_count,
        k > window->first_piece, point->tracks[k].rows, last ? window->last_weight : 1};
}

typedef struct {
    const gp_fit *problem;
    gp_fit_point *point;
    size_t shares;
} weighing;

static double weigh_piece(const gp_fit *p, gp_piece_view view) {
    const size_t outputs = p->model->output_count;
    double sum = 0;
    for (size_t o = 0; o < outputs; o++) {
        const gp_output output = p->model->outputs[o];
        const gp_sensor sensor = p->sensors[o];
        for (size_t row = view.first; row < view.rows; row++) {
            const double measured = view.measured[row * outputs + o];
            if (isnan(measured))
                continue;
            const double predicted = view.predicted[row * outputs + o];
            sum += gp_loss(&sensor, gp_compare(&output, &sensor, predicted, measured).value) *
                   (row + 1 == view.rows ? view.last_weight : 1);
        }
    }
    return sum;
}

static void weigh_share(void *context, size_t share, size_t worker) {
    (void)worker;
    const weighing *w = context;
    const size_t pieces = w->problem->piece_count;
    for (size_t k = pieces * share / w->shares; k < pieces * (share + 1) / w->shares; k++)
        w->point->piece_misfits[k] =
            weigh_piece(w->problem, gp_piece_look(w->problem, w->point, k));
}

void gp_weigh(const gp_fit *problem, gp_fit_point *point) {
    weighing w = {problem, point, 1 + (size_t)problem->measurements / 16384};
    gp_parallel(problem->options.pool, w.shares, weigh_share, &w);
    point->misfit = 0;
    for (size_t k = 0; k < problem->piece_count; k++)
        point->misfit += point->piece_misfits[k];
    if (isnan(point->misfit))
        point->misfit = INFINITY;
}

double gp_cost(const gp_fit *problem, const gp_fit_point *point) {
    double cost = point->misfit;
    for (size_t j = 0; j < problem->unknown_count; j++) {
        const gp_pull pull = gp_unknown_pull(problem, j);
        const double distance = point->unknowns[j] - pull.centre;
        cost += pull.precision * distance * distance;
    }
    return cost;
}

void gp_residuals(double *residuals, const gp_fit *p, size_t o) {
    const size_t outputs = p->model->output_count;
    for (size_t row = 0; row < p->data->rows; row++)
        residuals[row] = NAN;
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_piece_view view = gp_piece_look(p, p->now, k);
        const gp_piece *piece = &p->pieces[k];
        double *to =
            residuals + p->data->runs[p->windows[piece->window].run].first_row + piece->row;
        for (size_t row = view.first; row < view.rows; row++) {
            const size_t at = row * outputs + o;
            if (!isnan(view.measured[at]))
                to[row] = gp_compare(&p->model->outputs[o], &p->sensors[o], view.predicted[at],
                                     view.measured[at])
                              .value;
        }
    }
}
