// Weighs the residuals of a problem's simulated points.
#ifndef GP_FIT_MISFIT_H
#define GP_FIT_MISFIT_H

#include "fit/problem.h"

// A prediction less its measurement, in the output's terms, and its slope by the prediction.
typedef struct {
    double value, slope;
} gp_residual;

static inline gp_residual gp_compare(const gp_output *output, const gp_sensor *sensor,
                                     double predicted, double measured) {
    if (output->log) {
        // A prediction may pass through 0 on the way, so far below the logarithm turns straight.
        const double at = predicted > 1e-3 * measured ? predicted : 1e-3 * measured;
        return (gp_residual){log(at / measured) + (predicted - at) / at, 1 / at};
    }
    const double slope = output->relative ? 1 / fmax(fabs(measured), sensor->smallest) : 1;
    return (gp_residual){(predicted - measured) * slope, slope};
}

// The robust loss is Cauchy's.
static inline double gp_loss(const gp_sensor *sensor, double residual) {
    const double square = residual * residual / (sensor->level * sensor->level);
    const double knee = sensor->knee * sensor->knee;
    return knee > 0 ? knee * log1p(square / knee) : square;
}

// The factor on a residual and its derivatives that makes its square stand for its loss.
static inline double gp_loss_gain(const gp_sensor *sensor, double residual) {
    const double gain = 1 / sensor->level;
    if (sensor->knee == 0)
        return gain;
    const double bent = residual * gain / sensor->knee;
    return gain / sqrt(1 + bent * bent);
}

// A piece's rows at a point, beside their measurements.
typedef struct {
    const double *predicted, *measured;
    size_t first, rows; // a piece leaves its first row to the one before
    double last_weight;
} gp_piece_view;

gp_piece_view gp_piece_look(const gp_fit *problem, const gp_fit_point *point, size_t k);

// How far the residual of output `o`, in a cell of the view, moves with other predictions.
static inline double gp_residual_change(const gp_fit *p, size_t o, const gp_piece_view *view,
                                        const double *predicted, size_t cell) {
    const gp_output *output = &p->model->outputs[o];
    return gp_compare(output, &p->sensors[o], predicted[cell], view->measured[cell]).value -
           gp_compare(output, &p->sensors[o], view->predicted[cell], view->measured[cell]).value;
}

// Weighs a simulated point again, after the sensors' levels changed.
void gp_weigh(const gp_fit *problem, gp_fit_point *point);

// The mean of the weighted losses at `now`; 1 is the noise floor.
static inline double gp_mean_square(const gp_fit *problem) {
    return problem->now->misfit / fmax(problem->measurements, 1);
}

// The misfit with the priors and the homotopy's pull.
double gp_cost(const gp_fit *problem, const gp_fit_point *point);

static inline gp_status gp_fit_check_memory(const gp_fit *problem, gp_error *error) {
    return problem->starved ? GP_FAIL(error, GP_FAILED, "out of memory") : GP_OK;
}

// One output's residual at `now` for each row of the data; NaN where there is none.
void gp_residuals(double *residuals, const gp_fit *problem, size_t output);

#endif
