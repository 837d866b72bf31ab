// A model with its weights as C source, or as a Functional Mock-up Unit.
#ifndef GP_EXPORT_EXPORT_H
#define GP_EXPORT_EXPORT_H

#include "base/bytes.h"
#include "model/weights.h"

typedef enum { GP_EXPORT_SOURCE, GP_EXPORT_HEADER, GP_EXPORT_FMU } gp_export_kind;

typedef struct {
    gp_export_kind kind;
    const char *name;        // the prefix of the C names; NULL takes it from the model's file
    const char *const *with; // names to export after the outputs
    size_t with_count;
    bool single;          // compute in float; not for an FMU
    const char *compiler; // the program that builds an FMU's binary; NULL packs the source alone
} gp_export_options;

// A model that cannot be exported faithfully is GP_BAD_INPUT, with the reason.
gp_status gp_export(gp_bytes *result, gp_arena *arena, const gp_model *model,
                    const gp_weights *weights, const gp_export_options *options, gp_error *error);

#endif
