// How a trained model does on a set of records.
#ifndef GP_VIEW_ASSESSMENT_H
#define GP_VIEW_ASSESSMENT_H

#include "model/weights.h"
#include "stream/record.h"
#include "view/figure.h"

// Sums over the measurements of one output.
typedef struct {
    size_t count;        // measurements
    size_t lost;         // those that have no prediction, because the run diverged
    double squares;      // of the residuals
    double over_noise;   // of the residuals, each divided by its noise level; NaN without one
    double worst;        // the largest residual, by size
    double mean, spread; // of the measurements, and their squared distances from the mean
} gp_misfit;

typedef struct {
    const char *name;
    bool held_out;
    gp_record measured, predicted; // a column an output
    gp_record variables;           // the inputs and predicted states, without runs
    gp_record *arguments;          // for each network: a row for each call in each row
    gp_misfit *overall, *by_run;   // by output, and runs x outputs
} gp_assessment;

// Reads the records and predicts them, with each run's start estimated. Keeps `name` and
// `held_out` as the caller set them.
gp_status gp_assess(gp_assessment *assessment, gp_arena *arena, const gp_model *model,
                    const gp_weights *weights, const gp_source *source, gp_error *error);

// Fills `overall` and `by_run` from the measurements and predictions.
gp_status gp_misfits(gp_assessment *assessment, gp_arena *arena, const gp_model *model,
                     const gp_weights *weights, gp_error *error);

// A panel an output: the correlation of its residuals with those some measurements later in the
// same run, and the band that would hold 95% of them if the residuals were white noise.
void gp_chart_autocorrelation(gp_figure *figure, const gp_assessment *assessment);

#endif
