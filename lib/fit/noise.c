#include "fit/noise.h"

#include "fit/misfit.h"

#include <stdio.h>
#include <string.h>

// Cauchy's loss with this knee is 95% as efficient as squares on Gaussian noise.
static const double KNEE = 2.385;

// The standard deviation of Gaussian values with the same median magnitude. Reorders them.
static double typical_size(double *values, size_t count) {
    if (count == 0)
        return 0;
    const ptrdiff_t middle = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = fabs(values[middle]);
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (fabs(values[i]) < pivot)
                i++;
            while (fabs(values[j]) > pivot)
                j--;
            if (i > j)
                break;
            const double kept = values[i];
            values[i++] = values[j];
            values[j--] = kept;
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
    return 1.4826 * fabs(values[middle]);
}

static size_t drop_gaps(double *to, const double *from, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(from[i]))
            to[kept++] = from[i];
    return kept;
}

// Collects an output's measurements, as logarithms where ratios are compared.
static gp_status gather(double *series, gp_fit *p, size_t o, gp_error *error) {
    const gp_output *output = &p->model->outputs[o];
    gp_sensor *sensor = &p->sensors[o];
    sensor->smallest = INFINITY;
    for (const gp_data_run *run = p->data->runs; run != p->data->runs + p->data->run_count; run++)
        for (size_t row = 0; row < run->source.rows; row++) {
            const double value = run->measured[row * p->model->output_count + o];
            if (output->log && value <= 0)
                return GP_FAIL(error, GP_BAD_INPUT,
                               "%s:%zu: '%s' is %g, but a `log` output must be positive",
                               run->source.file, run->source.lines[row], output->name, value);
            if (fabs(value) > 0 && fabs(value) < sensor->smallest)
                sensor->smallest = fabs(value);
            const bool ratios = output->log || output->relative;
            if (!isnan(value) && !(ratios && value == 0))
                series[sensor->count++] = ratios ? log(fabs(value)) : value;
        }
    sensor->smallest = isfinite(sensor->smallest) ? sensor->smallest : 1;
    return GP_OK;
}

static void survey(gp_sensor *sensor, double *series) {
    const size_t n = sensor->count;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < n; i++)
        mean += series[i] / (double)n;
    for (size_t i = 0; i < n; i++)
        variance += (series[i] - mean) * (series[i] - mean) / (double)n;
    sensor->spread = variance > 1e-24 * mean * mean ? sqrt(variance) : mean != 0 ? fabs(mean) : 1;
    // A fourth difference leaves little of a smooth signal, and 70 times the noise's variance.
    for (size_t i = 0; i + 4 < n; i++)
        series[i] =
            series[i] + series[i + 4] - 4 * (series[i + 1] + series[i + 3]) + 6 * series[i + 2];
    sensor->roughness =
        fmin(fmax(typical_size(series, n > 4 ? n - 4 : 0) / sqrt(70), 1e-3 * sensor->spread),
             0.3 * sensor->spread);
}

gp_status gp_sensors_survey(gp_fit *p, gp_error *error) {
    GP_SCRATCH(scratch);
    double *series = GP_NEW(&scratch, double, p->data->rows);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t o = 0; o < p->model->output_count; o++) {
        gp_sensor *sensor = &p->sensors[o];
        GP_TRY(gather(series, p, o, error));
        survey(sensor, series);
        const double declared = p->model->outputs[o].noise;
        sensor->level = declared > 0 ? declared : sensor->roughness;
        sensor->knee = p->options.robust ? KNEE * fmax(1, 0.3 * sensor->spread / sensor->level) : 0;
    }
    return GP_OK;
}

// Levinson's recursion on the autocovariances, keeping the order that Hannan and Quinn's
// criterion prefers.
static void regress(gp_noise *noise, const double *covariances) {
    const double n = (double)noise->count, penalty = 2 * log(log(n + 16));
    double lags[GP_MOST_LAGS] = {0}, innovation = covariances[0], best = n * log(innovation);
    noise->variance = noise->innovation = noise->power = innovation;
    for (size_t order = 1; order <= GP_MOST_LAGS && 8 * order <= noise->count && innovation > 0;
         order++) {
        double reflection = covariances[order], before[GP_MOST_LAGS], sum = 0;
        for (size_t k = 1; k < order; k++)
            reflection -= lags[k - 1] * covariances[order - k];
        reflection /= innovation;
        memcpy(before, lags, sizeof before);
        for (size_t k = 1; k < order; k++)
            sum += lags[k - 1] -= reflection * before[order - 1 - k];
        sum += lags[order - 1] = reflection;
        innovation *= 1 - reflection * reflection;
        const double criterion = n * log(innovation) + penalty * (double)order;
        if (criterion < best) {
            best = criterion;
            noise->order = order;
            noise->innovation = innovation;
            noise->power = innovation / ((1 - sum) * (1 - sum));
            memcpy(noise->lags, lags, sizeof lags);
        }
    }
}

static void fit_colour(gp_noise *noise, double *series, const double *residuals, const gp_fit *p,
                       const gp_sensor *sensor) {
    double covariances[GP_MOST_LAGS + 1] = {0};
    for (const gp_fit_window *w = p->windows; w != p->windows + p->window_count; w++) {
        const size_t n =
            drop_gaps(series, residuals + p->data->runs[w->run].first_row + w->row, w->active_rows);
        for (size_t i = 0; i < n; i++) {
            series[i] *= gp_loss_gain(sensor, series[i]);
            for (size_t lag = 0; lag <= GP_MOST_LAGS && lag <= i; lag++)
                covariances[lag] += series[i] * series[i - lag];
        }
    }
    for (size_t lag = 0; lag <= GP_MOST_LAGS; lag++)
        covariances[lag] /= (double)noise->count;
    regress(noise, covariances);
}

