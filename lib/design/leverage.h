// A few directions of a leg's variables move its states far more than the rest: those that an
// integrator sums, a resonance rings with or an instability multiplies. Steps must be short along
// them and long elsewhere.
//
// With J the derivative of the states by the variables, a probe is J' times random signs. The
// probes S sketch J'J, and steps are measured in the metric I + S'S.
#ifndef GP_DESIGN_LEVERAGE_H
#define GP_DESIGN_LEVERAGE_H

#include "design/window.h"

enum { GP_PROBES = 16 };

typedef struct {
    double drift; // the squared sine of the angle by which renewed probes have been turning
    double gram[GP_PROBES][GP_PROBES]; // S S'
    double probes[][GP_PROBES];        // by variable
} gp_leverage;

static inline size_t gp_leverage_doubles(size_t variables) {
    return 1 + GP_PROBES * (GP_PROBES + variables);
}

// Replaces one probe by `scale` times the leg's gradient, or by less if the probes keep turning.
void gp_leverage_learn(gp_leverage *leverage, const gp_leg *leg, size_t probe, double scale);

// The product of two forces in the inverse metric.
double gp_leverage_product(const gp_leverage *leverage, const double *a, const double *b,
                           size_t count);

// Moves the leg's variables by the inverse metric times `force`. Those that meet a bound or a rate
// limit stop there, and the others make up for it. `spare` has room for twice the variables.
void gp_leverage_move(gp_leg *leg, const gp_leverage *leverage, const double *force, double *spare,
                      const gp_model *model);

#endif
