#include "fit/accuracy.h"

#include "fit/misfit.h"
#include "fit/shooting.h"

#include <string.h>

static const double TIGHTENING = 30, LEAST_TOLERANCE = 1e-11, MOST_SHRINKAGE = 3;
// Beyond this, as where a state slides along a switch, accuracy costs more than it gives.
enum { MOST_STEPS_PER_ROW = 48 };

bool gp_accuracy_resize(gp_fit *p, bool always) {
    const size_t n = p->model->state_count;
    double *sizes = memset(p->moves, 0, n * sizeof *sizes);
    for (const gp_track *track = p->now->tracks; track != p->now->tracks + p->piece_count; track++)
        for (const double *x = track->states; x != track->states + track->rows * n; x += n)
            for (size_t i = 0; i < n; i++)
                sizes[i] = fabs(x[i]) > sizes[i] ? fabs(x[i]) : sizes[i];
    bool wanted = always;
    for (size_t i = 0; i < n; i++)
        wanted |= sizes[i] * MOST_SHRINKAGE < p->sizes[i];
    if (wanted)
        memcpy(p->sizes, sizes, n * sizeof *sizes);
    return wanted;
}

static double steps_per_row(const gp_fit *p) {
    double steps = 0, rows = 0;
    for (size_t k = 0; k < p->piece_count; k++) {
        steps += p->now->tracks[k].rows ? (double)p->now->paths[k].count : 0;
        rows += (double)p->now->tracks[k].rows;
    }
    return steps / fmax(rows, 1000);
}

static double shift_between_points(const gp_fit *p) {
    const size_t outputs = p->model->output_count;
    double shift = 0;
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_piece_view view = gp_piece_look(p, p->now, k);
        for (size_t o = 0; o < outputs; o++)
            for (size_t i = view.first * outputs + o; i < view.rows * outputs; i += outputs) {
                const double change =
                    gp_residual_change(p, o, &view, p->trial->tracks[k].observed, i);
                shift += isnan(view.measured[i])
                             ? 0
                             : change * change / (p->sensors[o].level * p->sensors[o].level);
            }
    }
    return shift;
}

bool gp_accuracy_tighten(gp_fit *p, double allowed) {
    const double tolerance = p->accuracy.tolerance;
    if (tolerance <= LEAST_TOLERANCE || steps_per_row(p) > MOST_STEPS_PER_ROW)
        return false;
    memcpy(p->trial->unknowns, p->now->unknowns, p->unknown_count * sizeof(double));
    gp_fit_swap_points(p);
    p->accuracy.tolerance = tolerance / TIGHTENING;
    if (gp_simulate_now(p) && shift_between_points(p) > fmax(allowed, 1e-7))
        return true;
    gp_fit_swap_points(p);
    p->accuracy.tolerance = tolerance;
    return false;
}
