// How long to search, decided by counting work and never by the clock, so that results repeat.
#ifndef GP_DESIGN_BUDGET_H
#define GP_DESIGN_BUDGET_H

#include "design/method.h"

// The steps for each of `windows` like this one, which has been evaluated. A larger job takes
// fewer steps, but more time.
size_t gp_budget_steps(const gp_window *window, size_t windows, size_t k, const gp_method *method);

#endif
