// Tells the reader of a stream all of a model's names.
#ifndef GP_MODEL_COLUMNS_H
#define GP_MODEL_COLUMNS_H

#include "model/model.h"
#include "stream/reader.h"

// Sets the `others` of `columns`, so that a column P is never taken for p if the model has both,
// and a rename of a name that the model lacks is an error.
gp_status gp_model_reserve_names(gp_columns *columns, gp_arena *arena, const gp_model *model,
                                 gp_error *error);

#endif
