/* From a category's text to its code, by the rules of the host's encoder. */
#include "../numeric/fp.h"
#include "rillet.h"

#define QUIET_NAN 0x7FC00000u

#define EMPTY_HASH 0x811C9DC5u

/* Canonical text is a part of the caller's, after up to two characters that it may lack. */
typedef struct {
    char lead[2];
    size_t lead_length;
    const char *start, *end;
} canonical;

/* Whether these one to three bytes are one of the characters that Python's str.strip removes. */
static bool is_blank(const char *utf8, size_t length)
{
    uint32_t bytes = 0;
    for (size_t i = 0; i < length; i++) {
        bytes = bytes << 8 | (uint8_t)utf8[i];
    }
    if (length == 1u) {
        return (bytes >= 0x09u && bytes <= 0x0Du) || (bytes >= 0x1Cu && bytes <= 0x20u);
    }
    if (length == 2u) {
        return bytes == 0xC285u || bytes == 0xC2A0u;
    }
    return bytes == 0xE19A80u || (bytes >= 0xE28080u && bytes <= 0xE2808Au) || bytes == 0xE280A8u ||
           bytes == 0xE280A9u || bytes == 0xE280AFu || bytes == 0xE2819Fu || bytes == 0xE38080u;
}

static size_t rest_length(const canonical *text)
{
    return (size_t)(text->end - text->start);
}

static void strip_blanks(canonical *text)
{
    for (size_t width = 1; width <= 3u && width <= rest_length(text);) {
        if (is_blank(text->start, width)) {
            text->start += width;
            width = 1;
        } else if (is_blank(text->end - width, width)) {
            text->end -= width;
            width = 1;
        } else {
            width++;
        }
    }
}

static void replace_word(canonical *text, const char *lower_case, size_t length, char digit)
{
    bool same = rest_length(text) == length;
    for (size_t i = 0; same && i < length; i++) {
        same = (text->start[i] | 0x20) == lower_case[i];
    }
    if (same) {
        text->lead[text->lead_length++] = digit;
        text->start = text->end;
    }
}

static const char *after_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9') {
        at++;
    }
    return at;
}

/* A number loses its plus sign and idle zeros. Any other text is left alone. */
static void shorten_number(canonical *text)
{
    bool negative = *text->start == '-';
    const char *start = text->start + (negative || *text->start == '+'), *end = text->end;
    const char *point = after_digits(start, end);
    const char *fraction = point < end && *point == '.' ? point + 1 : point;
    if (after_digits(fraction, end) != end || (start == point && fraction == end)) {
        return;
    }
    while (start < point && *start == '0') {
        start++;
    }
    while (end > fraction && end[-1] == '0') {
        end--;
    }
    text->start = start;
    text->end = end == fraction ? point : end;
    if (negative && rest_length(text) > 0) {
        text->lead[text->lead_length++] = '-';
    }
    if (start == point) {
        text->lead[text->lead_length++] = '0';
    }
}

static bool is_same(const char *one, const char *other, size_t length)
{
    while (length > 0 && *one++ == *other++) {
        length--;
    }
    return length == 0;
}

static bool is_named(const canonical *text, const rillet_name *name)
{
    size_t lead = text->lead_length;
    return name->length == lead + rest_length(text) && is_same(name->utf8, text->lead, lead) &&
           is_same(name->utf8 + lead, text->start, rest_length(text));
}

/* 32-bit FNV-1a, for text that comes in pieces. */
static uint32_t hash_on(uint32_t hash, const char *utf8, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)utf8[i]) * 0x01000193u;
    }
    return hash;
}

uint16_t rillet_category_bucket(const char *utf8, size_t length)
{
    return (uint16_t)(hash_on(EMPTY_HASH, utf8, utf8 ? length : 0u) % RILLET_CATEGORY_BUCKETS);
}

/* The count of names if it is none of them. */
static uint16_t named_code(const rillet_categories *categories, const canonical *text)
{
    uint16_t code = 0;
    while (code < categories->count && !is_named(text, &categories->names[code])) {
        code++;
    }
    return code;
}

static uint16_t code_of(const rillet_categories *categories, const canonical *text)
{
    uint16_t code = named_code(categories, text);
    if (code < categories->count) {
        return code;
    }
    uint16_t named = categories->hashed ? 0u : RILLET_NAMED_CATEGORIES;
    if (categories->count < named &&
        rest_length(text) <= RILLET_MAX_NAME_BYTES - text->lead_length) {
        return categories->count;
    }
    uint32_t hash = hash_on(EMPTY_HASH, text->lead, text->lead_length);
    return (uint16_t)(named +
                      hash_on(hash, text->start, rest_length(text)) % RILLET_CATEGORY_BUCKETS);
}

/* False if it is blank. */
static bool start_text(canonical *text, const char *utf8, size_t length)
{
    text->lead[0] = text->lead[1] = '\0';
    text->lead_length = 0;
    text->start = utf8;
    text->end = utf8 + length;
    strip_blanks(text);
    return rest_length(text) > 0;
}

static void make_canonical(canonical *text)
{
    shorten_number(text);
    replace_word(text, "true", 4, '1');
    replace_word(text, "false", 5, '0');
}

float rillet_category(const rillet_categories *categories, const char *utf8, size_t length)
{
    canonical text;
    if (!categories || !utf8 || (categories->count > 0 && !categories->names) ||
        !start_text(&text, utf8, length)) {
        return rl_from_bits(QUIET_NAN);
    }
    /* A name is not canonical if it was declared beside another spelling, as 1.10 beside 1.1. */
    uint16_t spelled = named_code(categories, &text);
    if (spelled < categories->count) {
        return (float)spelled;
    }
    make_canonical(&text);
    return (float)code_of(categories, &text);
}

size_t rillet_canonical_text(const char *utf8, size_t length, char *to)
{
    canonical text;
    if (!utf8 || !to || !start_text(&text, utf8, length)) {
        return 0;
    }
    make_canonical(&text);
    size_t lead = text.lead_length, total = lead + rest_length(&text);
    for (size_t i = 0; i < total; i++) {
        to[i] = i < lead ? text.lead[i] : text.start[i - lead];
    }
    return total;
}
