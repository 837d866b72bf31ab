// A picture as data: panels of lines, dots and maps, with nothing of how they are drawn.
#ifndef GP_VIEW_FIGURE_H
#define GP_VIEW_FIGURE_H

#include "base/log.h"
#include "model/model.h"

enum { GP_MOST_LAYERS = 7, GP_MOST_SERIES = GP_MOST_LAYERS + 3 };

// A NaN in `y` breaks a line.
typedef struct {
    double x, y;
} gp_point;

typedef enum {
    GP_STROKE_LINE,
    GP_STROKE_STEPS,
    GP_STROKE_DASHES,
    GP_STROKE_DOTS,
    GP_STROKE_BEADS, // a line with its points marked
    GP_STROKE_STICKS,
    GP_STROKE_BARS,
    GP_STROKE_FLOOR,  // low bars on a scale of their own, from 0 to 1
    GP_STROKE_FENCES, // upright lines through the whole panel
} gp_stroke;

// Further models take the inks after GP_INK_MODEL, up to GP_MOST_LAYERS of them.
typedef enum { GP_INK_FAINT, GP_INK_DATA, GP_INK_DARK, GP_INK_LIMIT, GP_INK_MODEL } gp_ink;

typedef struct {
    const char *label; // for the figure's key, which lists the series of one panel; or NULL
    gp_stroke stroke;
    gp_ink ink;
    gp_point *points;
    size_t count;
} gp_series;

// Values on an even grid, x varying fastest. NaN is left blank.
typedef struct {
    size_t columns, rows;
    gp_range x, y; // the centres of the first and last cells
    double *values;
    bool density; // the values are shades from 0 to 1, and need no scale
} gp_map;

// A panel without series or map leaves its place empty.
typedef struct {
    const char *title, *x_label, *y_label;
    gp_range x, y; // from the data unless `high` is above `low`
    bool log_y;
    gp_map map;
    gp_series series[GP_MOST_SERIES];
    size_t series_count;
} gp_panel;

static inline bool gp_panel_is_drawn(const gp_panel *panel) {
    return panel->map.values || panel->series_count > 0;
}

// How much a figure's panels can show.
typedef enum {
    GP_DETAIL_FULL,
    GP_DETAIL_SMALL,  // a page holds many of them
    GP_DETAIL_COARSE, // drawn in characters
} gp_detail;

// If memory runs out while a figure is built, its arena says so and drawing it fails.
typedef struct {
    gp_arena *arena;
    const gp_log *log;
    gp_detail detail;
    const char *title;
    gp_panel *panels; // row by row
    size_t count, columns;
    size_t panel_width, panel_height; // in pixels, as would suit them
    bool matrix;                      // the panels share the axes at the left and bottom
} gp_figure;

static inline bool gp_is_coarse(const gp_figure *figure) {
    return figure->detail == GP_DETAIL_COARSE;
}

// The `index`th of `count` even steps from one end of a range to the other.
static inline double gp_range_step(gp_range range, size_t index, size_t count) {
    return range.low + (range.high - range.low) * (double)index / (double)(count - 1);
}

void gp_series_add(gp_series *series, gp_arena *arena, double x, double y);

// Leaves out a series without points.
void gp_panel_add(gp_panel *panel, gp_series series);

// Dashed lines across the panel's range of x, at the finite ends of `levels`.
void gp_panel_add_levels(gp_panel *panel, gp_arena *arena, const char *label, gp_ink ink,
                         gp_range levels);

void gp_figure_add(gp_figure *figure, const gp_panel *panel);

// Every `stride`th number of an array.
typedef struct {
    const double *values;
    size_t count, stride;
} gp_samples;

static inline double gp_sample(gp_samples samples, size_t index) {
    return samples.values[index * samples.stride];
}

// The least and greatest finite values. If there are none, `low` is above `high`.
gp_range gp_samples_extent(gp_samples samples);

static inline gp_range gp_map_extent(const gp_map *map) {
    return gp_samples_extent((gp_samples){map->values, map->columns * map->rows, 1});
}

// Bars for how many samples fall in each of `bins` parts of the range. The highest is 1.
gp_series gp_histogram(gp_arena *arena, gp_samples samples, gp_range range, size_t bins);

// Dots for the pairs within the panel's ranges, at most one in each of `cells` x `cells` cells.
gp_series gp_scatter(gp_arena *arena, const gp_panel *panel, gp_samples x, gp_samples y,
                     size_t cells);

// How densely the pairs fill the panel's ranges. A cell that holds any pair is visible.
gp_map gp_density(gp_arena *arena, const gp_panel *panel, gp_samples x, gp_samples y, size_t cells);

#endif
