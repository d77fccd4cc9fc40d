/* The search's inner loop for Arm's DSP extension, as on a Cortex-M4, which takes four codes at
 * once. A tile is lengthened to whole words at its start, where the image always has more bytes. */
#include "search.h"

#ifdef RL_DSP
#include <arm_acle.h>

#define EACH_BYTE 0x01010101u
#define EVEN_BYTES 0x00FF00FFu
#define WORD_ROWS 4u
#define HALF_OF_ROW 0x3120u /* A digit for each, from the right. */

typedef struct __attribute__((packed, may_alias)) {
    uint32_t codes;
} four_codes;

/* Saturating 16-bit sums for four rows: of the first and third, and of the other two. */
typedef union {
    uint32_t pairs[2];
    uint16_t halves[WORD_ROWS];
} four_sums;

/* Inlined, it would run out of registers. */
static __attribute__((noinline)) void add_feature(four_sums *sums, const four_sums *end,
                                                  const four_codes *column, uint32_t codes,
                                                  uint32_t step, bool nominal)
{
    /* What a difference may have above 1 is taken off a nominal one. */
    uint32_t widest = nominal ? EACH_BYTE : UINT32_MAX;
    step *= nominal ? RL_MISMATCH : 1u;
    do {
        uint32_t kept = column->codes, gaps = __uqsub8(kept, codes) | __uqsub8(codes, kept);
        gaps -= RL_CATEGORIES ? __uqsub8(gaps, widest) : 0u;
        uint32_t even = sums->pairs[0], odd = sums->pairs[1];
        even = __uqadd16(even, (gaps & EVEN_BYTES) * step);
        odd = __uqadd16(odd, (gaps >> 8 & EVEN_BYTES) * step);
        sums->pairs[0] = even;
        sums->pairs[1] = odd;
        column++;
    } while (++sums != end);
}

void rl_search_tile_dsp(const rl_braid *braid, const rl_tile *tile, uint32_t *keys, size_t wanted)
{
    four_sums sums[RL_TILE_ROWS / WORD_ROWS];
    size_t words = (tile->rows + WORD_ROWS - 1u) / WORD_ROWS,
           extra = words * WORD_ROWS - tile->rows;
    for (four_sums *each = sums; each != sums + words; each++) {
        each->pairs[0] = each->pairs[1] = 0;
    }
    const uint8_t *column = tile->table + tile->slot - extra;
    for (size_t j = 0; j < braid->features; j++, column += tile->stride) {
        uint32_t step = rl_step_of(braid, tile, j);
        if (step) {
            add_feature(sums, sums + words, (const four_codes *)column, braid->codes[j] * EACH_BYTE,
                        step, rl_is_nominal(&braid->frames[j]));
        }
    }
    uint32_t limit = tile->limit;
    for (size_t word = 0; word < words; word++) {
        const uint32_t *pairs = sums[word].pairs, limits = limit << 16 | limit;
        if (!(__uqsub16(limits, pairs[0]) | __uqsub16(limits, pairs[1]))) {
            continue;
        }
        for (size_t k = 0; k < WORD_ROWS; k++) {
            size_t row = word * WORD_ROWS + k - extra;
            uint32_t sum = sums[word].halves[HALF_OF_ROW >> 4u * k & 3u];
            if (sum < limit && row < tile->rows) {
                rl_insert_key(keys, wanted, rl_key_of(tile, row, sum));
                limit = rl_lesser(limit, keys[wanted - 1u] >> 16);
            }
        }
    }
}

uint32_t rl_count_code_dsp(uint8_t code, const uint8_t *codes, uint32_t words)
{
    uint32_t found = 0;
    for (const four_codes *word = (const four_codes *)codes; words--; word++) {
        found = __usada8(__uqsub8(EACH_BYTE, word->codes ^ code * EACH_BYTE), 0, found);
    }
    return found;
}
#endif
