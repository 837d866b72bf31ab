#include "design/optimize.h"

#include "design/given.h"
#include "design/search.h"

#include <string.h>

typedef struct {
    const gp_design_options *options;
    const gp_model *model;
    gp_arena arena;
    gp_coordinates coordinates;
    gp_problem problem;
    gp_checkpoint checkpoint;
    gp_search_options search;
} job;

// A plan, and what came of simulating it.
typedef struct {
    gp_verdict *verdicts;
    bool safe;
    double entropy; // -INFINITY if it has none
} appraisal;

static void job_free(job *j) {
    gp_system_free(j->problem.system);
    gp_arena_free(&j->arena);
}

static gp_status pin_starts(job *j, gp_plan *plan, gp_error *error) {
    const size_t states = j->model->state_count;
    double *start = GP_NEW(&j->arena, double, states);
    bool *pinned = GP_NEW(&j->arena, bool, states);
    GP_TRY(gp_arena_check(&j->arena, error));
    GP_TRY(gp_start_settings(start, j->model, j->options->start, error));
    for (size_t i = 0; i < states; i++) {
        pinned[i] = j->options->fixed_start || !isnan(start[i]);
        for (size_t r = 0; !isnan(start[i]) && r < plan->run_count; r++)
            plan->runs[r].start[i] = start[i];
    }
    j->search.pinned = pinned;
    return GP_OK;
}

static gp_status check_start(const job *j, const gp_manoeuvre *run, const gp_limit *limit,
                             gp_error *error) {
    if (limit->kind != GP_LIMIT_STATE ||
        (gp_range_finite(limit->range) && !j->search.pinned[limit->index]))
        return GP_OK;
    const double start = run->start[limit->index];
    if (start >= limit->range.low && start <= limit->range.high)
        return GP_OK;
    return GP_FAIL(error, GP_FAILED,
                   "the limits [%g, %g] of %s cannot be met: run %s has to start at %g",
                   limit->range.low, limit->range.high, limit->name, run->label, start);
}

static size_t count_points(const job *j, const gp_plan *plan) {
    return j->search.given.count + gp_plan_points(plan, j->search.every);
}

static gp_status choose_points(job *j, const gp_plan *plan, gp_error *error) {
    const gp_design_options *options = j->options;
    gp_holds *holds = GP_NEW(&j->arena, gp_holds, plan->run_count);
    GP_TRY(gp_arena_check(&j->arena, error));
    size_t usual = 0, count = 0;
    GP_TRY(gp_holds_find(holds, &usual, &j->arena, plan, j->model, options->hold, error));
    j->search.holds = holds;
    j->search.every = options->every ? options->every : usual;
    GP_TRY(gp_given_read(&j->search.given, &j->arena, &options->given, j->search.every, &j->problem,
                         error));
    if (options->given.renamed)
        GP_TRY(gp_source_check_renames(&options->given, error));
    const size_t points = count_points(j, plan);
    if (points <= options->k)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "k = %zu needs more points than the plan's %zu; add rows or lower --every",
                       options->k, points);
    for (size_t r = 0; r < plan->run_count; r++)
        count += holds[r].count;
    gp_say(options->log, GP_LOG_NOTE,
           "%zu holds of about %zu rows; %zu points in %zu dimensions, one every %zu rows", count,
           usual, points, j->coordinates.count, j->search.every);
    if (2 * count * usual < gp_plan_points(plan, 1) - plan->run_count && isnan(options->hold))
        gp_say(options->log, GP_LOG_NOTE,
               "the plan has long holds, and so will the result; --hold sets even ones");
    if (usual == 1 && isnan(options->hold))
        gp_say(options->log, GP_LOG_NOTE,
               "the plan changes in every row, and so will the result; --hold sets longer holds");
    return GP_OK;
}

static gp_status appraise(appraisal *result, const job *j, const gp_plan *plan, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_points given = j->search.given;
    const size_t d = given.dimensions, count = count_points(j, plan);
    double *values = GP_NEW(&scratch, double, (count * d)), *point = values + given.count * d;
    GP_TRY(gp_arena_check(&scratch, error));
    if (given.count)
        memcpy(values, given.values, given.count * d * sizeof *values);
    result->safe = true;
    result->entropy = -INFINITY;
    bool whole = true;
    for (size_t r = 0; r < plan->run_count; r++) {
        const gp_track *track = &result->verdicts[r].track;
        result->safe &= result->verdicts[r].excess == 0;
        whole &= result->verdicts[r].excess < GP_LARGEST_COORDINATE;
        for (size_t row = 0; row < track->rows; row += j->search.every, point += d)
            gp_problem_point(point, &j->problem, track->observed + row * j->problem.limit_count);
    }
    gp_entropy entropy = {.nats = -INFINITY};
    const gp_status status = whole ? gp_entropy_estimate(&entropy, (gp_points){values, count, d},
                                                         j->options->k, j->options->pool, error)
                                   : GP_OK;
    result->entropy = entropy.nats;
    // Too few different points is no fault here.
    return status == GP_BAD_INPUT ? GP_OK : status;
}

// A limit without a finite range takes its scale from the first plan's first rows and span.
static void find_scale(gp_limit *limit, size_t number, const gp_verdict *verdicts, size_t runs) {
    const double known[] = {limit->range.low, limit->range.high, limit->end};
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < 3; i++) {
        low = isfinite(known[i]) ? fmin(low, known[i]) : low;
        high = isfinite(known[i]) ? fmax(high, known[i]) : high;
    }
    for (size_t r = 0; r < runs; r++) {
        if (verdicts[r].track.ending != GP_ARRIVED)
            continue;
        low = fmin(low, verdicts[r].reaches[number].values[GP_LOWEST]);
        high = fmax(high, verdicts[r].reaches[number].values[GP_HIGHEST]);
    }
    const double size = high > low ? high - low : fabs(high);
    limit->scale = size > 0 && isfinite(size) ? size : 1;
}

