#include "base/options.h"

#include "base/checkpoint.h"
#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// What getopt_long() returns for an operand, and for the first row's long name.
enum { OPERAND = 1, FIRST_ROW = 256 };

gp_status gp_parse_real(double *value, const char *text, gp_error *error) {
    char *end = NULL;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return GP_FAIL(error, GP_BAD_INPUT, "'%s' is not a number%s", text,
                       *end == ',' ? "; write one number, with a decimal point" : "");
    return GP_OK;
}

static gp_status check_limits(double value, const gp_option *row, gp_error *error) {
    if (row->positive && value <= 0)
        return GP_FAIL(error, GP_BAD_INPUT, "must be above 0, not %.15g", value);
    if (row->not_negative && value < 0)
        return GP_FAIL(error, GP_BAD_INPUT, "must be 0 or more, not %.15g", value);
    if (row->most != 0 && value > row->most)
        return GP_FAIL(error, GP_BAD_INPUT, "must be at most %.15g, not %.15g", row->most, value);
    return GP_OK;
}

static gp_status parse_real(double *value, const gp_option *row, const char *text,
                            gp_error *error) {
    GP_TRY(gp_parse_real(value, text, error));
    return check_limits(*value, row, error);
}

static gp_status parse_whole(uint64_t *value, const gp_option *row, const char *text,
                             gp_error *error) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end)
        return GP_FAIL(error, GP_BAD_INPUT, "'%s' is not a whole number of %d or more", text,
                       row->positive);
    if (errno == ERANGE || (row->count && *value > PTRDIFF_MAX))
        return GP_FAIL(error, GP_BAD_INPUT, "%s is too large", text);
    return check_limits((double)*value, row, error);
}

static gp_status parse_count(const gp_option *row, const char *text, gp_error *error) {
    uint64_t value = SIZE_MAX;
    if (!row->unlimited || strcmp(text, row->unlimited) != 0)
        GP_TRY(parse_whole(&value, row, text, error));
    *row->count = (size_t)value;
    return GP_OK;
}

static gp_status parse_choice(const gp_option *row, gp_arena *arena, const char *text,
                              gp_error *error) {
    const char *known = "";
    for (unsigned i = 0; row->choices[i]; i++) {
        if (strcmp(text, row->choices[i]) == 0) {
            *row->choice = i;
            return GP_OK;
        }
        known = gp_format(arena, "%s%s%s", known, i ? ", " : "", row->choices[i]);
        GP_TRY(gp_arena_check(arena, error));
    }
    return GP_FAIL(error, GP_BAD_INPUT, "'%s' is not one of %s", text, known);
}

static gp_status add_text(gp_texts *list, gp_arena *arena, const char *text, gp_error *error) {
    if (GP_RESERVE(arena, list->items, list->count + 1))
        list->items[list->count++] = text;
    return gp_arena_check(arena, error);
}

static gp_status add_real(gp_reals *list, gp_arena *arena, const gp_option *row, const char *text,
                          gp_error *error) {
    if (!GP_RESERVE(arena, list->items, list->count + 1))
        return gp_arena_check(arena, error);
    return parse_real(&list->items[list->count++], row, text, error);
}

static char *trim(char *text) {
    text += strspn(text, " ");
    for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

static gp_status add_name(gp_texts *list, gp_arena *arena, const char *name, gp_error *error) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return GP_FAIL(error, GP_BAD_INPUT, "%s is named twice", name);
    return add_text(list, arena, name, error);
}

static gp_status add_setting(const gp_option *row, gp_arena *arena, char *item, gp_error *error) {
    char *equals = strchr(item, '=');
    if (!equals || equals == item)
        return GP_FAIL(error, GP_BAD_INPUT, "'%s' is not NAME=VALUE", item);
    *equals = '\0';
    GP_TRY(add_name(&row->settings->names, arena, trim(item), error));
    return add_real(&row->settings->values, arena, row, equals + 1, error);
}

