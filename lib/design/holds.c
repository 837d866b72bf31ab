#include "design/holds.h"

#include "ode/course.h"

#include <stdlib.h>

// Changes below this share of an input's range are rounding.
static const double LEAST_CHANGE = 1e-9;

gp_status gp_holds_lay(gp_holds *holds, gp_arena *arena, const gp_manoeuvre *run, double seconds,
                       gp_error *error) {
    *holds = (gp_holds){1, GP_NEW(arena, size_t, run->rows + 1)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t row = 1; row + 1 < run->rows; row++) {
        const double due = run->t[holds->rows[holds->count - 1]] + seconds;
        if ((run->t[row] + run->t[row + 1]) / 2 > due + 1e-6 * seconds)
            holds->rows[holds->count++] = row;
    }
    holds->rows[holds->count] = run->rows - 1;
    return GP_OK;
}

// A hold begins where the highest term of an input's course changes.
static gp_status mark_changes(bool *changes, const gp_manoeuvre *run, const gp_model *model,
                              gp_error *error) {
    GP_SCRATCH(scratch);
    gp_course course = {0};
    for (size_t i = 0; i < model->input_count; i++) {
        const gp_input *input = &model->inputs[i];
        const int degree = input->interpolation == GP_CUBIC ? 3 : input->interpolation == GP_LINEAR;
        const double least = LEAST_CHANGE * (input->range.high - input->range.low);
        GP_TRY(gp_course_lay(&course, &scratch, input->interpolation, run->t, run->inputs + i,
                             model->input_count, run->rows, error));
        for (size_t row = 1; row + 1 < run->rows; row++) {
            const double jump = gp_course_piece(&course, row + 1).coefficients[degree] -
                                gp_course_piece(&course, row).coefficients[degree];
            changes[row] |= fabs(jump) * pow(run->t[row + 1] - run->t[row], degree) > least;
        }
    }
    return GP_OK;
}

static gp_status list_marked(gp_holds *holds, gp_arena *arena, const bool *marks, size_t rows,
                             gp_error *error) {
    *holds = (gp_holds){1, GP_NEW(arena, size_t, rows + 1)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t row = 1; row + 1 < rows; row++)
        if (marks[row])
            holds->rows[holds->count++] = row;
    holds->rows[holds->count] = rows - 1;
    return GP_OK;
}

static size_t common_divisor(size_t a, size_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// Neighbouring holds may share a level, as they do at a limit. So changes that fill most of an
// even grid stand for all of it.
static gp_status holds_shown(gp_holds *holds, gp_arena *arena, const gp_plan *plan,
                             const gp_model *model, gp_error *error) {
    GP_SCRATCH(scratch);
    bool **marks = GP_NEW(&scratch, bool *, plan->run_count);
    GP_TRY(gp_arena_check(&scratch, error));
    size_t spacing = 0, changes = 0, places = 0;
    for (size_t r = 0; r < plan->run_count; r++) {
        const gp_manoeuvre *run = &plan->runs[r];
        marks[r] = GP_NEW(&scratch, bool, run->rows);
        GP_TRY(gp_arena_check(&scratch, error));
        GP_TRY(mark_changes(marks[r], run, model, error));
        for (size_t row = 1; row < run->rows; row++) {
            spacing = marks[r][row] ? common_divisor(row, spacing) : spacing;
            changes += marks[r][row];
        }
    }
    spacing = spacing ? spacing : GP_USUAL_HOLD;
    for (size_t r = 0; r < plan->run_count; r++)
        places += plan->runs[r].rows > 2 ? (plan->runs[r].rows - 2) / spacing : 0;
    const bool even = changes == 0 || 2 * changes > places;
    for (size_t r = 0; r < plan->run_count; r++) {
        for (size_t row = 0; even && row < plan->runs[r].rows; row += spacing)
            marks[r][row] = true;
        GP_TRY(list_marked(&holds[r], arena, marks[r], plan->runs[r].rows, error));
    }
    return GP_OK;
}

static int by_size(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

// A run's last hold may be cut short, so it counts only if it is alone.
static gp_status median_rows(size_t *median, const gp_holds *holds, size_t runs, gp_error *error) {
    GP_SCRATCH(scratch);
    size_t *lengths = NULL, count = 0;
    for (size_t r = 0; r < runs; r++) {
        const size_t whole = holds[r].count > 1 ? holds[r].count - 1 : 1;
        if (!GP_RESERVE(&scratch, lengths, count + whole))
            return gp_arena_check(&scratch, error);
        for (size_t i = 0; i < whole; i++)
            lengths[count++] = holds[r].rows[i + 1] - holds[r].rows[i];
    }
    *median = 1;
    if (count > 0) {
        qsort(lengths, count, sizeof *lengths, by_size);
        *median = lengths[count / 2] ? lengths[count / 2] : 1;
    }
    return GP_OK;
}

gp_status gp_holds_find(gp_holds *holds, size_t *usual, gp_arena *arena, const gp_plan *plan,
                        const gp_model *model, double seconds, gp_error *error) {
    if (isnan(seconds))
        GP_TRY(holds_shown(holds, arena, plan, model, error));
    for (size_t r = 0; !isnan(seconds) && r < plan->run_count; r++)
        GP_TRY(gp_holds_lay(&holds[r], arena, &plan->runs[r], seconds, error));
    return median_rows(usual, holds, plan->run_count, error);
}

double gp_level_reach(const gp_input *input, const gp_manoeuvre *run, const gp_holds *holds,
                      size_t level) {
    const size_t row = holds->rows[level];
    if (row == 0 || isinf(input->rate))
        return row == 0 ? 0 : INFINITY;
    const size_t before = input->interpolation == GP_HOLD ? row - 1 : holds->rows[level - 1];
    // A hair less, so that the limit still holds in 15 digits.
    return (1 - 1e-7) * input->rate * (run->t[row] - run->t[before]);
}

gp_status gp_holds_fill(gp_manoeuvre *run, const gp_model *model, size_t input,
                        const gp_holds *holds, const double *levels, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_input *declared = &model->inputs[input];
    const size_t count = run->rows > 1 ? gp_level_count(declared, holds->count) : 1;
    double *times = GP_NEW(&scratch, double, count);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t i = 0; i < count; i++)
        times[i] = run->t[holds->rows[i]];
    gp_course course = {0};
    GP_TRY(
        gp_course_lay(&course, &scratch, declared->interpolation, times, levels, 1, count, error));
    for (size_t row = 0, piece = 0; row < run->rows; row++)
        run->inputs[row * model->input_count + input] =
            gp_course_value(&course, run->t[row], &piece);
    return GP_OK;
}
