// Error-controlled integration. Each lane follows its own track at its own pace.
#include "ode/lanes.h"

#include <float.h>
#include <string.h>

// A guide's step is kept until its error is this many times the tolerance.
static const double GUIDE_SLACK = 8;
// So many steps within one row call for a look at stiffness, and so many findings decide it.
enum { STEPS_BEFORE_PROBE = 24, FINDINGS_OF_STIFFNESS = 3 };
// So many switches close together mean that the state slides along the switch. Close is within a
// few steps, or a sliver of a row.
enum { SWITCHES_OF_SLIDING = 4 };
static const double FEW_STEPS = 16, SLIVER = 1e-3;
// The stated limit: these steps, and so many more for each row passed.
enum { SPARE_STEPS = 2000000, STEPS_PER_ROW = 5000 };

typedef struct {
    gp_track *track; // NULL while the lane is idle
    size_t row;      // the last one reached
    double t, stop;  // a stop is a row or a breakpoint
    double target;   // where the step being tried ends
    double desired;  // the step that the error asks for
    const gp_path *guide;
    size_t guide_step;
    double mark; // the next stop or end of a guide's step
    bool guided; // this step is the guide's
    bool inner;  // it starts between stops
    size_t tries, tries_in_row, steps_since_stop;
    double switched_at; // the end of the last step that switched
    int switches, findings;
} walker;

typedef struct {
    gp_queue *queue;
    gp_lanes *lanes;
    size_t n;
    walker walkers[GP_LANES];
    gp_vec ratios;     // of each lane's error to its tolerance
    gp_mask switching; // a condition changed within the step
} march;

static void finish(const march *m, walker *w, gp_ending ending) {
    gp_track *track = w->track;
    track->ending = ending;
    track->reached = w->row + 1;
    track->end_time = w->t;
    for (size_t i = track->reached * m->n; i < track->rows * m->n; i++)
        track->states[i] = NAN;
    gp_path *path = track->path;
    while (path && path->count > 0 && path->steps[path->count - 1].t >= track->t[w->row])
        path->count--;
    w->track = NULL;
}

// Blames the first derivative that was not a number, else the worst error.
static void give_up(const march *m, size_t lane, walker *w, gp_ending ending) {
    const gp_lanes *lanes = m->lanes;
    size_t culprit = 0;
    for (size_t i = 1; i < m->n; i++)
        if (fabs(lanes->errors[i][lane]) / lanes->sizes[i][lane] >
            fabs(lanes->errors[culprit][lane]) / lanes->sizes[culprit][lane])
            culprit = i;
    for (size_t k = lanes->method->stages * m->n; k-- > 0;)
        if (!isfinite(lanes->rates[k][lane]))
            culprit = k % m->n;
    w->track->culprit = culprit;
    finish(m, w, ending);
}

static void find_mark(walker *w) {
    w->mark = w->stop;
    const gp_path *guide = w->guide;
    if (!guide)
        return;
    while (w->guide_step < guide->count && guide->steps[w->guide_step].t <= w->t)
        w->guide_step++;
    const gp_step *last = &guide->steps[guide->count - 1];
    w->guided = w->t + gp_row_snap(w->track, w->row) < last->t + last->h;
    for (size_t k = w->guide_step; k < guide->count && guide->steps[k].t < w->mark; k++)
        if (guide->steps[k].inner)
            w->mark = guide->steps[k].t;
}

static void leave_stop(const march *m, size_t lane, walker *w) {
    const double snap = gp_row_snap(w->track, w->row), next_row = w->track->t[w->row + 1];
    const double breakpoint = gp_lanes_locate(m->lanes, lane, w->track, w->t + snap);
    w->stop = breakpoint < next_row - snap && breakpoint > w->t ? breakpoint : next_row;
    w->inner = false;
    w->steps_since_stop = 0;
    find_mark(w);
}

