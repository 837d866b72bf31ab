#include "stream/reader.h"

#include "stream/labels.h"
#include "stream/merge.h"

#include <math.h>
#include <string.h>

enum { PART_VALUES = 1 << 15, PART_ROWS = 1 << 12, PART_TEXT = 1 << 20 };

struct gp_reader {
    gp_arena arena;
    const gp_source *source;
    const gp_columns *wanted;
    gp_feed *feeds;
    size_t feed_count;
    gp_merge merge;         // of the feeds, if there are several
    const gp_feed_row *row; // the next to hand out
    const char *const *names;
    size_t name_count;
    const char **present; // the names that a first header has
    size_t present_count;
    gp_labels labels;
    gp_run part;
    size_t room;
    char *stamp_text;
    size_t stamp_size;
    double latest; // `t` of the row before
    bool started, ended;
};

static gp_status open_feeds(gp_reader *reader, gp_error *error) {
    static const char *const STANDARD_INPUT[] = {"-"};
    const gp_source *source = reader->source;
    const char *const *paths = source->path_count ? source->paths : STANDARD_INPUT;
    const size_t path_count = source->path_count ? source->path_count : 1;
    const size_t count = source->merge ? path_count : 1;
    reader->feeds = GP_NEW(&reader->arena, gp_feed, count);
    GP_TRY(gp_arena_check(&reader->arena, error));
    for (size_t i = 0; i < count; i++) {
        gp_feed *feed = &reader->feeds[reader->feed_count++];
        feed->partial = count > 1;
        GP_TRY(gp_binding_init(&feed->binding, &reader->arena, source, reader->wanted, error));
        GP_TRY(gp_feed_open(feed, paths + i, path_count / count, i == 0 ? source->opened : NULL,
                            error));
    }
    return GP_OK;
}

static gp_status list_present(gp_reader *reader, gp_error *error) {
    for (const gp_feed *feed = reader->feeds; feed < reader->feeds + reader->feed_count; feed++) {
        if (!GP_RESERVE(&reader->arena, reader->present,
                        reader->present_count + feed->binding.count))
            return gp_arena_check(&reader->arena, error);
        for (size_t slot = 0; slot < feed->binding.count; slot++)
            if (feed->binding.columns[slot] != GP_NO_COLUMN)
                reader->present[reader->present_count++] = feed->binding.names[slot];
    }
    return GP_OK;
}

static gp_status start(gp_reader *reader, gp_error *error) {
    GP_TRY(open_feeds(reader, error));
    GP_TRY(list_present(reader, error));
    const gp_feed *first = reader->feeds;
    reader->row = &first->row;
    reader->names = first->binding.names + GP_SLOT_VALUES;
    reader->name_count = first->binding.count - GP_SLOT_VALUES;
    if (reader->feed_count == 1)
        return GP_OK;
    GP_TRY(gp_merge_init(&reader->merge, &reader->arena, reader->feeds, reader->feed_count, error));
    reader->row = &reader->merge.row;
    reader->names = reader->merge.names;
    reader->name_count = reader->merge.name_count;
    if (!reader->wanted->names || !reader->wanted->required)
        return GP_OK;
    for (size_t i = 0; i < reader->name_count; i++)
        if (reader->wanted->required[i] && !gp_reader_has(reader, reader->names[i]))
            return gp_binding_refuse_missing(&first->binding, GP_SLOT_VALUES + i,
                                             gp_scan_file(first->scan), error);
    return GP_OK;
}

gp_status gp_reader_open(gp_reader **reader, const gp_source *source, const gp_columns *columns,
                         gp_error *error) {
    gp_arena arena = {0};
    gp_reader *made = GP_NEW(&arena, gp_reader, 1);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *made = (gp_reader){.arena = arena, .source = source, .wanted = columns};
    const gp_status status = start(made, error);
    if (status == GP_OK)
        *reader = made;
    else
        gp_reader_close(made);
    return status;
}

void gp_reader_close(gp_reader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i < reader->feed_count; i++)
        gp_feed_close(&reader->feeds[i]);
    gp_labels_free(&reader->labels);
    gp_arena arena = reader->arena;
    gp_arena_free(&arena);
}

size_t gp_reader_column_count(const gp_reader *reader) {
    return reader->name_count;
}

const char *gp_reader_column_name(const gp_reader *reader, size_t column) {
    return reader->names[column];
}

bool gp_reader_has(const gp_reader *reader, const char *name) {
    for (size_t i = 0; i < reader->present_count; i++)
        if (strcmp(reader->present[i], name) == 0)
            return true;
    return false;
}

static bool is_renamed(const gp_reader *reader, size_t rename) {
    for (size_t i = 0; i < reader->feed_count; i++)
        if (reader->feeds[i].binding.renamed[rename])
            return true;
    return false;
}

