#include "view/figure.h"

void gp_series_add(gp_series *series, gp_arena *arena, double x, double y) {
    if (GP_RESERVE(arena, series->points, series->count + 1))
        series->points[series->count++] = (gp_point){x, y};
}

void gp_panel_add(gp_panel *panel, gp_series series) {
    if (series.count > 0 && panel->series_count < GP_MOST_SERIES)
        panel->series[panel->series_count++] = series;
}

void gp_panel_add_levels(gp_panel *panel, gp_arena *arena, const char *label, gp_ink ink,
                         gp_range levels) {
    gp_series lines = {.label = label, .stroke = GP_STROKE_DASHES, .ink = ink};
    const double ends[] = {levels.low, levels.high};
    for (size_t end = 0; end < 2; end++) {
        if (!isfinite(ends[end]))
            continue;
        gp_series_add(&lines, arena, panel->x.low, ends[end]);
        gp_series_add(&lines, arena, panel->x.high, ends[end]);
        gp_series_add(&lines, arena, panel->x.high, NAN);
    }
    gp_panel_add(panel, lines);
}

void gp_figure_add(gp_figure *figure, const gp_panel *panel) {
    if (GP_RESERVE(figure->arena, figure->panels, figure->count + 1))
        figure->panels[figure->count++] = *panel;
}

gp_range gp_samples_extent(gp_samples samples) {
    gp_range extent = {INFINITY, -INFINITY};
    for (size_t i = 0; i < samples.count; i++) {
        const double value = gp_sample(samples, i);
        if (!isfinite(value))
            continue;
        extent.low = value < extent.low ? value : extent.low;
        extent.high = value > extent.high ? value : extent.high;
    }
    return extent;
}

// Which of `bins` equal parts of the range holds the value; `bins` if none does.
static size_t bin_of(double value, gp_range range, size_t bins) {
    const double share = (value - range.low) / (range.high - range.low);
    if (!(share >= 0 && share <= 1))
        return bins;
    const size_t bin = (size_t)(share * (double)bins);
    return bin < bins ? bin : bins - 1;
}

static double bin_centre(size_t bin, gp_range range, size_t bins) {
    return range.low + (range.high - range.low) * ((double)bin + 0.5) / (double)bins;
}

gp_series gp_histogram(gp_arena *arena, gp_samples samples, gp_range range, size_t bins) {
    gp_series bars = {.stroke = GP_STROKE_BARS, .ink = GP_INK_FAINT};
    double *counts = GP_NEW(arena, double, bins + 1);
    if (!counts)
        return bars;
    for (size_t i = 0; i < samples.count; i++)
        counts[bin_of(gp_sample(samples, i), range, bins)]++;
    const double most = gp_samples_extent((gp_samples){counts, bins, 1}).high;
    for (size_t bin = 0; bin < bins && most > 0; bin++)
        gp_series_add(&bars, arena, bin_centre(bin, range, bins), counts[bin] / most);
    return bars;
}

// The place of a pair in a square grid over the panel; past the last cell if it lies outside.
static size_t cell_of(const gp_panel *panel, double x, double y, size_t cells) {
    const size_t column = bin_of(x, panel->x, cells), row = bin_of(y, panel->y, cells);
    return column < cells && row < cells ? row * cells + column : cells * cells;
}

gp_series gp_scatter(gp_arena *arena, const gp_panel *panel, gp_samples x, gp_samples y,
                     size_t cells) {
    gp_series dots = {.stroke = GP_STROKE_DOTS, .ink = GP_INK_MODEL};
    bool *taken = GP_NEW(arena, bool, (cells * cells + 1));
    if (!taken)
        return dots;
    taken[cells * cells] = true;
    for (size_t i = 0; i < x.count; i++) {
        const size_t cell = cell_of(panel, gp_sample(x, i), gp_sample(y, i), cells);
        if (!taken[cell])
            gp_series_add(&dots, arena, gp_sample(x, i), gp_sample(y, i));
        taken[cell] = true;
    }
    return dots;
}

gp_map gp_density(gp_arena *arena, const gp_panel *panel, gp_samples x, gp_samples y,
                  size_t cells) {
    const size_t total = cells * cells;
    double *shades = GP_NEW(arena, double, total + 1);
    if (!shades)
        return (gp_map){0};
    for (size_t i = 0; i < x.count; i++)
        shades[cell_of(panel, gp_sample(x, i), gp_sample(y, i), cells)]++;
    const double most = gp_samples_extent((gp_samples){shades, total, 1}).high;
    for (size_t cell = 0; cell < total; cell++)
        shades[cell] = shades[cell] > 0 ? 0.2 + 0.8 * sqrt(shades[cell] / most) : 0;
    return (gp_map){
        .columns = cells,
        .rows = cells,
        .x = {bin_centre(0, panel->x, cells), bin_centre(cells - 1, panel->x, cells)},
        .y = {bin_centre(0, panel->y, cells), bin_centre(cells - 1, panel->y, cells)},
        .values = shades,
        .density = true,
    };
}
