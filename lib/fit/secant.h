// J'J lacks the curvature that the residuals add. In a few directions of a network that is all
// there is, and the damping of every direction would have to make up for it. Instead, each step
// that falls short shows one such direction, which is then added to J'J for a while.
#ifndef GP_FIT_SECANT_H
#define GP_FIT_SECANT_H

#include "fit/problem.h"

// The first two have room for every unknown.
typedef struct {
    double *expected; // the gradient at the step's end, had J not changed
    double *step;
    double shortfall; // of the gain; 0 if there is nothing to learn
} gp_secant;

// Call before `trial` becomes `now`.
void gp_secant_expect(gp_secant *secant, const gp_fit *problem, double shortfall);

// Call after each build: learns from the last step, and adds what is known to J'J.
void gp_secants_apply(gp_secant *secant, const gp_fit *problem);
void gp_secants_forget(const gp_fit *problem);

#endif
