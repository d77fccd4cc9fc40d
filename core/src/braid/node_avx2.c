/* A node's search for hosts with AVX2: rows are tallied by code and class, and not sorted. */
#include "node.h"
#include "window.h"

#ifdef RL_AVX2
#include <immintrin.h>

void rl_tally_begin(rl_code_tally *tally, const rl_node_workspace *on, size_t classes)
{
    rl_zero(tally, sizeof *tally);
    for (size_t c = 0; c < classes; c++) {
        tally->totals[c] = on->totals[c];
    }
}

/* A bit for each of 32 counts that is not 0. */
static uint64_t occupied(const uint16_t *counts)
{
    __m256i bytes = _mm256_packs_epi16(_mm256_loadu_si256((const void *)counts),
                                       _mm256_loadu_si256((const void *)(counts + 16)));
    bytes = _mm256_cmpgt_epi8(_mm256_permute4x64_epi64(bytes, 0xD8), _mm256_setzero_si256());
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

/* The sum of the squares of `a`, then that of `b`. */
static __m128i sums_of_squares(__m256i a, __m256i b)
{
    a = _mm256_madd_epi16(a, a);
    b = _mm256_madd_epi16(b, b);
    __m256i both = _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    return _mm_add_epi32(half, _mm_unpackhi_epi64(half, half));
}

/* The code of the best test, or RL_CODES if none is better than before. */
RL_INLINE size_t best_code(rl_code_tally *tally, rl_node_workspace *on, bool nominal)
{
    __m256i totals = _mm256_loadu_si256((void *)tally->totals), firsts = _mm256_setzero_si256();
    uint32_t first = 0;
    size_t best = RL_CODES;
    for (size_t base = 0; base < RL_CODES; base += 64u) {
        uint64_t codes = occupied(tally->rows + base + 32u) << 32 | occupied(tally->rows + base);
        for (; codes; codes &= codes - 1u) {
            size_t code = base + (size_t)__builtin_ctzll(codes);
            __m256i *own = (void *)tally->of_class[code];
            firsts = nominal ? *own : _mm256_add_epi16(firsts, *own);
            first = (nominal ? 0u : first) + tally->rows[code];
            *own = _mm256_setzero_si256();
            uint64_t squares = (uint64_t)_mm_cvtsi128_si64(
                sums_of_squares(firsts, _mm256_sub_epi16(totals, firsts)));
            if (rl_is_purer(on, first, (uint32_t)squares, (uint32_t)(squares >> 32))) {
                best = code;
            }
        }
    }
    return best;
}

void rl_try_tallied(const rl_braid *braid, rl_code_tally *tally, rl_node_workspace *on,
                    rl_grove_node *node, size_t feature)
{
    const uint8_t *column = rl_column(braid, feature);
    for (size_t i = 0; i < on->rows; i++) {
        size_t code = column[on->slots[i]];
        tally->of_class[code][on->labels[i]]++;
        tally->rows[code]++;
    }
    bool nominal = rl_is_nominal(&braid->frames[feature]);
    size_t code = nominal ? best_code(tally, on, true) : best_code(tally, on, false);
    if (code < RL_CODES) {
        uint32_t next = (uint32_t)code + 1u;
        while (!nominal && next < RL_CODES && !tally->rows[next]) {
            next++;
        }
        rl_set_test(node, feature, nominal, (uint32_t)code, next);
    }
    rl_zero(tally->rows, sizeof tally->rows);
}
#endif
