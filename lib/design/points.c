#include "design/points.h"

#include "stream/record.h"

gp_status gp_points_read(gp_points *points, gp_arena *arena, const gp_source *source,
                         gp_error *error) {
    gp_record record;
    GP_TRY(gp_record_read(&record, arena, source, &(gp_columns){.untimed = true}, error));
    const size_t d = record.column_count;
    if (d == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no column of numbers besides run and t",
                       record.runs[0].file);
    for (const gp_run *run = record.runs; run < record.runs + record.run_count; run++)
        for (size_t i = 0; i < run->rows * d; i++) {
            if (fabs(run->values[i]) <= GP_LARGEST_COORDINATE)
                continue;
            if (isnan(run->values[i]))
                return GP_FAIL(error, GP_BAD_INPUT,
                               "%s:%zu: %s is empty, and a point needs every coordinate; "
                               "`sample --points` makes points of a simulation",
                               run->file, run->lines[i / d], record.names[i % d]);
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: %s is %g: the limit is %g", run->file,
                           run->lines[i / d], record.names[i % d], run->values[i],
                           GP_LARGEST_COORDINATE);
        }
    *points = (gp_points){record.values, record.rows, d};
    return GP_OK;
}

size_t gp_points_outside(gp_points points) {
    size_t count = 0;
    for (size_t i = 0; i < points.count; i++) {
        bool outside = false;
        for (size_t axis = 0; axis < points.dimensions; axis++)
            outside |= gp_outside_box(points.values[i * points.dimensions + axis]);
        count += outside;
    }
    return count;
}
