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

RL_TINY_INLINE void add_gaps(four_sums *sums, uint32_t gaps, uint32_t step)
{
    uint32_t even = sums->pairs[0], odd = sums->pairs[1], odd_gaps;
    /* GCC would shift first. */
    __asm__("uxtb16 %0, %1, ror #8" : "=r"(odd_gaps) : "r"(gaps));
    even = __uqadd16(even, (gaps & EVEN_BYTES) * step);
    odd = __uqadd16(odd, odd_gaps * step);
    sums->pairs[0] = even;
    sums->pairs[1] = odd;
}

/* Inlined, these would run out of registers. Backwards, each load also steps its pointer. */
static __attribute__((noinline)) void add_number(const four_sums *sums, four_sums *end,
                                                 const four_codes *column, uint32_t codes,
                                                 uint32_t step)
{
    column += end - sums;
    do {
        uint32_t kept = (--column)->codes;
        add_gaps(--end, __uqsub8(kept, codes) | __uqsub8(codes, kept), step);
    } while (end != sums);
}

static __attribute__((noinline)) void add_category(const four_sums *sums, four_sums *end,
                                                   const four_codes *column, uint32_t codes,
                                                   uint32_t step)
{
    column += end - sums;
    do {
        add_gaps(--end, __uqsub8(EACH_BYTE, (--column)->codes ^ codes) ^ EACH_BYTE, step);
    } while (end != sums);
}

void rl_search_tile(const rl_braid *braid, const rl_query *query, const rl_tile *tile,
                    uint32_t *keys, uint32_t limit)
{
    four_sums sums[RL_TILE_ROWS / WORD_ROWS];
    size_t words = (tile->rows + WORD_ROWS - 1u) / WORD_ROWS,
           extra = words * WORD_ROWS - tile->rows;
    four_sums *end = sums + words, *each = sums;
    do {
        each->pairs[0] = each->pairs[1] = 0;
    } while (++each != end);
    const uint8_t *column = query->table + tile->slot - extra;
    for (size_t j = 0; j < braid->features; j++, column += query->stride) {
        uint32_t step = rl_step_of(braid, query, j), codes = rl_code_sought(query, j) * EACH_BYTE;
        if (step && rl_is_nominal(&braid->frames[j])) {
            add_category(sums, end, (const four_codes *)column, codes, step * RL_MISMATCH);
        } else if (step) {
            add_number(sums, end, (const four_codes *)column, codes, step);
        }
    }
    for (each = sums; each != end; each++) {
        uint32_t limits = limit << 16 | limit;
        if (!(__uqsub16(limits, each->pairs[0]) | __uqsub16(limits, each->pairs[1]))) {
            continue;
        }
        size_t row = (size_t)(each - sums) * WORD_ROWS - extra;
        RL_UNROLLED
        for (size_t k = 0; k < WORD_ROWS; k++) {
            uint32_t sum = each->halves[HALF_OF_ROW >> 4u * k & 3u];
            if (sum < limit && row + k < tile->rows) {
                limit = rl_offer_row(query, keys, tile->age + (uint32_t)(row + k), sum);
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
