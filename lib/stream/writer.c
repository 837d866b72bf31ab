#include "stream/writer.h"

#include "base/arena.h"
#include "stream/output.h"
#include "stream/text.h"
#include "stream/value.h"

#include <csv.h>
#include <endian.h>
#include <string.h>
#include <zlib.h>

// Blocks end where the rows so far say, however they were handed in, so that the bytes are the
// same for any number of threads.
enum { BLOCK_BYTES = 1 << 18, BLOCKS_A_THREAD = 4, LONGEST_NUMBER = 23 };

// A row waits as its leading text and its numbers.
typedef struct {
    uint32_t text, numbers;
} row_size;

typedef struct {
    row_size *rows;
    char *text;
    double *numbers;
    size_t row_count, text_size, number_count;
} block;

// What one thread turns a block into.
typedef struct {
    gp_arena arena;
    z_stream zlib;
    bool zlib_ready;
    char *text;
    unsigned char *packed;
    size_t text_size, packed_size;
    uLong checksum;
} press;

struct gp_writer {
    gp_arena arena;
    gp_output_file *output;
    gp_pool *pool;
    bool plain, finished;
    block *blocks;
    size_t current, block_count;
    press *presses;
    char *lead; // the cells that begin the next rows
    size_t lead_size;
    uLong checksum, length; // of all text so far
    gp_status status;       // stays set
    gp_error error;
};

static size_t text_bound(const block *rows) {
    return rows->text_size + rows->row_count + rows->number_count * LONGEST_NUMBER;
}

static void format_block(press *into, const block *rows) {
    char *at = into->text;
    const char *text = rows->text;
    const double *number = rows->numbers;
    for (const row_size *row = rows->rows; row < rows->rows + rows->row_count; row++) {
        const char *start = at;
        at = mempcpy(at, text, row->text);
        text += row->text;
        for (uint32_t i = 0; i < row->numbers; i++) {
            at += gp_number_write(at, *number++);
            *at++ = ',';
        }
        at -= at > start; // each cell ended in a comma
        *at++ = '\n';
    }
    into->text_size = (size_t)(at - into->text);
}

// Digits have few repeats worth finding: Huffman codes alone are as small, and many times faster.
static bool compress_block(press *into) {
    enum { FLUSH_BYTES = 16, MEMORY_LEVEL = 8 };
    z_stream *zlib = &into->zlib;
    if (!into->zlib_ready &&
        deflateInit2(zlib, 1, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_HUFFMAN_ONLY) != Z_OK)
        return false;
    into->zlib_ready = true;
    const size_t room = deflateBound(zlib, into->text_size) + FLUSH_BYTES;
    if (!GP_RESERVE(&into->arena, into->packed, room))
        return false;
    zlib->next_in = (Bytef *)into->text;
    zlib->avail_in = (uInt)into->text_size;
    zlib->next_out = into->packed;
    zlib->avail_out = (uInt)room;
    const bool done = deflate(zlib, Z_SYNC_FLUSH) == Z_OK && zlib->avail_out > 0;
    into->packed_size = room - zlib->avail_out;
    into->checksum = crc32_z(0, (Bytef *)into->text, into->text_size);
    return done && deflateReset(zlib) == Z_OK;
}

static void press_block(void *context, size_t item, size_t worker) {
    const gp_writer *writer = context;
    press *into = &writer->presses[worker];
    if (!GP_RESERVE(&into->arena, into->text, text_bound(&writer->blocks[item]) + GP_NUMBER_ROOM))
        return;
    format_block(into, &writer->blocks[item]);
    if (!writer->plain && !compress_block(into))
        into->arena.failed = true;
}

static void send(gp_writer *writer, const void *bytes, size_t count) {
    if (writer->status == GP_OK)
        writer->status = gp_output_write(writer->output, bytes, count, &writer->error);
}

static void send_block(void *context, size_t item, size_t worker) {
    gp_writer *writer = context;
    const press *from = &writer->presses[worker];
    block *rows = &writer->blocks[item];
    rows->row_count = rows->text_size = rows->number_count = 0;
    if (writer->status == GP_OK)
        writer->status = gp_arena_check(&from->arena, &writer->error);
    if (writer->plain) {
        send(writer, from->text, from->text_size);
        return;
    }
    send(writer, from->packed, from->packed_size);
    writer->checksum = crc32_combine(writer->checksum, from->checksum, (z_off_t)from->text_size);
    writer->length += from->text_size;
}

static gp_status outcome(gp_writer *writer, gp_error *error) {
    if (writer->status == GP_OK)
        writer->status = gp_arena_check(&writer->arena, &writer->error);
    if (writer->status != GP_OK)
        *error = writer->error;
    return writer->status;
}

static void flush(gp_writer *writer, size_t count) {
    gp_parallel_ordered(writer->pool, count, press_block, send_block, writer);
    writer->current = 0;
}

