#include "view/charts.h"
#include "view/trace.h"

enum { MOST_COLUMNS = 24, MOST_AXES = 32, MOST_CELLS = 200, BINS = 50 };

// A column whose value steps evenly every `stride` rows, through `size` values.
typedef struct {
    size_t column, stride, size;
} axis;

typedef struct {
    axis axes[MOST_AXES]; // those with more than one value
    size_t axis_count;
    size_t columns; // that the grid takes up
} grid;

static double cell(const gp_record *record, size_t row, size_t column) {
    return record->values[row * record->column_count + column];
}

static bool find_axis(axis *found, const gp_record *record, size_t column) {
    const double first = cell(record, 0, column);
    size_t stride = 1, size = 1;
    while (stride < record->rows && cell(record, stride, column) == first)
        stride++;
    while (size * stride < record->rows && cell(record, size * stride, column) != first)
        size++;
    *found = (axis){column, stride, size};
    const double span = cell(record, (size - 1) * stride, column) - first;
    const double step = size > 1 ? span / (double)(size - 1) : 0;
    for (size_t row = 0; row < record->rows; row++) {
        const size_t steps = row / stride % size;
        if (!(fabs(cell(record, row, column) - first - step * (double)steps) <= 1e-3 * fabs(step)))
            return false;
    }
    return true;
}

// Whether the axes count through all rows as the digits of a number do.
static bool is_complete(const grid *found, size_t rows) {
    size_t stride = 1;
    for (size_t digit = 0; digit < found->axis_count; digit++) {
        size_t next = 0;
        while (next < found->axis_count && found->axes[next].stride != stride)
            next++;
        if (next == found->axis_count)
            return false;
        stride *= found->axes[next].size;
    }
    return stride == rows;
}

static bool find_grid(grid *found, const gp_record *record) {
    *found = (grid){0};
    bool complete = false;
    // Columns of one value are the variables that the grid holds still.
    for (; found->columns + 1 < record->column_count; found->columns++) {
        axis next;
        if (!find_axis(&next, record, found->columns) || (complete && next.size > 1))
            break;
        if (next.size > 1 && found->axis_count < MOST_AXES)
            found->axes[found->axis_count++] = next;
        complete = is_complete(found, record->rows);
    }
    return complete && record->rows > 2;
}

bool gp_is_grid(const gp_record *record) {
    grid found;
    return find_grid(&found, record);
}

static gp_range axis_ends(const gp_record *record, axis along) {
    return (gp_range){cell(record, 0, along.column),
                      cell(record, (along.size - 1) * along.stride, along.column)};
}

static gp_range ordered(gp_range ends) {
    return (gp_range){fmin(ends.low, ends.high), fmax(ends.low, ends.high)};
}

// The row of the grid at the `index`th lowest value of an axis.
static size_t row_at(const gp_record *record, axis along, size_t index) {
    const gp_range ends = axis_ends(record, along);
    return along.stride * (ends.low < ends.high ? index : along.size - 1 - index);
}

static void add_data_under_curve(gp_panel *panel, gp_figure *figure, const gp_subject *subject,
                                 const char *name) {
    for (size_t i = 1; i < subject->layer_count; i++) {
        const gp_layer *layer = &subject->layers[i];
        const gp_samples x = gp_column_samples(&layer->record, panel->x_label);
        gp_series bars = gp_histogram(figure->arena, x, panel->x, BINS);
        bars.stroke = GP_STROKE_FLOOR;
        bars.ink = i == 1 ? GP_INK_FAINT : GP_INK_DATA;
        bars.label = figure->count == 0 ? layer->label : NULL;
        gp_panel_add(panel, bars);

        // Data that has the function's own values is drawn with it.
        const gp_samples y = gp_column_samples(&layer->record, name);
        if (x.count == 0 || y.count == 0)
            continue;
        const gp_panel bounds = {.x = panel->x, .y = gp_samples_extent(y)};
        gp_series dots = gp_scatter(figure->arena, &bounds, x, y, 100);
        dots.ink = GP_INK_MODEL + i;
        gp_panel_add(panel, dots);
    }
}

static gp_panel curve_panel(gp_figure *figure, const gp_subject *subject, axis along,
                            const char *name) {
    const gp_record *record = &subject->layers[0].record;
    gp_panel panel = {.title = name,
                      .x_label = record->names[along.column],
                      .x = ordered(axis_ends(record, along))};
    add_data_under_curve(&panel, figure, subject, name);
    gp_trace curve = gp_trace_start(figure->arena, panel.x, 1000);
    const size_t column = gp_column_index(record, name);
    for (size_t i = 0; i < along.size; i++) {
        const size_t row = row_at(record, along, i);
        gp_trace_add(&curve, cell(record, row, along.column), cell(record, row, column));
    }
    gp_trace_break(&curve);
    curve.series.ink = GP_INK_MODEL;
    gp_panel_add(&panel, curve.series);
    return panel;
}

