// Seeded random models that use the whole language, and random runs of them.
#ifndef GP_TESTS_RANDOM_MODEL_H
#define GP_TESTS_RANDOM_MODEL_H

#include "memory_file.h"
#include "numeric/random.h"
#include "ode/system.h"

enum { RANDOM_PROBES = 4 };

// The derivatives are bounded and have kinks but no jumps. The outputs are the probes, which may
// jump too.
typedef struct {
    gp_arena arena;
    gp_random random;
    memory_file tables[2];
    const char *text;
    gp_model model;
    gp_weights weights;
    gp_ref probes[RANDOM_PROBES];
    // The probes at t = 0, at the default start and with every input at `level`, computed from
    // the formulas as they were written.
    double level, expected[RANDOM_PROBES];
} random_model;

void random_model_create(random_model *self, uint64_t seed, bool delays);
void random_model_free(random_model *self);

double random_between(random_model *self, double low, double high);

// A run at uneven times, from a random start and with random inputs, ready to integrate.
gp_track random_track(random_model *self, size_t rows, size_t observed);

#endif
