#include "design/given.h"

#include "design/audit.h"
#include "design/points.h"
#include "model/columns.h"

typedef struct {
    const gp_problem *problem;
    gp_source source; // one file at a time
    size_t every;
    size_t *columns; // of each coordinate
    gp_arena *arena;
    double *values;
    size_t count, unknown;
} collector;

// The columns are a plan's, and then the coordinates that are lets.
static gp_status read_file(gp_record *record, gp_arena *arena, const collector *c,
                           gp_error *error) {
    const gp_problem *problem = c->problem;
    const gp_model *model = problem->model;
    const char **names = gp_plan_names(arena, model, 0, problem->coordinates->count);
    GP_TRY(gp_arena_check(arena, error));
    gp_columns columns = {.names = names,
                          .count = model->input_count + model->state_count,
                          .untimed = true,
                          .ordered = true};
    for (size_t axis = 0; axis < problem->coordinates->count; axis++) {
        const gp_limit *limit = &problem->limits[problem->axes[axis]];
        c->columns[axis] = limit->kind == GP_LIMIT_INPUT   ? limit->index
                           : limit->kind == GP_LIMIT_STATE ? model->input_count + limit->index
                                                           : columns.count++;
        names[c->columns[axis]] = limit->name;
    }
    GP_TRY(gp_model_reserve_names(&columns, arena, model, error));
    return gp_record_read(record, arena, &c->source, &columns, error);
}

// A log without times looks like points, but for its values.
static gp_status check_in_box(const double *points, size_t count, const gp_coordinates *coordinates,
                              const char *file, gp_error *error) {
    for (size_t axis = 0; axis < coordinates->count; axis++) {
        size_t outside = 0;
        for (size_t i = 0; i < count; i++)
            outside += gp_outside_box(points[i * coordinates->count + axis]);
        if (4 * outside > count)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s has no column t, yet is not points of the unit box: %s is outside "
                           "[0, 1] in %zu of %zu rows; for a log, give --column t=HEADER or --dt",
                           file, coordinates->items[axis].name, outside, count);
    }
    return GP_OK;
}

static gp_status add_points(collector *c, const gp_record *record, gp_error *error) {
    const gp_coordinates *coordinates = c->problem->coordinates;
    double *const first = c->values + c->count * coordinates->count, *value = first;
    for (const gp_run *run = record->runs; run < record->runs + record->run_count; run++)
        for (size_t row = 0; row < run->rows; row++, c->count++)
            for (size_t axis = 0; axis < coordinates->count; axis++, value++) {
                *value = run->values[row * record->column_count + c->columns[axis]];
                if (isnan(*value))
                    return GP_FAIL(error, GP_BAD_INPUT,
                                   "%s:%zu: no value for %s; a file without times is read as "
                                   "points, which need every coordinate",
                                   run->file, run->lines[row], coordinates->items[axis].name);
            }
    gp_say(c->source.log, GP_LOG_NOTE, "%s has no times, so it is read as points of the unit box",
           record->runs->file);
    return check_in_box(first, record->rows, coordinates, record->runs->file, error);
}

static void add_row(collector *c, const double *measured, const double *simulated) {
    const gp_coordinates *coordinates = c->problem->coordinates;
    double *point = c->values + c->count * coordinates->count;
    gp_problem_point(point, c->problem, simulated);
    for (size_t axis = 0; axis < coordinates->count; axis++) {
        if (!isnan(measured[c->columns[axis]]))
            point[axis] =
                gp_coordinate_scale(&coordinates->items[axis], measured[c->columns[axis]]);
        if (!(fabs(point[axis]) < GP_LARGEST_COORDINATE)) {
            c->unknown++;
            return;
        }
    }
    c->count++;
}

static gp_status add_runs(collector *c, const gp_record *record, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_problem *problem = c->problem;
    gp_plan plan;
    GP_TRY(gp_plan_take(&plan, &scratch, record, problem->model, error));
    gp_verdict *verdicts = NULL;
    GP_TRY(gp_verdicts_prepare(&verdicts, &scratch, &plan, problem, error));
    gp_track *tracks = GP_NEW(&scratch, gp_track, plan.run_count);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t r = 0; r < plan.run_count; r++)
        tracks[r] = verdicts[r].track;
    gp_integrate(problem->system, tracks, plan.run_count, &(gp_accuracy){.tolerance = 1e-6});
    gp_observe(problem->system, tracks, plan.run_count);
    for (size_t r = 0; r < plan.run_count; r++)
        for (size_t row = 0; row < tracks[r].rows; row += c->every)
            add_row(c, record->runs[r].values + row * record->column_count,
                    tracks[r].observed + row * problem->limit_count);
    return GP_OK;
}

static gp_status add_file(collector *c, gp_error *error) {
    GP_SCRATCH(scratch);
    gp_record record;
    GP_TRY(read_file(&record, &scratch, c, error));
    if (!GP_RESERVE(c->arena, c->values, (c->count + record.rows) * c->problem->coordinates->count))
        return gp_arena_check(c->arena, error);
    return record.timed ? add_runs(c, &record, error) : add_points(c, &record, error);
}

gp_status gp_given_read(gp_points *given, gp_arena *arena, const gp_source *source, size_t every,
                        const gp_problem *problem, gp_error *error) {
    const size_t dimensions = problem->coordinates->count;
    collector c = {problem, *source, .every = every, .columns = GP_NEW(arena, size_t, dimensions),
                   .arena = arena};
    GP_TRY(gp_arena_check(arena, error));
    c.source.path_count = 1;
    for (size_t i = 0; i < source->path_count; i++) {
        c.source.paths = source->paths + i;
        GP_TRY(add_file(&c, error));
    }
    if (c.unknown)
        gp_say(source->log, GP_LOG_NOTE,
               "leaving out %zu given points at which the model has diverged", c.unknown);
    *given = (gp_points){c.values, c.count, dimensions};
    return GP_OK;
}
