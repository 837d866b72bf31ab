#include "view/charts.h"

enum { MOST_COLUMNS = 16, MOST_COARSE_COLUMNS = 3, MOST_DOTS = 1000, BINS = 40, DOT_CELLS = 150 };

typedef struct {
    const char *name;
    gp_samples samples; // side by side in memory, since each is read once for every other
    gp_range limits, shown;
} coordinate;

// Points from `sample --points` fill the unit box, or stray a little from it.
static bool look_scaled(const coordinate *coordinates, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (coordinates[i].shown.low < -0.5 || coordinates[i].shown.high > 1.5)
            return false;
    return true;
}

static void set_limits(coordinate *axis, gp_range limits) {
    axis->limits = limits;
    const double low = isfinite(limits.low) ? fmin(limits.low, axis->shown.low) : axis->shown.low;
    const double high =
        isfinite(limits.high) ? fmax(limits.high, axis->shown.high) : axis->shown.high;
    const double room = high > low ? 0.06 * (high - low) : fmax(0.06 * fabs(low), 0.5);
    axis->shown = (gp_range){low - room, high + room};
}

// A side without a limit lies outside the panel.
static gp_range clipped_limits(const coordinate *axis) {
    const double width = axis->shown.high - axis->shown.low;
    return (gp_range){fmax(axis->limits.low, axis->shown.low - width),
                      fmin(axis->limits.high, axis->shown.high + width)};
}

static void add_box(gp_panel *panel, gp_arena *arena, gp_range x, gp_range y) {
    gp_series box = {.stroke = GP_STROKE_DASHES, .ink = GP_INK_LIMIT};
    const gp_point corners[] = {{x.low, y.low}, {x.high, y.low}, {x.high, y.high}, {x.low, y.high}};
    for (size_t i = 0; i <= 4; i++)
        gp_series_add(&box, arena, corners[i % 4].x, corners[i % 4].y);
    gp_panel_add(panel, box);
}

static gp_panel spread_panel(gp_figure *figure, const coordinate *axis) {
    gp_panel panel = {.x_label = axis->name, .x = axis->shown, .y = {0, 1.1}};
    gp_panel_add(&panel, gp_histogram(figure->arena, axis->samples, axis->shown, BINS));
    add_box(&panel, figure->arena, clipped_limits(axis), (gp_range){-1, 2});
    return panel;
}

static gp_panel pair_panel(gp_figure *figure, const gp_subject *subject, const coordinate *x,
                           const coordinate *y, size_t most_dots) {
    gp_panel panel = {.x_label = x->name, .y_label = y->name, .x = x->shown, .y = y->shown};
    if (gp_is_coarse(figure) || x->samples.count <= most_dots)
        gp_panel_add(&panel, gp_scatter(figure->arena, &panel, x->samples, y->samples, DOT_CELLS));
    else
        panel.map = gp_density(figure->arena, &panel, x->samples, y->samples, BINS);
    for (size_t i = 1; i < subject->layer_count; i++) {
        const gp_record *record = &subject->layers[i].record;
        const gp_samples xs = gp_column_samples(record, x->name);
        const gp_samples ys = gp_column_samples(record, y->name);
        if (xs.count == 0 || ys.count == 0)
            continue;
        gp_series dots =
            gp_scatter(figure->arena, &panel, xs, ys, xs.count <= most_dots ? DOT_CELLS : BINS);
        dots.ink = GP_INK_MODEL + i;
        gp_panel_add(&panel, dots);
    }
    add_box(&panel, figure->arena, clipped_limits(x), clipped_limits(y));
    return panel;
}

static gp_status gather(coordinate *axis, gp_arena *arena, const gp_subject *subject,
                        const char *name, gp_error *error) {
    const gp_samples column = gp_column_samples(&subject->layers[0].record, name);
    double *values = GP_NEW(arena, double, column.count);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < column.count; i++)
        values[i] = gp_sample(column, i);
    *axis = (coordinate){.name = name, .samples = {values, column.count, 1}};
    axis->shown = gp_samples_extent(axis->samples);
    for (size_t i = 1; i < subject->layer_count; i++) {
        const gp_range more =
            gp_samples_extent(gp_column_samples(&subject->layers[i].record, name));
        axis->shown =
            (gp_range){fmin(axis->shown.low, more.low), fmax(axis->shown.high, more.high)};
    }
    return GP_OK;
}

// Puts the layers in the figure's key, by marks that lie outside the panel.
static void add_key(gp_panel *panel, gp_arena *arena, const gp_subject *subject) {
    for (size_t i = 0; i < subject->layer_count; i++) {
        gp_series unseen = {subject->layers[i].label, GP_STROKE_BEADS, GP_INK_MODEL + i, NULL, 0};
        gp_series_add(&unseen, arena, panel->x.low, -1);
        gp_panel_add(panel, unseen);
    }
}

gp_status gp_chart_coverage(gp_figure *figure, const gp_subject *subject, gp_error *error) {
    const char *const *names = NULL;
    size_t count = 0;
    GP_TRY(gp_subject_names(&names, &count, figure, subject, 0,
                            gp_is_coarse(figure) ? MOST_COARSE_COLUMNS : MOST_COLUMNS, error));
    if (count > 2 * MOST_COLUMNS)
        return GP_FAIL(error, GP_BAD_INPUT, "%zu columns are too many to draw in pairs; at most %d",
                       count, 2 * MOST_COLUMNS);
    GP_SCRATCH(scratch);
    coordinate axes[2 * MOST_COLUMNS];
    for (size_t i = 0; i < count; i++)
        GP_TRY(gather(&axes[i], &scratch, subject, names[i], error));
    const bool scaled = !subject->layers[0].record.timed && look_scaled(axes, count);
    for (size_t i = 0; i < count; i++)
        set_limits(&axes[i],
                   scaled ? (gp_range){0, 1} : gp_declared_range(subject->model, names[i]));

    const bool small = count > 6 || figure->detail == GP_DETAIL_SMALL;
    const size_t most_dots = small ? MOST_DOTS / 4 : count > 3 ? MOST_DOTS : 4 * MOST_DOTS;
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < count; column++) {
            gp_panel panel = {0};
            if (column < row)
                panel = pair_panel(figure, subject, &axes[column], &axes[row], most_dots);
            else if (column == row)
                panel = spread_panel(figure, &axes[row]);
            if (figure->count == 0 && subject->layer_count > 1)
                add_key(&panel, figure->arena, subject);
            gp_figure_add(figure, &panel);
        }
    figure->matrix = true;
    figure->columns = count;
    figure->panel_width = figure->panel_height = count > 6 ? 128 : count > 1 ? 720 / count : 400;
    return gp_arena_check(figure->arena, error);
}
