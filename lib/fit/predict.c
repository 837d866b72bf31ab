#include "fit/predict.h"

gp_status gp_estimate_starts(gp_starts *starts, gp_arena *arena, const gp_model *model,
                             const gp_weights *weights, const gp_data *data, double window,
                             gp_pool *pool, gp_error *error) {
    (void)starts, (void)arena, (void)model, (void)weights, (void)data, (void)window, (void)pool;
    return GP_FAIL(error, GP_FAILED, "estimating starts is not built yet");
}
