#include "view/trace.h"

enum { VISIBLE_HOLE = 4 }; // bins

gp_trace gp_trace_start(gp_arena *arena, gp_range window, size_t bins) {
    return (gp_trace){
        .arena = arena, .window = window, .bin_width = (window.high - window.low) / (double)bins};
}

static void end_bin(gp_trace *trace) {
    if (!trace->filling)
        return;
    trace->filling = false;
    const bool rising = trace->low.x <= trace->high.x;
    const gp_point first = rising ? trace->low : trace->high;
    const gp_point second = rising ? trace->high : trace->low;
    gp_series_add(&trace->series, trace->arena, first.x, first.y);
    if (second.y != first.y)
        gp_series_add(&trace->series, trace->arena, second.x, second.y);
}

void gp_trace_break(gp_trace *trace) {
    end_bin(trace);
    gp_series *series = &trace->series;
    if (series->count == trace->piece_start)
        return;
    const gp_point last = series->points[series->count - 1];
    // A line through one point would not be seen.
    if (series->count == trace->piece_start + 1)
        gp_series_add(series, trace->arena, last.x + trace->bin_width, last.y);
    gp_series_add(series, trace->arena, last.x, NAN);
    trace->piece_start = series->count;
}

void gp_trace_add(gp_trace *trace, double x, double y) {
    if (x < trace->window.low || x > trace->window.high)
        return;
    if (!isfinite(y)) {
        trace->gaps = trace->lifted = true;
        return;
    }
    if (trace->lifted && x - trace->last_x > VISIBLE_HOLE * trace->bin_width)
        gp_trace_break(trace);
    trace->lifted = false;
    trace->last_x = x;
    trace->seen++;
    trace->squares += y * y;

    const gp_point point = {x, y};
    if (x >= trace->bin_end)
        end_bin(trace);
    if (!trace->filling) {
        const double bin = floor((x - trace->window.low) / trace->bin_width);
        trace->bin_end = trace->window.low + (bin + 1) * trace->bin_width;
        trace->low = trace->high = point;
        trace->filling = true;
    } else if (y < trace->low.y) {
        trace->low = point;
    } else if (y > trace->high.y) {
        trace->high = point;
    }
}
