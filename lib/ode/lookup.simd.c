// Multilinear tables. Gathering is slow, so each lane keeps its cell and that cell's corners
// until it leaves them.
#include "ode/execute.h"

static void find_cell(gp_vec *cell, size_t lane, double x, const double *axis, size_t size) {
    size_t index = (size_t)cell[GP_CELL_INDEX][lane];
    while (index > 0 && x < axis[index]) {
        const size_t leap = index / 2;
        index = x < axis[leap] ? leap : index - 1;
    }
    while (index + 2 < size && x >= axis[index + 1]) {
        const size_t leap = (index + size - 1) / 2;
        index = x >= axis[leap] ? leap : index + 1;
    }
    cell[GP_CELL_INDEX][lane] = (double)index;
    cell[GP_CELL_LOW][lane] = axis[index];
    cell[GP_CELL_HIGH][lane] = index + 2 < size ? axis[index + 1] : INFINITY;
    cell[GP_CELL_INVERSE_WIDTH][lane] = 1 / (axis[index + 1] - axis[index]);
}

void gp_table_locate(gp_vec *frame, const gp_site *site, const gp_table *table) {
    const double *axis = table->axes[site->axis];
    const size_t size = table->sizes[site->axis];
    gp_vec *cell = frame + site->first;
    const gp_vec x = frame[site->arguments[0]];
    const gp_vec inside = gp_min(gp_max(x, gp_splat(axis[0])), gp_splat(axis[size - 1]));
    const gp_mask moved = (inside < cell[GP_CELL_LOW]) | (inside >= cell[GP_CELL_HIGH]);
    if (gp_any(moved))
        for (size_t lane = 0; lane < GP_LANES; lane++)
            if (moved[lane])
                find_cell(cell, lane, inside[lane], axis, size);
    cell[GP_CELL_FRACTION] = (inside - cell[GP_CELL_LOW]) * cell[GP_CELL_INVERSE_WIDTH];
    cell[GP_CELL_FRACTION_SLOPE] = gp_select(inside == x, cell[GP_CELL_INVERSE_WIDTH], gp_splat(0));
}

// Bit 0 of a corner's number belongs to the last axis.
static void fetch_corners(gp_vec *kept, gp_vec cell, const gp_table *table) {
    for (size_t lane = 0; lane < GP_LANES; lane++) {
        if (kept[0][lane] == cell[lane])
            continue;
        for (size_t corner = 0; corner < (size_t)1 << table->axis_count; corner++) {
            size_t at = 0;
            for (size_t axis = 0; axis < table->axis_count; axis++)
                at = at * table->sizes[axis] + (corner >> (table->axis_count - 1 - axis) & 1);
            kept[1 + corner][lane] = table->values[(size_t)cell[lane] - 1 + at];
        }
    }
    kept[0] = cell;
}

static inline __attribute__((always_inline)) gp_vec look_up(gp_vec *frame, const gp_site *site,
                                                            const gp_table *table,
                                                            size_t slope_axis, size_t axes,
                                                            gp_vec *blends) {
    gp_vec cell = frame[site->arguments[0] + GP_CELL_INDEX];
    for (size_t axis = 1; axis < axes; axis++)
        cell = cell * (double)table->sizes[axis] + frame[site->arguments[axis] + GP_CELL_INDEX];
    cell += 1; // a fresh frame's 0 means none
    gp_vec *kept = frame + site->first;
    if (gp_any(cell != kept[0]))
        fetch_corners(kept, cell, table);
    const gp_vec *corners = kept + 1;
#pragma GCC unroll 4
    for (size_t axis = 0; axis < axes; axis++) {
        const gp_vec *place = frame + site->arguments[axis];
        const size_t half = (size_t)1 << (axes - 1 - axis);
#pragma GCC unroll 4
        for (size_t i = 0; i < half; i++) {
            const gp_vec rise = corners[half + i] - corners[i];
            blends[i] = axis == slope_axis ? rise * place[GP_CELL_FRACTION_SLOPE]
                                           : corners[i] + rise * place[GP_CELL_FRACTION];
        }
        corners = blends;
    }
    return corners[0];
}

gp_vec gp_table_look_up(gp_vec *frame, const gp_site *site, const gp_table *table,
                        size_t slope_axis) {
    // With a constant number of axes the blends stay in registers.
    gp_vec few[4], many[1 << (GP_MOST_TABLE_AXES - 1)];
    switch (site->count) {
    case 1:
        return look_up(frame, site, table, slope_axis, 1, few);
    case 2:
        return look_up(frame, site, table, slope_axis, 2, few);
    case 3:
        return look_up(frame, site, table, slope_axis, 3, few);
    default:
        return look_up(frame, site, table, slope_axis, site->count, many);
    }
}
