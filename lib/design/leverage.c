#include "design/leverage.h"

#include <string.h>

enum { PASSES = 3 };
static const double TRUST = 20, DRIFT_RATE = 0.25, LEAST_DRIFT = 1e-12, LEAST_TRACE = 2;

// The system (I + S S') y = S v, over the variables that are free.
typedef struct {
    double matrix[GP_PROBES][GP_PROBES];
    double side[GP_PROBES];
} reduced;

static inline void add_scaled(double *restrict to, const double *restrict from, double factor) {
    for (size_t i = 0; i < GP_PROBES; i++)
        to[i] += factor * from[i];
}

static inline double dot(const double *a, const double *b) {
    double sums[4] = {0};
    for (size_t i = 0; i < GP_PROBES; i += 4)
        for (size_t j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

// To damp a direction by more than it is known would only hide its true neighbour, and would let
// a nonlinear run settle where it is most sensitive.
static double trusted_scale(gp_leverage *leverage, const gp_leg *leg, size_t probe) {
    double before = 0, now = 0, both = 0;
    for (size_t j = 0; j < leg->count; j++) {
        before += leverage->probes[j][probe] * leverage->probes[j][probe];
        both += leverage->probes[j][probe] * leg->gradient[j];
        now += leg->gradient[j] * leg->gradient[j];
    }
    if (before == 0 || now == 0)
        return INFINITY;
    const double turn = 1 - fmax(both, 0) / before * both / now;
    leverage->drift += DRIFT_RATE * (turn - leverage->drift);
    return sqrt(TRUST / (fmax(leverage->drift, LEAST_DRIFT) * now));
}

void gp_leverage_learn(gp_leverage *leverage, const gp_leg *leg, size_t probe, double scale) {
    double row[GP_PROBES] = {0};
    scale = fmin(scale, trusted_scale(leverage, leg, probe));
    for (size_t j = 0; j < leg->count; j++) {
        leverage->probes[j][probe] = scale * leg->gradient[j];
        add_scaled(row, leverage->probes[j], leverage->probes[j][probe]);
    }
    for (size_t i = 0; i < GP_PROBES; i++)
        leverage->gram[i][probe] = leverage->gram[probe][i] = row[i];
}

// Where no direction has much leverage, as in short runs, the plain metric saves the work.
static bool matters(const gp_leverage *leverage) {
    double trace = 0;
    for (size_t i = 0; i < GP_PROBES; i++)
        trace += leverage->gram[i][i];
    return trace > LEAST_TRACE;
}

static void reduce(reduced *system, const gp_leverage *leverage, const double *vector,
                   size_t count) {
    memcpy(system->matrix, leverage->gram, sizeof system->matrix);
    memset(system->side, 0, sizeof system->side);
    // The extra share keeps the pivots positive whatever the rounding.
    for (size_t i = 0; i < GP_PROBES; i++)
        system->matrix[i][i] += 1 + 1e-13 * system->matrix[i][i];
    for (size_t j = 0; j < count; j++)
        add_scaled(system->side, leverage->probes[j], vector[j]);
}

// At this size, a call to LAPACK would cost more than the elimination.
static void solve(double *y, reduced system) {
    for (size_t i = 0; i < GP_PROBES; i++) {
        const double inverse = 1 / system.matrix[i][i];
        for (size_t j = i + 1; j < GP_PROBES; j++) {
            const double factor = -system.matrix[i][j] * inverse;
            add_scaled(system.matrix[j], system.matrix[i], factor);
            system.side[j] += factor * system.side[i];
        }
    }
    memset(y, 0, GP_PROBES * sizeof *y);
    for (size_t i = GP_PROBES; i-- > 0;)
        y[i] = (system.side[i] - dot(system.matrix[i], y)) / system.matrix[i][i];
}

double gp_leverage_product(const gp_leverage *leverage, const double *a, const double *b,
                           size_t count) {
    reduced system;
    double y[GP_PROBES] = {0}, sum = 0;
    if (matters(leverage)) {
        reduce(&system, leverage, b, count);
        solve(y, system);
    }
    for (size_t j = 0; j < count; j++)
        sum += a[j] * (b[j] - dot(leverage->probes[j], y));
    return sum;
}

void gp_leverage_move(gp_leg *leg, const gp_leverage *leverage, const double *force, double *spare,
                      const gp_model *model) {
    if (!matters(leverage)) {
        for (size_t j = 0; j < leg->count; j++)
            leg->x[j] += force[j];
        gp_leg_confine(leg, model);
        return;
    }
    double *before = spare, *aims = spare + leg->count, y[GP_PROBES]; // a stopped one's aim is NaN
    memcpy(before, leg->x, leg->count * sizeof *before);
    memset(aims, 0, leg->count * sizeof *aims);
    reduced system;
    reduce(&system, leverage, force, leg->count);
    for (size_t pass = 1, stopped = 1; stopped > 0; pass++) {
        solve(y, system);
        for (size_t j = 0; j < leg->count; j++) {
            const double aim = before[j] + force[j] - dot(leverage->probes[j], y);
            if (!isnan(aims[j]))
                leg->x[j] = aims[j] = fabs(aim) < 1e3 ? aim : before[j];
        }
        gp_leg_confine(leg, model);
        stopped = 0;
        for (size_t j = 0; pass < PASSES && j < leg->count; j++) {
            if (!(fabs(leg->x[j] - aims[j]) > 1e-9))
                continue;
            const double *probes = leverage->probes[j];
            for (size_t i = 0; i < GP_PROBES; i++)
                add_scaled(system.matrix[i], probes, -probes[i]);
            add_scaled(system.side, probes, leg->x[j] - before[j] - force[j]);
            aims[j] = NAN;
            stopped++;
        }
    }
}