static void begin_track(march *m, size_t lane, gp_track *track) {
    gp_lanes *lanes = m->lanes;
    const gp_model *model = lanes->system->model;
    const double *sizes = m->queue->accuracy->sizes;
    walker *w = &m->walkers[lane];
    *w = (walker){.track = track, .t = track->t[0], .desired = INFINITY};
    w->guide = track->guide && track->guide->count > 0 ? track->guide : NULL;
    if (track->path)
        track->path->count = 0;
    gp_lanes_load_params(lanes, lane, track);
    gp_lanes_set_up(lanes);
    gp_lane_put(lanes->start, lane, track->states, m->n);
    for (size_t i = 0; i < m->n; i++)
        lanes->sizes[i][lane] = fmax(sizes ? sizes[i] : 0, lanes->system->least_sizes[i]);
    for (size_t d = 0; d < model->delay_count; d++)
        if (!(lanes->channels[model->input_count + d].delay[lane] >= 0)) {
            track->culprit = d;
            finish(m, w, GP_BAD_DELAY);
            return;
        }
    if (track->rows > 1)
        leave_stop(m, lane, w);
    else
        finish(m, w, GP_ARRIVED);
}

// Gives an idle lane the next track. False if none is left.
static bool refill(march *m, size_t lane) {
    gp_queue *queue = m->queue;
    while (!m->walkers[lane].track && queue->next < queue->count) {
        const size_t next = queue->next++;
        if (next < queue->count && queue->tracks[next].stiff == queue->stiff)
            begin_track(m, lane, &queue->tracks[next]);
    }
    return m->walkers[lane].track != NULL;
}

// Equal steps up to the mark, none of them longer than desired.
static void plan_step(const march *m, size_t lane, walker *w) {
    const size_t equal_steps = m->queue->accuracy->equal_steps;
    const double distance = w->mark - w->t;
    double steps = 1;
    if (equal_steps)
        steps = (double)(equal_steps - w->steps_since_stop);
    else if (!w->guided && distance > w->desired)
        steps = ceil(distance / w->desired);
    w->target = steps > 1 ? w->t + distance / steps : w->mark;
    m->lanes->t[lane] = w->t;
    m->lanes->h[lane] = w->target - w->t;
}

// No stage lies on a step's end, which may be past the edge of a root's domain.
static void mark_ends_off_edge(const march *m) {
    gp_lanes *lanes = m->lanes;
    const gp_routine *rates = &lanes->system->rates;
    memcpy(lanes->point, lanes->end, m->n * sizeof(gp_vec));
    gp_lanes_evaluate(lanes, rates, lanes->t + lanes->h);
    for (size_t i = 0; i < m->n; i++) {
        const gp_mask undefined = ~(gp_abs(lanes->frame[rates->results[i]]) >= 0);
        lanes->errors[i] = gp_select(undefined, gp_splat(INFINITY), lanes->errors[i]);
    }
}

static void try_steps(march *m) {
    gp_lanes *lanes = m->lanes;
    const gp_system *system = lanes->system;
    const gp_tableau *method = lanes->method;
    const double tolerance = m->queue->accuracy->tolerance;
    const size_t n = m->n;
    for (size_t i = 0; m->queue->stiff && i < n; i++)
        lanes->precision[i] = 3e-3 * tolerance * gp_max(lanes->sizes[i], gp_abs(lanes->start[i]));
    gp_step_begin(lanes, true);
    gp_mask broken = {0}, switching = {0};
    gp_vec conditions = {0};
    for (size_t stage = 0; stage < method->stages; stage++) {
        broken |= gp_step_stage(lanes, stage, &system->rates);
        const gp_vec now = lanes->frame[system->rates.results[n]];
        if (stage > 0)
            switching |= now != conditions;
        conditions = now;
    }
    for (size_t i = 0; i < n; i++) {
        gp_vec slope = {0}, miss = {0};
        for (size_t s = 0; s < method->stages; s++) {
            slope += method->b[s] * lanes->rates[s * n + i];
            miss += (method->b[s] - method->embedded[s]) * lanes->rates[s * n + i];
        }
        lanes->end[i] = lanes->start[i] + lanes->h * slope;
        lanes->errors[i] = lanes->h * miss;
    }
    gp_step_damp(lanes, lanes->errors);
    if (system->rates.has_edges)
        mark_ends_off_edge(m);
    gp_vec worst = {0};
    for (size_t i = 0; i < n; i++) {
        lanes->sizes[i] = gp_max(lanes->sizes[i], gp_abs(lanes->start[i]));
        const gp_vec size = gp_max(lanes->sizes[i], gp_abs(lanes->end[i]));
        worst = gp_max(worst, gp_abs(lanes->errors[i]) / size);
        broken |= ~(gp_abs(lanes->end[i]) + gp_abs(lanes->errors[i]) <= DBL_MAX);
    }
    m->ratios = gp_select(broken, gp_splat(INFINITY), worst * (1 / tolerance));
    m->switching = switching;
}

