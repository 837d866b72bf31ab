// The manoeuvres to fly: a start for each run, and its inputs in every row.
#ifndef GP_DESIGN_PLAN_H
#define GP_DESIGN_PLAN_H

#include "base/options.h"
#include "ode/course.h"
#include "stream/record.h"
#include "stream/writer.h"

typedef struct {
    const char *label;
    size_t rows;
    const double *t;           // counted from the first row
    const char *const *stamps; // `t` as it was written; NULL if we made it
    double origin;             // the time of the first row
    double *inputs;            // rows x inputs
    double *start;             // by state
} gp_manoeuvre;

typedef struct {
    gp_manoeuvre *runs;
    size_t run_count;
} gp_plan;

// Empty input cells take their course's value, and a missing start the model's.
gp_status gp_plan_read(gp_plan *plan, gp_arena *arena, const gp_model *model,
                       const gp_source *source, gp_error *error);

// The same from a record whose first columns are those of gp_plan_names().
gp_status gp_plan_take(gp_plan *plan, gp_arena *arena, const gp_record *record,
                       const gp_model *model, gp_error *error);

// The inputs' names and then the states', with room before and after them.
const char **gp_plan_names(gp_arena *arena, const gp_model *model, size_t before, size_t after);

// The number of rows that give a point: every Nth of each run, from its first.
size_t gp_plan_points(const gp_plan *plan, size_t every);

gp_status gp_plan_copy(gp_plan *copy, gp_arena *arena, const gp_plan *plan, const gp_model *model,
                       gp_error *error);

// Makes each input's course through the run's rows.
gp_status gp_manoeuvre_lay(gp_course **courses, gp_arena *arena, const gp_manoeuvre *run,
                           const gp_model *model, gp_error *error);

gp_status gp_plan_write_header(gp_writer *writer, const gp_model *model, gp_error *error);
gp_status gp_manoeuvre_write(gp_writer *writer, const gp_manoeuvre *run, const gp_model *model,
                             gp_error *error);

// Fills a value a state from NAME=VALUE settings, and NaN for the states that they leave out.
gp_status gp_start_settings(double *start, const gp_model *model, gp_settings settings,
                            gp_error *error);

#endif
