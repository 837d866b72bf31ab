#include "design/search.h"

#include "base/clock.h"
#include "design/budget.h"
#include "design/merit.h"
#include "numeric/random.h"

#include <string.h>

// After a failure, the next attempt has shorter windows, smaller moves and more room at the limits.
typedef struct {
    size_t length; // of a window, in holds
    double caution, inset;
} tactic;

static tactic tactics[] = {{128, 1, 4e-4}, {32, 0.5, 2e-3}, {8, 0.25, 0.01}, {4, 0.1, 0.03}};
enum { ATTEMPTS = sizeof tactics / sizeof *tactics };

enum { SETTLING_ROUNDS = 12, FINEST = 6, GRID_CHECKS = 3 };
// The grid is refined when, on average, the runs' peaks between its rows are this much higher.
static const double OVERSHOOT = 3e-3;
static const double LARGEST_INSET = 0.1;

// Where the search stands. With the drafts' arrays, this is a checkpoint.
typedef struct {
    size_t attempt, from, fineness;
    size_t step, steps;
    double progress;
    size_t settled, indexed; // fixed points, and those of them in the spread's tree
} position;

enum { PARTS = 4 };

typedef struct {
    const gp_search_options *options;
    const gp_model *model;
    const gp_plan *first;
    gp_arena arena;
    gp_sketch sketch;
    gp_window window;
    gp_spread spread;
    position at;
    size_t longest; // run, in holds
    double *fixed;  // the given points, then those of the holds that are done
    gp_checkpoint_part parts[PARTS];
    bool stuck; // the failure is that of a limit
} searcher;

static void searcher_free(searcher *s) {
    gp_window_close(&s->window);
    gp_arena_free(&s->spread.arena);
    gp_arena_free(&s->arena);
}

static size_t window_length(const searcher *s) {
    size_t length = tactics[s->at.attempt].length;
    for (size_t i = 0; i < s->model->input_count; i++)
        if (s->model->inputs[i].interpolation == GP_CUBIC && length < 2 * GP_SPLINE_REACH + 4)
            length = 2 * GP_SPLINE_REACH + 4;
    return length;
}

static size_t window_count(const searcher *s) {
    const size_t stride = window_length(s) / 2;
    return s->longest > 2 * stride ? (s->longest - 1) / stride : 1;
}

static gp_status list_free_states(searcher *s, gp_error *error) {
    const gp_problem *problem = s->options->problem;
    s->sketch.free_states = GP_NEW(&s->arena, const gp_limit *, problem->limit_count);
    GP_TRY(gp_arena_check(&s->arena, error));
    for (const gp_limit *it = problem->limits; it < problem->limits + problem->limit_count; it++)
        if (it->kind == GP_LIMIT_STATE && gp_range_finite(it->range) &&
            !s->options->pinned[it->index])
            s->sketch.free_states[s->sketch.free_count++] = it;
    return GP_OK;
}

// Points the drafts into one array, if there is one yet. Returns its size.
static size_t place_drafts(const searcher *s, double *numbers) {
    size_t used = 0;
    for (size_t r = 0; r < s->sketch.draft_count; r++) {
        gp_draft *draft = &s->sketch.drafts[r];
        const size_t variables = gp_draft_variables(draft, &s->sketch, tactics[0].length);
        const size_t sizes[] = {s->sketch.free_count,
                                s->model->input_count * (draft->holds.count + 1),
                                s->model->state_count, s->options->method->memory(variables)};
        double **arrays[] = {&draft->start, &draft->levels, &draft->state, &draft->memory};
        for (size_t i = 0; i < 4; used += sizes[i++])
            *arrays[i] = numbers ? numbers + used : NULL;
    }
    return used;
}