// The row nearest to the `index`th of `count` even steps along an axis.
static size_t nearest_row(const gp_record *record, axis along, size_t index, size_t count) {
    return row_at(record, along, (index * (along.size - 1) + (count - 1) / 2) / (count - 1));
}

// Over the first two axes, with any others at their middles.
static gp_panel map_panel(gp_figure *figure, const gp_subject *subject, const grid *over,
                          const char *name) {
    const gp_record *record = &subject->layers[0].record;
    const axis x = over->axes[0], y = over->axes[1];
    gp_panel panel = {.title = name,
                      .x_label = record->names[x.column],
                      .y_label = record->names[y.column],
                      .x = ordered(axis_ends(record, x)),
                      .y = ordered(axis_ends(record, y))};
    size_t slice = 0;
    for (size_t i = 2; i < over->axis_count; i++)
        slice += over->axes[i].size / 2 * over->axes[i].stride;
    for (size_t i = 2; i < over->axis_count && panel.title; i++)
        panel.title = gp_format(figure->arena, "%s%s %s = %.4g", panel.title, i == 2 ? " at" : ",",
                                record->names[over->axes[i].column],
                                cell(record, slice, over->axes[i].column));

    gp_map map = {.columns = x.size < MOST_CELLS ? x.size : MOST_CELLS,
                  .rows = y.size < MOST_CELLS ? y.size : MOST_CELLS,
                  .x = panel.x,
                  .y = panel.y};
    map.values = GP_NEW(figure->arena, double, (map.columns * map.rows));
    const size_t column = gp_column_index(record, name);
    for (size_t j = 0; map.values && j < map.rows; j++)
        for (size_t i = 0; i < map.columns; i++)
            map.values[j * map.columns + i] = cell(record,
                                                   slice + nearest_row(record, x, i, map.columns) +
                                                       nearest_row(record, y, j, map.rows),
                                                   column);
    panel.map = map;
    if (gp_is_coarse(figure) && panel.title) {
        const gp_range all = gp_map_extent(&map);
        panel.title =
            gp_format(figure->arena, "%s: 0 is %.3g, 9 is %.3g", panel.title, all.low, all.high);
    }

    for (size_t i = 1; i < subject->layer_count; i++) {
        const gp_samples xs = gp_column_samples(&subject->layers[i].record, panel.x_label);
        const gp_samples ys = gp_column_samples(&subject->layers[i].record, panel.y_label);
        if (xs.count == 0 || ys.count == 0)
            continue;
        gp_series dots = gp_scatter(figure->arena, &panel, xs, ys, gp_is_coarse(figure) ? 12 : 28);
        dots.ink = i == 1 ? GP_INK_DARK : GP_INK_LIMIT;
        dots.label = figure->count == 0 ? subject->layers[i].label : NULL;
        gp_panel_add(&panel, dots);
    }
    return panel;
}

// Rows that form no grid, such as `evaluate` gives along a record: dots against one column.
static gp_panel cloud_panel(gp_figure *figure, const gp_record *record, const char *along,
                            const char *name) {
    const gp_samples x = gp_column_samples(record, along), y = gp_column_samples(record, name);
    gp_panel bounds = {.x = gp_samples_extent(x), .y = gp_samples_extent(y)};
    bounds.x.high += bounds.x.high == bounds.x.low;
    bounds.y.high += bounds.y.high == bounds.y.low;
    gp_panel panel = {.title = name, .x_label = along};
    gp_panel_add(&panel, gp_scatter(figure->arena, &bounds, x, y, 120));
    return panel;
}

gp_status gp_chart_function(gp_figure *figure, const gp_subject *subject, gp_error *error) {
    const gp_record *record = &subject->layers[0].record;
    grid over;
    const bool gridded = find_grid(&over, record);
    const char *const *names = NULL;
    size_t count = 0;
    GP_TRY(gp_subject_names(&names, &count, figure, subject, gridded ? over.columns : 0,
                            MOST_COLUMNS, error));
    if (!gridded && count < 2)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s: a function needs a column for its argument and one for its value",
                       subject->layers[0].label);
    for (size_t i = gridded ? 0 : 1; i < count; i++) {
        gp_panel panel;
        if (!gridded)
            panel = cloud_panel(figure, record, names[0], names[i]);
        else if (over.axis_count == 1)
            panel = curve_panel(figure, subject, over.axes[0], names[i]);
        else
            panel = map_panel(figure, subject, &over, names[i]);
        gp_figure_add(figure, &panel);
    }
    figure->columns = gp_is_coarse(figure) || figure->count == 1 ? 1 : figure->count > 4 ? 3 : 2;
    figure->panel_width = figure->count == 1 ? 760 : 520;
    figure->panel_height = figure->count == 1 && !gp_is_coarse(figure) ? 500 : 360;
    return gp_arena_check(figure->arena, error);
}
