// What measurements and residuals say about each output's noise.
#ifndef GP_FIT_NOISE_H
#define GP_FIT_NOISE_H

#include "fit/problem.h"

// Fills the sensors from the measurements alone.
gp_status gp_sensors_survey(gp_fit *problem, gp_error *error);

enum { GP_MOST_LAGS = 24 };

// One output's residuals at `now`.
typedef struct {
    size_t count;
    double rms;
    double typical; // a standard deviation that wild values do not move
    double level;   // the one of these two that the loss goes by
    // An autoregression of the weighted residuals: each is the sum of `lags` times those before
    // it, and of something new with the variance `innovation`.
    size_t order;
    double variance, lags[GP_MOST_LAGS], innovation;
    double power; // their spectrum at frequency 0, which is 1 for white noise at the level
} gp_noise;

// The autoregression is fitted only if `coloured`.
gp_status gp_noise_measure(gp_noise *noise, const gp_fit *problem, size_t output, bool coloured,
                           gp_error *error);

// Sets the levels that were not declared, and the knees of a robust loss, from the residuals at
// `now`. `change` becomes the largest relative change.
gp_status gp_sensors_update(double *change, gp_fit *problem, gp_error *error);

// Errors, as shares of an output's spread, of a poor fit and of one that has lost the record.
#define GP_POOR_SHARE 0.05
#define GP_LOST_SHARE 0.3

// Whether some output's error is well above its noise, and above a share of its spread.
gp_status gp_fit_misses(bool *misses, const gp_fit *problem, double share, gp_error *error);

// For the log: the mean square if every noise is declared, else the worst output's error as a
// share of its spread, since the mean square of estimated levels is always near 1.
typedef struct {
    char text[160];
} gp_fit_summary;

gp_fit_summary gp_fit_describe(const gp_fit *problem);

// How many unknowns the data have to determine.
double gp_fit_freedom(const gp_fit *problem);

// Minus twice the log likelihood at `now`, less a constant, with the parameters' priors. It
// compares fits whose noise levels differ.
gp_status gp_fit_score(double *score, const gp_fit *problem, gp_error *error);

#endif
