#include "stream/output.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_DRAFT_NAMES = 1000 };

struct gp_output_file {
    gp_arena arena;
    const char *name; // for messages
    int descriptor;
    const char *target; // the file to replace; NULL when writing in place
    const char *folder; // the target's, with its last slash
    const char *draft;  // the unfinished file's name, once it has one
};

static gp_status refuse(const gp_output_file *output, gp_status status, gp_error *error) {
    GP_TRY(gp_arena_check(&output->arena, error));
    if (errno == EPIPE)
        status = GP_CLOSED;
    else if (errno == ENOSPC || errno == EDQUOT)
        status = GP_FAILED;
    return GP_FAIL(error, status, "cannot write %s: %s", output->name, strerror(errno));
}

// Follows links to the file that they name, which need not exist. Leaves no target at a link such
// as /dev/stdout, which stands for an open descriptor.
static bool find_target(gp_output_file *output, const char *path) {
    for (int links = 0; path && links < MOST_LINKS; links++) {
        const char *slash = strrchr(path, '/');
        output->folder =
            slash ? gp_format(&output->arena, "%.*s", (int)(slash - path) + 1, path) : "./";
        if (!output->folder)
            return false;
        char link[PATH_MAX] = {0};
        if (readlink(path, link, sizeof link - 1) < 0) {
            output->target = path;
            return errno == EINVAL || errno == ENOENT;
        }
        struct statfs system;
        if (statfs(output->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return true;
        path = gp_format(&output->arena, "%s%s", link[0] == '/' ? "" : output->folder, link);
    }
    errno = ELOOP;
    return false;
}

// Gives the draft a free name beside the target, creating it if it is not yet open.
static bool name_draft(gp_output_file *output) {
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", output->descriptor);
    for (int attempt = 0; attempt < MOST_DRAFT_NAMES; attempt++) {
        const char *name =
            gp_format(&output->arena, "%s.greypipe-%d-%d", output->folder, getpid(), attempt);
        if (!name)
            return false;
        int result;
        if (output->descriptor < 0)
            result = output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else
            result = linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
        if (result >= 0)
            output->draft = name;
        if (result >= 0 || errno != EEXIST)
            break;
    }
    return output->draft != NULL;
}

// A draft without a name vanishes even when we are killed. It takes /proc to name it later.
static bool open_draft(gp_output_file *output) {
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = open(output->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    return output->descriptor >= 0 || name_draft(output);
}

static bool same_as_standard_output(const struct stat *file) {
    struct stat ours;
    return fstat(STDOUT_FILENO, &ours) == 0 && ours.st_dev == file->st_dev &&
           ours.st_ino == file->st_ino;
}

static bool open_standard_output(gp_output_file *output) {
    output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return output->descriptor >= 0;
}

static bool open_path(gp_output_file *output, const char *path) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!path[0] || !find_target(output, path))
        return false;
    if (exists && !output->target && same_as_standard_output(&old))
        return open_standard_output(output);
    if (!output->target || (exists && !S_ISREG(old.st_mode))) {
        output->target = NULL;
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        return output->descriptor >= 0;
    }
    if ((exists && access(path, W_OK) != 0) || !open_draft(output))
        return false;
    // Some file systems have no permissions to keep.
    if (exists)
        (void)fchmod(output->descriptor, old.st_mode & ACCESSPERMS);
    return true;
}

gp_status gp_output_open(gp_output_file **output, const char *path, gp_error *error) {
    gp_arena arena = {0};
    gp_output_file *made = GP_NEW(&arena, gp_output_file, 1);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *made = (gp_output_file){.arena = arena, .name = "standard output", .descriptor = -1};
    bool opened;
    if (path && strcmp(path, "-") != 0) {
        made->name = gp_format(&made->arena, "%s", path);
        opened = made->name && open_path(made, made->name);
    } else {
        opened = open_standard_output(made);
    }
    if (!opened) {
        const gp_status status = refuse(made, GP_BAD_INPUT, error);
        gp_output_close(made);
        return status;
    }
    *output = made;
    return GP_OK;
}

gp_status gp_output_write(gp_output_file *output, const void *bytes, size_t count,
                          gp_error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(output->descriptor, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return refuse(output, GP_FAILED, error);
    }
    return GP_OK;
}

bool gp_output_is_terminal(const gp_output_file *output) {
    return isatty(output->descriptor);
}

gp_status gp_output_finish(gp_output_file *output, gp_error *error) {
    if (output->target && !output->draft && !name_draft(output))
        return refuse(output, GP_FAILED, error);
    // A network file system may report a full disk only now.
    const int closed = close(output->descriptor);
    output->descriptor = -1;
    if (closed != 0 || (output->target && rename(output->draft, output->target) != 0))
        return refuse(output, GP_FAILED, error);
    output->draft = NULL;
    return GP_OK;
}

void gp_output_close(gp_output_file *output) {
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->draft)
        unlink(output->draft);
    gp_arena arena = output->arena;
    gp_arena_free(&arena);
}

gp_status gp_output_save(const char *path, const void *bytes, size_t count, gp_error *error) {
    gp_output_file *output = NULL;
    GP_TRY(gp_output_open(&output, path, error));
    gp_status status = gp_output_write(output, bytes, count, error);
    if (status == GP_OK)
        status = gp_output_finish(output, error);
    gp_output_close(output);
    return status;
}
