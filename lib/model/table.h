// Reads a table's grid from CSV: a column an axis, then the value, with the rows in any order.
#ifndef GP_MODEL_TABLE_H
#define GP_MODEL_TABLE_H

#include "model/model.h"

// Fills all but the name. `room` is what other tables have left of GP_MOST_TABLE_POINTS.
gp_status gp_table_read(gp_table *table, gp_arena *arena, const char *path, size_t room,
                        gp_error *error);

#endif
