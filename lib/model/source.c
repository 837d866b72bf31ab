// The files of a model: reading them, and following includes.
#include "model/hash.h"
#include "model/syntax.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum { READ_BLOCK = 16384 };

typedef struct gp_source_file {
    dev_t device;
    ino_t inode;
    bool open; // its statements are being read
} source_file;

static gp_status cannot_read(const char *path, gp_error *error) {
    return GP_FAIL(error, errno == ENOMEM ? GP_FAILED : GP_BAD_INPUT, "cannot read %s: %s", path,
                   strerror(errno));
}

// Ends the text with a zero byte, and stops early once it is past the limit.
static gp_status read_text(char **text, size_t *length, gp_arena *arena, const char *path,
                           gp_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return cannot_read(path, error);
    while (*length <= GP_MOST_MODEL_BYTES && !feof(file) && !ferror(file) &&
           GP_RESERVE(arena, *text, *length + READ_BLOCK + 1))
        *length += fread(*text + *length, 1, READ_BLOCK, file);
    const gp_status status = ferror(file) ? cannot_read(path, error) : gp_arena_check(arena, error);
    fclose(file);
    return status;
}

static gp_status parse_text(gp_syntax *syntax, const char *path, const char *text, size_t length,
                            gp_error *error) {
    syntax->bytes += length;
    if (syntax->bytes > GP_MOST_MODEL_BYTES)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: the model's text is past the limit of %d MiB",
                       path, GP_MOST_MODEL_BYTES >> 20);
    syntax->model->fingerprint = gp_hash_bytes(syntax->model->fingerprint, text, length);

    struct stat identity = {0};
    stat(path, &identity); // text in memory may have no file
    if (!GP_RESERVE(syntax->arena, syntax->sources, syntax->source_count + 1))
        return gp_arena_check(syntax->arena, error);
    const size_t source = syntax->source_count++;
    syntax->sources[source] = (source_file){identity.st_dev, identity.st_ino, .open = true};

    gp_lexer lexer;
    syntax->depth++;
    GP_TRY(gp_lexer_start(&lexer, path, text, length, error));
    GP_TRY(gp_parse_statements(syntax, &lexer));
    syntax->depth--;
    syntax->sources[source].open = false;
    return GP_OK;
}

// Lists the path, which is in the model's arena, among the model's files unless it is there.
static gp_status list_file(gp_syntax *syntax, const char *path, gp_error *error) {
    gp_model *model = syntax->model;
    if (!GP_RESERVE(syntax->names.arena, model->files, model->file_count + 1))
        return gp_arena_check(syntax->names.arena, error);
    for (size_t i = 0; i < model->file_count; i++)
        if (strcmp(model->files[i], path) == 0)
            return GP_OK;
    model->files[model->file_count++] = path;
    return GP_OK;
}

gp_status gp_syntax_file(const char **path, gp_syntax *syntax, const gp_token *string,
                         gp_error *error) {
    if (string->length == 0)
        return GP_FAIL_AT(error, string->place, "the file's name is empty");
    const char *parent = string->place.file, *slash = strrchr(parent, '/');
    const int folder = slash && string->text[0] != '/' ? (int)(slash - parent) + 1 : 0;
    const char *not_stdin = folder == 0 && string->text[0] == '-' ? "./" : "";
    *path = gp_format(syntax->names.arena, "%s%.*s%.*s", not_stdin, folder, parent, string->length,
                      string->text);
    GP_TRY(list_file(syntax, *path, error));
    if (syntax->model->file_count > GP_MOST_MODEL_FILES)
        return GP_FAIL_AT(error, string->place, "the model is past the limit of %d files",
                          GP_MOST_MODEL_FILES);
    return GP_OK;
}

static gp_status placed(gp_status status, gp_place place, gp_error *error) {
    if (status != GP_OK)
        gp_error_place(error, place);
    return status;
}

gp_status gp_syntax_include(gp_syntax *syntax, const gp_token *string, gp_error *error) {
    const char *path = NULL;
    GP_TRY(gp_syntax_file(&path, syntax, string, error));
    struct stat identity;
    if (stat(path, &identity) != 0)
        return placed(cannot_read(path, error), string->place, error);
    for (size_t i = 0; i < syntax->source_count; i++) {
        const source_file *source = &syntax->sources[i];
        if (source->device != identity.st_dev || source->inode != identity.st_ino)
            continue;
        if (source->open)
            return GP_FAIL_AT(error, string->place, "the includes go in a circle, back to %s",
                              path);
        return GP_OK;
    }
    if (syntax->depth > GP_MOST_INCLUDE_DEPTH)
        return GP_FAIL_AT(error, string->place, "includes are nested past the limit of %d",
                          GP_MOST_INCLUDE_DEPTH);
    char *text = NULL;
    size_t length = 0;
    GP_TRY(placed(read_text(&text, &length, syntax->arena, path, error), string->place, error));
    return parse_text(syntax, path, text, length, error);
}

gp_status gp_syntax_read(gp_syntax *syntax, const char *path, const char *text, size_t length,
                         gp_error *error) {
    syntax->model->path = gp_format(syntax->names.arena, "%s", path);
    GP_TRY(list_file(syntax, syntax->model->path, error));
    char *ended = NULL;
    if (!text) {
        length = 0;
        GP_TRY(read_text(&ended, &length, syntax->arena, path, error));
    } else if (GP_RESERVE(syntax->arena, ended, length + 1)) {
        memcpy(ended, text, length);
    }
    GP_TRY(gp_arena_check(syntax->arena, error));
    return parse_text(syntax, syntax->model->path, ended, length, error);
}
