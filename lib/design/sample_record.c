#include "design/sample.h"

#include "base/checkpoint.h"
#include "model/columns.h"
#include "numeric/random.h"

#include <string.h>

// Noise is drawn from the seed and the record itself, so that a training record and a test record
// never share theirs. Records often begin alike, so rows wait until this much has been seen.
enum { WINDOW_BYTES = 1 << 23, BYTES_A_PART = 512 };

typedef struct {
    gp_writer *writer;
    const gp_model *model;
    const gp_instruments *instruments;
    gp_pool *pool;
    size_t width;          // inputs, outputs, then the other states
    size_t *noisy_columns; // by output
    size_t measured_end;   // the first of the other states
    gp_arena window;
    gp_run *parts;
    size_t part_count, window_bytes;
    uint64_t fingerprint; // of all rows so far
    size_t row;           // in its run
    double *held;         // each input's last written value
} recorder;

static size_t add_name(const char **names, size_t *count, const char *name) {
    for (size_t i = 0; i < *count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    names[*count] = name;
    return (*count)++;
}

static gp_status list_columns(gp_columns *columns, recorder *self, gp_arena *arena,
                              gp_error *error) {
    const gp_model *model = self->model;
    const size_t most = model->input_count + model->output_count + model->state_count;
    const char **header = GP_NEW(arena, const char *, 2 + most);
    bool *required = GP_NEW(arena, bool, most);
    self->noisy_columns = GP_NEW(arena, size_t, model->output_count);
    self->held = GP_NEW(arena, double, model->input_count);
    GP_TRY(gp_arena_check(arena, error));
    header[0] = "run";
    header[1] = "t";
    const char **names = header + 2;
    for (size_t i = 0; i < model->input_count; i++)
        add_name(names, &self->width, model->inputs[i].name);
    for (size_t i = 0; i < model->output_count; i++)
        self->noisy_columns[i] = add_name(names, &self->width, model->outputs[i].name);
    self->measured_end = self->width;
    for (size_t i = 0; i < self->measured_end; i++)
        required[i] = true;
    for (size_t i = 0; i < model->state_count; i++)
        add_name(names, &self->width, model->states[i].name);
    *columns =
        (gp_columns){.names = names, .required = required, .count = self->width, .stamps = true};
    GP_TRY(gp_model_reserve_names(columns, arena, model, error));
    return gp_writer_cells(self->writer, header, 2 + self->width, error);
}

static uint64_t fold_numbers(uint64_t fingerprint, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double number = numbers[i] + 0.0; // -0 is 0
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        fingerprint = gp_random_bits(&(gp_random){fingerprint ^ bits});
    }
    return fingerprint;
}

static gp_status hold_part(recorder *self, const gp_run *part, gp_error *error) {
    gp_arena *window = &self->window;
    size_t text_size = 0;
    for (size_t row = 0; row < part->rows; row++)
        text_size += strlen(part->stamps[row]) + 1;
    gp_run copy = {.label = part->label,
                   .rows = part->rows,
                   .first = part->first,
                   .values =
                       gp_copy(window, part->values, part->rows * self->width, sizeof(double)),
                   .stamps = GP_NEW(window, const char *, part->rows)};
    char *text = GP_NEW(window, char, text_size);
    if (!GP_RESERVE(window, self->parts, self->part_count + 1))
        return gp_arena_check(window, error);
    for (size_t row = 0; row < part->rows; row++) {
        copy.stamps[row] = text;
        text = stpcpy(text, part->stamps[row]) + 1;
    }
    self->parts[self->part_count++] = copy;
    // Stamps count by their number alone, lest their spelling change the noise.
    self->window_bytes += BYTES_A_PART + part->rows * (self->width + 2) * sizeof(double);
    if (part->first)
        self->fingerprint = gp_fingerprint(self->fingerprint, part->label, strlen(part->label));
    self->fingerprint = fold_numbers(self->fingerprint, part->t, part->rows);
    self->fingerprint = fold_numbers(self->fingerprint, part->values, part->rows * self->width);
    return GP_OK;
}

