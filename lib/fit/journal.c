#include "fit/journal.h"

#include <string.h>

gp_status gp_journal_open(gp_journal *journal, gp_arena *arena, gp_checkpoint checkpoint,
                          gp_error *error) {
    const size_t length = gp_checkpoint_bytes(&checkpoint);
    *journal = (gp_journal){checkpoint, arena, GP_NEW(arena, char, length), length, 0};
    GP_TRY(gp_arena_check(arena, error));
    bool found = false;
    return gp_checkpoint_load(&found, &checkpoint, &(gp_checkpoint_part){journal->bytes, length}, 1,
                              error);
}

static size_t total_bytes(const gp_checkpoint_part *parts, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += parts[i].bytes;
    return bytes;
}

bool gp_journal_replay(gp_journal *journal, const gp_checkpoint_part *parts, size_t count) {
    if (!journal || journal->position + total_bytes(parts, count) > journal->length)
        return false;
    for (size_t i = 0; i < count; journal->position += parts[i++].bytes)
        memcpy(parts[i].data, journal->bytes + journal->position, parts[i].bytes);
    return true;
}

gp_status gp_journal_record(gp_journal *journal, const gp_checkpoint_part *parts, size_t count,
                            gp_error *error) {
    if (!journal || !journal->checkpoint.path)
        return GP_OK;
    journal->length = journal->position + total_bytes(parts, count);
    if (!GP_RESERVE(journal->arena, journal->bytes, journal->length))
        return gp_arena_check(journal->arena, error);
    for (size_t i = 0; i < count; journal->position += parts[i++].bytes)
        memcpy(journal->bytes + journal->position, parts[i].data, parts[i].bytes);
    return gp_checkpoint_save(&journal->checkpoint,
                              &(gp_checkpoint_part){journal->bytes, journal->length}, 1, error);
}
