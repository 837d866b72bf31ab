#include "stream/feed.h"

#include <string.h>

static gp_status begin_section(gp_feed *feed, gp_error *error) {
    const gp_binding *binding = &feed->binding;
    const gp_columns *wanted = binding->wanted;
    const gp_cells *file = gp_scan_file(feed->scan);
    feed->under_header = true;
    feed->row.section++;
    feed->row.file = gp_cells_name(file);
    if (binding->columns[GP_SLOT_TIME] == GP_NO_COLUMN && binding->source->dt == 0 &&
        (!wanted->untimed || feed->partial))
        return gp_binding_refuse_missing(binding, GP_SLOT_TIME, file, error);
    if (!wanted->names || !wanted->required || feed->partial)
        return GP_OK;
    for (size_t i = 0; i < wanted->count; i++)
        if (wanted->required[i] && binding->columns[GP_SLOT_VALUES + i] == GP_NO_COLUMN)
            return gp_binding_refuse_missing(binding, GP_SLOT_VALUES + i, file, error);
    return GP_OK;
}

static gp_status open_next_file(gp_feed *feed, gp_cells *opened, gp_error *error) {
    gp_feed_close(feed);
    feed->path_count--;
    feed->row.line = 0;
    GP_TRY(gp_scan_open(&feed->scan, *feed->paths++, opened, &feed->binding, error));
    return begin_section(feed, error);
}

gp_status gp_feed_open(gp_feed *feed, const char *const *paths, size_t path_count, gp_cells *opened,
                       gp_error *error) {
    feed->paths = paths;
    feed->path_count = path_count;
    return open_next_file(feed, opened, error);
}

void gp_feed_close(gp_feed *feed) {
    gp_scan_close(feed->scan);
    feed->scan = NULL;
}

static void skip_row(gp_feed *feed) {
    feed->rest.rows++;
    feed->rest.values += feed->binding.count - GP_SLOT_VALUES;
    feed->rest.count--;
}

// Goes on, past headers, empty rows and the ends of files, until `rest` starts with a row.
static gp_status find_row(gp_feed *feed, gp_error *error) {
    while (!feed->ended &&
           (feed->rest.count == 0 || feed->rest.rows->header || feed->rest.rows->blank)) {
        if (feed->rest.count > 0) {
            const gp_scanned_row *passed = feed->rest.rows;
            skip_row(feed);
            feed->blank_line = passed->blank ? passed->line : 0;
            if (passed->header)
                GP_TRY(begin_section(feed, error));
            continue;
        }
        GP_TRY(gp_scan_next(&feed->rest, feed->scan, error));
        if (feed->rest.count == 0 && feed->row.line == 0)
            return GP_FAIL(error, GP_BAD_INPUT, "%s has a header but no rows", feed->row.file);
        feed->ended = feed->rest.count == 0 && feed->path_count == 0;
        if (feed->rest.count == 0 && !feed->ended)
            GP_TRY(open_next_file(feed, NULL, error));
    }
    return GP_OK;
}

static gp_status begin_run(gp_feed *feed, const char *label, gp_error *error) {
    if (!GP_RESERVE(feed->binding.arena, feed->label, strlen(label) + 1))
        return gp_arena_check(feed->binding.arena, error);
    feed->row.label = memcpy(feed->label, label, strlen(label) + 1);
    feed->under_header = false;
    feed->counted = 0;
    return GP_OK;
}

// A spacing's multiples go through their text, so that they are the times that a file would give.
static void count_time(gp_stamp *time, gp_feed *feed) {
    const double dt = feed->binding.source->dt, count = (double)feed->counted++;
    *time = (gp_stamp){.seconds.value = dt > 0 ? count * dt : count};
    if (dt == 0 && !feed->binding.wanted->stamps)
        return;
    gp_number_write(feed->made_stamp, time->seconds.value);
    gp_number_read(&time->seconds, feed->made_stamp);
    if (!feed->row.stamp)
        feed->row.stamp = feed->made_stamp;
}

static gp_status check_order(const gp_feed_row *row, const gp_stamp *time, gp_error *error) {
    if (time->clock != row->time.clock)
        return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: t is %s, but %s in the row before", row->file,
                       row->line, gp_clock_name(time->clock), gp_clock_name(row->time.clock));
    if (time->seconds.value > row->time.seconds.value)
        return GP_OK;
    const double step = gp_number_difference(&time->seconds, &row->time.seconds);
    if (step == 0)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: t is the same as in the row before: time must rise within a run",
                       row->file, row->line);
    return step > 0 ? GP_OK
                    : GP_FAIL(error, GP_BAD_INPUT,
                              "%s:%zu: time runs backwards, by %g: if a new run starts here, give "
                              "it its own label in a column named run",
                              row->file, row->line, -step);
}

gp_status gp_feed_advance(gp_feed *feed, gp_error *error) {
    GP_TRY(find_row(feed, error));
    if (feed->ended)
        return GP_OK;
    const gp_scanned_row *next = feed->rest.rows;
    gp_feed_row *row = &feed->row;
    row->values = feed->rest.values;
    row->line = next->line;
    row->stamp = next->stamp;
    row->first = feed->under_header || (next->label && strcmp(next->label, row->label) != 0);
    skip_row(feed);
    if (feed->blank_line && !row->first)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: an empty row may or may not take a step of --dt: delete it, or "
                       "write NaN in it",
                       row->file, feed->blank_line);
    feed->blank_line = 0;
    if (row->first)
        GP_TRY(begin_run(feed, next->label ? next->label : "", error));
    if (feed->binding.columns[GP_SLOT_TIME] == GP_NO_COLUMN) {
        count_time(&row->time, feed);
        return GP_OK;
    }
    if (!row->first && gp_binding_ordered(&feed->binding))
        GP_TRY(check_order(row, &next->time, error));
    row->time = next->time;
    return GP_OK;
}
