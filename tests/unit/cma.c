#include "numeric/cma.h"
#include "base/arena.h"
#include "numeric/dense.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

typedef double test_function(const double *x, size_t n);

static double sphere(const double *x, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * x[i];
    return sum;
}

// With a condition of a million, and turned by a reflection so that no axis helps.
static double ellipsoid(const double *x, size_t n) {
    double along = 0, sum = 0;
    for (size_t i = 0; i < n; i++)
        along += x[i];
    for (size_t i = 0; i < n; i++)
        sum += pow(1e6, (double)i / (double)(n - 1)) * pow(x[i] - 2 * along / (double)n, 2);
    return sum;
}

// One steep direction, which only the active update learns quickly.
static double discus(const double *x, size_t n) {
    return 1e6 * x[0] * x[0] + sphere(x + 1, n - 1);
}

static double rosenbrock(const double *x, size_t n) {
    double sum = 0;
    for (size_t i = 0; i + 1 < n; i++)
        sum += 100 * pow(x[i + 1] - x[i] * x[i], 2) + pow(1 - x[i], 2);
    return sum;
}

static double rastrigin(const double *x, size_t n) {
    double sum = sphere(x, n);
    for (size_t i = 0; i < n; i++)
        sum += 10 - 10 * cos(2 * M_PI * x[i]);
    return sum;
}

static double partly_undefined(const double *x, size_t n) {
    return x[0] < -0.7 ? NAN : floor(4 * fabs(x[1])) + sphere(x, n);
}

// The evaluations until the mean's value is below `target`, at most `most`.
static size_t evaluations(test_function *f, gp_cma_shape shape, double sigma, double target,
                          size_t most) {
    GP_SCRATCH(arena);
    gp_error error;
    assert_int_equal(gp_dense_prepare(&error), GP_OK);
    const gp_cma cma = gp_cma_view(GP_NEW(&arena, double, gp_cma_doubles(shape)), shape);
    double *x = GP_NEW(&arena, double, shape.variables);
    for (size_t i = 0; i < shape.variables; i++)
        cma.mean[i] = -0.5;
    gp_cma_start(&cma, sigma);
    gp_random random = gp_random_stream(1, shape.variables);
    size_t count = 0;
    for (; count < most && !(f(cma.mean, shape.variables) < target); count += shape.population) {
        for (size_t member = 0; member < shape.population; member++) {
            gp_cma_sample(x, &cma, member, &random);
            cma.costs[member] = f(x, shape.variables);
        }
        gp_cma_update(&cma);
    }
    return count;
}

static void assert_solves(test_function *f, gp_cma_shape shape, double sigma, size_t most) {
    assert_in_range(evaluations(f, shape, sigma, 1e-10, most), 1, most - 1);
}

static void solves_the_standard_functions(void **state) {
    (void)state;
    const gp_cma_shape ten = {10, 10, 10};
    assert_solves(sphere, ten, 0.5, 2200);
    assert_solves(ellipsoid, ten, 0.5, 6000);
    assert_solves(discus, ten, 0.5, 4200);
    assert_solves(rosenbrock, ten, 0.5, 8000);
    assert_solves(partly_undefined, ten, 0.5, 3000);
    assert_solves(sphere, (gp_cma_shape){1, 6, 10}, 0.5, 600);
    assert_solves(rastrigin, (gp_cma_shape){5, 300, 5}, 2, 40000);
}

static void blocks_learn_their_own_shapes(void **state) {
    (void)state;
    assert_solves(discus, (gp_cma_shape){43, 14, 8}, 0.5, 15000);
}

// On a sphere, the best strategies need about ten evaluations a variable to divide the distance by
// e.
static void scales_to_thousands_of_variables(void **state) {
    (void)state;
    const gp_cma_shape shape = {2000, 8, 16};
    assert_true(gp_cma_doubles(shape) < 60 * shape.variables);
    assert_in_range(evaluations(sphere, shape, 0.025, 250, 9000), 1, 8999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_the_standard_functions),
        cmocka_unit_test(blocks_learn_their_own_shapes),
        cmocka_unit_test(scales_to_thousands_of_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
