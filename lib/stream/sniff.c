#include "stream/sniff.h"

#include "stream/heading.h"
#include "stream/stamp.h"

#include <stdlib.h>
#include <string.h>

// What a row is made of.
typedef struct {
    size_t count, filled;
    size_t numbers, words, known; // dates are numbers; known words are hinted names
    size_t longest;
    bool numeric_start;
} census;

// A line that may be the header.
typedef struct {
    gp_layout layout;
    census own;
    bool fits;    // the row below has numbers, and its width
    bool certain; // the search can end
} candidate;

static bool is_known(const char *cell, const gp_hints *hints) {
    enum { MOST_HINTS = 256 };
    for (size_t i = 0; i < hints->count && i < MOST_HINTS; i++)
        if (gp_heading_match(cell, hints->names[i]) != GP_MATCH_NONE)
            return true;
    return false;
}

static census take_census(const gp_row *row, const gp_hints *hints) {
    census found = {.count = row->count, .filled = row->filled};
    for (size_t i = 0; i < row->filled; i++) {
        gp_stamp stamp;
        const gp_value_kind kind = gp_stamp_read(&stamp, row->cells[i], '.');
        if (kind == GP_VALUE_NUMBER || kind == GP_VALUE_AMBIGUOUS) {
            found.numeric_start |= found.words == 0;
            found.numbers++;
        } else if (kind == GP_VALUE_WORD) {
            const size_t length = strlen(row->cells[i]);
            found.longest = length > found.longest ? length : found.longest;
            found.known += is_known(row->cells[i], hints);
            found.words++;
        }
    }
    return found;
}

static census next_census(gp_splitter *splitter, gp_lines *lines, const gp_dialect *dialect,
                          const gp_hints *hints) {
    gp_lines start;
    gp_split_content(splitter, lines, &start, dialect);
    return take_census(&splitter->row, hints);
}

// Loggers put a row of units under the names.
static bool looks_like_units(const census *row, const census *header) {
    enum { LONGEST_UNIT = 16 };
    return header->filled > 1 && row->words > 0 && row->numbers == 0 &&
           row->count >= header->filled && row->filled <= header->filled &&
           row->longest <= LONGEST_UNIT && (row->known == 0 || row->known < header->known);
}

static bool fits_under(const census *row, const census *header) {
    return row->numbers > 0 && row->count >= header->filled && row->filled <= header->count;
}

// Looks at the rows below the line that `line->own` describes.
static void judge(candidate *line, gp_splitter *splitter, const gp_hints *hints) {
    const census *own = &line->own;
    const gp_dialect *dialect = &line->layout.dialect;
    const bool commented = dialect->commented;
    gp_lines rest = line->layout.body;
    // A comment is the header only directly above the numbers.
    gp_lines next = rest;
    if (commented && (gp_split(splitter, &next, dialect->separator) != GP_SPLIT_ROW ||
                      splitter->row.filled == 0 || gp_comment_sign(&rest)))
        return;
    census below = next_census(splitter, &rest, dialect, hints);
    if (!commented && looks_like_units(&below, own)) {
        const gp_lines after_units = rest;
        below = next_census(splitter, &rest, dialect, hints);
        if (fits_under(&below, own))
            line->layout.body = after_units;
    }
    line->fits = fits_under(&below, own);
    if (own->known) {
        line->certain =
            line->fits ? own->known > 1 || below.numeric_start : own->known > 1 && !commented;
    } else if (line->fits && below.words == 0 && below.filled <= own->filled) {
        // A title may well have a lone date under it, but not then a wider header.
        line->certain = own->filled > 1 || next_census(splitter, &rest, dialect, hints).filled <= 1;
    }
}

static bool ranks_above(const candidate *a, const candidate *b) {
    // A header that is plausible yields only to a better known one, never to that of a joined
    // stream.
    if (b->fits && b->own.known > 0 && a->own.known <= b->own.known)
        return false;
    if (a->certain != b->certain)
        return a->certain;
    if (a->own.known != b->own.known)
        return a->own.known > b->own.known;
    return a->fits != b->fits ? a->fits : a->own.words > b->own.words;
}

// Whether the search must not pass the line.
static bool is_data(const census *line, const candidate *best, gp_sniff_mode mode) {
    if (mode == GP_SNIFF_TITLED)
        return line->numbers > 1 || line->numeric_start;
    return line->numbers > 1 && (line->words == 0 || best->own.known > 0);
}

static bool is_one_cell(gp_splitter *splitter, gp_lines lines, const char *separators) {
    for (; *separators; separators++) {
        gp_lines rest = lines;
        if (gp_split(splitter, &rest, *separators) == GP_SPLIT_ROW && splitter->row.count > 1)
            return false;
    }
    return true;
}

