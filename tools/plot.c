#include "common/tool.h"
#include "stream/output.h"
#include "view/gnuplot.h"
#include "view/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BY_SUFFIX = 3, LARGEST_SIDE = 10000 };

static const char *const kinds[] = {"auto", "trajectory", "coverage", "function", "path", NULL};
static const char *const formats[] = {"svg", "png", "txt", NULL};

static struct {
    gp_chart kind;
    unsigned format;
    gp_texts only, runs;
    gp_range times;
    const char *model, *title;
    size_t width, height;
} wish = {.format = BY_SUFFIX, .times = {NAN, NAN}};

static const gp_option options[] = {
    {"kind", NULL, "what to draw", .choice = &wish.kind, .choices = kinds},
    {"only", "NAMES", "the columns to draw", .names = &wish.only},
    {"run", "LABELS", "the runs to draw", .names = &wish.runs},
    {"from", "T", "where the time axis begins", .real = &wish.times.low},
    {"to", "T", "where the time axis ends", .real = &wish.times.high},
    {"model", "MODEL", "draw this model's limits and noise levels", .letter = 'm',
     .text = &wish.model, .reads = true},
    {"title", "TEXT", "a heading for the picture", .text = &wish.title},
    {"format", NULL, "the kind of file", .choice = &wish.format, .choices = formats,
     .otherwise = "by the ending of -o, else txt"},
    {"width", "N", "in pixels or characters", .count = &wish.width, .positive = true,
     .most = LARGEST_SIDE, .otherwise = "to suit"},
    {"height", "N", "in pixels or characters", .count = &wish.height, .positive = true,
     .most = LARGEST_SIDE, .otherwise = "to suit"},
};

static gp_status choose_canvas(gp_canvas *canvas, const char *path, gp_error *error) {
    static const gp_picture_format meanings[] = {GP_FORMAT_SVG, GP_FORMAT_PNG, GP_FORMAT_TEXT};
    const char *suffix = path ? strrchr(path, '.') : ".txt";
    unsigned format = wish.format;
    for (unsigned i = 0; formats[i] && suffix && wish.format == BY_SUFFIX; i++)
        if (strcasecmp(suffix + 1, formats[i]) == 0)
            format = i;
    if (format == BY_SUFFIX)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s: end the name with .svg, .png or .txt, or give --format", path);
    *canvas = (gp_canvas){meanings[format], wish.width, wish.height};
    struct winsize window;
    if (path || canvas->format != GP_FORMAT_TEXT || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
        return GP_OK;
    if (!getenv("NO_COLOR"))
        canvas->format = GP_FORMAT_COLOURED_TEXT;
    if (!canvas->width && window.ws_col > 1)
        canvas->width = window.ws_col - 1;
    return GP_OK;
}

static gp_status run(tool_context *context, gp_error *error) {
    gp_canvas canvas;
    GP_TRY(choose_canvas(&canvas, context->output_path, error));
    if (wish.model)
        GP_TRY(gp_model_load(&context->model, context->arena, wish.model, error));
    const gp_survey survey = {
        .chart = wish.kind,
        .source = context->source,
        .runs = wish.runs.items,
        .run_count = wish.runs.count,
        .subject = {.names = wish.only.items,
                    .name_count = wish.only.count,
                    .model = wish.model ? &context->model : NULL,
                    .times = wish.times},
    };
    gp_figure figure = {.arena = context->arena,
                        .log = context->log,
                        .detail =
                            gp_format_is_text(canvas.format) ? GP_DETAIL_COARSE : GP_DETAIL_FULL,
                        .title = wish.title};
    GP_TRY(gp_survey_chart(&figure, &survey, error));
    gp_bytes picture;
    GP_TRY(gp_draw(&picture, &figure, canvas, error));
    return gp_output_save(context->output_path, picture.bytes, picture.count, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "plot",
        .usage = "[FILE...] [-o FILE.svg|png]",
        .summary = "Draws trajectories, coverage, a learned function or the homotopy's path.\n"
                   "Files after the first are drawn over it: predictions, or the data behind a "
                   "function.",
        .features = TOOL_INPUT | TOOL_THREADS | TOOL_OWN_OUTPUT,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
