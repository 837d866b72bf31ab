#include "design/sample.h"

#include "model/columns.h"
#include "ode/course.h"

#include <string.h>

// A knot's pull on a cubic spline at least halves with each knot between.
enum { CUBIC_REACH = 56 };

// An input's recent cells, from which its empty ones are filled.
typedef struct {
    double *t, *values;
    size_t count;
    gp_course course;
} knots;

// Sampled rows wait until the knots that decide their inputs have been read.
typedef struct {
    gp_arena *arena;
    gp_writer *writer;
    const gp_coordinate *coordinates;
    size_t width, every;
    knots *inputs; // by coordinate
    double *t, *points;
    size_t waiting;
    size_t row;                    // in its run
    size_t left_out;               // rows that lacked a coordinate
    size_t lacking;                // the last such coordinate
    size_t written, later_written; // points, and those past the first row of their run
} sampler;

static size_t reach(const gp_input *input) {
    return input->interpolation == GP_CUBIC ? CUBIC_REACH : 1;
}

static gp_status take_part(sampler *self, const gp_run *part, gp_error *error) {
    const size_t width = self->width, most = self->waiting + part->rows;
    if (!GP_RESERVE(self->arena, self->t, most) ||
        !GP_RESERVE(self->arena, self->points, most * width))
        return gp_arena_check(self->arena, error);
    if (part->first)
        self->row = 0;
    for (size_t row = 0; row < part->rows; row++)
        if (self->row++ % self->every == 0) {
            self->t[self->waiting] = part->t[row];
            memcpy(self->points + self->waiting++ * width, part->values + row * width,
                   width * sizeof(double));
        }
    for (size_t i = 0; i < width; i++) {
        knots *input = &self->inputs[i];
        if (!self->coordinates[i].input)
            continue;
        if (part->first)
            input->count = 0;
        if (!GP_RESERVE(self->arena, input->t, input->count + part->rows) ||
            !GP_RESERVE(self->arena, input->values, input->count + part->rows))
            return gp_arena_check(self->arena, error);
        for (size_t row = 0; row < part->rows; row++) {
            input->t[input->count] = part->t[row];
            input->values[input->count] = part->values[row * width + i];
            input->count += !isnan(input->values[input->count]);
        }
    }
    return GP_OK;
}

// Whether rows still to come can change the point's input.
static bool is_open(const sampler *self, size_t point, size_t i) {
    const gp_input *input = self->coordinates[i].input;
    const knots *known = &self->inputs[i];
    if (!input || !isnan(self->points[point * self->width + i]))
        return false;
    return known->count < reach(input) || (input->interpolation != GP_HOLD &&
                                           known->t[known->count - reach(input)] < self->t[point]);
}

static size_t count_settled(const sampler *self) {
    for (size_t point = 0; point < self->waiting; point++)
        for (size_t i = 0; i < self->width; i++)
            if (is_open(self, point, i))
                return point;
    return self->waiting;
}

static gp_status fill_input(sampler *self, size_t i, size_t settled, gp_error *error) {
    knots *known = &self->inputs[i];
    bool laid = false;
    for (size_t point = 0, piece = 0; point < settled && known->count > 0; point++) {
        double *value = &self->points[point * self->width + i];
        if (!isnan(*value))
            continue;
        if (!laid)
            GP_TRY(gp_course_lay(&known->course, self->arena,
                                 self->coordinates[i].input->interpolation, known->t, known->values,
                                 1, known->count, error));
        laid = true;
        *value = gp_course_value(&known->course, self->t[point], &piece);
    }
    return GP_OK;
}

static void forget_knots(knots *known, const gp_input *input, double before) {
    size_t old = 0;
    while (old + reach(input) < known->count && known->t[old + reach(input)] <= before)
        old++;
    known->count -= old;
    memmove(known->t, known->t + old, known->count * sizeof(double));
    memmove(known->values, known->values + old, known->count * sizeof(double));
}

