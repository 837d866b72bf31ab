#include "view/charts.h"
#include "view/trace.h"

#include <string.h>

enum {
    MOST_COLUMNS = 40,
    MOST_FENCES = 40,      // more lines between runs would hide the signal
    MOST_RUNS_APART = 200, // more runs are too narrow to be seen apart
};

// By gp_detail.
static const size_t bin_counts[] = {1000, 300, 200}, dot_counts[] = {1200, 250, 50};

// Later times are dates, and would not fit under the axis.
static const double LATEST_PLAIN_TIME = 1e8;

// Where the runs lie on the time axis.
typedef struct {
    gp_figure *figure;
    const gp_subject *subject;
    size_t run_count, bins;
    double *starts;
    gp_range window;
    const char *label;
} timeline;

static double duration(const gp_run *run) {
    return run->t[run->rows - 1];
}

// How much later than the first layer's run this one begins. Runs that share no time at all
// were timed by different clocks, and begin together.
static double lag(const gp_subject *subject, const gp_record *record, size_t index) {
    const gp_record *first = &subject->layers[0].record;
    if (index >= first->run_count)
        return 0;
    const gp_run *run = &record->runs[index], *partner = &first->runs[index];
    const double later = run->origin - partner->origin;
    return later > duration(partner) || -later > duration(run) ? 0 : later;
}

// The times that all layers span in one run, counted from the start of the first layer's.
static gp_range run_span(const gp_subject *subject, size_t index) {
    gp_range span = {0, 0};
    for (size_t i = 0; i < subject->layer_count; i++) {
        const gp_record *record = &subject->layers[i].record;
        if (index >= record->run_count)
            continue;
        const double begin = lag(subject, record, index);
        span = (gp_range){fmin(span.low, begin),
                          fmax(span.high, begin + duration(&record->runs[index]))};
    }
    return span;
}

static gp_status lay_out(timeline *line, gp_error *error) {
    const gp_subject *subject = line->subject;
    for (size_t i = 0; i < subject->layer_count; i++)
        if (subject->layers[i].record.run_count > line->run_count)
            line->run_count = subject->layers[i].record.run_count;
    line->starts = GP_NEW(line->figure->arena, double, line->run_count);
    GP_TRY(gp_arena_check(line->figure->arena, error));

    const double origin = subject->layers[0].record.runs[0].origin;
    const bool own_times = line->run_count == 1 && fabs(origin) < LATEST_PLAIN_TIME;
    line->label = own_times              ? "t"
                  : line->run_count == 1 ? "t from the run's start"
                                         : "t, runs end to end";
    const double begin = own_times ? origin + run_span(subject, 0).low : 0;
    double end = begin;
    for (size_t i = 0; i < line->run_count; i++) {
        const gp_range span = run_span(subject, i);
        line->starts[i] = end - span.low;
        end = line->starts[i] + span.high;
    }
    if (end == begin)
        end = begin + 1;
    line->window = (gp_range){fmax(begin, subject->times.low), fmin(end, subject->times.high)};
    if (!(line->window.high > line->window.low))
        return GP_FAIL(error, GP_BAD_INPUT, "no rows at those times: the axis runs from %g to %g",
                       begin, end);
    return GP_OK;
}

// Ends a run's piece of line, if it can be told from the next.
static void end_run(gp_trace *trace, const timeline *line, size_t index) {
    const gp_range all = line->window;
    const double width =
        index + 1 < line->run_count ? line->starts[index + 1] - line->starts[index] : INFINITY;
    if (width * MOST_RUNS_APART > all.high - all.low)
        gp_trace_break(trace);
}

static gp_trace trace_column(const timeline *line, const gp_record *record, const char *name) {
    gp_trace trace = gp_trace_start(line->figure->arena, line->window, line->bins);
    const size_t column = gp_column_index(record, name), stride = record->column_count;
    for (size_t i = 0; i < record->run_count && column < stride; i++) {
        const gp_run *run = &record->runs[i];
        const double start = line->starts[i] + lag(line->subject, record, i);
        for (size_t row = 0; row < run->rows; row++)
            gp_trace_add(&trace, start + run->t[row], run->values[row * stride + column]);
        end_run(&trace, line, i);
    }
    gp_trace_break(&trace);
    return trace;
}

// The first layer's values less the prediction's, at the times that both have.
static gp_trace trace_residual(const timeline *line, const gp_record *predicted, const char *name) {
    gp_trace trace = gp_trace_start(line->figure->arena, line->window, line->bins);
    const gp_record *measured = &line->subject->layers[0].record;
    const size_t column = gp_column_index(measured, name), other = gp_column_index(predicted, name);
    if (other == predicted->column_count || predicted->run_count != measured->run_count)
        return trace;
    for (size_t i = 0; i < measured->run_count; i++) {
        const gp_run *run = &measured->runs[i], *partner = &predicted->runs[i];
        const double later = lag(line->subject, predicted, i);
        const double slack = 1e-9 * duration(run) + 1e-15 * fabs(run->origin);
        for (size_t row = 0, match = 0; row < run->rows; row++) {
            const double time = run->t[row] - later;
            while (match + 1 < partner->rows && partner->t[match] < time - slack)
                match++;
            const double residual = run->values[row * measured->column_count + column] -
                                    partner->values[match * predicted->column_count + other];
            gp_trace_add(&trace, line->starts[i] + run->t[row],
                         fabs(partner->t[match] - time) <= slack ? residual : NAN);
        }
        end_run(&trace, line, i);
    }
    gp_trace_break(&trace);
    return trace;
}

