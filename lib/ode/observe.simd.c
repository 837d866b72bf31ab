// Computes the observed values, with a row in each lane.
#include "ode/lanes.h"

void GP_KERNEL(gp_observe_rows)(gp_lanes *lanes, gp_row_span span) {
    const gp_system *system = lanes->system;
    const gp_routine *routine = &system->observed;
    const size_t width = system->observed_count;
    const gp_track *loaded[GP_LANES] = {0};
    while (span.count > 0) {
        const size_t busy = span.count < GP_LANES ? span.count : GP_LANES;
        size_t rows[GP_LANES];
        bool changed = false;
        for (size_t lane = 0; lane < busy; lane++) {
            while (span.row == span.track->rows)
                span = (gp_row_span){span.track + 1, 0, span.count};
            if (!loaded[lane] || loaded[lane]->params != span.track->params) {
                gp_lanes_load_params(lanes, lane, span.track);
                changed = true;
            }
            loaded[lane] = span.track;
            rows[lane] = span.row++;
        }
        if (changed)
            gp_lanes_set_up(lanes);
        gp_vec time = {0};
        for (size_t lane = 0; lane < busy; lane++)
            time[lane] = gp_lane_visit_row(lanes, lane, loaded[lane], rows[lane], routine);
        gp_lanes_evaluate(lanes, routine, time);
        for (size_t lane = 0; lane < busy; lane++) {
            double *observed = loaded[lane]->observed + rows[lane] * width;
            for (size_t i = 0; i < width; i++)
                observed[i] = lanes->frame[routine->results[i]][lane];
        }
        span.count -= busy;
    }
}
