// Each run is integrated twice: on its rows, and then on a grid that splits every step of the
// first pass. The grid so follows the dynamics, and the passes' difference shows a run that is too
// sensitive to be relied on.
#include "design/audit.h"

#include <string.h>

// Where a peak between samples might break a limit, the run is sampled again more densely.
static const size_t splits[] = {3, 12, 96};
static const double FIRST_TOLERANCE = 1e-6, SECOND_TOLERANCE = 1e-9;
// Shares of a value's scale: rounding that is no breach, and errors that have not grown.
static const double SLACK = 1e-10, PLAIN_ERROR = 1e-5;
// A step's last sample comes this early, before a held input jumps.
static const double EARLY = 1e-6;
// Runs go through in batches and stretches, so that the grids' memory is bounded.
enum { RUNS_PER_THREAD = 8, SPLITS_PER_STRETCH = 384 };

typedef struct {
    gp_verdict *verdict;
    size_t row; // where the stretch begins
    gp_path path;
    double *grid, *coarse_states, *coarse_observed, *fine_states, *fine_observed;
    bool *doubtful; // set if a peak between samples may break a limit
} probe;

typedef struct {
    const gp_problem *problem;
    gp_arena arena;
    size_t split, room, busy;
    probe *probes;
    gp_track *coarse, *fine;
} auditor;

static void auditor_free(auditor *a) {
    for (size_t i = 0; a->probes && i < a->room; i++)
        gp_arena_free(&a->probes[i].path.arena);
    gp_arena_free(&a->arena);
}

gp_status gp_verdict_prepare(gp_verdict *verdict, gp_arena *arena, const gp_problem *problem,
                             const double *start, gp_error *error) {
    const size_t rows = verdict->track.rows, states = problem->model->state_count;
    verdict->track.states = GP_NEW(arena, double, (rows * states));
    verdict->track.observed = GP_NEW(arena, double, rows * problem->limit_count);
    verdict->reaches = GP_NEW(arena, gp_reach, problem->limit_count);
    GP_TRY(gp_arena_check(arena, error));
    memcpy(verdict->track.states, start, states * sizeof *start);
    return GP_OK;
}

gp_status gp_verdicts_prepare(gp_verdict **verdicts, gp_arena *arena, const gp_plan *plan,
                              const gp_problem *problem, gp_error *error) {
    *verdicts = GP_NEW(arena, gp_verdict, plan->run_count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t r = 0; r < plan->run_count; r++) {
        const gp_manoeuvre *run = &plan->runs[r];
        gp_course *courses = NULL;
        GP_TRY(gp_manoeuvre_lay(&courses, arena, run, problem->model, error));
        (*verdicts)[r] = (gp_verdict){.track = {.rows = run->rows, .t = run->t, .inputs = courses},
                                      .ends = true};
        GP_TRY(gp_verdict_prepare(&(*verdicts)[r], arena, problem, run->start, error));
    }
    return GP_OK;
}

// How far a feat is beyond its limit, as a share of the scale; not positive if it is within.
static double excess_of(const gp_limit *limit, gp_feat feat, double value) {
    const double scale = limit->scale > 0 ? limit->scale : 1;
    switch (feat) {
    case GP_LOWEST:
        return (limit->range.low - value) / scale - SLACK;
    case GP_HIGHEST:
        return (value - limit->range.high) / scale - SLACK;
    case GP_FASTEST:
        return GP_RATE_EXCESS * (value / limit->rate - 1) - SLACK;
    default:
        return fabs(value - limit->end) / scale - GP_END_TOLERANCE;
    }
}

// Not a number counts as the highest of all.
static void meet(gp_reach *reach, double value, double doubt, double time) {
    if (value - doubt < reach->values[GP_LOWEST]) {
        reach->values[GP_LOWEST] = value - doubt;
        reach->times[GP_LOWEST] = time;
    }
    if (!(value + doubt <= reach->values[GP_HIGHEST]) && !isnan(reach->values[GP_HIGHEST])) {
        reach->values[GP_HIGHEST] = value + doubt;
        reach->times[GP_HIGHEST] = time;
    }
}

