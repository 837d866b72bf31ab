// One hash for names, nodes and fingerprints.
#ifndef GP_MODEL_HASH_H
#define GP_MODEL_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t gp_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static inline uint64_t gp_hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    hash = gp_hash_word(hash, count);
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + i, count - i < sizeof word ? count - i : sizeof word);
        hash = gp_hash_word(hash, word);
    }
    return gp_hash_word(hash, 0);
}

#endif
