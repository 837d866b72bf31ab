// Writes one set of weights.
#include "model/decimal.h"
#include "model/fields.h"

#include <float.h>

enum { COLUMNS = 4 };

static gp_decimal cell_of(double value) {
    return isnan(value) ? (gp_decimal){""} : gp_decimal_write(value, DBL_DECIMAL_DIG);
}

static gp_status write_row(gp_writer *writer, const char *name, gp_estimate estimate,
                           gp_error *error) {
    const gp_decimal value = cell_of(estimate.value), sd = cell_of(estimate.sd);
    const char *cells[COLUMNS] = {name, value.text, sd.text, estimate.note ? estimate.note : ""};
    return gp_writer_cells(writer, cells, COLUMNS, error);
}

static gp_status write_finite_row(gp_writer *writer, const char *name, gp_estimate estimate,
                                  gp_error *error) {
    if (!isfinite(estimate.value))
        return GP_FAIL(error, GP_FAILED, "the value of '%s' is not a finite number", name);
    return write_row(writer, name, estimate, error);
}

static gp_status write_field(gp_writer *writer, const gp_weights *weights, const char *name,
                             gp_field field, gp_error *error) {
    const double *number = gp_field_number(weights, field);
    gp_estimate estimate = {number ? *number : (double)field.index, NAN, NULL};
    if (field.kind == GP_FIELD_WEIGHT) {
        estimate.sd = weights->sd[field.index];
        estimate.note = weights->notes[field.index];
    }
    if (gp_field_is_optional(field) && !gp_range_finite(weights->seen[field.index]))
        return GP_OK;
    return write_finite_row(writer, name, estimate, error);
}

gp_status gp_weights_write(gp_writer *writer, const gp_weights *weights, const gp_model *model,
                           gp_error *error) {
    static const char *const header[COLUMNS] = {"name", "value", "sd", "note"};
    GP_SCRATCH(scratch);
    gp_fields list;
    GP_TRY(gp_fields_list(&list, &scratch, model, error));
    GP_TRY(gp_writer_cells(writer, header, COLUMNS, error));
    GP_TRY(write_row(writer, GP_VERSION_ROW, (gp_estimate){GP_WEIGHTS_VERSION, NAN, NULL}, error));

    for (size_t i = 0; i < model->param_count; i++)
        GP_TRY(write_field(writer, weights, list.names.texts[i], list.fields[i], error));
    for (size_t i = 0; i < weights->run_param_count; i++) {
        const gp_run_param *own = &weights->run_params[i];
        const char *name = gp_format(&scratch, "%s[%s]", model->params[own->param].name, own->run);
        GP_TRY(gp_arena_check(&scratch, error));
        GP_TRY(write_finite_row(writer, name, own->estimate, error));
    }
    for (size_t i = model->param_count; weights->nets_set && i < list.names.count; i++)
        GP_TRY(write_field(writer, weights, list.names.texts[i], list.fields[i], error));
    for (size_t i = 0; i < weights->fact_count; i++) {
        const char *name = gp_format(&scratch, GP_FACT_PREFIX "%s", weights->facts[i].name);
        GP_TRY(gp_arena_check(&scratch, error));
        GP_TRY(write_row(writer, name, (gp_estimate){weights->facts[i].value, NAN, NULL}, error));
    }
    return GP_OK;
}
