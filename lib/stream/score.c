#include "stream/score.h"

#include <math.h>

// A place in a stream.
typedef struct {
    gp_reader *reader;
    gp_run part;
    size_t row;
    bool run_ended;
    double step; // from the row before; in the first row, to the next
} cursor;

typedef struct {
    size_t count;
    long double sum, squares;
    double largest;
    double first; // of the reference, whose spread is summed around it
    long double spread_sum, spread_squares;
} tally;

typedef struct {
    cursor reference, prediction;
    gp_columns measured, predicted;
    tally *tallies;
    size_t skip;
} contest;

static double time_at(const cursor *at) {
    return at->part.t[at->row];
}

static gp_status next_run(cursor *at, gp_error *error) {
    *at = (cursor){.reader = at->reader};
    GP_TRY(gp_reader_next(&at->part, at->reader, error));
    at->step = at->part.rows > 1 ? at->part.t[1] : INFINITY;
    return GP_OK;
}

static gp_status next_row(cursor *at, gp_error *error) {
    const double before = time_at(at);
    at->run_ended = at->part.last && at->row + 1 == at->part.rows;
    if (at->run_ended)
        return GP_OK;
    if (++at->row == at->part.rows) {
        at->row = 0;
        GP_TRY(gp_reader_next(&at->part, at->reader, error));
    }
    at->step = time_at(at) - before;
    return GP_OK;
}

static void add(tally *sums, double predicted, double measured) {
    if (sums->count++ == 0)
        sums->first = measured;
    const long double miss = (long double)predicted - measured,
                      spread = (long double)measured - sums->first;
    sums->sum += miss;
    sums->squares += miss * miss;
    sums->spread_sum += spread;
    sums->spread_squares += spread * spread;
    if (fabs(predicted - measured) > sums->largest)
        sums->largest = fabs(predicted - measured);
}

// Moves the prediction on to the reference's time. `lead` is how much later its run starts.
static gp_status find_partner(bool *found, contest *self, double lead, gp_error *error) {
    const cursor *reference = &self->reference;
    const double t = time_at(reference);
    // Times may have been rounded, or summed step by step, but never pair with a neighbour's.
    const double rounding = 1e-9 * t + 1e-14 * fabs(reference->part.origin);
    for (*found = false; !self->prediction.run_ended;) {
        const double gap = time_at(&self->prediction) + lead - t;
        *found = gap == 0 ||
                 fabs(gap) <= fmin(rounding, 0.01 * fmin(reference->step, self->prediction.step));
        if (*found || gap > 0)
            break;
        GP_TRY(next_row(&self->prediction, error));
    }
    return GP_OK;
}

static gp_status score_row(contest *self, double lead, gp_error *error) {
    bool found = false;
    GP_TRY(find_partner(&found, self, lead, error));
    const gp_run *reference = &self->reference.part, *prediction = &self->prediction.part;
    const size_t width = self->measured.count, row = self->reference.row;
    for (size_t i = 0; i < width; i++) {
        const double measured = reference->values[row * width + i];
        const double predicted = found ? prediction->values[self->prediction.row * width + i] : NAN;
        if (isnan(measured))
            continue;
        if (isnan(predicted))
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s:%zu: %s at t = %.15g has no partner: run %s of %s has %s",
                           reference->file, reference->lines[row], self->measured.names[i],
                           reference->origin + reference->t[row], prediction->label,
                           prediction->file, found ? "an empty cell there" : "no row at that time");
        add(&self->tallies[i], predicted, measured);
    }
    return GP_OK;
}

static gp_status score_run(contest *self, gp_error *error) {
    // Clocks that cannot be compared are set alike at the run's start.
    const gp_stamp *ours = &self->prediction.part.start, *theirs = &self->reference.part.start;
    const double lead =
        ours->clock == theirs->clock ? gp_number_difference(&ours->seconds, &theirs->seconds) : 0;
    for (size_t row = 0; !self->reference.run_ended; row++) {
        if (row >= self->skip)
            GP_TRY(score_row(self, lead, error));
        GP_TRY(next_row(&self->reference, error));
    }
    while (!self->prediction.run_ended)
        GP_TRY(next_row(&self->prediction, error));
    return GP_OK;
}

