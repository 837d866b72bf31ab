#include "stream/sniff.h"

#include "stream/heading.h"
#include "stream/stamp.h"

#include <stdlib.h>
#include <string.h>

// Titles come in every shape, tables of settings included. So each line of words is weighed by the
// known names in it and by the rows under it, and the first that is beyond doubt ends the search.
enum { CONVINCING = 2, LONGEST_SETTINGS = 16 };

// What a row is made of.
typedef struct {
    size_t count, filled;
    size_t numbers, dates; // dates are numbers too
    size_t words, known;   // known words are hinted names
    size_t units;          // words such as [m] or m/s, or that repeat their neighbour
    size_t longest;
    bool numeric_start;
} census;

// A line that may be the header.
typedef struct {
    gp_layout layout;
    census own;
    size_t rows, weight; // of the first rows below that fit it
    gp_lines after;      // those rows
    bool certain;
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
            found.dates += stamp.clock != GP_CLOCK_SECONDS;
            found.numbers++;
        } else if (kind == GP_VALUE_WORD) {
            const size_t length = strlen(row->cells[i]);
            found.longest = length > found.longest ? length : found.longest;
            found.known += is_known(row->cells[i], hints);
            found.units += strchr("[(", row->cells[i][0]) || strchr(row->cells[i], '/') ||
                           (i > 0 && strcmp(row->cells[i], row->cells[i - 1]) == 0);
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
           row->longest <= LONGEST_UNIT &&
           (row->known < header->known || (row->known == 0 && row->units > 0));
}

static bool fits_under(const census *row, const census *header) {
    return row->numbers > 0 && row->count >= header->filled && row->filled <= header->count;
}

// How much more a row looks like data than like a setting, such as "Rate,100" or a date.
static size_t weigh(const census *row, const census *header) {
    if (row->numbers == row->dates || row->filled > header->filled)
        return 0;
    if (row->words == 0 && row->numbers > 1)
        return CONVINCING;
    return row->numbers > 1 || row->numeric_start;
}

// A comment is the header only directly above the numbers.
static bool touches_numbers(gp_splitter *splitter, gp_lines below, const candidate *line) {
    if (below.at == below.end || gp_comment_sign(&below) ||
        gp_split(splitter, &below, line->layout.dialect.separator) != GP_SPLIT_ROW)
        return false;
    const census row = take_census(&splitter->row, &(gp_hints){0});
    return fits_under(&row, &line->own) &&
           (line->own.known >= CONVINCING || (row.words == 0 && weigh(&row, &line->own)));
}

// Looks at the rows below the line that `line->own` describes.
static void judge(candidate *line, gp_splitter *splitter, const gp_hints *hints) {
    const census *own = &line->own;
    const gp_dialect *dialect = &line->layout.dialect;
    gp_lines rest = line->layout.body;
    census below = next_census(splitter, &rest, dialect, hints);
    if (looks_like_units(&below, own)) {
        const gp_lines after_units = rest;
        below = next_census(splitter, &rest, dialect, hints);
        if (fits_under(&below, own))
            line->layout.body = after_units;
    }
    // Where the columns' names are known, a short table that has none of them holds settings.
    const bool stranger = own->known == 0 && hints->complete;
    for (line->certain = own->known >= CONVINCING; fits_under(&below, own) && !line->certain;) {
        line->weight += weigh(&below, own);
        line->after = rest;
        // A title that a spreadsheet has padded fits above the rows, but leaves columns unnamed.
        if (++line->rows > LONGEST_SETTINGS)
            line->certain = line->weight > 0 || (!hints->complete && below.filled <= own->filled);
        else
            line->certain = !stranger && line->weight >= CONVINCING;
        below = next_census(splitter, &rest, dialect, hints);
    }
    // A single column with a single row is a title only if something wider follows.
    line->certain |= !stranger && line->weight > 0 && own->filled == 1 && below.filled <= 1;
}

// In falling order of importance.
static size_t rank(const candidate *line) {
    const bool marks[] = {
        line->certain,  line->weight > 0,    line->rows > 0 && line->own.known > 0,
        line->rows > 1, line->own.known > 0, line->rows > 0};
    size_t sum = 0;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        sum = 2 * sum + marks[i];
    return sum * (GP_MOST_COLUMNS + 1) + line->own.words;
}

