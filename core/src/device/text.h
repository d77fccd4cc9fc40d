/* Text as the host's encoder sees it, and its hash. */
#ifndef RL_DEVICE_TEXT_H
#define RL_DEVICE_TEXT_H

#include "../numeric/fp.h"
#include "rillet.h"

#define RL_EMPTY_HASH 0x811C9DC5ul

/* Canonical text is a part of the caller's, after up to two characters that it may lack. */
typedef struct {
    char lead[2];
    size_t lead_length;
    const char *start, *end;
} rl_text;

static inline size_t rl_text_length(const rl_text *text)
{
    return text->lead_length + (size_t)(text->end - text->start);
}

static inline uint8_t rl_text_at(const rl_text *text, size_t place)
{
    size_t lead = text->lead_length;
    return (uint8_t)(place < lead ? text->lead[place] : text->start[place - lead]);
}

/* A step of 32-bit FNV-1a. */
static inline uint32_t rl_hash_step(uint32_t hash, uint32_t unit)
{
    return (hash ^ unit) * 0x01000193ul;
}

/* Take the text without the blanks around it. False if nothing is left. */
bool rl_start_text(rl_text *text, const char *utf8, size_t length);

void rl_make_canonical(rl_text *text);

uint32_t rl_hash_bytes(uint32_t hash, const char *utf8, size_t length);

#endif