gp_status gp_noise_measure(gp_noise *noise, const gp_fit *p, size_t o, bool coloured,
                           gp_error *error) {
    GP_SCRATCH(scratch);
    double *residuals = GP_NEW(&scratch, double, 2 * p->data->rows);
    GP_TRY(gp_arena_check(&scratch, error));
    double *series = residuals + p->data->rows, sum = 0;
    gp_residuals(residuals, p, o);
    *noise = (gp_noise){.count = drop_gaps(series, residuals, p->data->rows)};
    if (noise->count == 0)
        return GP_OK;
    for (size_t i = 0; i < noise->count; i++)
        sum += series[i] * series[i];
    noise->rms = sqrt(sum / (double)noise->count);
    noise->typical = typical_size(series, noise->count);
    // A sensor that rests on one value for most rows has no typical error.
    noise->level = p->options.robust && noise->typical > 0 ? noise->typical : noise->rms;
    if (coloured)
        fit_colour(noise, series, residuals, p, &p->sensors[o]);
    return GP_OK;
}

gp_status gp_fit_misses(bool *misses, const gp_fit *p, double share, gp_error *error) {
    *misses = !isfinite(p->now->misfit);
    for (size_t o = 0; !*misses && o < p->model->output_count; o++) {
        gp_noise noise;
        GP_TRY(gp_noise_measure(&noise, p, o, false, error));
        const gp_sensor *sensor = &p->sensors[o];
        const double expected = fmax(p->model->outputs[o].noise, sensor->roughness);
        *misses = noise.level > share * sensor->spread && noise.level > 3 * expected;
    }
    return GP_OK;
}

gp_fit_summary gp_fit_describe(const gp_fit *p) {
    gp_fit_summary summary;
    bool declared = true;
    for (size_t o = 0; o < p->model->output_count; o++)
        declared &= p->model->outputs[o].noise > 0;
    snprintf(summary.text, sizeof summary.text, "mean square %.4g", gp_mean_square(p));
    double worst = -1;
    for (size_t o = 0; !declared && o < p->model->output_count; o++) {
        gp_noise noise;
        gp_error ignored;
        if (gp_noise_measure(&noise, p, o, false, &ignored) != GP_OK ||
            noise.rms / p->sensors[o].spread <= worst)
            continue;
        worst = noise.rms / p->sensors[o].spread;
        snprintf(summary.text, sizeof summary.text, "error %.3g%% of %s's spread", 100 * worst,
                 p->model->outputs[o].name);
    }
    return summary;
}

double gp_fit_freedom(const gp_fit *p) {
    double freedom = 0;
    for (size_t j = 0; j < p->unknown_count; j++)
        freedom += !p->unknowns[j].fixed && p->unknowns[j].net == SIZE_MAX;
    for (size_t k = 0; k < p->model->net_count; k++)
        freedom += p->freedoms[k];
    return freedom;
}

// Below this share of the signal, residuals are the integrator's and not the sensor's.
static double least_level(const gp_sensor *sensor) {
    return 1e-8 * sensor->spread;
}

gp_status gp_sensors_update(double *change, gp_fit *p, gp_error *error) {
    const double spare = fmax(1 - gp_fit_freedom(p) / fmax(p->measurements, 1), 0.1);
    *change = 0;
    for (size_t o = 0; o < p->model->output_count; o++) {
        gp_sensor *sensor = &p->sensors[o];
        const bool declared = p->model->outputs[o].noise > 0;
        gp_noise noise = {0};
        if (!declared || p->options.robust)
            GP_TRY(gp_noise_measure(&noise, p, o, false, error));
        if (noise.count == 0)
            continue;
        // A short horizon can be fitted too well.
        const double level =
            fmax(noise.level / sqrt(spare), p->tau < 1 ? sensor->roughness : least_level(sensor));
        const gp_sensor before = *sensor;
        if (!declared)
            sensor->level = level;
        if (p->options.robust)
            sensor->knee = KNEE * fmax(1, level / sensor->level);
        *change = fmax(*change, fabs(sensor->level / before.level - 1));
        *change = fmax(*change, fabs(sensor->knee - before.knee) / fmax(before.knee, 1));
    }
    gp_weigh(p, p->now);
    return GP_OK;
}

gp_status gp_fit_score(double *score, const gp_fit *p, gp_error *error) {
    GP_TRY(gp_fit_check_memory(p, error));
    *score = isfinite(p->now->misfit) ? 0 : INFINITY;
    for (size_t o = 0; isfinite(*score) && o < p->model->output_count; o++) {
        gp_noise noise;
        GP_TRY(gp_noise_measure(&noise, p, o, false, error));
        const double declared = p->model->outputs[o].noise;
        const double level = fmax(noise.level, least_level(&p->sensors[o]));
        *score +=
            (double)noise.count *
            (declared > 0 ? noise.level * noise.level / (declared * declared) : 2 * log(level));
    }
    for (size_t j = 0; j < gp_start_unknowns(p, 0); j++) {
        const double distance = p->now->unknowns[j] - p->unknowns[j].guess;
        *score += p->unknowns[j].prior * distance * distance;
    }
    return GP_OK;
}
