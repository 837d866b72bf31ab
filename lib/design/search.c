#include "design/search.h"

#include "base/clock.h"
#include "design/budget.h"
#include "design/merit.h"

#include <string.h>

// What to try, and what to try next if that fails.
typedef struct {
    size_t divisor; // of the windows' length
    double caution, inset;
} tactic;

static const tactic tactics[] = {
    {1, 1, 4e-4}, {3, 1, 1e-3}, {8, 0.5, 4e-3}, {32, 0.2, 0.02}, {1, 0.2, 4e-3},
};

enum { ATTEMPTS = sizeof tactics / sizeof *tactics };
enum { LONGEST_WINDOW = 256, SHORTEST_WINDOW = 4 };
enum { REVIEWS = 3, FINEST = 6, SETTLING_FINER = 2, SETTLING_ROUNDS = 12 };
enum { PARTS = GP_SKETCH_PARTS + 2 };

// The grid is refined when, on average, the runs' peaks between its rows are this much higher.
static const double OVERSHOOT = 4e-3;
// Windows are too long when, early in the search, this share of them lies beyond a gross breach.
static const double HOPELESS = 0.35;
static const double LARGEST_INSET = 0.1;

// Where the search stands. With the sketch and the fixed points, this is a checkpoint.
typedef struct {
    size_t attempt, window, fineness;
    size_t step, steps;
    double progress;
    double astray;           // the share of rows that were, summed over this attempt's steps
    size_t settled, indexed; // fixed points, and those of them in the spread's tree
    bool sensitive;          // windows that kept the limits have broken them when joined
} position;

typedef struct {
    const gp_search_options *options;
    const gp_problem *problem;
    gp_arena arena;
    gp_sketch sketch;
    gp_window window;
    gp_spread spread;
    position at;
    double *fixed; // the given points, then those of the holds that are done
    gp_checkpoint_part parts[PARTS];
    bool stuck; // the attempt failed at a limit
} searcher;

static void searcher_free(searcher *s) {
    gp_window_close(&s->window);
    gp_arena_free(&s->spread.arena);
    gp_arena_free(&s->arena);
}

// Half of a window's length, in holds. A spline's must outreach the levels that are settled.
static size_t stride_in(const searcher *s, size_t attempt) {
    const gp_model *model = s->problem->model;
    const size_t whole = s->sketch.longest < LONGEST_WINDOW ? s->sketch.longest : LONGEST_WINDOW;
    const size_t stride = (whole / tactics[attempt].divisor + 1) / 2;
    size_t least = SHORTEST_WINDOW / 2;
    for (size_t i = 0; i < model->input_count; i++)
        least = model->inputs[i].interpolation == GP_CUBIC ? GP_SPLINE_REACH + 4 : least;
    return stride > least ? stride : least;
}

static size_t windows_in(const searcher *s, size_t attempt) {
    const size_t stride = stride_in(s, attempt);
    return s->sketch.longest > 2 * stride ? (s->sketch.longest - 1) / stride : 1;
}

static gp_status lay_out(searcher *s, gp_plan *found, gp_error *error) {
    const gp_search_options *options = s->options;
    const gp_sketch_options wish = {.problem = s->problem,
                                    .holds = options->holds,
                                    .pinned = options->pinned,
                                    .every = options->every,
                                    .window = LONGEST_WINDOW,
                                    .memory = options->method->memory};
    GP_TRY(gp_sketch_create(&s->sketch, &s->arena, found, &wish, error));
    const size_t d = s->problem->coordinates->count, given = options->given.count * d;
    const size_t own = gp_plan_points(found, options->every) * d;
    s->fixed = GP_NEW(&s->arena, double, given + own);
    GP_TRY(gp_arena_check(&s->arena, error));
    if (given)
        memcpy(s->fixed, options->given.values, given * sizeof *s->fixed);
    s->parts[0] = (gp_checkpoint_part){&s->at, sizeof s->at};
    s->parts[1] = (gp_checkpoint_part){s->fixed + given, own * sizeof *s->fixed};
    memcpy(s->parts + 2, s->sketch.parts, sizeof s->sketch.parts);
    return GP_OK;
}

static gp_status open_window(searcher *s, size_t finer, gp_error *error) {
    const size_t stride = stride_in(s, s->at.attempt);
    const gp_window_place place = {s->at.window * stride, 2 * stride,
                                   (unsigned)(s->at.fineness + finer)};
    return gp_window_open(&s->window, &s->sketch, place, error);
}

static gp_move move_at(searcher *s, size_t step) {
    const uint64_t seed = s->options->seed + ((s->at.window * ATTEMPTS + s->at.attempt) << 32);
    return (gp_move){.window = &s->window,
                     .spread = &s->spread,
                     .seed = seed,
                     .step = step,
                     .progress = s->at.progress,
                     .caution = tactics[s->at.attempt].caution};
}

