// Matches many names to a header at once, so that no name takes a column that is another's.
#ifndef GP_STREAM_MATCH_H
#define GP_STREAM_MATCH_H

#include "stream/split.h"

typedef struct {
    const char *const *names;
    size_t count;
} gp_name_list;

// Finds a column, if there is one, for each of the `names` whose place in `columns` holds
// GP_NO_COLUMN. Columns that are `taken`, or that one of the `others` matches better, are left
// alone. A tie is an error.
gp_status gp_match_names(size_t *columns, const gp_row *header, const bool *taken,
                         gp_name_list names, gp_name_list others, gp_error *error);

#endif