// The step times the largest rate of the Jacobian, by power iteration on differences.
static gp_vec probe_stiffness(const march *m) {
    enum { ITERATIONS = 8 };
    const double nudge = 1e-7;
    gp_lanes *lanes = m->lanes;
    const gp_routine *rates = &lanes->system->rates;
    gp_vec *direction = lanes->correction, growth = {0}, before = {0}, length = {0};
    for (size_t i = 0; i < m->n; i++)
        direction[i] = lanes->errors[i] / lanes->sizes[i];
    for (int k = 0; k <= ITERATIONS; k++) {
        length = gp_splat(DBL_MIN);
        for (size_t i = 0; i < m->n; i++)
            length = gp_max(length, gp_abs(direction[i]));
        before = growth;
        growth = length * lanes->h;
        if (k == ITERATIONS)
            break;
        for (size_t i = 0; i < m->n; i++)
            lanes->point[i] = lanes->start[i] + nudge * lanes->sizes[i] * direction[i] / length;
        gp_lanes_evaluate(lanes, rates, lanes->t);
        for (size_t i = 0; i < m->n; i++)
            direction[i] =
                (lanes->frame[rates->results[i]] - lanes->rates[i]) / (nudge * lanes->sizes[i]);
    }
    return gp_min(growth, before);
}

static double row_length(const walker *w) {
    return w->track->t[w->row + 1] - w->track->t[w->row];
}

static bool switched_lately(const walker *w, double h) {
    return w->t - w->switched_at < fmax(FEW_STEPS * h, SLIVER * row_length(w));
}

static bool slides(const walker *w, double h) {
    return w->switches >= SWITCHES_OF_SLIDING && switched_lately(w, h);
}

// True if stability, not accuracy, has been holding the steps down.
static bool proves_stiff(const march *m, size_t lane, walker *w) {
    if (m->queue->stiff || w->tries_in_row % STEPS_BEFORE_PROBE != 0 || m->switching[lane] ||
        slides(w, m->lanes->h[lane]) || m->queue->accuracy->equal_steps)
        return false;
    if (probe_stiffness(m)[lane] > 1.5)
        w->findings++;
    else if (w->findings > 0)
        w->findings--;
    return w->findings >= FINDINGS_OF_STIFFNESS;
}

// About ratio^(-1/order), from the bits of its exponent, within limits.
static double step_factor(double ratio, int order) {
    const int64_t one = 0x3ff0000000000000;
    int64_t bits = 0;
    memcpy(&bits, &ratio, sizeof bits);
    bits = one - (order == 5 ? (bits - one) / 5 : (bits - one) / 4);
    memcpy(&ratio, &bits, sizeof ratio);
    return ratio < 0.2 ? 0.17 : ratio > 6 ? 5 : 0.83 * ratio;
}

static bool record_step(const march *m, size_t lane, const walker *w) {
    gp_path *path = w->track->path;
    if (path->count == path->room) {
        const size_t room = path->room ? path->room + path->room / 2 + 1 : w->track->rows;
        if (!GP_RESERVE(&path->arena, path->steps, room) ||
            !GP_RESERVE(&path->arena, path->states, room * m->n))
            return false;
        path->room = room;
    }
    path->steps[path->count] = (gp_step){.t = w->t,
                                         .h = m->lanes->h[lane],
                                         .on_row = w->t == w->track->t[w->row],
                                         .inner = w->inner,
                                         .switching = m->switching[lane] != 0};
    gp_lane_get(path->states + path->count++ * m->n, m->lanes->start, lane, m->n);
    return true;
}

