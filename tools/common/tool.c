#include "tool.h"

#include "base/bytes.h"
#include "base/version.h"
#include "console.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const tool *tool;
    tool_context context;
    console console;
    gp_options options; // the tool's own, then the common ones
    gp_texts operands, renames;
    size_t threads;
    bool help, version, plain, list_files;
} frame;

static bool takes(const frame *self, unsigned features) {
    return (self->tool->features & features) == features;
}

static bool has_option(gp_options options, const char *name) {
    for (size_t i = 0; i < options.count; i++)
        if (options.rows[i].name && strcmp(options.rows[i].name, name) == 0)
            return true;
    return false;
}

static gp_status gather_options(frame *self, gp_error *error) {
    tool_context *context = &self->context;
    const struct {
        unsigned feature;
        gp_option row;
    } common[] = {
        {TOOL_WEIGHTS,
         {"weights", "FILE", "the model's weights", .letter = 'w', .text = &context->weights_path}},
        {TOOL_INPUT,
         {"column", "NAME=HEADER", "read NAME from the column HEADER", .texts = &self->renames}},
        {TOOL_INPUT,
         {"dt", "H", "seconds between the rows of a file without t", .real = &context->source.dt,
          .positive = true}},
        {TOOL_INPUT,
         {"merge", NULL, "join the files by run and time, as from several loggers",
          .flag = &context->source.merge}},
        {TOOL_CHECKPOINT,
         {"checkpoint", "FILE", "keep the job's state here, and resume from it",
          .text = &context->checkpoint.path}},
        {TOOL_SEED, {"seed", "N", "seed of the random numbers", .seed = &context->seed}},
        {TOOL_THREADS,
         {"threads", "N", "threads to use", .count = &self->threads, .otherwise = "one a core"}},
        {0,
         {"output", "FILE", "write to FILE, which appears only on success", .letter = 'o',
          .text = &context->output_path}},
        {0, {"plain", NULL, "do not compress CSV output", .letter = 'p', .flag = &self->plain}},
        {0, {"quiet", NULL, "print errors only", .letter = 'q', .flag = &self->console.quiet}},
        {TOOL_MODEL,
         {"list-files", NULL, "print the files that the model is made of, and stop",
          .flag = &self->list_files}},
        {0, {"help", NULL, "print this help", .letter = 'h', .flag = &self->help}},
        {0, {"version", NULL, "print the version", .flag = &self->version}},
    };
    const size_t common_count = sizeof common / sizeof *common;
    const gp_options own = self->tool->options;
    gp_option *rows = GP_NEW(context->arena, gp_option, own.count + common_count);
    GP_TRY(gp_arena_check(context->arena, error));
    size_t count = 0;
    for (; count < own.count; count++)
        rows[count] = own.rows[count];
    for (size_t i = 0; i < common_count; i++)
        if (takes(self, common[i].feature) && !has_option(own, common[i].row.name))
            rows[count++] = common[i].row;
    self->options = (gp_options){rows, count};
    return GP_OK;
}

// Written before parsing, while the destinations still hold the defaults.
static const char *write_help(const frame *self) {
    gp_bytes help;
    FILE *file = gp_bytes_open(&help, self->context.arena);
    if (!file)
        return NULL;
    fprintf(file, "Usage: %s %s [OPTION...]\n%s\n\n", program_invocation_short_name,
            self->tool->usage, self->tool->summary);
    gp_options_describe(file, self->options);
    fprintf(file, "\nSee %s(1) and greypipe(7).\n", program_invocation_short_name);
    fclose(file);
    return help.bytes;
}

static gp_status flush_text(gp_error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return GP_OK;
    const int cause = errno;
    return GP_FAIL(error, cause == EPIPE ? GP_CLOSED : GP_FAILED,
                   "cannot write standard output: %s", strerror(cause));
}

static gp_status list_files(frame *self, gp_error *error) {
    if (self->operands.count != 1)
        return GP_FAIL(error, GP_BAD_INPUT, "--list-files takes a model and no other file");
    gp_model *model = &self->context.model;
    GP_TRY(gp_model_load(model, self->context.arena, self->operands.items[0], error));
    for (size_t i = 0; i < model->file_count; i++)
        puts(model->files[i]);
    return flush_text(error);
}

static gp_status open_writer(frame *self, gp_error *error) {
    tool_context *context = &self->context;
    if (context->output_path && strcmp(context->output_path, "-") == 0)
        context->output_path = NULL;
    if (takes(self, TOOL_OWN_OUTPUT))
        return GP_OK;
    const char *suffix = context->output_path ? strrchr(context->output_path, '.') : NULL;
    const bool for_people =
        context->output_path ? suffix && strcasecmp(suffix, ".csv") == 0 : isatty(STDOUT_FILENO);
    const gp_sink sink = {context->output_path, self->plain || for_people, context->pool};
    return gp_writer_open(&context->writer, &sink, error);
}

static gp_status take_operands(frame *self, gp_error *error) {
    tool_context *context = &self->context;
    gp_texts files = self->operands;
    if (takes(self, TOOL_MODEL)) {
        if (files.count == 0)
            return GP_FAIL(error, GP_BAD_INPUT, "no model named; usage: %s %s", self->console.name,
                           self->tool->usage);
        GP_TRY(gp_model_load(&context->model, context->arena, files.items[0], error));
        files = (gp_texts){files.items + 1, files.count - 1};
    }
    if (files.count && !takes(self, TOOL_INPUT))
        return GP_FAIL(error, GP_BAD_INPUT, "unexpected argument '%s'; usage: %s %s",
                       files.items[0], self->console.name, self->tool->usage);
    context->source.paths = files.items;
    context->source.path_count = files.count;
    context->source.renames = self->renames.items;
    context->source.rename_count = self->renames.count;
    context->source.pool = context->pool;
    context->source.log = context->log;
    return GP_OK;
}

