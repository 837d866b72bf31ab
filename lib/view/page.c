#include "view/page.h"

#include "view/gnuplot.h"

#include <string.h>

enum { PANEL_WIDTH = 480, PANEL_HEIGHT = 250 };

static const char style[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#22262b;background:#fff;max-width:1040px;"
    "margin:0 auto;padding:8px 16px 48px;overflow-wrap:anywhere}\n"
    "h1{font-size:1.7em;margin-bottom:.2em}\n"
    "h2{margin-top:1.8em;border-bottom:1px solid #c9ced6}\n"
    "h3{margin:1.4em 0 .3em}\n"
    "p{max-width:48em}\n"
    "a,summary{color:#0b63b6}\n"
    "nav{display:flex;flex-wrap:wrap;gap:.2em 1.2em}\n"
    "summary{cursor:pointer;margin:.4em 0}\n"
    "pre{font-size:14px;background:#f4f6f8;padding:12px;overflow-x:auto}\n"
    "pre.command{white-space:pre-wrap}\n"
    ".wide{overflow-x:auto;margin:.6em 0}\n"
    "table{border-collapse:collapse;font-size:15px;font-variant-numeric:tabular-nums;"
    "overflow-wrap:normal}\n"
    "th,td{padding:3px 0 3px 18px;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid #e3e6ea}\n"
    "th:first-child,td:first-child{text-align:left;padding-left:0}\n"
    "thead th{border-color:#8b929c;white-space:normal;vertical-align:bottom}\n"
    "td.words{text-align:left;white-space:normal;min-width:9em}\n"
    ".warning{border-left:4px solid #c8322b;background:#fdf3f2;padding:6px 12px}\n"
    ".aside{color:#59616b;font-size:15px}\n"
    ".panels{display:grid;grid-template-columns:1fr 1fr;gap:8px 12px}\n"
    ".panels img{width:100%;height:auto}\n"
    ".wide img{display:block;max-width:max(100%,var(--least));height:auto}\n"
    "@media(max-width:700px){.panels{grid-template-columns:1fr}"
    "pre{font-size:12px;white-space:pre-wrap}table{font-size:13px}th,td{padding-left:10px}}\n"
    "@media print{nav{display:none}h2,h3{break-after:avoid}pre{white-space:pre-wrap}}\n";

void gp_page_begin(FILE *page, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          page);
    gp_page_text(page, "<title>", title, "</title>\n");
    fprintf(page, "<style>\n%s</style>\n</head>\n<body>\n", style);
    gp_page_text(page, "<h1>", title, "</h1>\n");
}

void gp_page_end(FILE *page) {
    fputs("</body>\n</html>\n", page);
}

void gp_page_text(FILE *page, const char *before, const char *text, const char *after) {
    fputs(before, page);
    for (const char *c = text ? text : ""; *c; c++)
        if (strchr("<>&\"", *c))
            fprintf(page, "&#%d;", *c);
        else
            fputc(*c, page);
    fputs(after, page);
}

void gp_page_number(FILE *page, double value, int digits) {
    if (isnan(value))
        fputs("<td>–</td>", page);
    else
        fprintf(page, "<td>%.*g</td>", digits, value);
}

void gp_page_table(FILE *page, const char *const *columns) {
    fputs("<div class=\"wide\"><table>\n<thead><tr>", page);
    for (; *columns; columns++)
        gp_page_text(page, "<th>", *columns, "</th>");
    fputs("</tr></thead>\n", page);
}

void gp_page_table_end(FILE *page) {
    fputs("</table></div>\n", page);
}

// As an image, an SVG document can neither run anything nor disturb the page's styles.
static void put_image(FILE *page, const char *svg, const char *end, const char *description) {
    gp_page_text(page, "<img alt=\"", description, "\" src=\"data:image/svg+xml,");
    for (const unsigned char *c = (const unsigned char *)svg; c < (const unsigned char *)end; c++)
        if (*c == '\n')
            fputc(' ', page);
        else if (*c >= 0x7f || strchr("\"#%&<>", *c))
            fprintf(page, "%%%02X", *c);
        else if (*c != '\t' || c[-1] > ' ')
            fputc(*c == '\t' ? ' ' : *c, page);
    fputs("\">\n", page);
}

gp_status gp_page_figure(FILE *page, const gp_figure *figure, gp_error *error) {
    if (figure->count == 0)
        return gp_arena_check(figure->arena, error);
    const gp_canvas canvas = figure->matrix
                                 ? (gp_canvas){.format = GP_FORMAT_SVG}
                                 : (gp_canvas){GP_FORMAT_SVG_PANELS, PANEL_WIDTH, PANEL_HEIGHT};
    gp_bytes picture;
    GP_TRY(gp_draw(&picture, figure, canvas, error));
    if (figure->matrix)
        fprintf(page, "<div class=\"wide\" style=\"--least:%zupx\">\n", 90 * figure->columns);
    else
        fputs("<div class=\"panels\">\n", page);
    static const char closing[] = "</svg>";
    const char *svg = picture.bytes;
    for (size_t i = 0; i < figure->count && (svg = strstr(svg, "<svg")); i++) {
        const gp_panel *panel = &figure->panels[i];
        const char *end = strstr(svg, closing);
        if (!end || !gp_panel_is_drawn(panel))
            continue;
        end += sizeof closing - 1;
        put_image(page, svg, end, figure->matrix ? "each pair of variables" : panel->title);
        svg = end;
    }
    fputs("</div>\n", page);
    return GP_OK;
}
