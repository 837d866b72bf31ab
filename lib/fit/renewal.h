// A small network often settles with its units in the wrong places, and no descent moves them.
// Renewal offers each network new units and keeps, of old and new, those that fit best.
#ifndef GP_FIT_RENEWAL_H
#define GP_FIT_RENEWAL_H

#include "fit/problem.h"

// Changes the unknowns of `now`, which then needs simulating. `offer` seeds the new units.
// `renewed` is false if no network is small, with a single hidden layer.
gp_status gp_renew_units(bool *renewed, gp_fit *problem, double damping, size_t offer,
                         gp_error *error);

#endif
