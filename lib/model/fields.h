// The rows that a model's weights stream has, for the reader and the writer alike.
#ifndef GP_MODEL_FIELDS_H
#define GP_MODEL_FIELDS_H

#include "model/names.h"
#include "model/weights.h"

#define GP_VERSION_ROW "format.version"
#define GP_FACT_PREFIX "fit."
#define GP_NET_PREFIX "net."

enum { GP_WEIGHTS_VERSION = 1 };

typedef enum {
    GP_FIELD_WEIGHT, // a parameter, or a weight of a network
    GP_FIELD_SHAPE,  // must equal `index`
    GP_FIELD_SCALE,
    GP_FIELD_LOW,
    GP_FIELD_HIGH,
    GP_FIELD_SEEN_LOW,
    GP_FIELD_SEEN_HIGH,
} gp_field_kind;

typedef struct {
    gp_field_kind kind;
    size_t index;      // of the weight, the network or the argument
    const gp_net *net; // NULL for a parameter
} gp_field;

// The parameters come first, in the model's order.
typedef struct {
    gp_names names;
    gp_field *fields; // by name
} gp_fields;

gp_status gp_fields_list(gp_fields *list, gp_arena *arena, const gp_model *model, gp_error *error);

// Where the field's number is kept, or NULL for a shape.
double *gp_field_number(const gp_weights *weights, gp_field field);

// Training may not know which values a network's arguments met.
static inline bool gp_field_is_optional(gp_field field) {
    return field.kind == GP_FIELD_SEEN_LOW || field.kind == GP_FIELD_SEEN_HIGH;
}

#endif
