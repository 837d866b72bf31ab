// The integrator and the inputs' courses against closed forms.
#include "../support/models.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static gp_error error;

// The first state after `duration`, from the model's start.
static double end_of(const char *text, double duration, gp_accuracy accuracy, bool stiff) {
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, text);
    gp_weights weights;
    assert_int_equal(gp_weights_init(&weights, &arena, &model, &error), GP_OK);
    gp_system *system = system_of(&model, &weights, (gp_system_options){0});
    double *states = GP_NEW(&arena, double, 2 * model.state_count);
    for (size_t i = 0; i < model.state_count; i++)
        states[i] = model.states[i].start;
    gp_track track = {2, (const double[]){0, duration}, .states = states, .stiff = stiff};
    const bool arrived = gp_integrate(system, &track, 1, &accuracy);
    gp_system_free(system);
    assert_true(arrived);
    return states[model.state_count];
}

// Its solution is exp(sin t) / (1 + t).
static const char *const CURVED = "state x = 1\nx' = x*cos(t) - x^2*exp(-sin(t))\n";

static void methods_have_their_order(void **state) {
    (void)state;
    const double exact = exp(sin(2)) / 3;
    for (int stiff = 0; stiff <= 1; stiff++) {
        const double coarse = end_of(CURVED, 2, (gp_accuracy){1e-12, .equal_steps = 32}, stiff);
        const double fine = end_of(CURVED, 2, (gp_accuracy){1e-12, .equal_steps = 64}, stiff);
        assert_close(log2((coarse - exact) / (fine - exact)), stiff ? 4 : 5, 0.06);
    }
}

static void error_follows_the_tolerance(void **state) {
    (void)state;
    for (int stiff = 0; stiff <= 1; stiff++)
        for (int digits = 4; digits <= 10; digits += 3) {
            const gp_accuracy accuracy = {.tolerance = pow(10, -digits)};
            assert_close(end_of(CURVED, 9, accuracy, stiff), exp(sin(9)) / 10,
                         10 * accuracy.tolerance);
        }
}

static void stiffness_is_found_out(void **state) {
    (void)state;
    // Prothero and Robinson's problem. The explicit method would need 3e9 steps.
    const char *text = "state x = 5\nx' = -1e9*(x - sin(t)) + cos(t)\n";
    assert_close(end_of(text, 10, (gp_accuracy){.tolerance = 1e-8}, false), sin(10), 1e-6);
}

static void hard_corners_are_passed(void **state) {
    (void)state;
    const gp_accuracy accuracy = {.tolerance = 1e-7};
    const char *pulse = "state x\nparam at = 1.33\nx' = if((t > at)*(2*t < 2.68), 100, 0)\n";
    assert_close(end_of(pulse, 2, accuracy, false), 1, 1e-6);
    assert_close(end_of("state h = 1\nh' = -sqrt(h)\n", 1, accuracy, false), 0.25, 1e-6);
    assert_close(end_of("state h = 1\nh' = -sqrt(h)\n", 5, accuracy, false), 0, 1e-8);
    // Sliding to rest takes v^2 / 2a, and there the mass stays though a force pulls it.
    const char *friction = "state x\nstate v = 1\nx' = v\nv' = 0.5 - 1.5*sign(v)\n";
    assert_close(end_of(friction, 2, accuracy, false), 0.5, 3e-3);
}

static void courses_pass_through_their_cells(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const double t[] = {0, 0.5, 1, 1.2, 2, 3.5, 4};
    double values[7];
    for (size_t i = 0; i < 7; i++)
        values[i] = i == 0 || i == 3 ? NAN : t[i] * t[i];
    // At 0.1, 1.5 and 9. The spline is exact for a parabola.
    const double expected[][3] = {
        [GP_HOLD] = {0.25, 1, 16}, [GP_LINEAR] = {0.25, 2.5, 16}, [GP_CUBIC] = {0.25, 2.25, 16}};
    for (gp_interpolation kind = GP_HOLD; kind <= GP_CUBIC; kind++) {
        gp_course course = {0};
        size_t piece = 0;
        assert_int_equal(gp_course_lay(&course, &arena, kind, t, values, 1, 7, &error), GP_OK);
        assert_close(gp_course_value(&course, 9, &piece), expected[kind][2], 1e-14);
        assert_close(gp_course_value(&course, 0.1, &piece), expected[kind][0], 1e-14);
        assert_close(gp_course_value(&course, 1.5, &piece), expected[kind][1], 1e-14);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_have_their_order),
        cmocka_unit_test(error_follows_the_tolerance),
        cmocka_unit_test(stiffness_is_found_out),
        cmocka_unit_test(hard_corners_are_passed),
        cmocka_unit_test(courses_pass_through_their_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
