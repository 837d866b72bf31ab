// Short ways to compile a model and to compute its expressions, which fail the test on an error.
#ifndef GP_TESTS_MODELS_H
#define GP_TESTS_MODELS_H

#include "ode/system.h"

gp_model model_of(gp_arena *arena, const char *text);
gp_ref node_of(const gp_model *model, const char *name);
gp_system *system_of(const gp_model *model, const gp_weights *weights, gp_system_options options);

// The nodes' values at t = 0, at the default start, with the guesses and with no inputs.
void values_at_start(double *values, const gp_model *model, const gp_ref *nodes, size_t count);

// `relative` to the larger of 1 and the size of `expected`.
#define assert_close(value, expected, relative)                                                    \
    check_close(value, expected, relative, __FILE__, __LINE__)
void check_close(double value, double expected, double relative, const char *file, int line);

void assert_contains(const char *text, const char *part);

#endif
