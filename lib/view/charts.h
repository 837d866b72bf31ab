// The kinds of picture, each built from streams into a figure.
#ifndef GP_VIEW_CHARTS_H
#define GP_VIEW_CHARTS_H

#include "model/weights.h"
#include "stream/record.h"
#include "view/figure.h"

typedef struct {
    const char *label;
    gp_record record;
} gp_layer;

// What to draw. There are 1 to GP_MOST_LAYERS layers.
typedef struct {
    const gp_layer *layers;
    size_t layer_count;
    const char *const *names; // columns of the first layer; none: all that are worth drawing
    size_t name_count;
    const gp_model *model; // gives limits and noise levels; or NULL
    gp_range times;        // the part of a trajectory's time axis to show; NaN: to that end
} gp_subject;

// A panel a column against time, runs end to end. Further layers are predictions of the first:
// their runs pair with its runs in order, and each column's residuals stand beside it.
gp_status gp_chart_trajectory(gp_figure *figure, const gp_subject *subject, gp_error *error);

// Every pair of columns, with the limits: the model's, or the unit box for scaled points.
gp_status gp_chart_coverage(gp_figure *figure, const gp_subject *subject, gp_error *error);

// Whether the leading columns run through an even grid, and others follow.
bool gp_is_grid(const gp_record *record);

// The first layer's values over its grid, as curves or maps. Further layers are the data.
gp_status gp_chart_function(gp_figure *figure, const gp_subject *subject, gp_error *error);

// The facts of one training.
typedef struct {
    const char *label;
    const gp_fact *facts;
    size_t count;
} gp_training;

// The homotopy's stages. Adds nothing to the figure if no training has any.
void gp_chart_path(gp_figure *figure, const gp_training *trainings, size_t count);

// The column of that name, or the number of columns if there is none.
size_t gp_column_index(const gp_record *record, const char *name);

// No samples if there is no such column.
gp_samples gp_column_samples(const gp_record *record, const char *name);

// The names asked for, or else the columns with more than a value a run, from `first` on and at
// most `most` of them.
gp_status gp_subject_names(const char *const **names, size_t *count, gp_figure *figure,
                           const gp_subject *subject, size_t first, size_t most, gp_error *error);

// The declared range of an input, state or `let`. Infinite if there is none, or no model.
gp_range gp_declared_range(const gp_model *model, const char *name);

#endif