static gp_status appraise_first(appraisal *first, job *j, const gp_plan *plan, gp_error *error) {
    gp_problem *problem = &j->problem;
    GP_TRY(gp_audit_plan(&first->verdicts, &j->arena, plan, problem, error));
    for (size_t i = 0; i < problem->limit_count; i++) {
        if (problem->limits[i].scale == 0)
            find_scale(&problem->limits[i], i, first->verdicts, plan->run_count);
        for (size_t r = 0; r < plan->run_count; r++)
            GP_TRY(check_start(j, &plan->runs[r], &problem->limits[i], error));
    }
    for (size_t r = 0; r < plan->run_count; r++)
        gp_verdict_judge(&first->verdicts[r], problem);
    return appraise(first, j, plan, error);
}

static void fingerprint_data(job *j, const gp_plan *plan, const gp_weights *weights) {
    const gp_model *model = j->model;
    const gp_points given = j->search.given;
    uint64_t print = j->checkpoint.fingerprint;
    print = gp_fingerprint(print, weights->values, model->weight_count * sizeof(double));
    print = gp_fingerprint(print, weights->net_scales, model->net_count * sizeof(double));
    print = gp_fingerprint(print, weights->scaling, model->net_argument_count * sizeof(gp_range));
    print = gp_fingerprint(print, given.values, given.count * given.dimensions * sizeof(double));
    for (const gp_manoeuvre *run = plan->runs; run < plan->runs + plan->run_count; run++) {
        print = gp_fingerprint(print, run->t, run->rows * sizeof(double));
        print = gp_fingerprint(print, run->inputs, run->rows * model->input_count * sizeof(double));
        print = gp_fingerprint(print, run->start, model->state_count * sizeof(double));
    }
    j->checkpoint.fingerprint = print;
}

static gp_status prepare(job *j, gp_plan *plan, const gp_weights *weights, gp_error *error) {
    const gp_design_options *options = j->options;
    j->search = (gp_search_options){
        .problem = &j->problem,
        .method = options->method == GP_BY_CMA ? &gp_evolution : &gp_ascent,
        .k = options->k,
        .steps = options->iterations,
        .seconds = options->seconds,
        .seed = options->seed,
        .checkpoint = &j->checkpoint,
        .log = options->log,
    };
    GP_TRY(gp_coordinates_choose(&j->coordinates, &j->arena, j->model, options->over.items,
                                 options->over.count, error));
    const gp_problem_options wish = {&j->coordinates, options->margin, options->end, options->pool};
    GP_TRY(gp_problem_create(&j->problem, &j->arena, j->model, weights, &wish, error));
    for (size_t i = 0; i < j->model->input_count; i++)
        if (!gp_range_finite(j->model->inputs[i].range))
            gp_say(options->log, GP_LOG_NOTE, "%s has no finite range, so it stays as in the plan",
                   j->model->inputs[i].name);
    GP_TRY(pin_starts(j, plan, error));
    GP_TRY(choose_points(j, plan, error));
    if (j->checkpoint.path)
        fingerprint_data(j, plan, weights);
    return GP_OK;
}

static gp_status give_up(const job *j, gp_error *error) {
    const gp_graph *graph = &j->model->graph;
    bool switches = false;
    for (size_t i = 0; i < graph->count; i++)
        switches |= graph->nodes[i].op == GP_OP_SIGN || graph->nodes[i].op == GP_OP_IF;
    if (switches && j->options->method == GP_BY_GRADIENT) {
        const gp_error cause = *error;
        gp_error_set(error, "%s; the model has switches, so --method cma may do better",
                     cause.message);
    }
    return GP_FAILED;
}

gp_status gp_optimize(gp_plan *plan, gp_arena *arena, const gp_model *model,
                      const gp_weights *weights, const gp_design_options *options,
                      gp_error *error) {
    __attribute__((cleanup(job_free)))
    job j = {.options = options, .model = model, .checkpoint = options->checkpoint};
    GP_TRY(prepare(&j, plan, weights, error));
    appraisal before = {0}, after = {0};
    GP_TRY(appraise_first(&before, &j, plan, error));
    gp_finding found = {0};
    GP_TRY(gp_plan_copy(&found.plan, arena, plan, model, error));
    const gp_status status = gp_search_plan(&found, &j.arena, plan, &j.search, error);
    after.verdicts = found.verdicts;
    if (status == GP_OK)
        GP_TRY(appraise(&after, &j, &found.plan, error));
    else if (!found.stuck)
        return status;
    else if (!before.safe)
        return give_up(&j, error);
    if (status == GP_OK && !(before.safe && before.entropy >= after.entropy)) {
        *plan = found.plan;
    } else {
        gp_say(options->log, GP_LOG_NOTE,
               "found no better plan within the limits: keeping this one");
        after = before;
    }
    gp_audit_report(options->log, after.verdicts, plan->run_count, &j.problem);
    gp_say(options->log, GP_LOG_NOTE, "entropy %.6f -> %.6f%s", before.entropy, after.entropy,
           before.safe ? "" : ", from a plan that broke its limits");
    return GP_OK;
}