// Whether the parabola through three evenly spaced samples, with twice its bulge, leaves the range.
static bool may_peak_outside(gp_range range, double before, double middle, double after) {
    const double bend = 2 * middle - before - after, tilt = after - before;
    if (!(fabs(tilt) < 2 * fabs(bend)))
        return false;
    const double bulge = tilt * tilt / (8 * bend), peak = middle + bulge + bend / 16;
    return peak < range.low || peak > range.high;
}

// Takes in the samples from `first` up to the next row, which is `next`.
static void scan_row(const auditor *a, size_t lane, size_t row, size_t first, size_t next) {
    const gp_problem *problem = a->problem;
    const probe *p = &a->probes[lane];
    const size_t width = problem->limit_count;
    for (size_t j = 0; j < width; j++) {
        const gp_limit *limit = &problem->limits[j];
        const double *samples = p->fine_observed + j;
        const double miss = fabs(samples[first * width] - p->coarse_observed[row * width + j]);
        const double doubt = miss > PLAIN_ERROR * limit->scale ? miss : 0;
        for (size_t i = first; i < next; i++)
            meet(&p->verdict->reaches[j], samples[i * width], doubt, p->grid[i]);
        if (!gp_limit_wanders(problem, j))
            continue;
        for (size_t step = first; step + a->split < next; step += a->split + 1)
            for (size_t i = step + 1; i < step + a->split; i++)
                *p->doubtful |= may_peak_outside(limit->range, samples[(i - 1) * width],
                                                 samples[i * width], samples[(i + 1) * width]);
    }
}

static void scan_stretch(const auditor *a, size_t lane) {
    const probe *p = &a->probes[lane];
    const gp_track *coarse = &a->coarse[lane], *fine = &a->fine[lane];
    const size_t states = a->problem->model->state_count, width = a->problem->limit_count;
    gp_track *track = &p->verdict->track;
    for (size_t row = 0, first = 0, next = 0; first < fine->reached; row++, first = next) {
        next = first + 1;
        while (next < fine->reached && p->grid[next] < coarse->t[row + 1])
            next++;
        scan_row(a, lane, row, first, next);
        memcpy(track->states + (p->row + row) * states, p->fine_states + first * states,
               states * sizeof(double));
        memcpy(track->observed + (p->row + row) * width, p->fine_observed + first * width,
               width * sizeof(double));
        track->reached = p->row + row + 1;
    }
    const gp_track *failed = fine->ending != GP_ARRIVED ? fine : coarse;
    track->ending = failed->ending;
    track->end_time = failed->end_time;
    track->culprit = failed->culprit;
    track->stiff = coarse->stiff;
}

static bool lay_coarse(auditor *a, size_t lane) {
    probe *p = &a->probes[lane];
    const gp_track *track = &p->verdict->track;
    const size_t states = a->problem->model->state_count, most = SPLITS_PER_STRETCH / a->split + 1;
    const size_t rows = track->rows - p->row < most ? track->rows - p->row : most;
    if (!GP_RESERVE(&a->arena, p->coarse_states, rows * states) ||
        !GP_RESERVE(&a->arena, p->coarse_observed, rows * a->problem->limit_count))
        return false;
    memmove(p->coarse_states, p->row ? p->coarse_states + (most - 1) * states : track->states,
            states * sizeof(double));
    a->coarse[lane] = (gp_track){.rows = rows,
                                 .t = track->t + p->row,
                                 .inputs = track->inputs,
                                 .states = p->coarse_states,
                                 .observed = p->coarse_observed,
                                 .path = &p->path,
                                 .stiff = track->stiff};
    return true;
}

static bool lay_fine(auditor *a, size_t lane) {
    probe *p = &a->probes[lane];
    const gp_track *coarse = &a->coarse[lane];
    const size_t states = a->problem->model->state_count, most = p->path.count * (a->split + 1) + 1;
    if (!GP_RESERVE(&a->arena, p->grid, most) ||
        !GP_RESERVE(&a->arena, p->fine_states, most * states) ||
        !GP_RESERVE(&a->arena, p->fine_observed, most * a->problem->limit_count))
        return false;
    size_t rows = 0;
    const double last = coarse->t[coarse->reached - 1];
    for (size_t step = 0; step < p->path.count; step++) {
        const double from = gp_path_time(&p->path, step);
        const double to = step + 1 < p->path.count ? gp_path_time(&p->path, step + 1) : last;
        const double width = (to - from) * (1 - EARLY);
        // A step at a switch can be too short to split.
        const size_t samples = width * EARLY > 1e-13 * to ? a->split + 1 : 1;
        for (size_t i = 0; i < samples; i++)
            p->grid[rows++] = from + width * (double)i / (double)a->split;
    }
    p->grid[rows++] = last;
    memcpy(p->fine_states, p->verdict->track.states + p->row * states, states * sizeof(double));
    a->fine[lane] = (gp_track){.rows = rows,
                               .t = p->grid,
                               .inputs = coarse->inputs,
                               .states = p->fine_states,
                               .observed = p->fine_observed,
                               .stiff = coarse->stiff};
    return true;
}

