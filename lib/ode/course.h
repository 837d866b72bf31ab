// An input as a function of time, through the cells that a run has for it.
#ifndef GP_ODE_COURSE_H
#define GP_ODE_COURSE_H

#include "model/model.h"

// Starts as {0}. Beyond its first and last knots the input keeps their values.
typedef struct {
    gp_interpolation interpolation;
    size_t knots;
    double *t, *values;
    double *slopes, *pivots; // of the cubic spline and its equations
} gp_course;

// Lays the course through `values[row * stride]`, leaving out NaN. It may be called again on the
// same course and arena, and reuses the memory. A course without knots is 0.
gp_status gp_course_lay(gp_course *course, gp_arena *arena, gp_interpolation interpolation,
                        const double *t, const double *values, size_t stride, size_t rows,
                        gp_error *error);

// The number of knots at or before `time`, which names the piece that holds it.
size_t gp_course_search(const gp_course *course, double time);

// The same, and quick if the piece is `near` or next to it.
static inline size_t gp_course_find(const gp_course *course, double time, size_t near) {
    const size_t n = course->knots;
    size_t piece = near < n ? near : n;
    if (piece < n && course->t[piece] <= time)
        piece++;
    else if (piece > 0 && course->t[piece - 1] > time)
        piece--;
    const bool found =
        (piece == 0 || course->t[piece - 1] <= time) && (piece == n || course->t[piece] > time);
    return found ? piece : gp_course_search(course, time);
}

// A piece, as a polynomial in the time since `origin`.
typedef struct {
    double origin, coefficients[4];
} gp_polynomial;

gp_polynomial gp_course_piece(const gp_course *course, size_t piece);

// `piece` is where the search begins, and is updated.
double gp_course_value(const gp_course *course, double time, size_t *piece);

// A gradient by a course has room for 2 * knots numbers and starts as zeros. The first function
// adds `weight` times the gradient of the value at `time`, taken on `piece`; after the second,
// the first `knots` numbers are the gradient by the knots' values.
void gp_course_add_gradient(double *gradient, const gp_course *course, size_t piece, double time,
                            double weight);
void gp_course_finish_gradient(double *gradient, const gp_course *course);

#endif
