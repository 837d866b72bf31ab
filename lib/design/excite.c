#include "design/excite.h"

#include "design/holds.h"
#include "numeric/random.h"
#include "ode/course.h"

#include <complex.h>
#include <string.h>

enum { MOST_ROWS = 50000000, MOST_HARMONICS = 64, PHASE_DRAWS = 8 };

// One input of one run. Signals are made from -1 to 1 about the middle of the range.
typedef struct {
    const gp_model *model;
    const gp_excitation *wish;
    gp_manoeuvre *run;
    const gp_holds *holds;
    size_t hold_rows;
    size_t number, input; // of the run, and of the input
    double half;          // of the range that the signal may use
    gp_random random;
} channel;

static double *cell(const channel *c, size_t row) {
    return &c->run->inputs[row * c->model->input_count + c->input];
}

static double uniform_in(gp_random *random, double low, double high) {
    return low + (high - low) * gp_random_uniform(random);
}

static gp_status make_steps(channel *c, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_input *input = &c->model->inputs[c->input];
    double *levels = GP_NEW(&scratch, double, c->holds->count + 1);
    GP_TRY(gp_arena_check(&scratch, error));
    levels[0] = uniform_in(&c->random, -1, 1);
    for (size_t i = 1; i < gp_level_count(input, c->holds->count); i++) {
        const double reach = gp_level_reach(input, c->run, c->holds, i) / c->half;
        levels[i] =
            uniform_in(&c->random, fmax(levels[i - 1] - reach, -1), fmin(levels[i - 1] + reach, 1));
    }
    return gp_holds_fill(c->run, c->model, c->input, c->holds, levels, error);
}

// Adds cosines of `count` harmonics of the run, `gap` apart, at random phases. Returns the peak.
static double sum_harmonics(double *sum, channel *c, size_t first, size_t gap, size_t count) {
    const size_t rows = c->run->rows;
    double complex phasors[MOST_HARMONICS], turns[MOST_HARMONICS];
    for (size_t i = 0; i < count; i++) {
        phasors[i] = cexp(I * uniform_in(&c->random, 0, 2 * M_PI));
        turns[i] = cexp(I * 2 * M_PI * (double)(first + i * gap) / (double)(rows - 1));
    }
    double peak = 0;
    for (size_t row = 0; row < rows; row++) {
        double value = 0;
        for (size_t i = 0; i < count; i++) {
            value += creal(phasors[i]);
            phasors[i] *= turns[i];
        }
        sum[row] = value;
        peak = fmax(peak, fabs(value));
    }
    return peak;
}

// The inputs take turns at the harmonics, so that they are orthogonal over the run. Of a few
// draws of the phases, the one with the lowest peak carries the most power.
static gp_status make_multisine(channel *c, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t inputs = c->model->input_count, steps = c->run->rows - 1;
    const size_t each = steps / (2 * (c->hold_rows > 1 ? c->hold_rows : 2)) / inputs;
    if (each == 0)
        return GP_FAIL(
            error, GP_BAD_INPUT,
            "a multisine needs %zu holds in a run; lengthen --duration or shorten --hold",
            2 * inputs);
    const size_t stride = (each + MOST_HARMONICS - 1) / MOST_HARMONICS;
    double *sum = GP_NEW(&scratch, double, c->run->rows), lowest = INFINITY;
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t draw = 0; draw < PHASE_DRAWS; draw++) {
        const double peak = sum_harmonics(sum, c, 1 + (c->input + c->number) % inputs,
                                          stride * inputs, each / stride);
        for (size_t row = 0; peak < lowest && row <= steps; row++)
            *cell(c, row) = sum[row] / peak;
        lowest = fmin(lowest, peak);
    }
    return GP_OK;
}

