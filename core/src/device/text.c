#include "text.h"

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

static size_t rest_length(const rl_text *text)
{
    return (size_t)(text->end - text->start);
}

static void strip_blanks(rl_text *text)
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

static void replace_word(rl_text *text, const char *lower_case, size_t length, char digit)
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
static void shorten_number(rl_text *text)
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

bool rl_start_text(rl_text *text, const char *utf8, size_t length)
{
    text->lead[0] = text->lead[1] = '\0';
    text->lead_length = 0;
    text->start = utf8;
    text->end = utf8 + length;
    strip_blanks(text);
    return rest_length(text) > 0;
}

void rl_make_canonical(rl_text *text)
{
    shorten_number(text);
    replace_word(text, "true", 4, '1');
    replace_word(text, "false", 5, '0');
}

uint32_t rl_hash_bytes(uint32_t hash, const char *utf8, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = rl_hash_step(hash, (uint8_t)utf8[i]);
    }
    return hash;
}