// A table yields to a better known one, but never to what may be a further stream of its kind.
static bool is_joined_to(const candidate *line, const candidate *earlier) {
    const census *ours = &line->own, *theirs = &earlier->own;
    if (earlier->rows == 0 || earlier->layout.header.line == line->layout.header.line ||
        ours->known > theirs->known)
        return false;
    return theirs->known > 0 ||
           (ours->words == theirs->words && ours->longest == theirs->longest) ||
           (earlier->rows > 1 && ours->filled <= theirs->filled);
}

// Whether the search must not pass the line.
static bool is_data(const census *line, const candidate *best, gp_sniff_mode mode) {
    if (mode == GP_SNIFF_TITLED)
        return line->numbers > 1 || line->numeric_start;
    return line->numbers > 1 && line->numbers > line->dates &&
           (line->words == 0 || (best->own.known > 0 && best->rows == 0));
}

// R's write.table() quotes the names and the rows' numbers, but not the values.
static bool heads_numbered_rows(gp_splitter *splitter, const candidate *line, char separator) {
    const gp_lines below = line->layout.body;
    gp_lines rest = below;
    if (*line->layout.header.at != '"' || gp_split(splitter, &rest, separator) != GP_SPLIT_ROW ||
        *below.at != '"' || splitter->row.count != line->own.count + 1)
        return false;
    size_t quotes = 0;
    for (const char *at = below.at; at < rest.at; at++)
        quotes += *at == '"';
    const char *first = splitter->row.cells[0];
    return quotes < 2 * splitter->row.count && first[0] && !first[strspn(first, "0123456789")];
}

static bool is_one_cell(gp_splitter *splitter, gp_lines lines, const char *separators) {
    for (; *separators; separators++) {
        gp_lines rest = lines;
        if (gp_split(splitter, &rest, *separators) == GP_SPLIT_ROW && splitter->row.count > 1)
            return false;
    }
    return true;
}

// Tries the line with each separator, and returns false if it is data. Moves `next` past
// any table that the line heads.
static bool try_line(candidate *best, gp_lines *next, gp_splitter *splitter, gp_lines lines,
                     const gp_hints *hints, gp_sniff_mode mode, const char *separators) {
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
            .commented = sign > 0,
            .labelled = gp_heading_match(splitter->row.cells[0], "run") != GP_MATCH_NONE};
        line.layout.numbered = heads_numbered_rows(splitter, &line, *separator);
        line.own.count += line.layout.numbered;
        line.layout.dialect.width = line.own.filled += line.layout.numbered;
        if (sign && !touches_numbers(splitter, line.layout.body, &line))
            continue;
        judge(&line, splitter, hints);
        if (!is_joined_to(&line, best) && rank(&line) > rank(best))
            *best = line;
        if (mode == GP_SNIFF_FIRST && line.weight > 0 && line.after.at > next->at)
            *next = line.after;
    }
    return !data;
}

static candidate search(gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
                        gp_sniff_mode mode, const char *separators) {
    candidate best = {0};
    const size_t last = lines.line + (mode == GP_SNIFF_BARE ? 0 : GP_MOST_TITLE_LINES);
    for (gp_lines next = lines; lines.at < lines.end && lines.line <= last; lines = next) {
        gp_lines_skip(&next);
        if (!try_line(&best, &next, splitter, lines, hints, mode, separators) || best.certain)
            break;
    }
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
    if (best.rows == 0 && !best.certain) {
        const candidate spaced = search(splitter, lines, hints, mode, " ");
        if ((spaced.certain || spaced.weight > 0) && spaced.own.filled > 1)
            best = spaced;
    }
    *layout = best.layout;
    if (best.own.words == 0 || (mode != GP_SNIFF_FIRST && best.rows == 0 && !best.certain))
        return false;
    layout->dialect.mark = find_mark(splitter, layout->body, &layout->dialect);
    return true;
}

gp_status gp_survey_columns(int *balances, size_t width, gp_lines lines, const gp_dialect *dialect,
                            gp_error *error) {
    gp_splitter splitter = {0};
    gp_lines start;
    for (bool open = true; open &&
                           gp_split_content(&splitter, &lines, &start, dialect) == GP_SPLIT_ROW &&
                           gp_row_has_number(&splitter.row);) {
        open = splitter.row.filled < width;
        for (size_t column = 0; column < width && column < splitter.row.filled; column++) {
            if (abs(balances[column]) == GP_DECIDED_BALANCE)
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
