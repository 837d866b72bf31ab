#include "model/names.h"

#include "model/hash.h"

enum { FIRST_BUCKETS = 64 };

// The bucket that holds the name's number plus one, or the empty one where that belongs.
static uint32_t *bucket_of(const gp_names *names, const char *text, size_t length) {
    for (uint64_t probe = gp_hash_bytes(0, text, length);; probe++) {
        uint32_t *bucket = &names->buckets[probe & (names->bucket_count - 1)];
        if (*bucket == 0)
            return bucket;
        const char *held = names->texts[*bucket - 1];
        if (strncmp(held, text, length) == 0 && held[length] == '\0')
            return bucket;
    }
}

size_t gp_names_find(const gp_names *names, const char *text, size_t length) {
    const uint32_t held = names->count ? *bucket_of(names, text, length) : 0;
    return held ? held - 1 : GP_NO_NAME;
}

static bool make_room(gp_names *names) {
    if (!GP_RESERVE(names->arena, names->texts, names->count + 1))
        return false;
    if (2 * names->count < names->bucket_count)
        return true;
    const size_t bucket_count = names->bucket_count ? 2 * names->bucket_count : FIRST_BUCKETS;
    if (!GP_RESERVE(names->arena, names->buckets, bucket_count))
        return false;
    names->bucket_count = bucket_count;
    memset(names->buckets, 0, bucket_count * sizeof *names->buckets);
    for (size_t i = 0; i < names->count; i++)
        *bucket_of(names, names->texts[i], strlen(names->texts[i])) = (uint32_t)i + 1;
    return true;
}

size_t gp_names_add(gp_names *names, const char *text, size_t length) {
    if (!make_room(names))
        return GP_NO_NAME;
    uint32_t *bucket = bucket_of(names, text, length);
    if (*bucket == 0) {
        char *copy = GP_NEW(names->arena, char, length + 1);
        if (!copy)
            return GP_NO_NAME;
        names->texts[names->count++] = memcpy(copy, text, length);
        *bucket = (uint32_t)names->count;
    }
    return *bucket - 1;
}