static double disturb(double value, const gp_output *output, double normal) {
    const double deviation = output->noise * normal;
    if (output->log)
        return value * exp(deviation);
    return value + (output->relative ? fabs(value) * deviation : deviation);
}

static void add_noise(void *context, size_t item, size_t worker) {
    (void)worker;
    const recorder *self = context;
    const gp_run *part = &self->parts[item];
    gp_random random = gp_random_stream(self->fingerprint, item);
    for (size_t row = 0; row < part->rows; row++)
        for (size_t i = 0; i < self->model->output_count; i++) {
            double *value = &part->values[row * self->width + self->noisy_columns[i]];
            // An input is recorded as it was applied.
            if (self->noisy_columns[i] >= self->model->input_count)
                *value = disturb(*value, &self->model->outputs[i], gp_random_normal(&random));
        }
}

// Every knot shapes a linear or cubic course; a held one needs only its changes.
static bool inputs_need(recorder *self, const double *values) {
    bool needed = false;
    for (size_t i = 0; i < self->model->input_count; i++) {
        if (isnan(values[i]))
            continue;
        needed |= self->model->inputs[i].interpolation != GP_HOLD || values[i] != self->held[i];
        self->held[i] = values[i];
    }
    return needed;
}

// Empties the cells that are not recorded, and moves the rows that stay to the front.
static gp_status write_part(recorder *self, const gp_run *part, gp_error *error) {
    const size_t inputs = self->model->input_count, width = self->width;
    if (part->first)
        self->row = 0;
    for (size_t i = 0; part->first && i < inputs; i++)
        self->held[i] = NAN;
    size_t kept = 0;
    for (size_t row = 0; row < part->rows; row++, self->row++) {
        const double *values = part->values + row * width;
        const bool sampled = self->row % self->instruments->every == 0;
        if (!inputs_need(self, values) && !sampled)
            continue;
        const size_t filled = self->row == 0 ? width : sampled ? self->measured_end : inputs;
        for (size_t i = 0; i < width; i++)
            part->values[kept * width + i] = i < filled ? values[i] : NAN;
        part->stamps[kept++] = part->stamps[row];
    }
    return gp_writer_rows(self->writer, part->label, part->stamps, part->values, kept, width,
                          error);
}

static gp_status write_window(recorder *self, gp_error *error) {
    gp_parallel(self->pool, self->part_count, add_noise, self);
    for (size_t i = 0; i < self->part_count; i++)
        GP_TRY(write_part(self, &self->parts[i], error));
    gp_arena_free(&self->window);
    self->parts = NULL;
    self->part_count = self->window_bytes = 0;
    return GP_OK;
}

static gp_status record_all(recorder *self, gp_reader *reader, gp_error *error) {
    for (;;) {
        gp_run part;
        GP_TRY(gp_reader_next(&part, reader, error));
        if (part.rows == 0)
            return write_window(self, error);
        GP_TRY(self->instruments->noise ? hold_part(self, &part, error)
                                        : write_part(self, &part, error));
        if (self->window_bytes >= WINDOW_BYTES)
            GP_TRY(write_window(self, error));
    }
}

gp_status gp_sample_record(gp_writer *writer, const gp_source *source, const gp_model *model,
                           const gp_instruments *instruments, gp_error *error) {
    GP_SCRATCH(arena);
    recorder self = {.writer = writer,
                     .model = model,
                     .instruments = instruments,
                     .pool = source->pool,
                     .fingerprint = gp_random_stream(instruments->seed, 0).counter};
    gp_columns columns;
    gp_reader *reader = NULL;
    GP_TRY(list_columns(&columns, &self, &arena, error));
    GP_TRY(gp_reader_open(&reader, source, &columns, error));
    for (size_t i = 0; instruments->noise && i < model->output_count; i++)
        if (model->outputs[i].noise == 0)
            gp_say(source->log, GP_LOG_NOTE, "output %s declares no noise, so it gets none",
                   model->outputs[i].name);
    const gp_status status = record_all(&self, reader, error);
    gp_arena_free(&self.window);
    gp_reader_close(reader);
    return status;
}
