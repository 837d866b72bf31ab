// The Runge-Kutta methods.
#ifndef GP_ODE_TABLEAU_H
#define GP_ODE_TABLEAU_H

#include <stddef.h>

enum { GP_MOST_STAGES = 6 };

typedef struct {
    size_t stages;
    int error_order; // the estimate of a step's error falls as this power of its size
    double diagonal; // a[i][i]; 0 for an explicit method
    double c[GP_MOST_STAGES];
    double a[GP_MOST_STAGES][GP_MOST_STAGES]; // below the diagonal
    double b[GP_MOST_STAGES];                 // the weights that advance the state
    double embedded[GP_MOST_STAGES];          // the lower-order ones that it is checked against
} gp_tableau;

// Order 5(4), of Cash and Karp. Its error estimate needs no stage from the next step, which
// suits inputs that jump.
extern const gp_tableau gp_explicit_method;

// Order 4(3), singly diagonally implicit and L-stable: SDIRK4 of Hairer and Wanner.
extern const gp_tableau gp_implicit_method;

#endif