// Audits the window, and also evaluates it on its own grid for comparison.
static gp_status audit_window(gp_verdict **verdicts, gp_arena *arena, searcher *s,
                              gp_error *error) {
    GP_TRY(gp_merit_evaluate(&s->window, &(gp_merit){0}, error));
    return gp_window_audit(verdicts, arena, &s->window, error);
}

// Refines the grid until it sees nearly all that the audit does.
static gp_status check_grid(searcher *s, gp_error *error) {
    while (s->at.fineness < FINEST) {
        GP_SCRATCH(scratch);
        gp_verdict *verdicts = NULL;
        GP_TRY(audit_window(&verdicts, &scratch, s, error));
        double missed = 0;
        for (size_t i = 0; i < s->window.count; i++) {
            const double seen = fmax(s->window.legs[i].worst, 0);
            if (seen < LARGEST_INSET && verdicts[i].feat != GP_FINAL)
                missed += fmin(fmax(verdicts[i].excess - seen, 0), LARGEST_INSET);
        }
        // While the moves are large, small errors do not matter.
        if (missed * s->at.progress <= OVERSHOOT * (double)s->window.count)
            break;
        s->at.fineness++;
        GP_TRY(open_window(s, 0, error));
    }
    return GP_OK;
}

static double share_astray(const gp_window *window) {
    size_t trusted = 0, rows = 0;
    for (size_t i = 0; i < window->count; i++) {
        trusted += window->legs[i].trusted;
        rows += window->tracks[i].rows;
    }
    return 1 - (double)trusted / (double)rows;
}

// The first window shows whether the grid and the windows' length will do.
static gp_status review(searcher *s, bool first, gp_error *error) {
    const size_t attempt = s->at.attempt;
    s->stuck = first && s->at.astray > HOPELESS * (double)s->at.step && attempt + 1 < ATTEMPTS &&
               windows_in(s, attempt + 1) > windows_in(s, attempt);
    if (s->stuck)
        return GP_FAIL(error, GP_FAILED, "the windows are too long");
    return check_grid(s, error);
}

static gp_status explore(searcher *s, gp_error *error) {
    const gp_search_options *options = s->options;
    const double windows = (double)windows_in(s, s->at.attempt);
    const double allowed = options->seconds / windows;
    const double began = gp_seconds() - s->at.progress * allowed;
    while (s->at.progress < 1) {
        const gp_move move = move_at(s, s->at.step++);
        GP_TRY(options->method->explore(&move, error));
        GP_TRY(gp_window_apply(&s->window, error));
        s->at.astray += share_astray(&s->window);
        s->at.progress = isnan(allowed) ? (double)s->at.step / (double)s->at.steps
                                        : (gp_seconds() - began) / allowed;
        const double reviews = floor(move.progress * REVIEWS);
        if (s->at.window == 0 && s->at.progress < 1 && s->at.progress * REVIEWS >= reviews + 1)
            GP_TRY(review(s, reviews == 0, error));
        GP_TRY(gp_checkpoint_save(options->checkpoint, s->parts, PARTS, error));
        if (s->at.step % 8 == 0)
            gp_say(options->log, GP_LOG_PROGRESS, "designing: %.0f%%",
                   100 * ((double)s->at.window + fmin(s->at.progress, 1)) / windows);
    }
    return GP_OK;
}

// Keeps the first half of a leg that passed its audit, or all of it if the run ends there.
static void commit(searcher *s, const gp_leg *leg, const gp_verdict *verdict) {
    const gp_problem *problem = s->problem;
    const size_t *rows = leg->draft->holds.rows, states = problem->model->state_count;
    const size_t first = rows[leg->from];
    const size_t last = rows[leg->ends ? leg->to : (leg->from + leg->to) / 2];
    for (size_t row = first; row < last + leg->ends; row++)
        if (row % s->sketch.every == 0)
            gp_problem_point(s->fixed + s->at.settled++ * problem->coordinates->count, problem,
                             verdict->track.observed + (row - first) * problem->limit_count);
    memcpy(leg->draft->state, verdict->track.states + (last - first) * states,
           states * sizeof(double));
}

static gp_status blame(searcher *s, const gp_verdict *verdict, const gp_manoeuvre *run,
                       gp_error *error) {
    const gp_status status =
        gp_verdict_explain(verdict, s->problem, run->label, run->origin, error);
    s->stuck = status == GP_FAILED;
    return status;
}

// Retires the legs that pass, and asks more room of those whose breach the grid did not see.
static gp_status sort_legs(searcher *s, bool last_chance, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_verdict *verdicts = NULL;
    GP_TRY(audit_window(&verdicts, &scratch, s, error));
    for (size_t i = s->window.active; i-- > 0;) {
        const gp_leg *leg = &s->window.legs[i];
        const gp_verdict *verdict = &verdicts[i];
        double *inset = &leg->draft->temper->inset;
        if (verdict->excess == 0) {
            commit(s, leg, verdict);
            gp_window_retire(&s->window, i);
        } else if (last_chance) {
            return blame(s, verdict, leg->draft->run, error);
        } else if (verdict->feat != GP_FINAL && gp_leg_at_ease(leg)) {
            *inset = fmin(*inset + fmax(1.5 * verdict->excess, *inset / 2), LARGEST_INSET);
        }
    }
    return GP_OK;
}