static bool is_file(const char *path, const struct stat *file) {
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static bool is_among(const char *const *paths, size_t count, const struct stat *file) {
    for (size_t i = 0; i < count; i++)
        if (is_file(paths[i], file))
            return true;
    return false;
}

// `exempt` holds the features that let this output replace an input of its own kind.
static gp_status check_output(const frame *self, const char *path, unsigned exempt,
                              gp_error *error) {
    const tool_context *context = &self->context;
    struct stat output;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return GP_OK;
    bool read = is_among(context->model.files, context->model.file_count, &output);
    if (!(exempt & TOOL_NEW_WEIGHTS))
        read |= is_file(context->weights_path, &output);
    if (!(exempt & TOOL_IN_PLACE) && takes(self, TOOL_INPUT))
        read |= context->source.path_count
                    ? is_among(context->source.paths, context->source.path_count, &output)
                    : is_file("/dev/stdin", &output);
    for (const gp_option *row = self->options.rows; row < self->options.rows + self->options.count;
         row++)
        read |= row->reads && (row->text ? is_file(*row->text, &output)
                                         : is_among(row->texts->items, row->texts->count, &output));
    return read ? GP_FAIL(error, GP_BAD_INPUT,
                          "writing %s would replace an input; name another file", path)
                : GP_OK;
}

static const char *folder_of(gp_arena *arena, const char *path) {
    return gp_format(arena, "%.*s.", (int)(basename(path) - path), path);
}

// Whether both paths name one regular file, which need not exist yet.
static bool collide(gp_arena *arena, const char *path, const char *other) {
    if (!path || !other)
        return false;
    struct stat found;
    if (stat(path, &found) == 0)
        return S_ISREG(found.st_mode) && is_file(other, &found);
    const char *folder = folder_of(arena, path);
    return strcmp(basename(path), basename(other)) == 0 && folder && stat(folder, &found) == 0 &&
           is_file(folder_of(arena, other), &found);
}

// A slip of the hand must not cost a record, a model or a result.
static gp_status protect_files(const frame *self, gp_error *error) {
    const tool_context *context = &self->context;
    for (size_t i = 0; i < self->options.count; i++) {
        const gp_option *row = &self->options.rows[i];
        if (!row->writes)
            continue;
        GP_TRY(check_output(self, *row->text, 0, error));
        if (collide(context->arena, *row->text, context->output_path))
            return GP_FAIL(error, GP_BAD_INPUT, "--%s and -o both name %s; name another file",
                           row->name, *row->text);
    }
    return check_output(self, context->output_path, self->tool->features, error);
}

static uint64_t job_fingerprint(const frame *self) {
    const uint64_t numbers[] = {self->context.model.fingerprint, self->context.seed};
    uint64_t fingerprint = gp_fingerprint(0, GP_VERSION, sizeof GP_VERSION);
    fingerprint = gp_fingerprint(fingerprint, numbers, sizeof numbers);
    return gp_options_fingerprint(fingerprint, self->tool->options);
}

static gp_status run_job(frame *self, gp_error *error) {
    tool_context *context = &self->context;
    if (takes(self, TOOL_THREADS))
        GP_TRY(gp_pool_create(&context->pool, self->threads, error));
    GP_TRY(open_writer(self, error));
    GP_TRY(take_operands(self, error));
    GP_TRY(protect_files(self, error));
    context->checkpoint.fingerprint = job_fingerprint(self);
    GP_TRY(self->tool->run(context, error));
    GP_TRY(gp_arena_check(context->arena, error));
    console_clear(&self->console);
    GP_TRY(context->writer ? gp_writer_finish(context->writer, error) : flush_text(error));
    gp_checkpoint_remove(&context->checkpoint);
    return GP_OK;
}

static gp_status obey(frame *self, int argc, char **argv, gp_error *error) {
    GP_TRY(gather_options(self, error));
    const char *help = write_help(self);
    GP_TRY(gp_arena_check(self->context.arena, error));
    const gp_status parsed =
        gp_options_parse(&self->operands, self->context.arena, self->options, argc, argv, error);
    if (self->help || self->version) {
        if (self->help)
            fputs(help, stdout);
        else
            printf("%s (greypipe) %s\n", self->tool->name, GP_VERSION);
        return flush_text(error);
    }
    if (self->list_files && (parsed == GP_OK || self->operands.count))
        return list_files(self, error);
    return parsed == GP_OK ? run_job(self, error) : parsed;
}

int tool_main(const tool *self, int argc, char **argv) {
    // A write that fails comes back as an error, so that the output can be cleaned up.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    gp_arena arena = {0};
    frame state = {.tool = self, .console = {.name = self->name}};
    const gp_log log = console_log(&state.console);
    state.context = (tool_context){
        .arena = &arena, .log = &log, .seed = 1, .command = {(const char **)argv, (size_t)argc}};
    gp_error error = {0}, ignored;
    const gp_status status = obey(&state, argc, argv, &error);

    console_clear(&state.console);
    if (status != GP_OK && status != GP_CLOSED) {
        console_print(&state.console, error.message);
        // Joined with other streams, no output at all would pass unnoticed.
        if (!state.context.writer && !state.list_files && !state.help && !state.version)
            open_writer(&state, &ignored);
    }
    gp_writer_close(state.context.writer);
    gp_pool_free(state.context.pool);
    gp_arena_free(&arena);
    return status == GP_CLOSED ? 128 + SIGPIPE : (int)status;
}