static gp_panel timed_panel(const timeline *line, const char *title) {
    gp_panel panel = {.title = title, .x_label = line->label, .x = line->window};
    gp_series fences = {.stroke = GP_STROKE_FENCES, .ink = GP_INK_FAINT};
    for (size_t i = 1; i < line->run_count && fences.count <= MOST_FENCES; i++)
        if (line->starts[i] > line->window.low && line->starts[i] < line->window.high)
            gp_series_add(&fences, line->figure->arena, line->starts[i], 1);
    if (fences.count <= (gp_is_coarse(line->figure) ? MOST_FENCES / 4 : MOST_FENCES))
        gp_panel_add(&panel, fences);
    return panel;
}

static bool is_held(const gp_model *model, const char *name) {
    for (size_t i = 0; model && i < model->input_count; i++)
        if (strcmp(model->inputs[i].name, name) == 0)
            return model->inputs[i].interpolation == GP_HOLD;
    return false;
}

static double plain_noise(const gp_model *model, const char *name) {
    for (size_t i = 0; model && i < model->output_count; i++) {
        const gp_output *output = &model->outputs[i];
        if (strcmp(output->name, name) == 0 && !output->relative && !output->log)
            return output->noise;
    }
    return 0;
}

// False if nothing predicts the column, or only a copy of it does, as with an input.
static bool residual_panel(gp_panel *panel, const timeline *line, const char *name) {
    gp_arena *arena = line->figure->arena;
    *panel = timed_panel(line, gp_format(arena, "%s residual, RMS", name));
    bool differs = false;
    const char *comma = "";
    for (size_t i = 1; i < line->subject->layer_count && panel->title; i++) {
        gp_trace trace = trace_residual(line, &line->subject->layers[i].record, name);
        if (trace.seen == 0)
            continue;
        differs |= trace.squares > 0;
        trace.series.ink = GP_INK_MODEL + i - 1;
        if (trace.gaps && trace.seen <= dot_counts[line->figure->detail])
            trace.series.stroke = GP_STROKE_DOTS;
        gp_panel_add(panel, trace.series);
        panel->title = gp_format(arena, "%s%s %.3g", panel->title, comma,
                                 sqrt(trace.squares / (double)trace.seen));
        comma = ",";
    }
    const double noise = plain_noise(line->subject->model, name);
    if (noise > 0)
        gp_panel_add_levels(panel, arena, NULL, GP_INK_DARK, (gp_range){-2 * noise, 2 * noise});
    return differs;
}

// Limits far from the signal would flatten it.
static gp_range near_limits(const gp_subject *subject, const char *name) {
    const gp_range limits = gp_declared_range(subject->model, name);
    if (!isfinite(limits.low) && !isfinite(limits.high))
        return limits;
    const gp_range met = gp_samples_extent(gp_column_samples(&subject->layers[0].record, name));
    const double reach = met.high - met.low;
    return (gp_range){limits.low < met.low - reach ? -INFINITY : limits.low,
                      limits.high > met.high + reach ? INFINITY : limits.high};
}

static gp_panel signal_panel(const timeline *line, const char *name, bool keyed) {
    const gp_subject *subject = line->subject;
    gp_panel panel = timed_panel(line, name);
    const bool compared = subject->layer_count > 1, held = is_held(subject->model, name);
    // Few measurements are dots over the predictions. Many make a band, which goes under them.
    gp_series dots = {0};
    for (size_t i = 0; i < subject->layer_count; i++) {
        gp_trace trace = trace_column(line, &subject->layers[i].record, name);
        gp_series *series = &trace.series;
        series->label = compared && keyed ? subject->layers[i].label : NULL;
        series->ink = !compared ? GP_INK_MODEL : i == 0 ? GP_INK_DATA : GP_INK_MODEL + i - 1;
        series->stroke = held ? GP_STROKE_STEPS : GP_STROKE_LINE;
        const size_t most_dots = dot_counts[line->figure->detail];
        if (i == 0 && trace.seen <= most_dots && (trace.gaps || (compared && !held))) {
            dots = *series;
            dots.stroke = GP_STROKE_DOTS;
            dots.ink = compared ? GP_INK_DARK : GP_INK_MODEL;
        } else {
            gp_panel_add(&panel, *series);
        }
    }
    gp_panel_add(&panel, dots);
    gp_panel_add_levels(&panel, line->figure->arena, NULL, GP_INK_LIMIT,
                        near_limits(subject, name));
    return panel;
}

gp_status gp_chart_trajectory(gp_figure *figure, const gp_subject *subject, gp_error *error) {
    const char *const *names = NULL;
    size_t count = 0;
    GP_TRY(gp_subject_names(&names, &count, figure, subject, 0, MOST_COLUMNS, error));
    timeline line = {.figure = figure, .subject = subject, .bins = bin_counts[figure->detail]};
    GP_TRY(lay_out(&line, error));
    bool *drawn = GP_NEW(figure->arena, bool, count);
    GP_TRY(gp_arena_check(figure->arena, error));

    // Columns that are predicted come first, each beside its residuals.
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        gp_panel residuals;
        drawn[i] = residual_panel(&residuals, &line, names[i]);
        if (!drawn[i])
            continue;
        const gp_panel signal = signal_panel(&line, names[i], pairs++ == 0);
        gp_figure_add(figure, &signal);
        gp_figure_add(figure, &residuals);
    }
    for (size_t i = 0; i < count; i++) {
        if (drawn[i])
            continue;
        const gp_panel signal = signal_panel(&line, names[i], figure->count == 0);
        gp_figure_add(figure, &signal);
    }
    figure->columns = (pairs > 0 || count > 6) && !gp_is_coarse(figure) ? 2 : 1;
    figure->panel_width = figure->columns == 2 ? 620 : 1100;
    figure->panel_height = figure->count > figure->columns ? 220 : 340;
    return gp_arena_check(figure->arena, error);
}