static gp_status advance(gp_reader *reader, gp_error *error) {
    const bool merging = reader->feed_count > 1;
    GP_TRY(merging ? gp_merge_advance(&reader->merge, error)
                   : gp_feed_advance(reader->feeds, error));
    reader->ended = merging ? reader->merge.ended : reader->feeds->ended;
    return GP_OK;
}

static gp_status conclude(const gp_reader *reader, gp_error *error) {
    const gp_source *source = reader->source;
    for (size_t i = 0; i < source->rename_count; i++)
        if (source->renamed)
            source->renamed[i] |= is_renamed(reader, i);
        else if (!is_renamed(reader, i))
            return GP_FAIL(error, GP_BAD_INPUT, "--column %s: %s has no such column",
                           source->renames[i], reader->row->file);
    return GP_OK;
}

gp_status gp_source_check_renames(const gp_source *source, gp_error *error) {
    for (size_t i = 0; i < source->rename_count; i++)
        if (!source->renamed[i])
            return GP_FAIL(error, GP_BAD_INPUT, "--column %s: no file has such a column",
                           source->renames[i]);
    return GP_OK;
}

static gp_status begin_run(gp_reader *reader, gp_error *error) {
    const gp_feed_row *row = reader->row;
    bool again = false;
    const gp_status status = gp_labels_take(&reader->part.label, &again, &reader->labels,
                                            row->label, row->section, error);
    if (status != GP_OK) {
        gp_error_prefix(error, "%s:%zu: ", row->file, row->line);
        return status;
    }
    if (again && gp_binding_ordered(&reader->feeds->binding))
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: run %.80s comes back after another: the rows of a run must be "
                       "together, so sort them by run",
                       row->file, row->line, row->label);
    reader->part.start = row->time;
    reader->part.origin = row->time.seconds.value;
    reader->part.file = row->file;
    reader->latest = -INFINITY;
    return GP_OK;
}

static bool make_room(gp_reader *reader) {
    gp_run *part = &reader->part;
    gp_arena *arena = &reader->arena;
    reader->room = 2 * reader->room + 16;
    return GP_RESERVE(arena, part->t, reader->room) &&
           GP_RESERVE(arena, part->lines, reader->room) &&
           GP_RESERVE(arena, part->values, reader->room * reader->name_count) &&
           (!reader->wanted->stamps || GP_RESERVE(arena, part->stamps, reader->room));
}

static gp_status take_row(gp_reader *reader, gp_error *error) {
    const gp_feed_row *row = reader->row;
    gp_run *part = &reader->part;
    if (part->rows == reader->room && !make_room(reader))
        return gp_arena_check(&reader->arena, error);
    const double t = gp_number_difference(&row->time.seconds, &part->start.seconds);
    if (!(t > reader->latest && t < INFINITY) && gp_binding_ordered(&reader->feeds->binding))
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: t is too far from the run's start to tell it from the row before",
                       row->file, row->line);
    part->t[part->rows] = reader->latest = t;
    part->lines[part->rows] = row->line;
    for (size_t i = 0; i < reader->name_count; i++)
        part->values[part->rows * reader->name_count + i] = row->values[i];
    part->rows++;
    if (!reader->wanted->stamps)
        return GP_OK;
    const size_t size = strlen(row->stamp) + 1;
    if (!GP_RESERVE(&reader->arena, reader->stamp_text, reader->stamp_size + size))
        return gp_arena_check(&reader->arena, error);
    memcpy(reader->stamp_text + reader->stamp_size, row->stamp, size);
    reader->stamp_size += size;
    return GP_OK;
}

static bool part_is_full(const gp_reader *reader) {
    const size_t rows = reader->part.rows;
    return rows == PART_ROWS || rows * reader->name_count >= PART_VALUES ||
           reader->stamp_size >= PART_TEXT;
}

gp_status gp_reader_next(gp_run *part, gp_reader *reader, gp_error *error) {
    gp_run *ours = &reader->part;
    *part = (gp_run){0};
    if (!reader->started)
        GP_TRY(advance(reader, error));
    reader->started = true;
    if (reader->ended)
        return conclude(reader, error);
    ours->rows = reader->stamp_size = 0;
    ours->first = reader->row->first;
    if (ours->first)
        GP_TRY(begin_run(reader, error));
    do {
        GP_TRY(take_row(reader, error));
        GP_TRY(advance(reader, error));
        ours->last = reader->ended || reader->row->first;
    } while (!ours->last && !part_is_full(reader));
    const char *stamp = reader->stamp_text;
    for (size_t row = 0; ours->stamps && row < ours->rows; row++, stamp += strlen(stamp) + 1)
        ours->stamps[row] = stamp;
    *part = *ours;
    return GP_OK;
}