// Each input begins at another point of the sweep, and wraps round.
static void make_chirp(channel *c) {
    const double steps = (double)(c->run->rows - 1);
    const double low = 1 / steps, high = 0.5 / fmax((double)c->hold_rows, 2); // cycles a row
    const double offset = (double)c->input / (double)c->model->input_count;
    double cycles = c->number == 0 ? 0 : gp_random_uniform(&c->random);
    for (size_t row = 0; row < c->run->rows; row++) {
        *cell(c, row) = sin(2 * M_PI * cycles);
        cycles += low + (high - low) * fmod(((double)row + 0.5) / steps + offset, 1);
    }
}

// The inputs pulse in turn, each after a hold of rest. Later runs vary the size and the sign.
static gp_status make_pulses(channel *c, const char *pattern, gp_error *error) {
    const size_t inputs = c->model->input_count, length = strlen(pattern);
    const size_t share = (c->run->rows - 1) / c->hold_rows / inputs;
    if (share < length)
        return GP_FAIL(
            error, GP_BAD_INPUT,
            "these pulses need %zu holds in a run; lengthen --duration or shorten --hold",
            length * inputs);
    const size_t first = c->input * share + (share > length);
    const double size = c->number == 0 ? 1 : uniform_in(&c->random, 0.5, 1);
    const double height = c->number % 2 ? -size : size;
    const double reach = (1 - 1e-7) * c->model->inputs[c->input].rate * c->wish->dt / c->half;
    double value = 0;
    for (size_t row = 0; row < c->run->rows; row++) {
        const size_t hold = row / c->hold_rows;
        double aim = 0;
        if (hold >= first && hold < first + length)
            aim = pattern[hold - first] == '+' ? height : -height;
        *cell(c, row) = value = fmax(value - reach, fmin(aim, value + reach));
    }
    return GP_OK;
}

static gp_status make_signal(channel *c, gp_error *error) {
    switch (c->wish->signal) {
    case GP_STEPS:
        return make_steps(c, error);
    case GP_MULTISINE:
        return make_multisine(c, error);
    case GP_CHIRP:
        make_chirp(c);
        return GP_OK;
    case GP_DOUBLET:
        return make_pulses(c, "+-", error);
    default:
        return make_pulses(c, "+++--+-", error);
    }
}

// A cubic stays within its Bezier control points.
static double piece_peak(gp_polynomial piece, double width) {
    const double *c = piece.coefficients, rise = c[1] * width / 3;
    return fmax(fabs(c[0] + rise), fabs(c[0] + 2 * rise + c[2] * width * width / 3));
}

// Scales the signal into the input's units, and down until its range and its rate hold.
static gp_status fit_limits(const channel *c, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_input *input = &c->model->inputs[c->input];
    const gp_manoeuvre *run = c->run;
    gp_course course = {0};
    GP_TRY(gp_course_lay(&course, &scratch, input->interpolation, run->t, cell(c, 0),
                         c->model->input_count, run->rows, error));
    double peak = 1, jump = 0;
    for (size_t row = 1; row < run->rows; row++) {
        peak = fmax(peak, fabs(*cell(c, row)));
        peak = fmax(peak, piece_peak(gp_course_piece(&course, row), c->wish->dt));
        jump = fmax(jump, fabs(*cell(c, row) - *cell(c, row - 1)));
    }
    const double gain = fmin(c->half / peak, (1 - 1e-8) * input->rate * c->wish->dt / jump);
    const gp_range range = input->range;
    for (size_t row = 0; row < run->rows; row++) {
        const double value = range.low / 2 + range.high / 2 + gain * *cell(c, row);
        *cell(c, row) = fmax(range.low, fmin(value, range.high));
    }
    return GP_OK;
}

static double steps_in(double duration, double dt) {
    return floor(duration / dt * (1 + 1e-12) + 1e-6);
}

// The same rounding as gp_holds_lay().
static size_t rows_a_hold(const gp_excitation *wish) {
    if (isnan(wish->hold))
        return GP_USUAL_HOLD;
    return (size_t)fmin(fmax(floor(wish->hold / wish->dt * (1 + 1e-6) + 0.5), 1), MOST_ROWS);
}

