// Reads streams of any kind, and draws the chart that suits them.
#ifndef GP_VIEW_SURVEY_H
#define GP_VIEW_SURVEY_H

#include "view/charts.h"

typedef enum {
    GP_CHART_AUTO,
    GP_CHART_TRAJECTORY,
    GP_CHART_COVERAGE,
    GP_CHART_FUNCTION,
    GP_CHART_PATH,
} gp_chart;

typedef struct {
    gp_chart chart;
    gp_source source;        // each file is a layer, unless they are to be merged
    const char *const *runs; // labels in the first file; none: all runs
    size_t run_count;
    gp_subject subject; // all but its layers
} gp_survey;

gp_status gp_survey_chart(gp_figure *figure, const gp_survey *survey, gp_error *error);

#endif