// Moves every busy probe on by a stretch, and sets aside those that are done.
static gp_status audit_stretch(auditor *a, gp_error *error) {
    gp_system *system = a->problem->system;
    for (size_t lane = 0; lane < a->busy; lane++)
        if (!lay_coarse(a, lane))
            return gp_arena_check(&a->arena, error);
    gp_integrate(system, a->coarse, a->busy,
                 &(gp_accuracy){.tolerance = FIRST_TOLERANCE * a->problem->narrowness});
    gp_observe(system, a->coarse, a->busy);
    for (size_t lane = 0; lane < a->busy; lane++)
        if (a->coarse[lane].ending == GP_PATH_LOST || !lay_fine(a, lane))
            return GP_FAIL(error, GP_FAILED, "out of memory");
    gp_integrate(system, a->fine, a->busy,
                 &(gp_accuracy){.tolerance = SECOND_TOLERANCE * a->problem->narrowness});
    gp_observe(system, a->fine, a->busy);
    for (size_t lane = a->busy; lane-- > 0;) {
        scan_stretch(a, lane);
        const probe done = a->probes[lane];
        const gp_track *track = &done.verdict->track;
        a->probes[lane].row = track->reached - 1;
        if (track->ending != GP_ARRIVED || track->reached == track->rows) {
            a->probes[lane] = a->probes[--a->busy];
            a->probes[a->busy] = done;
        }
    }
    return GP_OK;
}

static void begin_probe(auditor *a, gp_verdict *verdict, bool *doubtful) {
    probe *p = &a->probes[a->busy++];
    p->verdict = verdict;
    p->row = 0;
    p->doubtful = doubtful;
    *doubtful = false;
    for (size_t j = 0; j < a->problem->limit_count; j++)
        verdict->reaches[j] = (gp_reach){.values = {INFINITY, -INFINITY, 0, NAN}};
}

static void find_fastest(gp_reach *reach, const gp_track *track, size_t limit, size_t width) {
    for (size_t row = 1; row < track->reached; row++) {
        const double *value = track->observed + row * width + limit;
        const double rate = fabs(value[0] - *(value - width)) / (track->t[row] - track->t[row - 1]);
        if (rate > reach->values[GP_FASTEST]) {
            reach->values[GP_FASTEST] = rate;
            reach->times[GP_FASTEST] = track->t[row];
        }
    }
}

void gp_verdict_judge(gp_verdict *verdict, const gp_problem *problem) {
    const gp_track *track = &verdict->track;
    const size_t width = problem->limit_count;
    verdict->excess = 0;
    for (size_t j = 0; j < width; j++) {
        gp_reach *reach = &verdict->reaches[j];
        if (isfinite(problem->limits[j].rate))
            find_fastest(reach, track, j, width);
        if (verdict->ends)
            reach->values[GP_FINAL] = track->observed[(track->reached - 1) * width + j];
        reach->times[GP_FINAL] = track->t[track->reached - 1];
        for (gp_feat feat = 0; feat < GP_FEATS; feat++) {
            const bool undefined = feat == GP_HIGHEST && isnan(reach->values[feat]);
            const double excess =
                undefined ? INFINITY : excess_of(&problem->limits[j], feat, reach->values[feat]);
            if (excess > verdict->excess) {
                verdict->excess = excess;
                verdict->limit = j;
                verdict->feat = feat;
            }
        }
    }
    if (track->ending != GP_ARRIVED)
        verdict->excess = INFINITY;
}