static gp_status write_settled(sampler *self, size_t settled, gp_error *error) {
    const size_t width = self->width;
    size_t kept = 0;
    for (size_t point = 0; point < settled; point++) {
        bool whole = true;
        for (size_t i = 0; i < width && whole; i++) {
            const double value = self->points[point * width + i];
            self->points[kept * width + i] = gp_coordinate_scale(&self->coordinates[i], value);
            whole = !isnan(value);
            self->lacking = whole ? self->lacking : i;
        }
        kept += whole;
        self->later_written += whole && self->t[point] != 0;
    }
    self->written += kept;
    self->left_out += settled - kept;
    GP_TRY(gp_writer_rows(self->writer, NULL, NULL, self->points, kept, width, error));
    self->waiting -= settled;
    memmove(self->t, self->t + settled, self->waiting * sizeof(double));
    memmove(self->points, self->points + settled * width, self->waiting * width * sizeof(double));
    return GP_OK;
}

static gp_status sample_part(sampler *self, const gp_run *part, gp_error *error) {
    GP_TRY(take_part(self, part, error));
    const size_t settled = part->last ? self->waiting : count_settled(self);
    if (settled == 0 && self->waiting > 0)
        return GP_OK;
    for (size_t i = 0; i < self->width; i++)
        if (self->coordinates[i].input) {
            GP_TRY(fill_input(self, i, settled, error));
            forget_knots(&self->inputs[i], self->coordinates[i].input,
                         settled < self->waiting ? self->t[settled] : INFINITY);
        }
    return write_settled(self, settled, error);
}

// A dropout costs a point. A variable that is known at the starts alone has no points to give.
static gp_status account(const sampler *self, const char *file, const gp_log *log,
                         gp_error *error) {
    const char *name = self->coordinates[self->lacking].name;
    if (self->left_out > 0 && self->later_written == 0)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s: the rows have no %s, so they are no points: pass them through simulate "
                       "first, or leave %s out with --over",
                       file, name, name);
    if (self->left_out > 0)
        gp_say(log, GP_LOG_NOTE, "left out %zu of %zu rows, which lack a coordinate such as %s",
               self->left_out, self->left_out + self->written, name);
    return GP_OK;
}

static gp_status sample_all(sampler *self, gp_reader *reader, const gp_log *log, gp_error *error) {
    for (const char *file = "";;) {
        gp_run part;
        GP_TRY(gp_reader_next(&part, reader, error));
        if (part.rows == 0)
            return account(self, file, log, error);
        file = part.file;
        GP_TRY(sample_part(self, &part, error));
    }
}

gp_status gp_sample_points(gp_writer *writer, const gp_source *source, const gp_model *model,
                           const gp_coordinates *coordinates, size_t every, gp_error *error) {
    GP_SCRATCH(arena);
    const size_t width = coordinates->count;
    sampler self = {.arena = &arena,
                    .writer = writer,
                    .coordinates = coordinates->items,
                    .width = width,
                    .every = every,
                    .inputs = GP_NEW(&arena, knots, width)};
    const char **names = GP_NEW(&arena, const char *, width);
    bool *required = GP_NEW(&arena, bool, width);
    GP_TRY(gp_arena_check(&arena, error));
    for (size_t i = 0; i < width; i++) {
        names[i] = coordinates->items[i].name;
        required[i] = true;
    }
    gp_columns columns = {
        .names = names, .required = required, .count = width, .untimed = true, .ordered = true};
    gp_reader *reader = NULL;
    GP_TRY(gp_model_reserve_names(&columns, &arena, model, error));
    GP_TRY(gp_writer_cells(writer, names, width, error));
    GP_TRY(gp_reader_open(&reader, source, &columns, error));
    const gp_status status = sample_all(&self, reader, source->log, error);
    gp_reader_close(reader);
    return status;
}
