// How a header's cell, such as "Alpha [deg]", relates to a name.
#ifndef GP_STREAM_HEADING_H
#define GP_STREAM_HEADING_H

#include "stream/split.h"

// The best comes first.
typedef enum { GP_MATCH_EXACT, GP_MATCH_WITH_UNIT, GP_MATCH_CASELESS, GP_MATCH_NONE } gp_match;

// The length of the heading without its unit.
size_t gp_heading_stem(const char *heading);

// Whether it heads the row numbers that pandas and R write.
bool gp_heading_is_unnamed(const char *heading);

gp_match gp_heading_match(const char *heading, const char *name);

// The column that matches best, or GP_NO_COLUMN. Two equally good ones are an error.
gp_status gp_heading_find(size_t *column, const gp_row *header, const char *name, gp_error *error);

// The error for two columns that match one name.
gp_status gp_heading_refuse_twins(const gp_row *header, size_t first, size_t second,
                                  const char *name, gp_error *error);

#endif