gp_status gp_audit(gp_verdict *verdicts, size_t count, const gp_problem *problem, gp_error *error) {
    __attribute__((cleanup(auditor_free)))
    auditor a = {.problem = problem, .room = RUNS_PER_THREAD * gp_pool_size(problem->pool)};
    a.probes = GP_NEW(&a.arena, probe, a.room);
    a.coarse = GP_NEW(&a.arena, gp_track, a.room);
    a.fine = GP_NEW(&a.arena, gp_track, a.room);
    bool *doubtful = GP_NEW(&a.arena, bool, count);
    GP_TRY(gp_arena_check(&a.arena, error));
    for (size_t pass = 0; pass < sizeof splits / sizeof *splits; pass++) {
        a.split = splits[pass];
        for (size_t next = 0; next < count || a.busy > 0;) {
            for (; next < count && a.busy < a.room; next++)
                if (pass == 0 || (doubtful[next] && verdicts[next].excess == 0))
                    begin_probe(&a, &verdicts[next], &doubtful[next]);
            GP_TRY(audit_stretch(&a, error));
        }
        for (size_t i = 0; i < count; i++)
            gp_verdict_judge(&verdicts[i], problem);
    }
    return GP_OK;
}

gp_status gp_audit_plan(gp_verdict **verdicts, gp_arena *arena, const gp_plan *plan,
                        const gp_problem *problem, gp_error *error) {
    GP_TRY(gp_verdicts_prepare(verdicts, arena, plan, problem, error));
    return gp_audit(*verdicts, plan->run_count, problem, error);
}

gp_status gp_verdict_explain(const gp_verdict *verdict, const gp_problem *problem, const char *run,
                             double origin, gp_error *error) {
    GP_TRY(gp_track_explain(&verdict->track, problem->model, run, origin, error));
    const gp_limit *limit = &problem->limits[verdict->limit];
    const double value = verdict->reaches[verdict->limit].values[verdict->feat];
    const double time = origin + verdict->reaches[verdict->limit].times[verdict->feat];
    if (isnan(value))
        return GP_FAIL(error, GP_FAILED, "in run %s, %s is not a number at t = %.12g", run,
                       limit->name, time);
    if (verdict->feat == GP_FINAL)
        return GP_FAIL(error, GP_FAILED, "the end %s = %g cannot be met: run %s ends at %g",
                       limit->name, limit->end, run, value);
    if (verdict->feat == GP_FASTEST)
        return GP_FAIL(error, GP_FAILED,
                       "the rate limit %g of %s cannot be met: run %s reaches %g at t = %.12g",
                       limit->rate, limit->name, run, value, time);
    const bool low = verdict->feat == GP_LOWEST;
    return GP_FAIL(error, GP_FAILED,
                   "the limit %s %s %g cannot be met: run %s reaches %g at t = %.12g", limit->name,
                   low ? ">=" : "<=", low ? limit->range.low : limit->range.high, run, value, time);
}

void gp_audit_report(const gp_log *log, const gp_verdict *verdicts, size_t count,
                     const gp_problem *problem) {
    for (size_t j = 0; j < problem->limit_count; j++) {
        const gp_limit *limit = &problem->limits[j];
        double low = INFINITY, high = -INFINITY, fastest = 0, miss = 0;
        for (size_t i = 0; i < count; i++) {
            const double *values = verdicts[i].reaches[j].values;
            low = fmin(low, values[GP_LOWEST]);
            high = fmax(high, values[GP_HIGHEST]);
            fastest = fmax(fastest, values[GP_FASTEST]);
            miss = fmax(miss, fabs(values[GP_FINAL] - limit->end));
        }
        const double room = fmin(low - limit->range.low, limit->range.high - high);
        if (isfinite(room))
            gp_say(log, GP_LOG_NOTE, "%s spans %.5g to %.5g of [%g, %g], within %.2g of a limit",
                   limit->name, low, high, limit->range.low, limit->range.high, fmax(room, 0));
        if (isfinite(limit->rate))
            gp_say(log, GP_LOG_NOTE, "%s changes at up to %.5g of its rate limit %g", limit->name,
                   fastest, limit->rate);
        if (!isnan(limit->end))
            gp_say(log, GP_LOG_NOTE, "%s ends within %.2g of %g", limit->name, miss, limit->end);
    }
}