static gp_status start(gp_writer *writer, const gp_sink *sink, gp_error *error) {
    // Deflate, no name, no time, from Unix. It goes out at once, so that even a tool that is
    // killed leaves an unfinished stream in a join, and not nothing.
    static const unsigned char GZIP_HEADER[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    writer->pool = sink->pool;
    writer->block_count = BLOCKS_A_THREAD * gp_pool_size(sink->pool);
    writer->blocks = GP_NEW(&writer->arena, block, writer->block_count);
    writer->presses = GP_NEW(&writer->arena, press, gp_pool_size(sink->pool));
    GP_TRY(gp_arena_check(&writer->arena, error));
    GP_TRY(gp_output_open(&writer->output, sink->path, error));
    writer->plain = sink->plain || gp_output_is_terminal(writer->output);
    if (!writer->plain)
        send(writer, GZIP_HEADER, sizeof GZIP_HEADER);
    return outcome(writer, error);
}

gp_status gp_writer_open(gp_writer **writer, const gp_sink *sink, gp_error *error) {
    gp_arena arena = {0};
    gp_writer *made = GP_NEW(&arena, gp_writer, 1);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    made->arena = arena;
    const gp_status status = start(made, sink, error);
    if (status == GP_OK)
        *writer = made;
    else
        gp_writer_close(made);
    return status;
}

// Readers pass over padding, comments and byte-order marks, unless they are quoted.
static bool needs_quotes(const char *cell, size_t length) {
    return length > 0 &&
           (strpbrk(cell, ",;\"\t\r\n") || strchr(" #%\xef", cell[0]) || cell[length - 1] == ' ');
}

static void add_lead(gp_writer *writer, const char *cell) {
    const size_t length = strlen(cell), room = 2 * length + 4;
    if (!GP_RESERVE(&writer->arena, writer->lead, writer->lead_size + room))
        return;
    char *at = writer->lead + writer->lead_size;
    const bool formula = gp_value_is_formula(cell);
    if (needs_quotes(cell, length)) {
        const size_t size = csv_write(at + formula, room - 1, cell, length);
        if (formula)
            memcpy(at, (char[]){'"', '\''}, 2);
        at += formula + size;
    } else {
        *at = '\'';
        at = mempcpy(at + formula, cell, length);
    }
    *at++ = ',';
    writer->lead_size = (size_t)(at - writer->lead);
}

static void add_row(gp_writer *writer, const double *numbers, size_t count) {
    block *rows = &writer->blocks[writer->current];
    if (!GP_RESERVE(&writer->arena, rows->rows, rows->row_count + 1) ||
        !GP_RESERVE(&writer->arena, rows->text, rows->text_size + writer->lead_size) ||
        !GP_RESERVE(&writer->arena, rows->numbers, rows->number_count + count))
        return;
    rows->rows[rows->row_count++] = (row_size){(uint32_t)writer->lead_size, (uint32_t)count};
    if (writer->lead_size)
        memcpy(rows->text + rows->text_size, writer->lead, writer->lead_size);
    if (count)
        memcpy(rows->numbers + rows->number_count, numbers, count * sizeof *numbers);
    rows->text_size += writer->lead_size;
    rows->number_count += count;
    if (text_bound(rows) >= BLOCK_BYTES && ++writer->current == writer->block_count)
        flush(writer, writer->block_count);
}

gp_status gp_writer_cells(gp_writer *writer, const char *const *cells, size_t count,
                          gp_error *error) {
    writer->lead_size = 0;
    for (size_t i = 0; i < count; i++)
        add_lead(writer, cells[i]);
    add_row(writer, NULL, 0);
    return outcome(writer, error);
}

gp_status gp_writer_rows(gp_writer *writer, const char *label, const char *const *stamps,
                         const double *values, size_t rows, size_t columns, gp_error *error) {
    writer->lead_size = 0;
    if (label)
        add_lead(writer, label);
    const size_t label_size = writer->lead_size;
    for (size_t row = 0; row < rows && writer->status == GP_OK; row++) {
        writer->lead_size = label_size;
        if (stamps)
            add_lead(writer, stamps[row]);
        add_row(writer, columns ? values + row * columns : NULL, columns);
    }
    return outcome(writer, error);
}

gp_status gp_writer_finish(gp_writer *writer, gp_error *error) {
    static const unsigned char EMPTY_LAST_BLOCK[] = {3, 0};
    GP_TRY(outcome(writer, error));
    flush(writer, writer->current + (writer->blocks[writer->current].row_count > 0));
    if (!writer->plain) {
        const uint32_t sums[] = {htole32((uint32_t)writer->checksum),
                                 htole32((uint32_t)writer->length)};
        unsigned char trailer[sizeof EMPTY_LAST_BLOCK + sizeof sums];
        memcpy(mempcpy(trailer, EMPTY_LAST_BLOCK, sizeof EMPTY_LAST_BLOCK), sums, sizeof sums);
        send(writer, trailer, sizeof trailer);
    }
    GP_TRY(outcome(writer, error));
    writer->finished = true;
    return gp_output_finish(writer->output, error);
}

void gp_writer_close(gp_writer *writer) {
    if (!writer)
        return;
    if (writer->plain && !writer->finished && !gp_output_is_terminal(writer->output))
        gp_output_write(writer->output, GP_UNFINISHED_LINE, strlen(GP_UNFINISHED_LINE),
                        &writer->error);
    gp_output_close(writer->output);
    for (size_t i = 0; writer->presses && i < writer->block_count / BLOCKS_A_THREAD; i++) {
        if (writer->presses[i].zlib_ready)
            deflateEnd(&writer->presses[i].zlib);
        gp_arena_free(&writer->presses[i].arena);
    }
    gp_arena arena = writer->arena;
    gp_arena_free(&arena);
}
