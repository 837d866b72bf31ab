// Simplification, and slopes where the textbook rules give none.
#include "../support/models.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static gp_model pair(gp_arena *arena, const char *first, const char *second) {
    return model_of(arena,
                    gp_format(arena, "input x\ninput y\nlet a = %s\nlet b = %s", first, second));
}

static void equal_expressions_are_one_node(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"x + y", "y + x"},         {"x/4", "0.25*x"},
        {"2*x*3/8", "0.75*x"},      {"(2*x)*(4*y)", "8*(y*x)"},
        {"x*1 + 0*y - 0", "x"},     {"--x", "x"},
        {"x + -y", "x - y"},        {"-(x - y)", "y - x"},
        {"x + x + x", "3*x"},       {"x^2", "x*x"},
        {"x^0.5", "sqrt(x)"},       {"x^-1", "1/x"},
        {"x > y", "y < x"},         {"if(1 < 2, x, y)", "x"},
        {"max(0, x)", "max(x, 0)"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        GP_SCRATCH(arena);
        const gp_model model = pair(&arena, cases[i][0], cases[i][1]);
        if (node_of(&model, "a") != node_of(&model, "b"))
            fail_msg("%s is not %s", cases[i][0], cases[i][1]);
    }
}

typedef struct {
    const char *formula;
    double x, value, slope;
} point;

static void check_points(const point *points, size_t count) {
    for (size_t i = 0; i < count; i++) {
        GP_SCRATCH(arena);
        gp_model model = model_of(&arena, gp_format(&arena,
                                                    "param x = %.17g\nparam one = 1\n"
                                                    "param zero = 0\nlet a = %s",
                                                    points[i].x, points[i].formula));
        gp_ref nodes[2] = {node_of(&model, "a")};
        gp_graph_derive(&nodes[1], &model.graph, nodes, 1, node_of(&model, "x"));
        double found[2];
        values_at_start(found, &model, nodes, 2);
        if (!(fabs(found[0] - points[i].value) <= 1e-14 * fabs(points[i].value)) ||
            !(fabs(found[1] - points[i].slope) <= 1e-14 * fabs(points[i].slope)))
            fail_msg("%s is %g, with the slope %g", points[i].formula, found[0], found[1]);
    }
}

static void regrouping_overflows_nothing(void **state) {
    (void)state;
    static const point points[] = {
        {"(1e-200*x)*(1e-200*x)", 1e200, 1, 2e-200},
        {"x*1e-200*1e-200", 1e300, 1e-100, 0},
        {"(x + 1e17) - 1e17", 1, 0, 1},
    };
    check_points(points, sizeof points / sizeof *points);
}

static void slopes_stay_finite(void **state) {
    (void)state;
    static const point points[] = {
        {"sqrt(x)", 0, 0, 0},
        {"sqrt(x)", -1e-12, 0, 0},
        {"x^0.5", 0, 0, 0},
        {"x^1.5", 0, 0, 0},
        {"x^0.3", 0, 0, 0},
        {"x^one", 0, 0, 1},
        {"x^(one/3)", 0, 0, 0},
        {"zero^x", 0.7, 0, 0},
        {"abs(x)", 0, 0, 0},
        {"sqrt(abs(x))*sign(x)", 0, 0, 0},
        {"sqrt(max(x, 0))", 0, 0, 0},
        {"sqrt(max(x, 0))", -1, 0, 0},
        {"sqrt(x^2 + zero^2)", 0, 0, 0},
        {"hypot(x, zero)", 0, 0, 0},
        {"atan2(x, zero)", 0, 0, 0},
        {"atan2(zero, x)", 0, 0, 0},
        {"asin(x)", 1, M_PI / 2, 0},
        {"acos(x)", -1, M_PI, 0},
        {"max(0, x)", 0, 0, 1},
        {"max(log(x), -5)", 0, -5, 0},
        {"if(x > 0, log(x), 2*x)", -1, -2, 2},
        {"if(x != 0, sin(x)/x, 1)", 0, 1, 0},
        {"3*if(x < 0, x, sqrt(x)/x)^2", -1, 3, -6},
        {"1/(1 + exp(-1000*x))", -5, 0, 0},
    };
    check_points(points, sizeof points / sizeof *points);
}

static void a_condition_gives_no_slope(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    gp_model model = pair(&arena, "if(y > x, y, 0) + sign(y - x)", "x*y");
    gp_ref slopes[2];
    gp_graph_derive(slopes, &model.graph, (gp_ref[]){node_of(&model, "a"), node_of(&model, "b")}, 2,
                    node_of(&model, "x"));
    assert_int_equal(slopes[0], GP_ZERO);
    assert_int_equal(slopes[1], node_of(&model, "y"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_expressions_are_one_node),
        cmocka_unit_test(regrouping_overflows_nothing),
        cmocka_unit_test(slopes_stay_finite),
        cmocka_unit_test(a_condition_gives_no_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
