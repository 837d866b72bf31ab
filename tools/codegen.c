// Writes a model with its weights as C source or as an FMU.
#include "common/tool.h"
#include "export/export.h"
#include "stream/output.h"

#include <string.h>
#include <unistd.h>

static struct {
    bool fmu, header, single, sources_only;
    const char *name, *compiler;
    gp_texts with;
} wish = {.compiler = "cc"};

static const gp_option options[] = {
    {"float", NULL, "compute in float, not double", .flag = &wish.single},
    {"header", NULL, "write only the declarations; implied by -o FILE.h", .flag = &wish.header},
    {"name", "NAME", "the prefix of the C names", .text = &wish.name,
     .otherwise = "the model file's name"},
    {"with", "NAMES", "'let' names to export after the outputs", .names = &wish.with},
    {"fmu", NULL, "write an FMI 2.0 unit; implied by -o FILE.fmu", .flag = &wish.fmu},
    {"compiler", "PROGRAM", "builds the FMU's binary", .text = &wish.compiler},
    {"sources-only", NULL, "pack the FMU without a binary", .flag = &wish.sources_only},
};

static bool has_extension(const char *path, const char *extension) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcmp(dot, extension) == 0;
}

static gp_status choose_kind(gp_export_kind *kind, const char *path, gp_error *error) {
    const bool fmu = wish.fmu || wish.sources_only || has_extension(path, ".fmu");
    const bool header = wish.header || has_extension(path, ".h");
    if (fmu && (header || has_extension(path, ".c")))
        return GP_FAIL(error, GP_BAD_INPUT, "an FMU is a zip archive, not a C file or header");
    if (fmu && !path && isatty(STDOUT_FILENO))
        return GP_FAIL(error, GP_BAD_INPUT, "an FMU is a zip archive; name its file with -o");
    *kind = fmu ? GP_EXPORT_FMU : header ? GP_EXPORT_HEADER : GP_EXPORT_SOURCE;
    return GP_OK;
}

static void note_defaults(const tool_context *context) {
    const gp_model *model = &context->model;
    if (!context->weights_path && model->param_count > 0)
        gp_say(context->log, GP_LOG_NOTE, "without -w, the parameters keep their first guesses");
    for (size_t i = 0; context->weights_path && i < model->param_count; i++)
        if (model->params[i].per_run)
            gp_say(context->log, GP_LOG_NOTE,
                   "'%s' is per run; its mean is exported as the default", model->params[i].name);
}

static gp_status run(tool_context *context, gp_error *error) {
    gp_export_options wanted = {.name = wish.name,
                                .with = wish.with.items,
                                .with_count = wish.with.count,
                                .single = wish.single,
                                .compiler = wish.sources_only ? NULL : wish.compiler};
    gp_weights weights;
    gp_bytes result;
    GP_TRY(choose_kind(&wanted.kind, context->output_path, error));
    GP_TRY(tool_load_weights(&weights, context, error));
    GP_TRY(gp_export(&result, context->arena, &context->model, &weights, &wanted, error));
    note_defaults(context);
    return gp_output_save(context->output_path, result.bytes, result.count, error);
}

int main(int argc, char **argv) {
    const tool self = {
        .name = "codegen",
        .usage = "MODEL [-w WEIGHTS] [-o FILE.c] [--fmu]",
        .summary = "Writes a model with its weights as C99 source, or as an FMI 2.0 unit.",
        .features = TOOL_MODEL | TOOL_WEIGHTS | TOOL_OWN_OUTPUT,
        .options = GP_OPTIONS(options),
        .run = run,
    };
    return tool_main(&self, argc, argv);
}