static bool all_at_ease(const gp_window *window) {
    for (size_t i = 0; i < window->active; i++)
        if (!gp_leg_at_ease(&window->legs[i]))
            return false;
    return true;
}

static gp_status settle(searcher *s, gp_error *error) {
    const gp_method *method = s->options->method;
    GP_TRY(open_window(s, SETTLING_FINER, error));
    for (size_t round = 0; s->window.active > 0; round++) {
        size_t step = 0;
        do {
            gp_move move = move_at(s, step);
            move.round = round;
            GP_TRY(method->settle(&move, error));
        } while (++step < method->settle_steps && !all_at_ease(&s->window));
        GP_TRY(sort_legs(s, round + 1 == SETTLING_ROUNDS, error));
    }
    return GP_OK;
}

// The tree of fixed points is built again only when they have grown by a share, which keeps the
// whole cost in proportion.
static gp_status index_fixed(searcher *s, gp_error *error) {
    if (s->at.settled - s->at.indexed > s->at.indexed / 32)
        s->at.indexed = s->at.settled;
    if (s->spread.fixed.count == s->at.indexed)
        return GP_OK;
    const gp_points fixed = {s->fixed, s->at.indexed, s->problem->coordinates->count};
    return gp_spread_fix(&s->spread, fixed, error);
}

static gp_status design_window(searcher *s, gp_error *error) {
    GP_TRY(index_fixed(s, error));
    GP_TRY(open_window(s, 0, error));
    for (size_t i = 0; s->at.step == 0 && i < s->window.count; i++) {
        gp_leg_confine(&s->window.legs[i], s->problem->model);
        s->window.legs[i].draft->temper->inset = tactics[s->at.attempt].inset;
    }
    if (s->at.steps == 0) {
        GP_TRY(gp_merit_evaluate(&s->window, &(gp_merit){0}, error));
        s->at.steps = gp_budget_steps(&s->window, windows_in(s, s->at.attempt), s->options->k,
                                      s->options->method);
    }
    GP_TRY(explore(s, error));
    return settle(s, error);
}

// The plan is audited once more as it will be written: whole, and from its rows.
static gp_status attempt_plan(searcher *s, const gp_plan *found, gp_verdict **verdicts,
                              gp_arena *arena, gp_error *error) {
    s->stuck = false;
    for (; s->at.window < windows_in(s, s->at.attempt); s->at.window++) {
        GP_TRY(design_window(s, error));
        s->at.step = 0;
        s->at.progress = 0;
    }
    gp_window_close(&s->window);
    GP_TRY(gp_sketch_finish(&s->sketch, error));
    GP_TRY(gp_audit_plan(verdicts, arena, found, s->problem, error));
    for (size_t r = 0; r < found->run_count; r++) {
        if ((*verdicts)[r].excess == 0)
            continue;
        s->at.sensitive |= s->at.window > 1;
        return blame(s, &(*verdicts)[r], &found->runs[r], error);
    }
    return GP_OK;
}

static void begin_attempt(searcher *s, const gp_plan *first, size_t attempt) {
    const gp_search_options *options = s->options;
    s->at = (position){.attempt = attempt,
                       .steps = options->steps,
                       .settled = options->given.count,
                       .indexed = options->given.count,
                       .sensitive = s->at.sensitive};
    gp_sketch_reset(&s->sketch, first, tactics[attempt].caution, options->seed + (attempt << 32));
}

gp_status gp_search_plan(gp_finding *finding, gp_arena *arena, const gp_plan *first,
                         const gp_search_options *options, gp_error *error) {
    __attribute__((cleanup(searcher_free))) searcher s = {
        .options = options,
        .problem = options->problem,
        .spread = {.k = options->k, .pool = options->problem->pool},
    };
    GP_TRY(lay_out(&s, &finding->plan, error));
    bool resumed = false;
    GP_TRY(gp_checkpoint_load(&resumed, options->checkpoint, s.parts, PARTS, error));
    if (resumed)
        gp_say(options->log, GP_LOG_NOTE, "resuming from %s", options->checkpoint->path);
    else
        begin_attempt(&s, first, 0);
    gp_status status = attempt_plan(&s, &finding->plan, &finding->verdicts, arena, error);
    while (s.stuck && s.at.attempt + 1 < ATTEMPTS) {
        gp_say(options->log, GP_LOG_NOTE, "the limits are hard to keep: trying again another way");
        begin_attempt(&s, first, s.at.attempt + 1);
        status = attempt_plan(&s, &finding->plan, &finding->verdicts, arena, error);
    }
    if (s.stuck && s.at.sensitive)
        gp_error_prefix(error,
                        "runs this long are too unstable to fly without feedback; shorten them: ");
    finding->stuck = s.stuck;
    return status;
}
