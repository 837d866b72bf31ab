#include "view/assessment.h"

enum { MOST_LAGS = 40 };

// The output's declared noise level, else the one that training estimated, else NaN.
static double noise_level(const gp_model *model, const gp_weights *weights, size_t output) {
    if (model->outputs[output].noise > 0)
        return model->outputs[output].noise;
    GP_SCRATCH(scratch);
    const char *fact = gp_format(&scratch, "noise.%s", model->outputs[output].name);
    return fact ? gp_weights_fact(weights, fact, NAN) : NAN;
}

static void add_measurement(gp_misfit *misfit, const gp_output *output, double noise,
                            double measured, double predicted) {
    const double step = measured - misfit->mean;
    misfit->mean += step / (double)++misfit->count;
    misfit->spread += step * (measured - misfit->mean);
    if (!isfinite(predicted)) {
        misfit->lost++;
        return;
    }
    const double residual = measured - predicted;
    const double compared = output->log        ? log(measured / predicted)
                            : output->relative ? residual / measured
                                               : residual;
    misfit->squares += residual * residual;
    misfit->over_noise += compared * compared / (noise * noise);
    misfit->worst = fmax(misfit->worst, fabs(residual));
}

gp_status gp_misfits(gp_assessment *assessment, gp_arena *arena, const gp_model *model,
                     const gp_weights *weights, gp_error *error) {
    const size_t outputs = model->output_count, runs = assessment->measured.run_count;
    assessment->overall = GP_NEW(arena, gp_misfit, outputs);
    assessment->by_run = GP_NEW(arena, gp_misfit, runs * outputs);
    GP_TRY(gp_arena_check(arena, error));
    for (size_t output = 0; output < outputs; output++) {
        const gp_output *declared = &model->outputs[output];
        const double noise = noise_level(model, weights, output);
        for (size_t i = 0; i < runs; i++) {
            const gp_run *run = &assessment->measured.runs[i];
            const double *predicted = assessment->predicted.runs[i].values;
            for (size_t at = output; at < run->rows * outputs; at += outputs) {
                if (isnan(run->values[at]))
                    continue;
                add_measurement(&assessment->overall[output], declared, noise, run->values[at],
                                predicted[at]);
                add_measurement(&assessment->by_run[i * outputs + output], declared, noise,
                                run->values[at], predicted[at]);
            }
        }
    }
    return GP_OK;
}

// Adds the products of one run's residuals to `sums`, by lag. Returns their number.
static size_t add_products(double *sums, double *residuals, const gp_assessment *assessment,
                           size_t index, size_t output) {
    const gp_run *run = &assessment->measured.runs[index];
    const double *predicted = assessment->predicted.runs[index].values;
    const size_t stride = assessment->measured.column_count;
    size_t count = 0;
    for (size_t at = output; at < run->rows * stride; at += stride)
        if (isfinite(run->values[at] - predicted[at]))
            residuals[count++] = run->values[at] - predicted[at];
    for (size_t i = 0; i < count; i++)
        for (size_t lag = 0; lag <= MOST_LAGS && i + lag < count; lag++)
            sums[lag] += residuals[i] * residuals[i + lag];
    return count;
}

void gp_chart_autocorrelation(gp_figure *figure, const gp_assessment *assessment) {
    const gp_record *measured = &assessment->measured;
    double *residuals = GP_NEW(figure->arena, double, measured->rows);
    for (size_t output = 0; residuals && output < measured->column_count; output++) {
        double sums[MOST_LAGS + 1] = {0};
        size_t total = 0, longest = 0;
        for (size_t i = 0; i < measured->run_count; i++) {
            const size_t count = add_products(sums, residuals, assessment, i, output);
            total += count;
            longest = count > longest ? count : longest;
        }
        if (longest < 2 || !(sums[0] > 0))
            continue;
        gp_series sticks = {.stroke = GP_STROKE_STICKS, .ink = GP_INK_MODEL};
        for (size_t lag = 1; lag <= MOST_LAGS && lag < longest; lag++)
            gp_series_add(&sticks, figure->arena, (double)lag, sums[lag] / sums[0]);
        gp_panel panel = {
            .title = gp_format(figure->arena, "%s residual: autocorrelation, %.2g at lag 1",
                               measured->names[output], sums[1] / sums[0]),
            .x_label = "lag, in measurements",
            .x = {0, MOST_LAGS + 1},
        };
        gp_panel_add(&panel, sticks);
        const double band = 1.96 / sqrt((double)total);
        gp_panel_add_levels(&panel, figure->arena, NULL, GP_INK_DARK, (gp_range){-band, band});
        gp_figure_add(figure, &panel);
    }
    figure->columns = 2;
}