static gp_status write_run(gp_writer *writer, const gp_model *model, const gp_excitation *wish,
                           size_t number, double *start, gp_error *error) {
    GP_SCRATCH(scratch);
    const double duration = wish->durations.items[number % wish->durations.count];
    const size_t rows = (size_t)steps_in(duration, wish->dt) + 1, hold_rows = rows_a_hold(wish);
    double *t = GP_NEW(&scratch, double, rows);
    gp_manoeuvre run = {.label = gp_format(&scratch, "%zu", number + 1),
                        .rows = rows,
                        .t = t,
                        .inputs = GP_NEW(&scratch, double, rows * model->input_count),
                        .start = start};
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t row = 0; row < rows; row++)
        t[row] = (double)row * wish->dt;
    gp_holds holds;
    GP_TRY(gp_holds_lay(&holds, &scratch, &run, (double)hold_rows * wish->dt * (1 - 1e-6), error));
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_range range = model->inputs[i].range;
        channel c = {.model = model,
                     .wish = wish,
                     .run = &run,
                     .holds = &holds,
                     .hold_rows = hold_rows,
                     .number = number,
                     .input = i,
                     .half = wish->amplitude * (range.high / 2 - range.low / 2),
                     .random = gp_random_stream(wish->seed, number * model->input_count + i)};
        GP_TRY(make_signal(&c, error));
        GP_TRY(fit_limits(&c, error));
    }
    return gp_manoeuvre_write(writer, &run, model, error);
}

static gp_status check_times(const gp_excitation *wish, size_t runs, gp_error *error) {
    if (wish->durations.count != 1 && wish->durations.count != runs)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "--duration has %zu values for %zu runs; give one, or one for each run",
                       wish->durations.count, runs);
    for (size_t i = 0; i < wish->durations.count; i++) {
        const double duration = wish->durations.items[i], steps = steps_in(duration, wish->dt);
        if (steps < 1)
            return GP_FAIL(error, GP_BAD_INPUT, "--duration %g is shorter than --dt %g", duration,
                           wish->dt);
        if (steps >= MOST_ROWS)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "--duration %g at --dt %g makes %.3g rows in a run: the limit is %d",
                           duration, wish->dt, steps + 1, MOST_ROWS);
        if (duration / wish->dt - steps > 1e-3)
            gp_say(wish->log, GP_LOG_NOTE, "--duration %g is no multiple of --dt: ending at %.12g",
                   duration, steps * wish->dt);
    }
    const double hold = (double)rows_a_hold(wish) * wish->dt;
    if (fabs(hold - wish->hold) > 1e-3 * wish->dt)
        gp_say(wish->log, GP_LOG_NOTE, "--hold %g is no multiple of --dt: holding for %.12g",
               wish->hold, hold);
    return GP_OK;
}

gp_status gp_excite(gp_writer *writer, const gp_model *model, const gp_excitation *wish,
                    gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t runs = wish->runs ? wish->runs : wish->durations.count;
    GP_TRY(check_times(wish, runs, error));
    for (size_t i = 0; i < model->input_count; i++)
        if (!gp_range_finite(model->inputs[i].range))
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s: input '%s' has no finite range to stay in; declare it "
                           "'in [LO, HI]'",
                           model->path, model->inputs[i].name);
    double *start = GP_NEW(&scratch, double, model->state_count);
    GP_TRY(gp_arena_check(&scratch, error));
    GP_TRY(gp_start_settings(start, model, wish->start, error));
    for (size_t i = 0; i < model->state_count; i++)
        start[i] = isnan(start[i]) ? model->states[i].start : start[i];
    GP_TRY(gp_plan_write_header(writer, model, error));
    for (size_t number = 0; number < runs; number++)
        GP_TRY(write_run(writer, model, wish, number, start, error));
    return GP_OK;
}
