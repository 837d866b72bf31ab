// The rows at which a plan's inputs take new levels.
#ifndef GP_DESIGN_HOLDS_H
#define GP_DESIGN_HOLDS_H

#include "design/plan.h"

// Rows a hold, where nothing says otherwise.
enum { GP_USUAL_HOLD = 5 };

typedef struct {
    size_t count;
    size_t *rows; // where each hold begins, and then the run's last row
} gp_holds;

// The levels that an input has over `holds`: a smooth one also has a level at their end.
static inline size_t gp_level_count(const gp_input *input, size_t holds) {
    return holds + (input->interpolation != GP_HOLD);
}

// Holds of the whole number of rows nearest to `seconds`; the last may be shorter.
gp_status gp_holds_lay(gp_holds *holds, gp_arena *arena, const gp_manoeuvre *run, double seconds,
                       gp_error *error);

// Fills each run's holds: of `seconds`, or if that is NaN, those that the plan shows. `usual` is
// their median number of rows.
gp_status gp_holds_find(gp_holds *holds, size_t *usual, gp_arena *arena, const gp_plan *plan,
                        const gp_model *model, double seconds, gp_error *error);

// How far an input's level may be from the one before, under its rate limit.
double gp_level_reach(const gp_input *input, const gp_manoeuvre *run, const gp_holds *holds,
                      size_t level);

// Fills an input's column with its course through a level a hold.
gp_status gp_holds_fill(gp_manoeuvre *run, const gp_model *model, size_t input,
                        const gp_holds *holds, const double *levels, gp_error *error);

#endif
