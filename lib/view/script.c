#include "view/script.h"

// Margins around a panel's axes, or around a whole matrix, in the canvas's units.
typedef struct {
    double left, right, top, bottom;
    double heading, colour_scale, gutter;
    double x_tick, y_tick; // the least distance between numbered ticks
} spacing;

static const spacing in_pixels = {
    .left = 74,
    .right = 20,
    .top = 30,
    .bottom = 46,
    .heading = 26,
    .colour_scale = 72,
    .gutter = 18,
    .x_tick = 58,
    .y_tick = 26,
};
static const spacing in_characters = {
    .left = 10,
    .right = 3,
    .top = 2,
    .bottom = 3,
    .heading = 1,
    .colour_scale = 0,
    .gutter = 2,
    .x_tick = 10,
    .y_tick = 2.5,
};

typedef struct {
    FILE *out;
    const gp_figure *figure;
    gp_canvas canvas;
    const spacing *space;
    bool text, svg;
} script;

// The axes' place on the canvas, from its lower left corner.
typedef struct {
    double left, right, bottom, top;
    bool x_numbers, y_numbers;
} frame;

// After the greys and the limits' red, colours that the colour-blind can tell apart.
static const char *const colours[GP_INK_MODEL + GP_MOST_LAYERS] = {
    "#c9ced6", "#a9b0ba", "#22262b", "#c8322b", "#0b63b6", "#e08a00",
    "#009e73", "#b8569b", "#56b4e9", "#7a5c00", "#000000",
};

