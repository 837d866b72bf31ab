// Any file is refused by name, or gives a full grid of finite numbers on rising axes.
#include "model/table.h"
#include "folder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    GP_SCRATCH(arena);
    gp_table table;
    gp_error error;
    const gp_status status =
        gp_table_read(&table, &arena, save("table", data, size), GP_MOST_TABLE_POINTS, &error);
    if (status != GP_OK) {
        require_refusal(status, &error);
        return 0;
    }
    for (size_t axis = 0; axis < table.axis_count; axis++) {
        REQUIRE(table.sizes[axis] >= 2);
        for (size_t i = 1; i < table.sizes[axis]; i++)
            REQUIRE(table.axes[axis][i] > table.axes[axis][i - 1]);
    }
    for (size_t i = 0; i < gp_table_points(&table); i++)
        REQUIRE(isfinite(table.values[i]));
    return 0;
}
