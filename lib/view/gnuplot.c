#include "view/script.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Gnuplot's three streams are files in memory, so that neither side ever waits for the other.
typedef struct {
    FILE *files[3];
} streams;

static void close_streams(streams *opened) {
    for (size_t i = 0; i < 3; i++)
        if (opened->files[i])
            fclose(opened->files[i]);
}

static gp_status cannot(const char *what, int cause, gp_error *error) {
    return GP_FAIL(error, GP_FAILED, "cannot %s: %s", what, strerror(cause));
}

static gp_status open_streams(streams *opened, gp_error *error) {
    for (size_t i = 0; i < 3; i++) {
        const int descriptor = memfd_create("gnuplot", MFD_CLOEXEC);
        opened->files[i] = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
        if (!opened->files[i])
            return cannot("prepare to run gnuplot", errno, error);
    }
    return GP_OK;
}

static gp_status run(bool *succeeded, const streams *opened, gp_error *error) {
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3 && !cause; i++)
        cause = posix_spawn_file_actions_adddup2(&actions, fileno(opened->files[i]), i);
    // The user's start-up file could change the picture, or send it elsewhere.
    char *const arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
    pid_t child = 0;
    if (!cause)
        cause = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause == ENOENT)
        return GP_FAIL(error, GP_FAILED,
                       "gnuplot is not on the PATH; install it (on Debian, gnuplot-nox)");
    if (cause)
        return cannot("run gnuplot", cause, error);
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0)
        if (errno != EINTR)
            return cannot("wait for gnuplot", errno, error);
    *succeeded = WIFEXITED(ending) && WEXITSTATUS(ending) == 0;
    return GP_OK;
}

static gp_status read_back(gp_bytes *content, gp_arena *arena, FILE *file, gp_error *error) {
    const off_t size = lseek(fileno(file), 0, SEEK_END);
    if (size < 0)
        return cannot("read from gnuplot", errno, error);
    *content = (gp_bytes){GP_NEW(arena, char, (size_t)size + 1), (size_t)size};
    GP_TRY(gp_arena_check(arena, error));
    if (pread(fileno(file), content->bytes, content->count, 0) != size)
        return cannot("read from gnuplot", errno, error);
    return GP_OK;
}

// The cause is on the last line; before it gnuplot repeats the command.
static gp_status explain(gp_bytes remarks, gp_error *error) {
    while (remarks.count > 0 && remarks.bytes[remarks.count - 1] == '\n')
        remarks.bytes[--remarks.count] = '\0';
    const char *last = strrchr(remarks.bytes, '\n');
    return GP_FAIL(error, GP_FAILED, "gnuplot failed%s%s", remarks.count ? ": " : "",
                   last ? last + 1 : remarks.bytes);
}

gp_status gp_draw(gp_bytes *picture, const gp_figure *figure, gp_canvas canvas, gp_error *error) {
    GP_TRY(gp_arena_check(figure->arena, error));
    __attribute__((cleanup(close_streams))) streams opened = {0};
    GP_TRY(open_streams(&opened, error));
    FILE *script = opened.files[STDIN_FILENO];
    gp_script_write(script, figure, canvas);
    if (fseek(script, 0, SEEK_SET) != 0 || ferror(script))
        return cannot("write gnuplot's commands", errno, error);

    bool succeeded = false;
    GP_TRY(run(&succeeded, &opened, error));
    GP_TRY(read_back(picture, figure->arena, opened.files[STDOUT_FILENO], error));
    if (picture->bytes[0] == '\f') // gnuplot clears the screen before coloured text
        *picture = (gp_bytes){picture->bytes + 1, picture->count - 1};
    if (succeeded && picture->count > 0)
        return GP_OK;
    gp_bytes remarks;
    GP_TRY(read_back(&remarks, figure->arena, opened.files[STDERR_FILENO], error));
    return explain(remarks, error);
}