static gp_status lay_out(searcher *s, gp_plan *found, gp_error *error) {
    const gp_search_options *options = s->options;
    const size_t runs = found->run_count, d = options->problem->coordinates->count;
    s->sketch = (gp_sketch){options->problem, GP_NEW(&s->arena, gp_draft, runs), runs,
                            .every = options->every};
    gp_temper *tempers = GP_NEW(&s->arena, gp_temper, runs);
    GP_TRY(list_free_states(s, error));
    size_t points = 0;
    for (size_t r = 0; r < runs; r++) {
        s->sketch.drafts[r] = (gp_draft){&found->runs[r], options->holds[r], .temper = &tempers[r]};
        s->longest = options->holds[r].count > s->longest ? options->holds[r].count : s->longest;
        points += (found->runs[r].rows - 1) / options->every + 1;
    }
    const size_t count = place_drafts(s, NULL), given = options->given.count * d;
    double *numbers = GP_NEW(&s->arena, double, count);
    s->fixed = GP_NEW(&s->arena, double, given + points * d);
    GP_TRY(gp_arena_check(&s->arena, error));
    place_drafts(s, numbers);
    if (given)
        memcpy(s->fixed, options->given.values, given * sizeof *s->fixed);
    s->parts[0] = (gp_checkpoint_part){&s->at, sizeof s->at};
    s->parts[1] = (gp_checkpoint_part){tempers, runs * sizeof *tempers};
    s->parts[2] = (gp_checkpoint_part){numbers, count * sizeof *numbers};
    s->parts[3] = (gp_checkpoint_part){s->fixed + given, points * d * sizeof *s->fixed};
    return GP_OK;
}

// A value's share of its range, drawn toward the middle by `caution`, and a little astray so that
// equal runs part.
static double first_share(gp_range range, double value, double caution, gp_random *random) {
    const double share = fmin(fmax((value - range.low) / (range.high - range.low), 0), 1);
    const double nudge = 0.02 * (gp_random_uniform(random) - 0.5);
    return gp_share_rounded(0.5 + caution * (share - 0.5 + nudge));
}

static void reset_draft(const searcher *s, size_t number) {
    const gp_draft *draft = &s->sketch.drafts[number];
    const gp_manoeuvre *run = &s->first->runs[number];
    const tactic *plan = &tactics[s->at.attempt];
    const size_t inputs = s->model->input_count;
    gp_random random = gp_random_stream(s->options->seed + s->at.attempt, number);
    *draft->temper = (gp_temper){.inset = plan->inset, .firmness = 1};
    memcpy(draft->state, run->start, s->model->state_count * sizeof(double));
    for (size_t j = 0; j < s->sketch.free_count; j++) {
        const gp_limit *state = s->sketch.free_states[j];
        double start = run->start[state->index];
        // A start that nobody chose says nothing, and all runs would share it.
        if (start == s->first->runs[0].start[state->index] && number > 0)
            start = gp_range_at(state->range, 0.5 + 0.8 * (gp_random_uniform(&random) - 0.5));
        draft->start[j] = first_share(state->range, start, plan->caution, &random);
    }
    for (size_t i = 0; i < inputs; i++)
        for (size_t j = 0; j <= draft->holds.count; j++)
            gp_draft_levels(draft, i)[j] =
                gp_range_finite(s->model->inputs[i].range)
                    ? first_share(s->model->inputs[i].range,
                                  run->inputs[draft->holds.rows[j] * inputs + i], plan->caution,
                                  &random)
                    : 0;
}

static void begin_attempt(searcher *s, size_t attempt) {
    const size_t given = s->options->given.count;
    s->at = (position){.attempt = attempt, .settled = given, .indexed = given};
    for (size_t r = 0; r < s->sketch.draft_count; r++)
        reset_draft(s, r);
}

static gp_status open_window(searcher *s, gp_error *error) {
    const gp_window_place place = {s->at.from, window_length(s), (unsigned)s->at.fineness};
    GP_TRY(gp_window_open(&s->window, &s->sketch, place, error));
    return gp_window_apply(&s->window, error);
}

static gp_move move_at(searcher *s, size_t step) {
    const uint64_t seed = s->options->seed + ((s->at.from * ATTEMPTS + s->at.attempt) << 32);
    return (gp_move){&s->window, &s->spread,     seed,
                     step,       s->at.progress, tactics[s->at.attempt].caution};
}

// Refines the grid until it sees nearly all that the audit does.
static gp_status check_grid(searcher *s, gp_error *error) {
    for (; s->at.fineness < FINEST; s->at.fineness++) {
        GP_SCRATCH(scratch);
        gp_verdict *verdicts = NULL;
        GP_TRY(open_window(s, error));
        GP_TRY(gp_merit_evaluate(&s->window, &(gp_merit){0}, error));
        GP_TRY(gp_window_audit(&verdicts, &scratch, &s->window, error));
        double missed = 0;
        for (size_t i = 0; i < s->window.count; i++) {
            const double seen = fmax(s->window.legs[i].worst, 0);
            if (seen < LARGEST_INSET && verdicts[i].feat < GP_FASTEST)
                missed += fmin(fmax(verdicts[i].excess - seen, 0), LARGEST_INSET);
        }
        if (missed <= OVERSHOOT * (double)s->window.count)
            return GP_OK;
    }
    return open_window(s, error);
}