// Gnuplot runs backquoted text, so all but letters go as octal escapes.
static void put_text(const script *s, const char *text) {
    fputc('"', s->out);
    for (const unsigned char *c = (const unsigned char *)(text ? text : ""); *c; c++) {
        if ((*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z'))
            fputc(*c, s->out);
        else if (*c == '&' && s->svg) // gnuplot lets "&#x" through as it is
            fputs("&#x26;", s->out);
        else
            fprintf(s->out, "\\%04o", *c < ' ' || *c == 0x7f ? ' ' : *c);
    }
    fputc('"', s->out);
}

static void put_setting(const script *s, const char *setting, const char *text, const char *rest) {
    fprintf(s->out, "set %s ", setting);
    put_text(s, text);
    fprintf(s->out, " %s\n", rest);
}

static void put_terminal(const script *s) {
    const gp_picture_format format = s->canvas.format;
    fputs("set encoding utf8\nset terminal ", s->out);
    if (s->text)
        fputs(format == GP_FORMAT_TEXT ? "dumb nofeed mono" : "dumb nofeed ansi", s->out);
    else
        fputs(s->svg ? "svg font 'sans-serif,13' background 'white'"
                     : "pngcairo font 'sans-serif,9.5'",
              s->out);
    fprintf(s->out, " noenhanced size %zu,%zu\n", s->canvas.width, s->canvas.height);
    fputs("set tics nomirror out\nset y2range [0:5]\nset style fill solid noborder\n"
          "set clip two\n",
          s->out);
    fputs(s->text ? "set border 3 back\nset tics scale 0\n"
                  : "set border lc '#8b929c'\nset tics scale 0.5 textcolor '#444a52'\n"
                    "set xtics offset 0,0.3\nset grid back lt 1 lc '#eceef1'\n",
          s->out);
}

// The range that an axis shows: as given, or else that of the series with a little room.
static gp_range axis_range(const gp_panel *panel, bool upright) {
    gp_range range = upright ? panel->y : panel->x;
    if (range.high > range.low)
        return range;
    const bool logarithmic = upright && panel->log_y;
    range = (gp_range){INFINITY, -INFINITY};
    for (const gp_series *one = panel->series; one < panel->series + panel->series_count; one++) {
        if (one->stroke == GP_STROKE_FLOOR || one->stroke == GP_STROKE_FENCES)
            continue;
        for (size_t i = 0; i < one->count; i++) {
            const double value = upright ? one->points[i].y : one->points[i].x;
            const double place = logarithmic ? log10(value) : value;
            if (isfinite(place))
                range = (gp_range){fmin(range.low, place), fmax(range.high, place)};
        }
    }
    if (range.low > range.high)
        range = (gp_range){0, 0};
    const double size = fmax(fabs(range.low), fabs(range.high));
    double room = 0.05 * range.high - 0.05 * range.low;
    if (room <= 1e-13 * size)
        room = size > 0 ? 0.05 * size : 1;
    range = (gp_range){range.low - room, range.high + room};
    return logarithmic ? (gp_range){pow(10, range.low), pow(10, range.high)} : range;
}

// The least of 1, 2 or 5 times a power of ten that parts the range into at most `most` steps,
// unless that leaves fewer than two ticks.
static double tick_step(gp_range range, double most) {
    static const double shares[] = {10, 5, 2, 1, 0.5};
    const double least = (range.high - range.low) / fmin(fmax(most, 2), 12);
    const double power = pow(10, floor(log10(least)));
    for (size_t i = 0; i < 4; i++) {
        const double step = power * shares[i];
        if (power * shares[i + 1] < least && floor(range.high / step) > ceil(range.low / step))
            return step;
    }
    return power * shares[4];
}

static void put_axis(const script *s, const char *axis, gp_range range, double ticks,
                     bool numbers) {
    // Ticks must differ in print even where the values are large and close.
    const double size = fmax(fabs(range.low), fabs(range.high));
    const int digits = (int)fmax(6, ceil(log10(size / (range.high - range.low))) + 2);
    const double step = tick_step(range, digits > 6 && *axis == 'x' ? ticks / 2 : ticks);
    fprintf(s->out, "set %srange [%.17g:%.17g]\nset %stics %.17g\n", axis, range.low, range.high,
            axis, step);
    fprintf(s->out, numbers ? "set format %s '%%.%dg'\n" : "set format %s ''\n", axis, digits);
}

static void put_axes(const script *s, const gp_panel *panel, frame at) {
    const double width = (double)s->canvas.width, height = (double)s->canvas.height;
    fprintf(s->out,
            "set lmargin at screen %g\nset rmargin at screen %g\n"
            "set bmargin at screen %g\nset tmargin at screen %g\nunset logscale y\n",
            at.left / width, at.right / width, at.bottom / height, at.top / height);
    const gp_range y = axis_range(panel, true);
    put_axis(s, "x", axis_range(panel, false), (at.right - at.left) / s->space->x_tick,
             at.x_numbers);
    put_axis(s, "y", y, (at.top - at.bottom) / s->space->y_tick, at.y_numbers);
    if (panel->log_y && y.high > 30 * y.low)
        fputs("set logscale y\nset ytics autofreq\n", s->out);
}

static void put_labels(const script *s, const gp_panel *panel, frame at) {
    put_setting(s, "xlabel", at.x_numbers ? panel->x_label : NULL, s->text ? "" : "offset 0,0.8");
    // Characters cannot be turned, so there the name of the upright axis stands over it.
    if (s->text)
        put_setting(s, "label 2", at.y_numbers ? panel->y_label : NULL,
                    "at screen 0, graph 0.6 left front");
    else
        put_setting(s, "ylabel", at.y_numbers ? panel->y_label : NULL, "offset 0.5,0");
    put_setting(s, "label 1", panel->title,
                s->text ? "at graph 0,1 offset 0,1"
                        : "at graph 0,1 offset 0,0.8 font 'sans-serif Bold'");
}

static void put_palette(const script *s, const gp_map *map, frame at) {
    if (map->density) {
        fputs("set palette maxcolors 0 defined (0 'white', 0.2 '#c3dbf2', 0.6 '#3f8ad1', "
              "1 '#083a6e')\nunset colorbox\nset cbrange [0:1]\n",
              s->out);
        return;
    }
    gp_range range = gp_map_extent(map);
    if (!(range.high > range.low))
        range = isfinite(range.low) ? (gp_range){range.low - 1, range.low + 1} : (gp_range){0, 1};
    put_axis(s, "cb", range, (at.top - at.bottom) / s->space->y_tick, true);
    const double width = (double)s->canvas.width, height = (double)s->canvas.height;
    fprintf(s->out,
            "set palette maxcolors 16 defined (0 '#4a6fb5', 1 '#3fa7b0', 2 '#7fcf8a', "
            "3 '#fbef6a')\nset colorbox user origin %g,%g size %g,%g\n",
            (at.right + 8) / width, at.bottom / height, 12 / width, (at.top - at.bottom) / height);
}

static void put_style(const script *s, const gp_series *series) {
    static const char *const drawn[] = {
        [GP_STROKE_LINE] = "with lines lw 1.3",
        [GP_STROKE_STEPS] = "with steps lw 1.3",
        [GP_STROKE_DASHES] = "with lines dt (14,8)",
        [GP_STROKE_DOTS] = "with points pt 7 ps 0.35",
        [GP_STROKE_BEADS] = "with linespoints lw 1.3 pt 7 ps 0.6",
        [GP_STROKE_STICKS] = "with impulses lw 2",
        [GP_STROKE_BARS] = "with boxes",
        [GP_STROKE_FLOOR] = "axes x1y2 with boxes",
        [GP_STROKE_FENCES] = "using 1:(5) axes x1y2 with impulses",
    };
    static const char *const typed[] = {
        [GP_STROKE_LINE] = "with lines lt 1",
        [GP_STROKE_STEPS] = "with steps lt 1",
        [GP_STROKE_DASHES] = "with lines lt -1",
        [GP_STROKE_DOTS] = "with points pt 'o'",
        [GP_STROKE_BEADS] = "with linespoints lt 1 pt 'o'",
        [GP_STROKE_STICKS] = "with impulses lt 1",
        [GP_STROKE_BARS] = "with impulses lt 2",
        [GP_STROKE_FLOOR] = "using 1:($2 > 0 ? 0.25 : NaN) axes x1y2 with points pt '^'",
        [GP_STROKE_FENCES] = "using 1:(5) axes x1y2 with impulses lt -1",
    };
    const char *style = (s->text ? typed : drawn)[series->stroke];
    if (s->text && series->stroke == GP_STROKE_LINE && series->ink != GP_INK_MODEL)
        style = series->ink < GP_INK_MODEL ? "with lines lt 0" : "with lines lt 2";
    if (!s->text && series->stroke == GP_STROKE_DOTS && s->figure->detail == GP_DETAIL_SMALL)
        style = "with points pt 7 ps 0.22";
    if (!s->text && series->stroke == GP_STROKE_LINE && series->ink == GP_INK_DATA)
        style = "with lines lw 3"; // to be seen under a prediction that matches it
    fprintf(s->out, "'-' %s", style);
    if (!s->text)
        fprintf(s->out, " lc '%s'", colours[series->ink]);
    fputs(" title ", s->out);
    put_text(s, series->label);
}

static void put_points(const script *s, const gp_series *series) {
    for (const gp_point *point = series->points; point < series->points + series->count; point++)
        if (isfinite(point->y))
            fprintf(s->out, "%.15g %.15g\n", point->x, point->y);
        else if (point > series->points && isfinite(point[-1].y))
            fputc('\n', s->out);
    fputs("e\n", s->out);
}

// In characters, a map shows each value as a digit: 0 for the least and 9 for the greatest.
static void put_map(const script *s, const gp_map *map) {
    const gp_range range = gp_map_extent(map);
    for (size_t row = 0; row < map->rows; row++)
        for (size_t column = 0; column < map->columns; column++) {
            double value = map->values[row * map->columns + column];
            if (s->text && isfinite(value))
                value = fmin(9, floor(10 * (value - range.low) / (range.high - range.low)));
            fprintf(s->out, "%.15g %.15g %.12g\n", gp_range_step(map->x, column, map->columns),
                    gp_range_step(map->y, row, map->rows), value);
        }
    fputs("e\n", s->out);
}

static void put_panel(const script *s, const gp_panel *panel, frame at) {
    const gp_map *map = panel->map.values ? &panel->map : NULL;
    if (!gp_panel_is_drawn(panel))
        return;
    if (map && !map->density)
        at.right -= s->space->colour_scale;
    put_axes(s, panel, at);
    put_labels(s, panel, at);
    if (map && !s->text)
        put_palette(s, map, at);
    fputs("plot ", s->out);
    if (map)
        fprintf(s->out, "'-' using 1:2:3 with %s notitle, ", s->text ? "labels" : "image");
    for (size_t i = 0; i < panel->series_count; i++) {
        put_style(s, &panel->series[i]);
        fputs(", ", s->out);
    }
    fputs("NaN notitle\n", s->out);
    if (map)
        put_map(s, map);
    for (size_t i = 0; i < panel->series_count; i++)
        put_points(s, &panel->series[i]);
    fputs("unset label\n", s->out);
}

static size_t row_count(const gp_figure *figure) {
    return (figure->count + figure->columns - 1) / figure->columns;
}

static bool has_key(const gp_figure *figure) {
    for (const gp_panel *panel = figure->panels; panel < figure->panels + figure->count; panel++)
        for (size_t i = 0; i < panel->series_count; i++)
            if (panel->series[i].label)
                return true;
    return false;
}

// The room above the panels, for the title and under it the key.
static double headroom(const script *s) {
    return s->space->heading * ((s->figure->title != NULL) + has_key(s->figure));
}

static frame inset(const spacing *space, double left, double right, double bottom, double top) {
    return (frame){.left = left + space->left,
                   .right = right - space->right,
                   .bottom = bottom + space->bottom,
                   .top = top - space->top,
                   .x_numbers = true,
                   .y_numbers = true};
}

static frame place(const script *s, size_t index) {
    const gp_figure *figure = s->figure;
    const spacing *space = s->space;
    const size_t rows = row_count(figure);
    const size_t row = index / figure->columns, column = index % figure->columns;
    frame all = {.right = (double)s->canvas.width, .top = (double)s->canvas.height - headroom(s)};
    if (figure->matrix)
        all = inset(space, 0, all.right + space->gutter, -space->gutter, all.top + space->top / 2);
    const double width = (all.right - all.left) / (double)figure->columns;
    const double height = (all.top - all.bottom) / (double)rows;
    const double left = all.left + width * (double)column, top = all.top - height * (double)row;
    if (!figure->matrix)
        return inset(space, left, left + width, top - height, top);
    return (frame){.left = left,
                   .right = left + width - space->gutter,
                   .bottom = top - height + space->gutter,
                   .top = top,
                   .x_numbers = row + 1 == rows,
                   .y_numbers = column == 0 && row > 0};
}

static gp_canvas suit(const script *s) {
    const gp_figure *figure = s->figure;
    gp_canvas canvas = s->canvas;
    const bool apart = canvas.format == GP_FORMAT_SVG_PANELS;
    const size_t columns = apart ? 1 : figure->columns, rows = apart ? 1 : row_count(figure);
    const spacing *space = s->space;
    const size_t across = figure->matrix ? (size_t)(space->left + space->right) : 0;
    const size_t down = (figure->matrix ? (size_t)(space->top + space->bottom) : 0) +
                        (apart ? 0 : (size_t)headroom(s));
    const size_t pixels_a_unit = !s->text ? 1 : figure->matrix ? 24 : 14;
    if (!canvas.width)
        canvas.width = s->text ? 100 : columns * figure->panel_width + across;
    if (!canvas.height)
        canvas.height = rows * (figure->panel_height / pixels_a_unit) + down;
    return canvas;
}

void gp_script_write(FILE *out, const gp_figure *figure, gp_canvas canvas) {
    script s = {.out = out, .figure = figure, .canvas = canvas};
    s.text = gp_format_is_text(canvas.format);
    s.svg = !s.text && canvas.format != GP_FORMAT_PNG;
    s.space = s.text ? &in_characters : &in_pixels;
    s.canvas = suit(&s);
    put_terminal(&s);
    if (canvas.format == GP_FORMAT_SVG_PANELS) {
        const frame whole = inset(s.space, 0, (double)s.canvas.width, 0, (double)s.canvas.height);
        fputs("unset key\n", out);
        for (size_t i = 0; i < figure->count; i++)
            put_panel(&s, &figure->panels[i], whole);
        return;
    }
    const double key_top = figure->title ? s.space->heading : s.space->heading / 4;
    fprintf(
        out,
        "set multiplot\nset key at screen 0.5,%g center top horizontal reverse Left samplen 2\n",
        1 - (s.text ? key_top + 1 : key_top) / (double)s.canvas.height);
    put_setting(&s, "label 3", figure->title,
                "at screen 0.5,1 center offset 0,-1 font 'sans-serif Bold'");
    for (size_t i = 0; i < figure->count; i++)
        put_panel(&s, &figure->panels[i], place(&s, i));
    fputs("unset multiplot\n", out);
    if (s.text)
        fputs("set print '-'\nprint ''\n", out); // gnuplot leaves the last line open
}
