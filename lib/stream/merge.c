#include "stream/merge.h"

#include <math.h>
#include <string.h>

typedef struct gp_merge_part {
    size_t *places; // of the feed's values in the merged row
    bool in_run;    // its current row belongs to the merged run
    bool used;      // that row went into the merged row
} part;

static size_t place_name(gp_merge *merge, const char *name) {
    for (size_t place = 0; place < merge->name_count; place++)
        if (strcmp(merge->names[place], name) == 0)
            return place;
    merge->names[merge->name_count] = name;
    return merge->name_count++;
}

gp_status gp_merge_init(gp_merge *merge, gp_arena *arena, gp_feed *feeds, size_t count,
                        gp_error *error) {
    size_t room = 0;
    const char *files = feeds[0].row.file;
    for (size_t i = 0; i < count; i++) {
        room += feeds[i].binding.count;
        if (i > 0 && files)
            files = gp_format(arena, "%s + %s", files, feeds[i].row.file);
    }
    *merge = (gp_merge){.feeds = feeds,
                        .feed_count = count,
                        .names = GP_NEW(arena, const char *, room),
                        .parts = GP_NEW(arena, part, count),
                        .values = GP_NEW(arena, double, room),
                        .row.file = files};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t i = 0; i < count; i++) {
        const gp_binding *binding = &feeds[i].binding;
        size_t *places = GP_NEW(arena, size_t, binding->count);
        GP_TRY(gp_arena_check(arena, error));
        merge->parts[i] = (part){.places = places, .used = true};
        for (size_t k = 0; k + GP_SLOT_VALUES < binding->count; k++) {
            const char *name = binding->names[GP_SLOT_VALUES + k];
            places[k] = binding->wanted->names ? k : place_name(merge, name);
            merge->names[places[k]] = name;
        }
        if (binding->wanted->names)
            merge->name_count = binding->wanted->count;
    }
    return GP_OK;
}

static int compare_runs(const gp_feed_row *a, const gp_feed_row *b) {
    return a->section != b->section ? (a->section < b->section ? -1 : 1)
                                    : strverscmp(a->label, b->label);
}

// A logger may have missed a run, so the earliest label goes first.
static gp_status begin_run(gp_merge *merge, gp_error *error) {
    const gp_feed_row *first = NULL;
    for (const gp_feed *feed = merge->feeds; feed < merge->feeds + merge->feed_count; feed++) {
        if (feed->ended)
            continue;
        if (first && !first->label[0] != !feed->row.label[0])
            return GP_FAIL(error, GP_BAD_INPUT,
                           "only one of %s and %s labels its runs, so they cannot be merged",
                           first->file, feed->row.file);
        if (!first || compare_runs(&feed->row, first) < 0)
            first = &feed->row;
    }
    merge->ended = !first;
    for (size_t i = 0; first && i < merge->feed_count; i++)
        merge->parts[i].in_run =
            !merge->feeds[i].ended && compare_runs(&merge->feeds[i].row, first) == 0;
    return GP_OK;
}

// Marks the feeds whose rows come next, and takes all but the values from the first of them.
static gp_status find_earliest(gp_merge *merge, gp_error *error) {
    const gp_feed_row *earliest = NULL;
    for (size_t i = 0; i < merge->feed_count; i++) {
        const gp_feed_row *row = &merge->feeds[i].row;
        if (!merge->parts[i].in_run)
            continue;
        if (earliest && earliest->time.clock != row->time.clock)
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: t is %s, but %s in %s", row->file,
                           row->line, gp_clock_name(row->time.clock),
                           gp_clock_name(earliest->time.clock), earliest->file);
        const double lead =
            earliest ? gp_number_difference(&earliest->time.seconds, &row->time.seconds) : 1;
        for (size_t k = 0; lead > 0 && k < i; k++)
            merge->parts[k].used = false;
        merge->parts[i].used = lead >= 0;
        if (lead > 0)
            earliest = row;
    }
    if (earliest)
        merge->row = (gp_feed_row){.time = earliest->time,
                                   .stamp = earliest->stamp,
                                   .values = merge->values,
                                   .file = merge->row.file,
                                   .line = earliest->line,
                                   .label = earliest->label,
                                   .section = earliest->section,
                                   .first = merge->row.first};
    return GP_OK;
}

static gp_status take_values(gp_merge *merge, const gp_feed *feed, const size_t *places,
                             gp_error *error) {
    for (size_t k = 0; k + GP_SLOT_VALUES < feed->binding.count; k++) {
        double *merged = &merge->values[places[k]];
        const double value = feed->row.values[k];
        if (isnan(*merged))
            *merged = value;
        else if (!isnan(value) && value != *merged)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s:%zu: %s is %.15g, but %.15g at the same time in an earlier file",
                           feed->row.file, feed->row.line, merge->names[places[k]], value, *merged);
    }
    return GP_OK;
}

gp_status gp_merge_advance(gp_merge *merge, gp_error *error) {
    merge->row.first = true;
    for (size_t i = 0; i < merge->feed_count; i++) {
        gp_feed *feed = &merge->feeds[i];
        part *state = &merge->parts[i];
        if (state->used) {
            GP_TRY(gp_feed_advance(feed, error));
            state->in_run &= !feed->ended && !feed->row.first;
        }
        state->used = false;
        merge->row.first &= !state->in_run;
    }
    if (merge->row.first)
        GP_TRY(begin_run(merge, error));
    GP_TRY(find_earliest(merge, error));
    for (size_t place = 0; place < merge->name_count; place++)
        merge->values[place] = NAN;
    for (size_t i = 0; i < merge->feed_count; i++)
        if (merge->parts[i].used)
            GP_TRY(take_values(merge, &merge->feeds[i], merge->parts[i].places, error));
    return GP_OK;
}