static gp_status explore(searcher *s, gp_error *error) {
    const gp_search_options *options = s->options;
    const size_t windows = window_count(s), done = s->at.from / (window_length(s) / 2);
    const double allowed = options->seconds / (double)windows;
    const double began = gp_seconds() - s->at.progress * allowed;
    while (s->at.progress < 1) {
        GP_TRY(gp_checkpoint_save(options->checkpoint, s->parts, PARTS, error));
        const gp_move move = move_at(s, s->at.step++);
        GP_TRY(options->method->explore(&move, error));
        GP_TRY(gp_window_apply(&s->window, error));
        s->at.progress = isnan(allowed) ? (double)s->at.step / (double)s->at.steps
                                        : (gp_seconds() - began) / allowed;
        if (done == 0 && s->at.progress < 1 &&
            floor(s->at.progress * GRID_CHECKS) > floor(move.progress * GRID_CHECKS))
            GP_TRY(check_grid(s, error));
        if (s->at.step % 16 == 0)
            gp_say(options->log, GP_LOG_PROGRESS, "designing: %.0f%%",
                   100 * ((double)done + fmin(s->at.progress, 1)) / (double)windows);
    }
    return GP_OK;
}

// Keeps the first half of a leg that passed its audit, or all of it if the run ends there.
static void commit(searcher *s, const gp_leg *leg, const gp_verdict *verdict) {
    const gp_problem *problem = s->sketch.problem;
    const size_t *rows = leg->draft->holds.rows, first = rows[leg->from];
    if (leg->from + window_length(s) >= s->longest)
        return;
    const size_t last = rows[leg->ends ? leg->to : leg->from + window_length(s) / 2];
    for (size_t row = first; row < last + leg->ends; row++)
        if (row % s->sketch.every == 0)
            gp_problem_point(s->fixed + s->at.settled++ * problem->coordinates->count, problem,
                             verdict->track.observed + (row - first) * problem->limit_count);
    memcpy(leg->draft->state, verdict->track.states + (last - first) * s->model->state_count,
           s->model->state_count * sizeof(double));
}

static gp_status blame(searcher *s, const gp_verdict *verdict, const gp_manoeuvre *run,
                       gp_error *error) {
    const gp_status status =
        gp_verdict_explain(verdict, s->sketch.problem, run->label, run->origin, error);
    s->stuck = status == GP_FAILED;
    return status;
}

// Retires the legs that pass, and asks more room of those whose breach the grid did not see.
static gp_status review(searcher *s, size_t round, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_window *window = &s->window;
    gp_verdict *verdicts = NULL;
    GP_TRY(gp_merit_evaluate(window, &(gp_merit){0}, error));
    GP_TRY(gp_window_audit(&verdicts, &scratch, window, error));
    for (size_t i = window->active; i-- > 0;) {
        const gp_leg *leg = &window->legs[i];
        const gp_verdict *verdict = &verdicts[i];
        if (verdict->excess == 0) {
            commit(s, leg, verdict);
            gp_window_retire(window, i);
        } else if (round == SETTLING_ROUNDS) {
            return blame(s, verdict, leg->draft->run, error);
        } else if (verdict->feat != GP_FINAL) {
            double *inset = &leg->draft->temper->inset;
            const double unseen = verdict->excess - leg->worst;
            if (gp_leg_at_ease(leg))
                *inset = fmin(*inset + fmax(fmin(verdict->excess, 0.02) * 1.5, *inset / 2),
                              LARGEST_INSET);
            (void)unseen;
        }
    }
    return GP_OK;
}

