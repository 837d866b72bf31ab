#include "fit/shooting.h"

#include "fit/misfit.h"
#include "numeric/product.h"

#include <string.h>

// Shooting all pieces at once takes a few passes, so it pays only if lanes would be idle.
enum { MOST_WINDOWS_TO_SHOOT = 3, LEAST_PIECES_TO_SHOOT = 8, MOST_PASSES = 6 };

// Integrates the pieces that come `from`th to before `to`th in their windows, side by side.
static bool integrate_pieces(gp_fit *p, gp_fit_point *point, size_t from, size_t to,
                             const gp_accuracy *accuracy) {
    size_t count = 0;
    for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++)
        for (size_t k = from; k < to && k < w->active_pieces; k++)
            p->queue[count++] = point->tracks[w->first_piece + k];
    const bool arrived = gp_integrate(p->system, p->queue, count, accuracy);
    for (size_t i = 0; i < count; i++) {
        point->tracks[p->queue[i].path - point->paths] = p->queue[i];
        p->starved |= p->queue[i].ending == GP_PATH_LOST;
    }
    return arrived;
}

static const double *end_of(const gp_track *track, size_t states) {
    return track->states + (track->rows - 1) * states;
}

static size_t most_pieces(const gp_fit *p) {
    size_t most = 0;
    for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++)
        most = w->active_pieces > most ? w->active_pieces : most;
    return most;
}

static bool integrate_in_turn(gp_fit *p, gp_fit_point *point, const gp_accuracy *accuracy) {
    const size_t n = p->model->state_count;
    for (size_t turn = 0, turns = most_pieces(p); turn < turns; turn++) {
        for (const gp_fit_window *w = p->windows; turn > 0 && w != p->windows + p->window_count;
             w++) {
            if (turn >= w->active_pieces)
                continue;
            gp_track *track = &point->tracks[w->first_piece + turn];
            memcpy(track->states, end_of(track - 1, n), n * sizeof(double));
            track->stiff |= !track->guide && track[-1].stiff;
        }
        if (!integrate_pieces(p, point, turn, turn + 1, accuracy))
            return false;
    }
    return true;
}

// Moves each of a window's pieces to start where the piece before it ends in `from`. If the
// derivatives of the ends are `known`, it also allows for that piece's own start having moved, and
// for the unknowns' move from `from` to `point`. Returns the largest move of a start, relative to
// the state's size.
static double chain_starts(gp_fit *p, gp_fit_point *point, const gp_fit_point *from, size_t w,
                           bool known) {
    const gp_column_layout *layout = p->layout;
    const size_t n = p->model->state_count, stride = gp_padded(layout->count);
    const size_t starts = layout->count - layout->live, first = from == point ? starts : 0;
    double *moves = p->moves, *moved = moves + stride, largest = 0;
    for (size_t c = 0; c < layout->count; c++) {
        const size_t j = gp_column_unknown(p, w, c);
        moves[c] = point->unknowns[j] - from->unknowns[j];
    }
    const gp_fit_window *window = &p->windows[w];
    for (size_t k = window->first_piece + 1; k < window->first_piece + window->active_pieces; k++) {
        const double *old = from->tracks[k].states,
                     *end = p->ends + (k - 1) * layout->live * stride;
        memcpy(moved, end_of(&from->tracks[k - 1], n), n * sizeof *moved);
        for (size_t i = 0; known && i < layout->live; i++)
            for (size_t c = first; c < layout->count; c++)
                moved[layout->states[i]] += end[i * stride + c] * moves[c];
        for (size_t i = 0; i < layout->live; i++)
            moves[starts + i] = moved[layout->states[i]] - old[layout->states[i]];
        for (size_t i = 0; i < n; i++)
            if (layout->felt_states[i])
                largest = fmax(largest, fabs(moved[i] - old[i]) / fmax(p->sizes[i], fabs(old[i])));
        memcpy(point->tracks[k].states, moved, n * sizeof *moved);
    }
    return largest;
}