static gp_status parse_list(const gp_option *row, gp_arena *arena, const char *text,
                            gp_error *error) {
    char *rest = gp_format(arena, "%s", text);
    while (rest) {
        char *item = trim(strsep(&rest, ","));
        if (!*item)
            return GP_FAIL(error, GP_BAD_INPUT, "'%s' has an empty item", text);
        GP_TRY(row->names   ? add_name(row->names, arena, item, error)
               : row->reals ? add_real(row->reals, arena, row, item, error)
                            : add_setting(row, arena, item, error));
    }
    return gp_arena_check(arena, error);
}

static gp_status store(const gp_option *row, gp_arena *arena, const char *text, gp_error *error) {
    if (row->given)
        *row->given = true;
    if (row->flag) {
        *row->flag = true;
        return GP_OK;
    }
    if (!text || !*text)
        return GP_FAIL(error, GP_BAD_INPUT, "needs a value");
    if (row->text) {
        *row->text = text;
        return GP_OK;
    }
    return row->count    ? parse_count(row, text, error)
           : row->seed   ? parse_whole(row->seed, row, text, error)
           : row->real   ? parse_real(row->real, row, text, error)
           : row->choice ? parse_choice(row, arena, text, error)
           : row->texts  ? add_text(row->texts, arena, text, error)
                         : parse_list(row, arena, text, error);
}

static gp_status blame(const gp_option *row, gp_status status, gp_error *error) {
    if (status != GP_OK && row->name)
        gp_error_prefix(error, "--%s: ", row->name);
    else if (status != GP_OK)
        gp_error_prefix(error, "-%c: ", row->letter);
    return status;
}

static const gp_option *find_row(gp_options options, int code) {
    for (size_t i = 0; i < options.count; i++)
        if (code == FIRST_ROW + (int)i || (code && code == options.rows[i].letter))
            return &options.rows[i];
    return NULL;
}

static gp_status refuse_unknown(gp_options options, const char *word, gp_error *error) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    gp_suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (size_t i = 0; i < options.count; i++)
        if (options.rows[i].name)
            gp_suggest(&suggestion, options.rows[i].name);
    gp_error_set(error, "unknown option %s", name);
    gp_suggest_append(error, &suggestion, "--");
    return GP_BAD_INPUT;
}

// Acts on one answer of getopt_long(), which it found in `word`.
static gp_status take(gp_texts *operands, gp_arena *arena, gp_options options, int code,
                      const char *word, gp_error *error) {
    if (code == OPERAND)
        return add_text(operands, arena, word, error);
    const bool refused = code == '?' || code == ':';
    const gp_option *row = find_row(options, refused ? optopt : code);
    if (!row)
        return refuse_unknown(options, word, error);
    if (code == '?')
        return blame(row, GP_FAIL(error, GP_BAD_INPUT, "takes no value"), error);
    // Without this, a forgotten value would swallow the next option.
    const bool missing = refused || (optarg && strncmp(optarg, "--", 2) == 0);
    return blame(row, store(row, arena, missing ? NULL : optarg, error), error);
}

static void fill_getopt_tables(struct option *names, char *letters, gp_options options) {
    letters = stpcpy(letters, "-:");
    for (size_t i = 0; i < options.count; i++) {
        const gp_option *row = &options.rows[i];
        if (row->name)
            *names++ = (struct option){row->name, row->flag ? no_argument : required_argument, NULL,
                                       FIRST_ROW + (int)i};
        if (row->letter)
            letters += sprintf(letters, "%c%s", row->letter, row->flag ? "" : ":");
    }
}

