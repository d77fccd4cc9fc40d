/* The terms for a text, and for a number whose key is no feature. */
#include "../input/term_values.h"
#include "text.h"

/* A word that is among so many before it is not given again. */
#define RECALLED_TERMS 128u
#define MOST_DIGITS 12u

/* Characters end below this, so what is hashed after it is no word. */
#define NO_CHARACTER 0x200000ul

typedef enum {
    BLANK,
    LETTER,
    SYMBOL,
    UNSPACED /* Of a script that does not part its words. */
} character_kind;

typedef struct {
    float *terms;
    size_t count, room;
    uint32_t key;
} term_list;

static void start_list(term_list *list, const rillet_name *key, float *terms, size_t room)
{
    list->terms = terms;
    list->count = 0;
    list->room = key && key->utf8 && terms ? room : 0u;
    list->key = list->room ? rl_scramble(rl_hash_bytes(RL_EMPTY_HASH, key->utf8, key->length)) : 0u;
}

static void add(term_list *list, uint32_t hash)
{
    float term = rl_term_of(hash);
    for (size_t i = list->count; i > 0 && list->count - i < RECALLED_TERMS; i--) {
        if (rl_bits(list->terms[i - 1u]) == rl_bits(term)) {
            return;
        }
    }
    if (list->count < list->room) {
        list->terms[list->count++] = term;
    }
}

static void add_mark(term_list *list, uint32_t mark)
{
    add(list, rl_hash_step(rl_hash_step(list->key, NO_CHARACTER), mark));
}

/* Bytes that are not UTF-8 give some character too. */
static uint32_t next_character(const rl_text *text, size_t *place)
{
    uint32_t character = rl_text_at(text, (*place)++);
    unsigned more = character >= 0xF0u ? 3u : character >= 0xE0u ? 2u : character >= 0xC0u;
    character &= more ? 0x3Fu >> more : 0xFFu;
    for (; more && *place < rl_text_length(text) && rl_text_at(text, *place) >> 6 == 2u; more--) {
        character = character << 6 | (rl_text_at(text, (*place)++) & 0x3Fu);
    }
    return character;
}

static bool is_in(uint32_t character, uint32_t first, uint32_t last)
{
    return character - first <= last - first;
}

/* For the Latin, Greek and Cyrillic alphabets. */
static uint32_t lower_case(uint32_t c)
{
    if (is_in(c, 'A', 'Z') || is_in(c, 0xC0, 0xDE) || is_in(c, 0x391, 0x3AB) ||
        is_in(c, 0x410, 0x42F)) {
        return c + 0x20u;
    }
    if (is_in(c, 0x139, 0x148) || is_in(c, 0x179, 0x17E)) {
        return c + c % 2u;
    }
    if (is_in(c, 0x100, 0x177) || is_in(c, 0x1E00, 0x1EFF)) {
        return c | 1u;
    }
    return is_in(c, 0x400, 0x40F) ? c + 0x50u : c;
}

static character_kind kind_of(uint32_t c)
{
    if (c <= ' ' || is_in(c, 0x7F, 0xA0) || is_in(c, 0x2000, 0x200F) || is_in(c, 0x2028, 0x202F) ||
        c == 0x3000u || is_in(c, 0xFE00, 0xFE0F) || c == 0xFEFFu) {
        return BLANK;
    }
    if (c < 0xC0u) {
        return is_in(c, 'a', 'z') || is_in(c, '0', '9') ? LETTER : SYMBOL;
    }
    if (is_in(c, 0xE00, 0x109F) || is_in(c, 0x1780, 0x17FF) || is_in(c, 0x3040, 0x9FFF)) {
        return UNSPACED;
    }
    return is_in(c, 0x2010, 0x303F) || c >= 0xFF00u ? SYMBOL : LETTER;
}

size_t rillet_word_terms(const rillet_name *key, const char *utf8, size_t length, float *terms,
                         size_t room)
{
    term_list list;
    start_list(&list, key, terms, room);
    rl_text text;
    if (!utf8 || !rl_start_text(&text, utf8, length)) {
        return 0;
    }
    rl_make_canonical(&text);
    uint32_t word = list.key, letters = 0, digits = 0, unspaced = 0;
    for (size_t place = 0; letters || place < rl_text_length(&text);) {
        uint32_t c = place < rl_text_length(&text) ? lower_case(next_character(&text, &place)) : 0u;
        character_kind kind = kind_of(c);
        if (kind == LETTER) {
            word = rl_hash_step(word, c);
            letters++;
            digits += is_in(c, '0', '9');
        } else if (letters) {
            add(&list, word);
            /* A number seldom comes again, but one of its length does. */
            if (digits > 1u) {
                add_mark(&list,
                         2u * (digits < MOST_DIGITS ? digits : MOST_DIGITS) + (letters > digits));
            }
            word = list.key;
            letters = digits = 0;
        }
        if (kind >= SYMBOL) {
            add(&list, rl_hash_step(list.key, c));
        }
        if (kind == UNSPACED && unspaced) {
            add(&list, rl_hash_step(rl_hash_step(list.key, unspaced), c));
        }
        unspaced = kind == UNSPACED ? c : 0u;
    }
    return list.count;
}

size_t rillet_category_terms(const rillet_name *key, const char *utf8, size_t length, float *terms,
                             size_t room)
{
    rl_text text;
    bool is_sentence = utf8 && rl_start_text(&text, utf8, length) &&
                       rl_text_length(&text) >= RILLET_SENTENCE_BYTES;
    return is_sentence ? rillet_word_terms(key, utf8, length, terms, room) : 0u;
}

size_t rillet_number_terms(const rillet_name *key, float value, float *terms, size_t room)
{
    term_list list;
    start_list(&list, key, terms, room);
    float size = rl_abs(value);
    if (!(size > 0.0f && size <= RL_LARGEST_VALUE)) {
        return 0;
    }
    /* The sign, the octave, and then ever finer steps for as long as they are not tiny. */
    uint32_t bits = rl_bits(value);
    add_mark(&list, 0x40u + (bits >> 31));
    for (unsigned kept = 0; value != 1.0f && kept <= 9u; kept += 3u) {
        if (!kept || size * 8.0f >= (float)(1u << kept)) {
            add_mark(&list, (bits >> (23u - kept) << 4 | kept) << 8);
        }
    }
    return list.count;
}
