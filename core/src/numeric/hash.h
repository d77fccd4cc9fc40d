/* 32-bit FNV-1a, for text that comes in pieces. */
#ifndef RL_HASH_H
#define RL_HASH_H

#include "rillet.h"

#define RL_EMPTY_HASH 0x811C9DC5u

static inline uint32_t rl_hash(uint32_t hash, const char *utf8, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)utf8[i]) * 0x01000193u;
    }
    return hash;
}

static inline uint16_t rl_bucket(uint32_t hash)
{
    return (uint16_t)(hash % RILLET_CATEGORY_BUCKETS);
}

#endif
