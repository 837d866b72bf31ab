#include "design/sketch.h"

#include "numeric/random.h"

#include <string.h>

// Shares of a range: over which starts are scattered, and by which equal runs are parted.
static const double SCATTER = 0.8, NUDGE = 0.02;

size_t gp_draft_variables(const gp_draft *draft, const gp_sketch *sketch, size_t length) {
    const size_t holds = draft->holds.count < length ? draft->holds.count : length;
    return sketch->free_count + sketch->problem->model->input_count * (holds + 1);
}

// Points the drafts into one array, if there is one yet. Returns its size.
static size_t place_drafts(const gp_sketch *sketch, double *numbers,
                           const gp_sketch_options *options) {
    const gp_model *model = sketch->problem->model;
    size_t used = 0;
    for (gp_draft *draft = sketch->drafts; draft < sketch->drafts + sketch->draft_count; draft++) {
        double **arrays[] = {&draft->start, &draft->levels, &draft->state, &draft->memory};
        const size_t sizes[] = {
            sketch->free_count, model->input_count * (draft->holds.count + 1), model->state_count,
            options->memory(gp_draft_variables(draft, sketch, options->window))};
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; used += sizes[i++])
            *arrays[i] = numbers ? numbers + used : NULL;
    }
    return used;
}

gp_status gp_sketch_create(gp_sketch *sketch, gp_arena *arena, gp_plan *result,
                           const gp_sketch_options *options, gp_error *error) {
    const gp_problem *problem = options->problem;
    const size_t runs = result->run_count;
    *sketch = (gp_sketch){.problem = problem,
                          .drafts = GP_NEW(arena, gp_draft, runs),
                          .draft_count = runs,
                          .free_states = GP_NEW(arena, const gp_limit *, problem->limit_count),
                          .every = options->every};
    gp_temper *tempers = GP_NEW(arena, gp_temper, runs);
    GP_TRY(gp_arena_check(arena, error));
    for (const gp_limit *it = problem->limits; it < problem->limits + problem->limit_count; it++)
        if (it->kind == GP_LIMIT_STATE && gp_range_finite(it->range) && !options->pinned[it->index])
            sketch->free_states[sketch->free_count++] = it;
    for (size_t r = 0; r < runs; r++) {
        const gp_holds holds = options->holds[r];
        sketch->drafts[r] = (gp_draft){&result->runs[r], holds, .temper = &tempers[r]};
        sketch->longest = holds.count > sketch->longest ? holds.count : sketch->longest;
    }
    const size_t count = place_drafts(sketch, NULL, options);
    double *numbers = GP_NEW(arena, double, count);
    place_drafts(sketch, numbers, options);
    sketch->parts[0] = (gp_checkpoint_part){tempers, runs * sizeof *tempers};
    sketch->parts[1] = (gp_checkpoint_part){numbers, count * sizeof *numbers};
    return gp_arena_check(arena, error);
}

static double first_share(gp_range range, double value, double caution, gp_random *random) {
    const double share = (value - range.low) / (range.high - range.low);
    const double nudged = fmin(fmax(share + NUDGE * (gp_random_uniform(random) - 0.5), 0), 1);
    return gp_share_rounded(0.5 + caution * (nudged - 0.5));
}

static void reset_draft(const gp_sketch *sketch, const gp_plan *first, size_t number,
                        double caution, gp_random random) {
    const gp_model *model = sketch->problem->model;
    const gp_draft *draft = &sketch->drafts[number];
    const gp_manoeuvre *run = &first->runs[number];
    *draft->temper = (gp_temper){.firmness = 1};
    memcpy(draft->state, run->start, model->state_count * sizeof(double));
    for (size_t j = 0; j < sketch->free_count; j++) {
        const gp_limit *state = sketch->free_states[j];
        double start = run->start[state->index];
        // A start that the runs share was not designed.
        if (number > 0 && start == first->runs[0].start[state->index])
            start = gp_range_at(state->range, 0.5 + SCATTER * (gp_random_uniform(&random) - 0.5));
        draft->start[j] = first_share(state->range, start, caution, &random);
    }
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_range range = model->inputs[i].range;
        for (size_t j = 0; gp_range_finite(range) && j <= draft->holds.count; j++)
            gp_draft_levels(draft, i)[j] =
                first_share(range, run->inputs[draft->holds.rows[j] * model->input_count + i],
                            caution, &random);
    }
}

void gp_sketch_reset(const gp_sketch *sketch, const gp_plan *first, double caution, uint64_t seed) {
    for (size_t r = 0; r < sketch->draft_count; r++)
        reset_draft(sketch, first, r, caution, gp_random_stream(~seed, r));
}

static gp_status finish_draft(const gp_sketch *sketch, const gp_draft *draft, double *levels,
                              gp_error *error) {
    const gp_model *model = sketch->problem->model;
    for (size_t j = 0; j < sketch->free_count; j++) {
        const gp_limit *state = sketch->free_states[j];
        draft->run->start[state->index] = gp_range_at(state->range, draft->start[j]);
    }
    for (size_t i = 0; i < model->input_count; i++) {
        if (!gp_range_finite(model->inputs[i].range))
            continue;
        for (size_t j = 0; j <= draft->holds.count; j++)
            levels[j] = gp_range_at(model->inputs[i].range, gp_draft_levels(draft, i)[j]);
        GP_TRY(gp_holds_fill(draft->run, model, i, &draft->holds, levels, error));
    }
    return GP_OK;
}

gp_status gp_sketch_finish(const gp_sketch *sketch, gp_error *error) {
    GP_SCRATCH(scratch);
    double *levels = GP_NEW(&scratch, double, sketch->longest + 1);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t r = 0; r < sketch->draft_count; r++)
        GP_TRY(finish_draft(sketch, &sketch->drafts[r], levels, error));
    return GP_OK;
}
