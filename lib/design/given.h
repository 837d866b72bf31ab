// Data already recorded, as the points that a design should keep away from.
#ifndef GP_DESIGN_GIVEN_H
#define GP_DESIGN_GIVEN_H

#include "design/problem.h"
#include "numeric/entropy.h"
#include "stream/reader.h"

// Each file is points of the unit box if it has no times. Otherwise every Nth row of its runs
// gives a point, in which the model's simulation stands in for what was not measured.
gp_status gp_given_read(gp_points *given, gp_arena *arena, const gp_source *source, size_t every,
                        const gp_problem *problem, gp_error *error);

#endif
