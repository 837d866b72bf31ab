#include "view/charts.h"

#include <stdlib.h>
#include <string.h>

// The facts `stage.N.WHAT` against N, in the order in which training wrote them.
static gp_series stages(gp_arena *arena, const gp_training *training, const char *what) {
    static const char prefix[] = "stage.";
    gp_series series = {.stroke = GP_STROKE_BEADS};
    for (const gp_fact *fact = training->facts; fact < training->facts + training->count; fact++) {
        if (strncmp(fact->name, prefix, sizeof prefix - 1) != 0)
            continue;
        char *rest = NULL;
        const unsigned long stage = strtoul(fact->name + sizeof prefix - 1, &rest, 10);
        if (*rest == '.' && strcmp(rest + 1, what) == 0)
            gp_series_add(&series, arena, (double)stage, fact->value);
    }
    return series;
}

void gp_chart_path(gp_figure *figure, const gp_training *trainings, size_t count) {
    static const struct {
        const char *fact, *title;
        bool log_y;
    } kinds[] = {
        {"tau", "horizon, tau", false},
        {"cost", "weighted mean square", true},
        {"move", "move of the weights", false},
    };
    if (count > GP_MOST_LAYERS) {
        gp_say(figure->log, GP_LOG_NOTE, "drawing the first %d of %zu sets of weights",
               GP_MOST_LAYERS, count);
        count = GP_MOST_LAYERS;
    }
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        gp_panel panel = {.title = kinds[k].title, .x_label = "stage", .log_y = kinds[k].log_y};
        double last = 0;
        for (size_t i = 0; i < count; i++) {
            gp_series series = stages(figure->arena, &trainings[i], kinds[k].fact);
            series.ink = GP_INK_MODEL + i;
            series.label = k == 0 && count > 1 ? trainings[i].label : NULL;
            gp_panel_add(&panel, series);
            last = series.count ? fmax(last, series.points[series.count - 1].x) : last;
        }
        panel.x = (gp_range){0, fmax(last + 1, 12)};
        if (panel.series_count > 0)
            gp_figure_add(figure, &panel);
    }
    figure->columns = 1;
    figure->panel_width = 860;
    figure->panel_height = 220;
}
