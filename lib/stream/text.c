#include "stream/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { GZIP_FIRST_BYTE = 0x1f, GZIP_WINDOW = 16 + MAX_WBITS, CANCEL = 0x18, PIPE_BYTES = 1 << 20 };

typedef struct gp_inflow {
    int descriptor;
    z_stream zlib; // its input fields serve plain text too
    bool zlib_ready, in_gzip;
    unsigned char raw[1 << 16];
} gp_inflow;

gp_status gp_text_open(gp_text *text, const char *path, gp_error *error) {
    const bool standard = strcmp(path, "-") == 0;
    *text = (gp_text){.name = standard ? "standard input" : path, .lines.line = 1};
    gp_inflow *inflow = text->inflow = malloc(sizeof *inflow);
    if (!inflow)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    memset(inflow, 0, offsetof(gp_inflow, raw));
    inflow->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                  : open(path, O_RDONLY | O_CLOEXEC);
    if (inflow->descriptor < 0)
        return GP_FAIL(error, GP_BAD_INPUT, "cannot read %s: %s", text->name, strerror(errno));
    // A larger pipe lets the stage before us work on while we compute. Files refuse, harmlessly.
    (void)fcntl(inflow->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    return GP_OK;
}

void gp_text_close(gp_text *text) {
    if (text->inflow && text->inflow->zlib_ready)
        inflateEnd(&text->inflow->zlib);
    if (text->inflow && text->inflow->descriptor >= 0)
        close(text->inflow->descriptor);
    free(text->inflow);
    free(text->buffer);
    *text = (gp_text){0};
}

static gp_status refuse(const gp_text *text, const char *place, const char *cause,
                        gp_error *error) {
    size_t line = text->lines.line;
    for (const char *at = text->lines.at; at < place; at++)
        line += *at == '\n';
    return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: %s", text->name, line, cause);
}

static gp_status read_raw(const gp_text *text, gp_error *error) {
    gp_inflow *inflow = text->inflow;
    ssize_t count;
    while ((count = read(inflow->descriptor, inflow->raw, sizeof inflow->raw)) < 0) {
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = inflow->descriptor, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return GP_FAIL(error, GP_BAD_INPUT, "cannot read %s: %s", text->name, strerror(errno));
    }
    inflow->zlib.next_in = inflow->raw;
    inflow->zlib.avail_in = (uInt)count;
    return GP_OK;
}

// Copies up to the next gzip member.
static void copy_plain(gp_text *text, size_t most) {
    z_stream *zlib = &text->inflow->zlib;
    size_t count = zlib->avail_in < most ? zlib->avail_in : most;
    const unsigned char *gzip = memchr(zlib->next_in, GZIP_FIRST_BYTE, count);
    if (gzip)
        count = (size_t)(gzip - zlib->next_in);
    memcpy(text->buffer + text->size, zlib->next_in, count);
    text->size += count;
    zlib->next_in += count;
    zlib->avail_in -= (uInt)count;
    text->inflow->in_gzip = gzip != NULL;
}

static gp_status inflate_some(gp_text *text, size_t most, gp_error *error) {
    gp_inflow *inflow = text->inflow;
    if (!inflow->zlib_ready && inflateInit2(&inflow->zlib, GZIP_WINDOW) != Z_OK)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    inflow->zlib_ready = true;
    inflow->zlib.next_out = (Bytef *)text->buffer + text->size;
    inflow->zlib.avail_out = (uInt)most;
    const int result = inflate(&inflow->zlib, Z_NO_FLUSH);
    text->size += most - inflow->zlib.avail_out;
    if (result == Z_MEM_ERROR)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    if (result == Z_STREAM_END) {
        inflow->in_gzip = false;
        inflateReset(&inflow->zlib);
    } else if (result != Z_OK) {
        return refuse(text, text->buffer + text->size,
                      "the gzip stream is damaged, or an unfinished one was joined to another",
                      error);
    }
    return GP_OK;
}

// Checks the new bytes, makes a lone carriage return a line feed, and adds the whole lines.
static gp_status admit(gp_text *text, gp_error *error) {
    char *from = text->buffer + text->checked, *end = text->buffer + text->size;
    const char *bad = memchr(from, '\0', (size_t)(end - from));
    if (bad)
        return refuse(text, bad,
                      "the encoding is UTF-16, or this is not text: save it as CSV in UTF-8",
                      error);
    bad = memchr(from, CANCEL, (size_t)(end - from));
    if (bad)
        return refuse(text, bad, "the stream is unfinished: the tool that wrote it failed", error);
    end -= end > from && end[-1] == '\r';
    for (char *at = from; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        if (at[1] != '\n')
            *at = '\n';
    text->checked = (size_t)(end - text->buffer);
    const char *first = memchr(from, '\n', (size_t)(end - from));
    if ((first ? first : end) - text->lines.end > GP_MOST_ROW_BYTES)
        return refuse(text, text->lines.end, "the line is longer than the limit of 4 MiB", error);
    if (first)
        text->lines.end = (const char *)memrchr(from, '\n', (size_t)(end - from)) + 1;
    return GP_OK;
}

static gp_status reach_end(gp_text *text, gp_error *error) {
    if (text->inflow->in_gzip)
        return refuse(
            text, text->buffer + text->size,
            "the gzip stream is cut off: the tool that wrote it failed, or the copy is incomplete",
            error);
    if (text->buffer + text->size > text->lines.end)
        text->buffer[text->size++] = '\n';
    text->ended = true;
    return GP_OK;
}

gp_status gp_text_reserve(gp_text *text, size_t bytes, gp_error *error) {
    if (text->buffer && text->size + bytes < text->room)
        return GP_OK;
    size_t whole = 0;
    if (text->buffer) {
        const size_t used = (size_t)(text->lines.at - text->buffer);
        whole = (size_t)(text->lines.end - text->lines.at);
        text->size -= used;
        text->checked -= used;
        memmove(text->buffer, text->lines.at, text->size);
    }
    const size_t needed = text->size + bytes + 1; // the last line may lack its line feed
    char *buffer = needed > text->room ? realloc(text->buffer, 2 * needed) : text->buffer;
    if (!buffer)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    if (needed > text->room)
        text->room = 2 * needed;
    text->lines.at = text->buffer = buffer;
    text->lines.end = buffer + whole;
    return GP_OK;
}

gp_status gp_text_extend(gp_text *text, size_t bytes, gp_error *error) {
    enum { PIECE = 1 << 18 }; // stays in the cache until it has been checked
    const gp_inflow *inflow = text->inflow;
    for (const size_t goal = text->size + bytes; text->size < goal && !text->ended;) {
        const size_t most = goal - text->size < PIECE ? goal - text->size : PIECE;
        if (inflow->zlib.avail_in == 0)
            GP_TRY(read_raw(text, error));
        if (inflow->zlib.avail_in == 0)
            GP_TRY(reach_end(text, error));
        else if (inflow->in_gzip)
            GP_TRY(inflate_some(text, most, error));
        else
            copy_plain(text, most);
        GP_TRY(admit(text, error));
    }
    return GP_OK;
}

gp_status gp_text_want(gp_text *text, size_t bytes, gp_error *error) {
    while (!text->ended && (!text->buffer || (size_t)(text->lines.end - text->lines.at) < bytes)) {
        GP_TRY(gp_text_reserve(text, bytes, error));
        GP_TRY(gp_text_extend(text, bytes, error));
    }
    return GP_OK;
}
