#include "plans.h"

#include "design/sketch.h"
#include "numeric/random.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

gp_plan random_plan(gp_arena *arena, const gp_model *model, plan_shape shape) {
    gp_error error;
    gp_random random = gp_random_stream(shape.seed, 0);
    const gp_plan plan = {GP_NEW(arena, gp_manoeuvre, shape.runs), shape.runs};
    double *t = GP_NEW(arena, double, shape.rows), *levels = GP_NEW(arena, double, shape.rows + 1);
    for (size_t row = 0; row < shape.rows; row++)
        t[row] = shape.dt * (double)row;
    for (gp_manoeuvre *run = plan.runs; run < plan.runs + shape.runs; run++) {
        *run = (gp_manoeuvre){"a", shape.rows, t,
                              .inputs = GP_NEW(arena, double, shape.rows * model->input_count),
                              .start = GP_NEW(arena, double, model->state_count)};
        for (size_t i = 0; i < model->state_count; i++)
            run->start[i] = model->states[i].start;
        gp_holds holds;
        assert_int_equal(gp_holds_lay(&holds, arena, run, shape.dt * (double)shape.hold, &error),
                         0);
        for (size_t i = 0; i < model->input_count; i++) {
            for (size_t j = 0; j <= holds.count; j++)
                levels[j] = gp_range_at(model->inputs[i].range, gp_random_uniform(&random));
            assert_int_equal(gp_holds_fill(run, model, i, &holds, levels, &error), GP_OK);
        }
    }
    return plan;
}