// Multiple shooting, only as a way to simulate a long run in parallel. A trial starts its pieces
// from the derivatives at `now` and closes the gaps by Newton's method. Without derivatives, it
// works if each piece forgets its start. False if the gaps do not close.
static bool integrate_at_once(gp_fit *p, gp_fit_point *point, const gp_accuracy *accuracy) {
    const bool known = point == p->trial;
    for (size_t w = 0; w < p->window_count; w++) {
        const gp_track *first = &point->tracks[p->windows[w].first_piece];
        if (known)
            chain_starts(p, point, p->now, w, true);
        for (size_t k = 1; !known && k < p->windows[w].active_pieces; k++)
            memcpy(first[k].states, first->states, p->model->state_count * sizeof(double));
    }
    double before = INFINITY;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!integrate_pieces(p, point, 0, SIZE_MAX, accuracy))
            return false;
        double gap = 0;
        for (size_t w = 0; w < p->window_count; w++)
            gap = fmax(gap, chain_starts(p, point, point, w, known));
        if (gap < 1e-3 * accuracy->tolerance)
            return true;
        if (gap > (known ? 0.3 : 0.02) * before)
            return false;
        before = gap;
    }
    return false;
}

static void prepare(const gp_fit *p, gp_fit_point *point, const gp_fit_point *guide) {
    for (size_t k = 0; k < p->piece_count; k++) {
        point->tracks[k].guide = guide ? &guide->paths[k] : NULL;
        point->tracks[k].stiff = guide && guide->tracks[k].stiff;
        point->tracks[k].ending = GP_ARRIVED;
    }
}

static bool simulate(gp_fit *p, gp_fit_point *point, const gp_fit_point *guide,
                     const gp_accuracy *accuracy) {
    gp_unknowns_decode(point, p);
    gp_system_bind(p->system, &point->weights);
    point->misfit = INFINITY;
    prepare(p, point, guide);
    if (p->window_count > MOST_WINDOWS_TO_SHOOT ||
        most_pieces(p) < LEAST_PIECES_TO_SHOOT * p->window_count ||
        !integrate_at_once(p, point, accuracy)) {
        prepare(p, point, guide);
        if (!integrate_in_turn(p, point, accuracy))
            return false;
    }
    gp_observe(p->system, point->tracks, p->piece_count);
    gp_weigh(p, point);
    return isfinite(point->misfit);
}

bool gp_simulate_now(gp_fit *p) {
    return simulate(p, p->now, NULL, &p->accuracy);
}

size_t gp_most_steps_per_row(const gp_fit *p) {
    size_t most = 0;
    for (size_t k = 0; k < p->piece_count; k++) {
        const size_t rows = p->now->tracks[k].rows;
        const size_t steps = rows ? (p->now->paths[k].count + rows - 1) / rows : 0;
        most = steps > most ? steps : most;
    }
    return most;
}

bool gp_simulate_trial(gp_fit *p) {
    gp_accuracy accuracy = p->accuracy;
    accuracy.steps_per_row = 40 + 8 * gp_most_steps_per_row(p);
    return simulate(p, p->trial, p->now, &accuracy);
}

gp_status gp_fit_explain(const gp_fit *p, gp_error *error) {
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_run *run = gp_piece_run(p, k);
        GP_TRY(gp_track_explain(&p->now->tracks[k], p->model, run->label, run->origin, error));
    }
    const size_t outputs = p->model->output_count;
    for (size_t k = 0; k < p->piece_count; k++) {
        const gp_run *run = gp_piece_run(p, k);
        const gp_track *track = &p->now->tracks[k];
        for (size_t i = 0; i < track->rows * outputs; i++)
            if (!isfinite(track->observed[i] * track->observed[i]))
                return GP_FAIL(error, GP_FAILED, "run %s at t = %.12g: output '%s' is %g",
                               run->label, run->origin + track->t[i / outputs],
                               p->model->outputs[i % outputs].name, track->observed[i]);
    }
    return GP_FAIL(error, GP_FAILED, "the squared error is too large to hold");
}
