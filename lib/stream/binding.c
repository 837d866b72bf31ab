#include "stream/binding.h"

#include "stream/heading.h"
#include "stream/match.h"

#include <string.h>
#include <strings.h>

static gp_status list_hints(gp_binding *binding, gp_error *error) {
    const gp_source *source = binding->source;
    const char **hints =
        GP_NEW(binding->arena, const char *, source->rename_count + binding->count);
    GP_TRY(gp_arena_check(binding->arena, error));
    size_t count = 0;
    for (size_t i = 0; i < source->rename_count; i++)
        if (strchr(source->renames[i], '='))
            hints[count++] = strchr(source->renames[i], '=') + 1;
    for (size_t slot = 0; slot < binding->count; slot++)
        hints[count++] = binding->names[slot];
    binding->hints = (gp_hints){hints, count, binding->count > GP_SLOT_VALUES};
    return GP_OK;
}

static gp_status make_slots(gp_binding *binding, const char *const *names, size_t count,
                            gp_error *error) {
    binding->count = GP_SLOT_VALUES + count;
    binding->names = GP_NEW(binding->arena, const char *, binding->count);
    binding->columns = GP_NEW(binding->arena, size_t, binding->count);
    binding->headings = GP_NEW(binding->arena, const char *, binding->count);
    GP_TRY(gp_arena_check(binding->arena, error));
    binding->names[GP_SLOT_RUN] = "run";
    binding->names[GP_SLOT_TIME] = "t";
    for (size_t i = 0; i < count; i++)
        binding->names[GP_SLOT_VALUES + i] = names[i];
    return list_hints(binding, error);
}

static bool renames(const char *rename, const char *name) {
    const size_t length = strcspn(rename, "=");
    return strncmp(rename, name, length) == 0 && !name[length];
}

static bool renames_any(const char *rename, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (renames(rename, names[i]))
            return true;
    return false;
}

static gp_status check_renames(const gp_binding *binding, gp_error *error) {
    const gp_source *source = binding->source;
    const gp_columns *wanted = binding->wanted;
    for (size_t i = 0; i < source->rename_count; i++) {
        const char *rename = source->renames[i];
        const size_t length = strcspn(rename, "=");
        if (length == 0 || !rename[length] || !rename[length + 1])
            return GP_FAIL(error, GP_BAD_INPUT, "--column %s: write it as NAME=HEADER", rename);
        if (wanted->others && !renames_any(rename, binding->names, binding->count) &&
            !renames_any(rename, wanted->others, wanted->other_count))
            return GP_FAIL(error, GP_BAD_INPUT,
                           "--column %s: the model has no %.*s; write it as NAME=HEADER", rename,
                           (int)length, rename);
    }
    return GP_OK;
}

gp_status gp_binding_init(gp_binding *binding, gp_arena *arena, const gp_source *source,
                          const gp_columns *wanted, gp_error *error) {
    *binding = (gp_binding){.arena = arena,
                            .source = source,
                            .wanted = wanted,
                            .discovering = !wanted->names,
                            .renamed = GP_NEW(arena, bool, source->rename_count)};
    GP_TRY(make_slots(binding, wanted->names, wanted->names ? wanted->count : 0, error));
    return check_renames(binding, error);
}

// A renamed column is `taken`: it no longer goes by its own heading.
static gp_status bind_renames(gp_binding *binding, bool *taken, const gp_row *header,
                              gp_error *error) {
    for (size_t i = 0; i < binding->source->rename_count; i++) {
        const char *rename = binding->source->renames[i];
        size_t column;
        GP_TRY(gp_heading_find(&column, header, strchr(rename, '=') + 1, error));
        if (column == GP_NO_COLUMN)
            continue;
        binding->renamed[i] = taken[column] = true;
        for (size_t slot = 0; slot < binding->count; slot++) {
            size_t *bound = &binding->columns[slot];
            if (!renames(rename, binding->names[slot]))
                continue;
            if (*bound != GP_NO_COLUMN && *bound != column)
                return gp_heading_refuse_twins(header, *bound, column, binding->names[slot], error);
            *bound = column;
        }
    }
    return GP_OK;
}

static bool is_caseless(const gp_binding *binding, const bool *taken, const gp_row *header,
                        size_t slot) {
    const size_t column = binding->columns[slot];
    return column != GP_NO_COLUMN && !taken[column] &&
           gp_heading_match(header->cells[column], binding->names[slot]) == GP_MATCH_CASELESS;
}

// T is as often a temperature. Where no time is needed, it is one only in a header whose other
// names differ in case too.
static void doubt_capital_t(gp_binding *binding, const bool *taken, const gp_row *header) {
    if ((!binding->wanted->untimed && binding->source->dt == 0) ||
        !is_caseless(binding, taken, header, GP_SLOT_TIME))
        return;
    for (size_t slot = 0; slot < binding->count; slot++)
        if (slot != GP_SLOT_TIME && is_caseless(binding, taken, header, slot))
            return;
    binding->columns[GP_SLOT_TIME] = GP_NO_COLUMN;
}

static void remark_on_case(gp_binding *binding, const bool *taken, const gp_cells *file) {
    const gp_row *header = &file->header.row;
    size_t count = 0, last = 0;
    for (size_t slot = GP_SLOT_VALUES; slot < binding->count; slot++)
        if (is_caseless(binding, taken, header, slot)) {
            count++;
            last = slot;
        }
    if (count > 0 && !binding->remarked)
        gp_say(binding->source->log, GP_LOG_NOTE, "%s: reading column '%.80s' as %s%s",
               file->text.name, header->cells[binding->columns[last]], binding->names[last],
               count > 1 ? ", and others likewise" : "");
    binding->remarked |= count > 0;
}

