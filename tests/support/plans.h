// Plans made in memory, for tests of the design layer.
#ifndef GP_TESTS_PLANS_H
#define GP_TESTS_PLANS_H

#include "design/holds.h"

typedef struct {
    size_t runs, rows, hold; // `hold` in rows
    double dt;
    uint64_t seed;
} plan_shape;

// From the model's start, with each input through random levels of its range, whatever its rate.
gp_plan random_plan(gp_arena *arena, const gp_model *model, plan_shape shape);

#endif