static void advance(const march *m, size_t lane, walker *w) {
    gp_track *track = w->track;
    if (track->path && !record_step(m, lane, w)) {
        finish(m, w, GP_PATH_LOST);
        return;
    }
    if (m->switching[lane]) {
        w->switches = switched_lately(w, m->lanes->h[lane])
                          ? w->switches + (w->switches < SWITCHES_OF_SLIDING)
                          : 1;
        w->switched_at = w->target;
    }
    w->t = w->target;
    w->inner = true;
    w->steps_since_stop++;
    if (w->t == track->t[w->row + 1]) {
        gp_lane_get(track->states + ++w->row * m->n, m->lanes->end, lane, m->n);
        w->tries_in_row = 0;
    }
    if (w->row + 1 == track->rows)
        finish(m, w, GP_ARRIVED);
    else if (w->t == w->stop)
        leave_stop(m, lane, w);
    else if (w->t == w->mark)
        find_mark(w);
}

// A sliding state is followed only to first order, so it is held to the tolerance's root.
static double ratio_of(const march *m, size_t lane, const walker *w) {
    const double ratio = m->ratios[lane];
    if (m->queue->accuracy->equal_steps)
        return isfinite(ratio) ? 0 : ratio;
    if (!m->switching[lane] || !slides(w, m->lanes->h[lane]) || !isfinite(ratio))
        return ratio;
    const double eased = ratio * sqrt(m->queue->accuracy->tolerance);
    return m->lanes->h[lane] < SLIVER * row_length(w) ? fmin(eased, 0.25) : eased;
}

// True if the lane's step stands.
static bool judge_step(const march *m, size_t lane, walker *w) {
    const gp_accuracy *accuracy = m->queue->accuracy;
    const double h = m->lanes->h[lane], ratio = ratio_of(m, lane, w);
    const bool accepted = ratio <= (w->guided ? GUIDE_SLACK : 1);
    const double factor = step_factor(ratio, m->lanes->method->error_order);
    // A step that a stop cut short says little about the next.
    if (factor < 5 || h * factor > w->desired)
        w->desired = h * factor;
    w->tries++;
    w->tries_in_row++;
    const size_t allowed = accuracy->steps_per_row ? accuracy->steps_per_row * w->track->rows + 1000
                                                   : SPARE_STEPS + STEPS_PER_ROW * w->row;
    const double shortest = 4 * DBL_EPSILON * fmax(fabs(w->t), 1e-20 * w->track->t[w->row + 1]);
    if (!accepted && (h <= shortest || accuracy->equal_steps)) {
        give_up(m, lane, w, GP_DIVERGED);
    } else if (w->tries > allowed) {
        give_up(m, lane, w, GP_EXHAUSTED);
    } else if (proves_stiff(m, lane, w)) {
        w->track->stiff = true;
        w->track->guide = NULL;
        w->track = NULL;
    } else if (accepted) {
        w->desired = w->desired > shortest ? w->desired : shortest;
        advance(m, lane, w);
    } else {
        w->guided = false;
    }
    return accepted && w->track;
}

void GP_KERNEL(gp_integrate_queue)(gp_queue *queue, size_t worker) {
    gp_lanes *lanes = queue->system->workers[worker];
    march m = {queue, lanes, .n = queue->system->model->state_count};
    lanes->method = queue->stiff ? &gp_implicit_method : &gp_explicit_method;
    // Idle lanes compute too, and must not hold numbers that are slow to work with.
    lanes->t = lanes->h = gp_splat(0);
    memset(lanes->start, 0, m.n * sizeof(gp_vec));
    size_t width = GP_LANES;
    for (;;) {
        size_t busy = 0;
        for (size_t lane = 0; lane < width; lane++)
            if (m.walkers[lane].track || refill(&m, lane)) {
                plan_step(&m, lane, &m.walkers[lane]);
                busy = lane + 1;
            } else {
                lanes->h[lane] = 0;
            }
        width = busy;
        if (width == 0)
            return;
        try_steps(&m);
        gp_mask moved = {0};
        for (size_t lane = 0; lane < width; lane++)
            if (m.walkers[lane].track && judge_step(&m, lane, &m.walkers[lane]))
                moved[lane] = -1;
        for (size_t i = 0; i < m.n; i++)
            lanes->start[i] = gp_select(moved, lanes->end[i], lanes->start[i]);
    }
}
