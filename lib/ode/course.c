#include "ode/course.h"

// The spline's slopes m solve a tridiagonal system. With h the widths of the pieces and d their
// mean slopes, row i is
//   m[i-1]/h[i-1] + 2 (1/h[i-1] + 1/h[i]) m[i] + m[i+1]/h[i] = 3 (d[i-1]/h[i-1] + d[i]/h[i]).
// The end pieces are parabolas: (m[0] + m[1])/h[0] = 2 d[0]/h[0]. The matrix is symmetric, so one
// solver serves the gradient too.
static double coupling(const gp_course *course, size_t piece) {
    return 1 / (course->t[piece + 1] - course->t[piece]);
}

// The factor on a neighbouring piece's d/h in a knot's row.
static double share(const gp_course *course, size_t knot) {
    return knot == 0 || knot + 1 == course->knots ? 2 : 3;
}

static void factorise(gp_course *course) {
    course->pivots[0] = 1 / coupling(course, 0);
    for (size_t i = 1; i < course->knots; i++) {
        const double before = coupling(course, i - 1);
        const double diagonal = i + 1 < course->knots ? 2 * (before + coupling(course, i)) : before;
        course->pivots[i] = 1 / (diagonal - before * before * course->pivots[i - 1]);
    }
}

static void solve(double *x, const gp_course *course) {
    const size_t n = course->knots;
    for (size_t i = 1; i < n; i++)
        x[i] -= coupling(course, i - 1) * course->pivots[i - 1] * x[i - 1];
    x[n - 1] *= course->pivots[n - 1];
    for (size_t i = n - 1; i-- > 0;)
        x[i] = (x[i] - coupling(course, i) * x[i + 1]) * course->pivots[i];
}

static bool curved(const gp_course *course) {
    return course->interpolation == GP_CUBIC && course->knots > 2;
}

gp_status gp_course_lay(gp_course *course, gp_arena *arena, gp_interpolation interpolation,
                        const double *t, const double *values, size_t stride, size_t rows,
                        gp_error *error) {
    if (!GP_RESERVE(arena, course->t, rows) || !GP_RESERVE(arena, course->values, rows))
        return gp_arena_check(arena, error);
    course->interpolation = interpolation;
    course->knots = 0;
    for (size_t row = 0; row < rows; row++) {
        course->t[course->knots] = t[row];
        course->values[course->knots] = values[row * stride];
        course->knots += !isnan(values[row * stride]);
    }
    if (!curved(course))
        return GP_OK;
    if (!GP_RESERVE(arena, course->slopes, rows) || !GP_RESERVE(arena, course->pivots, rows))
        return gp_arena_check(arena, error);
    course->slopes[0] = 0;
    for (size_t i = 0; i + 1 < course->knots; i++) {
        const double inverse = coupling(course, i);
        const double term = (course->values[i + 1] - course->values[i]) * inverse * inverse;
        course->slopes[i] += share(course, i) * term;
        course->slopes[i + 1] = share(course, i + 1) * term;
    }
    factorise(course);
    solve(course->slopes, course);
    return GP_OK;
}

size_t gp_course_search(const gp_course *course, double time) {
    size_t low = 0, high = course->knots;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (course->t[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gp_polynomial gp_course_piece(const gp_course *course, size_t piece) {
    if (course->knots == 0)
        return (gp_polynomial){0};
    const size_t i = piece ? piece - 1 : 0;
    if (piece == 0 || piece == course->knots || course->interpolation == GP_HOLD)
        return (gp_polynomial){course->t[i], {course->values[i]}};
    const double inverse = coupling(course, i);
    const double mean = (course->values[i + 1] - course->values[i]) * inverse;
    if (!curved(course))
        return (gp_polynomial){course->t[i], {course->values[i], mean}};
    const double first = course->slopes[i], second = course->slopes[i + 1];
    return (gp_polynomial){course->t[i],
                           {course->values[i], first, (3 * mean - 2 * first - second) * inverse,
                            (first + second - 2 * mean) * inverse * inverse}};
}

double gp_course_value(const gp_course *course, double time, size_t *piece) {
    *piece = gp_course_find(course, time, *piece);
    const gp_polynomial polynomial = gp_course_piece(course, *piece);
    const double *c = polynomial.coefficients, since = time - polynomial.origin;
    return c[0] + since * (c[1] + since * (c[2] + since * c[3]));
}

void gp_course_add_gradient(double *gradient, const gp_course *course, size_t piece, double time,
                            double weight) {
    if (course->knots == 0)
        return;
    const size_t i = piece ? piece - 1 : 0;
    if (piece == 0 || piece == course->knots || course->interpolation == GP_HOLD) {
        gradient[i] += weight;
        return;
    }
    const double width = course->t[i + 1] - course->t[i], s = (time - course->t[i]) / width;
    const double blend = curved(course) ? s * s * (3 - 2 * s) : s;
    gradient[i] += weight * (1 - blend);
    gradient[i + 1] += weight * blend;
    if (curved(course)) {
        double *by_slopes = gradient + course->knots;
        by_slopes[i] += weight * width * s * (1 - s) * (1 - s);
        by_slopes[i + 1] -= weight * width * s * s * (1 - s);
    }
}

void gp_course_finish_gradient(double *gradient, const gp_course *course) {
    if (!curved(course))
        return;
    double *by_rows = gradient + course->knots;
    solve(by_rows, course);
    for (size_t i = 0; i + 1 < course->knots; i++) {
        const double inverse = coupling(course, i);
        const double by_rise =
            (share(course, i) * by_rows[i] + share(course, i + 1) * by_rows[i + 1]) * inverse *
            inverse;
        gradient[i] -= by_rise;
        gradient[i + 1] += by_rise;
    }
}