static gp_status match(gp_binding *binding, const gp_cells *file, gp_error *error) {
    const gp_row *header = &file->header.row;
    GP_SCRATCH(scratch);
    bool *taken = GP_NEW(&scratch, bool, header->filled);
    GP_TRY(gp_arena_check(&scratch, error));
    for (size_t slot = 0; slot < binding->count; slot++)
        binding->columns[slot] = GP_NO_COLUMN;
    GP_TRY(bind_renames(binding, taken, header, error));
    GP_TRY(gp_match_names(
        binding->columns, header, taken, (gp_name_list){binding->names, binding->count},
        (gp_name_list){binding->wanted->others, binding->wanted->other_count}, error));
    doubt_capital_t(binding, taken, header);
    remark_on_case(binding, taken, file);
    return GP_OK;
}

// NULL if a renamed column has taken the heading's name.
static const char *name_column(const gp_binding *binding, const char *heading) {
    const char *name = gp_format(binding->arena, "%.*s", (int)gp_heading_stem(heading), heading);
    for (size_t i = 0; i < binding->source->rename_count; i++) {
        const char *rename = binding->source->renames[i];
        const size_t length = strcspn(rename, "=");
        if (gp_heading_match(heading, rename + length + 1) != GP_MATCH_NONE)
            return gp_format(binding->arena, "%.*s", (int)length, rename);
        if (name && binding->renamed[i] && renames(rename, name))
            name = NULL;
    }
    return name;
}

// Takes the names from the numeric columns that have no other meaning.
static gp_status discover(gp_binding *binding, const gp_cells *file, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_row *header = &file->header.row;
    int *balances = GP_NEW(&scratch, int, header->count);
    const char **names = GP_NEW(&scratch, const char *, header->filled);
    GP_TRY(gp_arena_check(&scratch, error));
    GP_TRY(gp_survey_columns(balances, header->count, file->text.lines, &file->dialect, error));
    for (size_t column = header->filled; column < header->count; column++)
        if (balances[column] == GP_DECIDED_BALANCE)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "column %zu holds numbers but has no name: name it, or remove this "
                           "line if it is a title",
                           column + 1);
    GP_TRY(match(binding, file, error));
    size_t count = 0;
    for (size_t column = 0; column < header->filled; column++) {
        const char *heading = header->cells[column];
        if (column == binding->columns[GP_SLOT_RUN] || column == binding->columns[GP_SLOT_TIME] ||
            gp_heading_is_unnamed(heading))
            continue;
        if (balances[column] < 0) {
            gp_say(binding->source->log, GP_LOG_NOTE,
                   "%s: leaving out the column '%.80s', which holds text", file->text.name,
                   heading);
            continue;
        }
        names[count] = name_column(binding, heading);
        count += names[count] != NULL;
    }
    GP_TRY(gp_arena_check(binding->arena, error));
    binding->discovering = false;
    return make_slots(binding, names, count, error);
}

static bool same_unit(const char *a, const char *b) {
    a += strcspn(a, "[(") + 1;
    b += strcspn(b, "[(") + 1;
    return strlen(a) == strlen(b) && strncasecmp(a, b, strlen(a) - 1) == 0;
}

// Nothing converts units, so joined streams must agree on them.
static gp_status check_units(gp_binding *binding, const gp_row *header, gp_error *error) {
    for (size_t slot = GP_SLOT_TIME; slot < binding->count; slot++) {
        if (binding->columns[slot] == GP_NO_COLUMN)
            continue;
        const char *heading = header->cells[binding->columns[slot]];
        const char **first = &binding->headings[slot];
        if (!heading[gp_heading_stem(heading)])
            continue;
        if (!*first)
            *first = gp_format(binding->arena, "%s", heading);
        else if (!same_unit(*first, heading))
            return GP_FAIL(error, GP_BAD_INPUT,
                           "column '%.80s' was '%.80s' before: convert them to one unit", heading,
                           *first);
    }
    return gp_arena_check(binding->arena, error);
}

gp_status gp_bind(gp_binding *binding, const gp_cells *file, gp_error *error) {
    const gp_row *header = &file->header.row;
    gp_status status = binding->discovering ? discover(binding, file, error) : GP_OK;
    if (status == GP_OK)
        status = match(binding, file, error);
    if (status == GP_OK)
        status = check_units(binding, header, error);
    if (status == GP_BAD_INPUT)
        gp_error_prefix(error, "%s:%zu: ", file->text.name, header->line);
    return status;
}

gp_status gp_binding_refuse_missing(const gp_binding *binding, size_t slot, const gp_cells *file,
                                    gp_error *error) {
    enum { LISTED = 12 };
    const gp_row *header = &file->header.row;
    const char *name = binding->names[slot], *sought = name;
    for (size_t i = 0; i < binding->source->rename_count; i++)
        if (renames(binding->source->renames[i], name))
            sought = binding->source->renames[i] + strlen(name) + 1;
    gp_error_set(error, "%s; name its column with --column %s=HEADER%s",
                 header->filled > LISTED ? ", ..." : "", name,
                 slot == GP_SLOT_TIME ? ", or give the rows' spacing with --dt" : "");
    for (size_t column = header->filled < LISTED ? header->filled : LISTED; column-- > 0;)
        gp_error_prefix(error, "%s%.40s", column ? ", " : "", header->cells[column]);
    gp_error_prefix(error, "%s:%zu: no column %s among ", file->text.name, header->line, sought);
    return GP_BAD_INPUT;
}