gp_status gp_options_parse(gp_texts *operands, gp_arena *arena, gp_options options, int argc,
                           char *const *argv, gp_error *error) {
    struct option *names = GP_NEW(arena, struct option, options.count + 1);
    char *letters = GP_NEW(arena, char, 2 * options.count + 3);
    bool *seen = GP_NEW(arena, bool, options.count);
    GP_TRY(gp_arena_check(arena, error));
    fill_getopt_tables(names, letters, options);

    *operands = (gp_texts){0};
    gp_status status = GP_OK;
    gp_error later;
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;
         at = optind) {
        const gp_status taken =
            take(operands, arena, options, code, argv[at], status == GP_OK ? error : &later);
        status = status == GP_OK ? taken : status;
        const gp_option *row = find_row(options, code);
        if (row)
            seen[row - options.rows] = true;
    }
    GP_TRY(status);
    for (int at = optind; at < argc; at++)
        GP_TRY(add_text(operands, arena, argv[at], error));
    for (size_t i = 0; i < options.count; i++)
        if (options.rows[i].required && !seen[i])
            return blame(&options.rows[i],
                         GP_FAIL(error, GP_BAD_INPUT, "must be given (%s)", options.rows[i].help),
                         error);
    return GP_OK;
}

static int describe_form(FILE *file, const gp_option *row) {
    int width = fprintf(file, "  ");
    if (row->letter)
        width += fprintf(file, "-%c%s", row->letter, row->name ? ", " : "");
    if (row->name)
        width += fprintf(file, "--%s", row->name);
    if (row->placeholder)
        return width + fprintf(file, " %s", row->placeholder);
    for (size_t i = 0; row->choice && row->choices[i]; i++)
        width += fprintf(file, "%c%s", i ? '|' : ' ', row->choices[i]);
    return width;
}

// A value that the option would refuse stands for "not given", and is not shown.
static void describe_default(FILE *file, const gp_option *row) {
    const double number = row->real    ? *row->real
                          : row->count ? (double)*row->count
                          : row->seed  ? (double)*row->seed
                                       : NAN;
    const char *words = row->otherwise                          ? row->otherwise
                        : row->text                             ? *row->text
                        : row->choice                           ? row->choices[*row->choice]
                        : row->count && *row->count == SIZE_MAX ? row->unlimited
                                                                : NULL;
    gp_error ignored;
    if (row->required)
        fprintf(file, " (required)");
    else if (words)
        fprintf(file, " (default: %s)", words);
    else if (fabs(number) < (double)SIZE_MAX && check_limits(number, row, &ignored) == GP_OK)
        fprintf(file, " (default: %.15g)", number);
}

void gp_options_describe(FILE *file, gp_options options) {
    enum { HELP_COLUMN = 24 };
    for (size_t i = 0; i < options.count; i++) {
        const int width = describe_form(file, &options.rows[i]);
        const bool fits = width + 2 <= HELP_COLUMN;
        fprintf(file, "%s%*s%s", fits ? "" : "\n", fits ? HELP_COLUMN - width : HELP_COLUMN, "",
                options.rows[i].help);
        describe_default(file, &options.rows[i]);
        fputc('\n', file);
    }
}

static uint64_t fold_text(uint64_t fingerprint, const char *text) {
    return gp_fingerprint(fingerprint, text ? text : "", text ? strlen(text) + 1 : 1);
}

static uint64_t fold_row(uint64_t fingerprint, const gp_option *row) {
    const gp_texts *texts = row->settings ? &row->settings->names
                            : row->names  ? row->names
                                          : row->texts;
    const gp_reals *reals = row->settings ? &row->settings->values : row->reals;
    for (size_t i = 0; texts && i < texts->count; i++)
        fingerprint = fold_text(fingerprint, texts->items[i]);
    if (reals)
        fingerprint = gp_fingerprint(fingerprint, reals->items, reals->count * sizeof(double));
    const double number = row->flag     ? *row->flag
                          : row->count  ? (double)*row->count
                          : row->real   ? *row->real
                          : row->choice ? *row->choice
                                        : 0;
    fingerprint = gp_fingerprint(fingerprint, &number, sizeof number);
    if (row->seed)
        fingerprint = gp_fingerprint(fingerprint, row->seed, sizeof *row->seed);
    return fold_text(fingerprint, row->text ? *row->text : NULL);
}

uint64_t gp_options_fingerprint(uint64_t fingerprint, gp_options options) {
    for (size_t i = 0; i < options.count; i++)
        fingerprint = fold_row(fingerprint, &options.rows[i]);
    return fingerprint;
}
