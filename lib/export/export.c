#include "export/export.h"

#include "export/unit.h"

gp_status gp_export(gp_bytes *result, gp_arena *arena, const gp_model *model,
                    const gp_weights *weights, const gp_export_options *options, gp_error *error) {
    if (options->kind == GP_EXPORT_FMU && options->single)
        return GP_FAIL(error, GP_BAD_INPUT, "an FMU computes in double; FMI 2.0 has no float");
    gp_unit unit;
    GP_TRY(gp_unit_prepare(&unit, arena, model, weights, options, error));
    if (options->kind == GP_EXPORT_FMU)
        return gp_pack_fmu(result, &unit, options->compiler, error);
    return gp_unit_capture(result, &unit,
                           options->kind == GP_EXPORT_HEADER ? gp_write_header : gp_write_source,
                           error);
}
