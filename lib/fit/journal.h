// The results of a training's minimisations, in order. Training is deterministic, so a resumed
// job replays them at once and then goes on exactly as the first would have.
#ifndef GP_FIT_JOURNAL_H
#define GP_FIT_JOURNAL_H

#include "base/arena.h"
#include "base/checkpoint.h"

typedef struct {
    gp_checkpoint checkpoint;
    gp_arena *arena;
    char *bytes;
    size_t length, position;
} gp_journal;

gp_status gp_journal_open(gp_journal *journal, gp_arena *arena, gp_checkpoint checkpoint,
                          gp_error *error);

// Fills the parts from the next entry. False if there is none, or no journal.
bool gp_journal_replay(gp_journal *journal, const gp_checkpoint_part *parts, size_t count);
gp_status gp_journal_record(gp_journal *journal, const gp_checkpoint_part *parts, size_t count,
                            gp_error *error);

#endif