static gp_status settle(searcher *s, gp_error *error) {
    const gp_method *method = s->options->method;
    for (size_t round = 0; s->window.active > 0; round++) {
        for (size_t step = 0; round > 0 && step < method->settle_steps; step++) {
            const gp_move move = move_at(s, step);
            GP_TRY(method->settle(&move, error));
            size_t easy = 0;
            for (size_t i = 0; i < s->window.active; i++)
                easy += gp_leg_at_ease(&s->window.legs[i]);
            if (easy == s->window.active)
                break;
        }
        GP_TRY(review(s, round, error));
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
    const gp_points fixed = {s->fixed, s->at.indexed, s->sketch.problem->coordinates->count};
    return gp_spread_fix(&s->spread, fixed, error);
}

static gp_status design_window(searcher *s, gp_error *error) {
    GP_TRY(index_fixed(s, error));
    GP_TRY(open_window(s, error));
    for (size_t i = 0; s->at.step == 0 && i < s->window.count; i++) {
        gp_leg_confine(&s->window.legs[i], s->model);
        s->window.legs[i].draft->temper->inset = tactics[s->at.attempt].inset;
    }
    if (s->at.steps == 0 && s->options->steps == 0) {
        GP_TRY(gp_merit_evaluate(&s->window, &(gp_merit){0}, error));
        s->at.steps = gp_budget_steps(&s->window, window_count(s), s->options->method);
    }
    s->at.steps = s->options->steps ? s->options->steps : s->at.steps;
    GP_TRY(gp_window_apply(&s->window, error));
    GP_TRY(explore(s, error));
    return settle(s, error);
}

static gp_status fill_run(const searcher *s, const gp_draft *draft, gp_error *error) {
    GP_SCRATCH(scratch);
    double *levels = GP_NEW(&scratch, double, draft->holds.count + 1);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t j = 0; j < s->sketch.free_count; j++) {
        const gp_limit *state = s->sketch.free_states[j];
        draft->run->start[state->index] = gp_range_at(state->range, draft->start[j]);
    }
    for (size_t i = 0; i < s->model->input_count; i++) {
        const gp_range range = s->model->inputs[i].range;
        if (!gp_range_finite(range))
            continue;
        for (size_t j = 0; j <= draft->holds.count; j++)
            levels[j] = gp_range_at(range, gp_draft_levels(draft, i)[j]);
        GP_TRY(gp_holds_fill(draft->run, s->model, i, &draft->holds, levels, error));
    }
    return GP_OK;
}

// The plan is audited once more as it will be written: whole, and from its rows.
static gp_status attempt_plan(searcher *s, const gp_plan *found, gp_verdict **verdicts,
                              gp_arena *arena, gp_error *error) {
    const size_t stride = window_length(s) / 2;
    for (; s->at.from < window_count(s) * stride; s->at.from += stride) {
        GP_TRY(design_window(s, error));
        s->at.step = 0;
        s->at.progress = 0;
    }
    gp_window_close(&s->window);
    for (size_t r = 0; r < found->run_count; r++)
        GP_TRY(fill_run(s, &s->sketch.drafts[r], error));
    GP_TRY(gp_audit_plan(verdicts, arena, found, s->sketch.problem, error));
    for (size_t r = 0; r < found->run_count; r++)
        if ((*verdicts)[r].excess > 0)
            return blame(s, &(*verdicts)[r], &found->runs[r], error);
    return GP_OK;
}

gp_status gp_search_plan(gp_plan *found, gp_verdict **verdicts, gp_arena *arena,
                         const gp_plan *first, const gp_search_options *options, gp_error *error) {
    __attribute__((cleanup(searcher_free))) searcher s = {
        .options = options,
        .model = options->problem->model,
        .first = first,
        .spread = {.k = options->k, .pool = options->problem->pool},
    };
    GP_TRY(lay_out(&s, found, error));
    bool resumed = false;
    GP_TRY(gp_checkpoint_load(&resumed, options->checkpoint, s.parts, PARTS, error));
    if (resumed)
        gp_say(options->log, GP_LOG_NOTE, "resuming from %s", options->checkpoint->path);
    else
        begin_attempt(&s, 0);
    for (;;) {
        s.stuck = false;
        const gp_status status = attempt_plan(&s, found, verdicts, arena, error);
        if (!s.stuck || s.at.attempt + 1 == ATTEMPTS) {
            *options->stuck = s.stuck;
            return status;
        }
        gp_say(options->log, GP_LOG_NOTE,
               "the limits are hard to keep: trying again with more care");
        begin_attempt(&s, s.at.attempt + 1);
    }
}