static gp_status score_runs(contest *self, gp_error *error) {
    const gp_run *reference = &self->reference.part, *prediction = &self->prediction.part;
    for (size_t runs = 0;; runs++) {
        GP_TRY(next_run(&self->reference, error));
        GP_TRY(next_run(&self->prediction, error));
        if (reference->rows == 0 && prediction->rows == 0)
            return GP_OK;
        const gp_run *odd = reference->rows ? reference : prediction;
        if (reference->rows == 0 || prediction->rows == 0)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s:%zu: run %s has no partner: the %s has only %zu run%s", odd->file,
                           odd->lines[0], odd->label, odd == reference ? "prediction" : "reference",
                           runs, runs == 1 ? "" : "s");
        GP_TRY(score_run(self, error));
    }
}

// The prediction's columns are the names to look for in the reference.
static gp_status open_both(contest *self, gp_arena *arena, const gp_source *reference,
                           const gp_source *prediction, gp_error *error) {
    self->predicted = (gp_columns){.untimed = true, .ordered = true};
    GP_TRY(gp_reader_open(&self->prediction.reader, prediction, &self->predicted, error));
    const gp_reader *first = self->prediction.reader;
    const size_t width = gp_reader_column_count(first);
    const char **names = GP_NEW(arena, const char *, width);
    self->tallies = GP_NEW(arena, tally, width);
    for (size_t i = 0; names && i < width; i++)
        names[i] = gp_format(arena, "%s", gp_reader_column_name(first, i));
    GP_TRY(gp_arena_check(arena, error));
    const bool timed = gp_reader_has(first, "t") || prediction->dt > 0;
    self->measured = (gp_columns){.names = names, .count = width, .untimed = !timed};
    GP_TRY(gp_reader_open(&self->reference.reader, reference, &self->measured, error));
    if (!timed && gp_reader_has(self->reference.reader, "t"))
        return GP_FAIL(error, GP_BAD_INPUT,
                       "the prediction has no column t; name its column with --column t=HEADER, or "
                       "give the rows' spacing with --dt");
    if (!timed)
        gp_say(reference->log, GP_LOG_NOTE, "neither stream has a column t, so rows pair in order");
    return GP_OK;
}

static gp_column_score sum_up(const tally *sums, const char *name) {
    const long double count = sums->count, mean = sums->spread_sum / count;
    const long double rmse = sqrtl(sums->squares / count),
                      variance = sums->spread_squares / count - mean * mean;
    return (gp_column_score){.name = name,
                             .count = sums->count,
                             .rmse = (double)rmse,
                             .nrmse = variance > 0 ? (double)(rmse / sqrtl(variance)) : NAN,
                             .bias = (double)(sums->sum / count),
                             .largest = sums->count ? sums->largest : NAN};
}

static gp_status conclude(gp_scores *scores, gp_arena *arena, const contest *self,
                          const gp_source *source, gp_error *error) {
    GP_TRY(gp_source_check_renames(source, error));
    *scores = (gp_scores){GP_NEW(arena, gp_column_score, self->measured.count), 0};
    GP_TRY(gp_arena_check(arena, error));
    size_t compared = 0;
    for (size_t i = 0; i < self->measured.count; i++) {
        const char *name = self->measured.names[i];
        compared += self->tallies[i].count;
        if (self->tallies[i].count > 0 || gp_reader_has(self->reference.reader, name))
            scores->columns[scores->count++] = sum_up(&self->tallies[i], name);
    }
    if (scores->count == 0)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "the streams share no column; pair two with --column NAME=HEADER");
    if (compared == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "the reference has no measurement to score%s",
                       self->skip ? " after the rows that --skip leaves out" : "");
    return GP_OK;
}

gp_status gp_score_streams(gp_scores *scores, gp_arena *arena, gp_source reference,
                           gp_source prediction, size_t skip, gp_error *error) {
    reference.renamed = prediction.renamed = GP_NEW(arena, bool, reference.rename_count);
    GP_TRY(gp_arena_check(arena, error));
    contest self = {.skip = skip};
    gp_status status = open_both(&self, arena, &reference, &prediction, error);
    if (status == GP_OK)
        status = score_runs(&self, error);
    if (status == GP_OK)
        status = conclude(scores, arena, &self, &reference, error);
    gp_reader_close(self.reference.reader);
    gp_reader_close(self.prediction.reader);
    return status;
}
