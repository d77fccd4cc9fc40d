/* From a category's text to its code, by the rules of the host's encoder. */
#include "text.h"

/* A bucket's code has this many steps behind its point, and is still a float. */
#define FRACTIONS 0x4000u

static bool is_named(const rl_text *text, const rillet_name *name)
{
    bool same = name->length == rl_text_length(text);
    for (size_t i = 0; same && i < name->length; i++) {
        same = (uint8_t)name->utf8[i] == rl_text_at(text, i);
    }
    return same;
}

uint16_t rillet_category_bucket(const char *utf8, size_t length)
{
    return (uint16_t)(rl_hash_bytes(RL_EMPTY_HASH, utf8, utf8 ? length : 0u) %
                      RILLET_CATEGORY_BUCKETS);
}

static float fraction_of(uint32_t hash)
{
    return (float)((hash ^ hash >> 15) / RILLET_CATEGORY_BUCKETS % FRACTIONS) * (1.0f / FRACTIONS);
}

float rillet_category_fraction(const char *utf8, size_t length)
{
    return fraction_of(rl_hash_bytes(RL_EMPTY_HASH, utf8, utf8 ? length : 0u));
}

/* The count of names if it is none of them. */
static uint16_t named_code(const rillet_categories *categories, const rl_text *text)
{
    uint16_t code = 0;
    while (code < categories->count && !is_named(text, &categories->names[code])) {
        code++;
    }
    return code;
}

static float code_of(const rillet_categories *categories, const rl_text *text)
{
    uint16_t code = named_code(categories, text);
    uint16_t named = categories->hashed ? 0u : RILLET_NAMED_CATEGORIES;
    if (code < categories->count ||
        (code < named && rl_text_length(text) <= RILLET_MAX_NAME_BYTES)) {
        return (float)code;
    }
    uint32_t hash = rl_hash_bytes(RL_EMPTY_HASH, text->lead, text->lead_length);
    hash = rl_hash_bytes(hash, text->start, (size_t)(text->end - text->start));
    return (float)(named + hash % RILLET_CATEGORY_BUCKETS) +
           (categories->fine ? fraction_of(hash) : 0.0f);
}

float rillet_category(const rillet_categories *categories, const char *utf8, size_t length)
{
    rl_text text;
    if (!categories || !utf8 || (categories->count > 0 && !categories->names) ||
        !rl_start_text(&text, utf8, length)) {
        return rl_from_bits(RL_QUIET_NAN);
    }
    /* A name is not canonical if it was declared beside another spelling, as 1.10 beside 1.1. */
    uint16_t spelled = named_code(categories, &text);
    if (spelled < categories->count) {
        return (float)spelled;
    }
    rl_make_canonical(&text);
    return code_of(categories, &text);
}

size_t rillet_canonical_text(const char *utf8, size_t length, char *to)
{
    rl_text text;
    if (!utf8 || !to || !rl_start_text(&text, utf8, length)) {
        return 0;
    }
    rl_make_canonical(&text);
    for (size_t i = 0; i < rl_text_length(&text); i++) {
        to[i] = (char)rl_text_at(&text, i);
    }
    return rl_text_length(&text);
}