// Tries the line with each separator, and returns false if it is data.
static bool try_line(candidate *best, gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
                     gp_sniff_mode mode, const char *separators) {
    const size_t sign = gp_comment_sign(&lines);
    lines.at += sign;
    const bool one_cell = is_one_cell(splitter, lines, separators);
    bool data = false;
    for (const char *separator = separators; *separator; separator++) {
        candidate line = {.layout = {.header = lines, .body = lines}};
        const gp_split_result result = gp_split(splitter, &line.layout.body, *separator);
        if (result == GP_SPLIT_TOO_WIDE && !sign)
            return false;
        if (result != GP_SPLIT_ROW || (splitter->row.count == 1 && !one_cell))
            continue;
        line.own = take_census(&splitter->row, hints);
        data |= !sign && is_data(&line.own, best, mode);
        if (line.own.words == 0 || (line.own.numbers > 0 && line.own.known < 2) ||
            (mode != GP_SNIFF_FIRST && line.own.known == 0))
            continue;
        line.layout.dialect = (gp_dialect){
            .separator = *separator,
            .mark = '.',
            .width = line.own.filled,
            .commented = sign > 0,
            .labelled = gp_heading_match(splitter->row.cells[0], "run") != GP_MATCH_NONE};
        judge(&line, splitter, hints);
        if ((line.fits || !sign) && ranks_above(&line, best))
            *best = line;
    }
    return !data;
}

static candidate search(gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
                        gp_sniff_mode mode, const char *separators) {
    candidate best = {0};
    const size_t last = lines.line + (mode == GP_SNIFF_BARE ? 0 : GP_MOST_TITLE_LINES);
    while (lines.at < lines.end && lines.line <= last &&
           try_line(&best, splitter, lines, hints, mode, separators) && !best.certain)
        gp_lines_skip(&lines);
    best.layout.searched = lines.line;
    return best;
}

// Counts the cells that can only have a decimal point, and those that can only have a comma.
static char find_mark(gp_splitter *splitter, gp_lines lines, const gp_dialect *dialect) {
    enum { ENOUGH_VOTES = 64 };
    size_t points = 0, commas = 0;
    gp_lines start;
    while (points + commas < ENOUGH_VOTES &&
           gp_split_content(splitter, &lines, &start, dialect) == GP_SPLIT_ROW &&
           gp_row_has_number(&splitter->row)) {
        for (size_t i = 0; i < splitter->row.filled; i++) {
            const char *cell = splitter->row.cells[i];
            const char *point = strrchr(cell, '.'), *comma = strrchr(cell, ',');
            const bool comma_last = comma && (!point || comma > point);
            gp_number number;
            const gp_value_kind kind = gp_value_read(&number, cell, comma_last ? '.' : ',');
            commas += kind == GP_VALUE_NUMBER && comma_last && comma == strchr(cell, ',');
            points += kind == GP_VALUE_NUMBER && !comma_last && point && point == strchr(cell, '.');
        }
    }
    // Semicolons are what spreadsheets use where the comma is the decimal mark.
    const bool likely = dialect->separator == ';' && points == 0;
    return commas > points || likely ? ',' : '.';
}

bool gp_sniff(gp_layout *layout, gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
              gp_sniff_mode mode) {
    candidate best = search(splitter, lines, hints, mode, ",;\t|");
    if (!best.fits && !best.certain) {
        const candidate spaced = search(splitter, lines, hints, mode, " ");
        if (spaced.fits && spaced.certain && spaced.own.filled > 1)
            best = spaced;
    }
    *layout = best.layout;
    if (best.own.words == 0 || (mode != GP_SNIFF_FIRST && !best.fits && !best.certain))
        return false;
    layout->dialect.mark = find_mark(splitter, layout->body, &layout->dialect);
    return true;
}

gp_status gp_survey_columns(int *balances, gp_lines lines, const gp_dialect *dialect,
                            gp_error *error) {
    enum { DECIDED = 8 };
    const size_t width = dialect->width;
    gp_splitter splitter = {0};
    gp_lines start;
    for (bool open = true; open &&
                           gp_split_content(&splitter, &lines, &start, dialect) == GP_SPLIT_ROW &&
                           gp_row_has_number(&splitter.row);) {
        open = splitter.row.filled < width;
        for (size_t column = 0; column < width && column < splitter.row.filled; column++) {
            if (abs(balances[column]) == DECIDED)
                continue;
            gp_number number;
            const gp_value_kind kind =
                gp_value_read(&number, splitter.row.cells[column], dialect->mark);
            balances[column] += kind == GP_VALUE_WORD ? -1 : kind != GP_VALUE_MISSING;
            open = true;
        }
    }
    const gp_status status = gp_arena_check(&splitter.arena, error);
    gp_splitter_free(&splitter);
    return status;
}
