// Draws figures by running gnuplot.
#ifndef GP_VIEW_GNUPLOT_H
#define GP_VIEW_GNUPLOT_H

#include "base/bytes.h"
#include "view/figure.h"

typedef enum {
    GP_FORMAT_TEXT,
    GP_FORMAT_COLOURED_TEXT,
    GP_FORMAT_PNG,
    GP_FORMAT_SVG,
    GP_FORMAT_SVG_PANELS, // a document for each panel, one after another
} gp_picture_format;

static inline bool gp_format_is_text(gp_picture_format format) {
    return format == GP_FORMAT_TEXT || format == GP_FORMAT_COLOURED_TEXT;
}

typedef struct {
    gp_picture_format format;
    size_t width, height; // in pixels or characters; 0: as suits the figure
} gp_canvas;

// The picture lives in the figure's arena, and a zero byte follows it.
gp_status gp_draw(gp_bytes *picture, const gp_figure *figure, gp_canvas canvas, gp_error *error);

#endif
