/* The search's inner loop for hosts with AVX2. It reads whole vectors of each column, and so
 * may read on into the next; the labels' column follows the last feature's. */
#include "braid_search.h"
#include "braid_window.h"

#ifdef RL_SEARCH_AVX2
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define VECTOR_ROWS 32u
#define TILE_VECTORS (RL_TILE_ROWS / VECTOR_ROWS)

/* Saturating 16-bit sums for a vector of rows. */
typedef struct {
    __m256i even, odd;
} row_sums;

typedef uint16_t stored_sum __attribute__((may_alias));

AVX2 static inline __m256i gaps_to(const uint8_t *column, __m256i code, bool nominal)
{
    __m256i stored = _mm256_loadu_si256((const void *)column);
    return nominal
               ? _mm256_andnot_si256(_mm256_cmpeq_epi8(stored, code), _mm256_set1_epi8(RL_MISMATCH))
               : _mm256_sub_epi8(_mm256_max_epu8(stored, code), _mm256_min_epu8(stored, code));
}

AVX2 RL_INLINE void measure(const rl_braid *braid, size_t slot, row_sums *sums, size_t vectors)
{
    const uint8_t *steps = rl_metric_steps(braid), *column = rl_column(braid, 0) + slot;
    uint32_t even_step = steps ? 0u : rl_even_step(braid);
    size_t features = rl_weighed_features(braid), stride = braid->plan->window;
    row_sums own[TILE_VECTORS];
    for (size_t v = 0; v < vectors; v++) {
        own[v].even = own[v].odd = _mm256_setzero_si256();
    }
    for (size_t j = 0; j < features; j++, column += stride) {
        uint32_t step = steps ? steps[j] : even_step;
        if (!step) {
            continue;
        }
        __m256i code = _mm256_set1_epi8((char)braid->codes[j]);
        __m256i for_even = _mm256_set1_epi16((short)step), for_odd = _mm256_slli_epi16(for_even, 8);
        for (size_t v = 0; v < vectors; v++) {
            __m256i gaps =
                gaps_to(column + v * VECTOR_ROWS, code, rl_is_nominal(&braid->frames[j]));
            own[v].even = _mm256_adds_epu16(own[v].even, _mm256_maddubs_epi16(gaps, for_even));
            own[v].odd = _mm256_adds_epu16(own[v].odd, _mm256_maddubs_epi16(gaps, for_odd));
        }
    }
    for (size_t v = 0; v < vectors; v++) {
        sums[v].even = own[v].even;
        sums[v].odd = own[v].odd;
    }
}

/* A bit for each row that is below the limit. */
AVX2 static inline uint32_t near_rows(const row_sums *sums, uint32_t limit)
{
    __m256i bound = _mm256_set1_epi16((short)limit), zero = _mm256_setzero_si256();
    __m256i even = _mm256_cmpeq_epi16(_mm256_subs_epu16(bound, sums->even), zero);
    __m256i odd = _mm256_cmpeq_epi16(_mm256_subs_epu16(bound, sums->odd), zero);
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_blendv_epi8(odd, even, _mm256_set1_epi16(0xFF)));
}

/* Without branches: each place takes the new key, held between its own and the one before. */
AVX2 static inline void insert(__m256i *low, __m256i *high, uint32_t new_key)
{
    const __m256i one_on = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    __m256i key = _mm256_set1_epi32((int)new_key);
    __m256i low_on = _mm256_permutevar8x32_epi32(*low, one_on);
    __m256i high_on = _mm256_blend_epi32(_mm256_permutevar8x32_epi32(*high, one_on), low_on, 1);
    low_on = _mm256_blend_epi32(low_on, _mm256_setzero_si256(), 1);
    *low = _mm256_min_epu32(*low, _mm256_max_epu32(key, low_on));
    *high = _mm256_min_epu32(*high, _mm256_max_epu32(key, high_on));
}

AVX2 void rl_search_tile_avx2(const rl_braid *braid, const rl_tile *tile, uint32_t *keys)
{
    row_sums sums[TILE_VECTORS];
    if (tile->rows == RL_TILE_ROWS) {
        measure(braid, tile->slot, sums, TILE_VECTORS);
    }
    for (size_t row = 0; tile->rows < RL_TILE_ROWS && row < tile->rows; row += VECTOR_ROWS) {
        measure(braid, tile->slot + row, &sums[row / VECTOR_ROWS], 1);
    }
    uint64_t near[2] = {0, 0};
    for (size_t row = 0; row < tile->rows; row += VECTOR_ROWS) {
        uint32_t held =
            UINT32_MAX >> (VECTOR_ROWS - rl_least((uint32_t)(tile->rows - row), VECTOR_ROWS));
        near[row / 64u] |= (uint64_t)(near_rows(&sums[row / VECTOR_ROWS], tile->limit) & held)
                           << row % 64u;
    }
    __m256i low = _mm256_loadu_si256((void *)keys), high = _mm256_loadu_si256((void *)(keys + 8));
    for (size_t half = 0; half < 2u; half++) {
        for (uint64_t rows = near[half]; rows; rows &= rows - 1u) {
            size_t row = 64u * half + (size_t)__builtin_ctzll(rows);
            size_t place =
                row - row % VECTOR_ROWS + row % 2u * (VECTOR_ROWS / 2u) + row % VECTOR_ROWS / 2u;
            insert(&low, &high, rl_key_of(tile, row, ((const stored_sum *)sums)[place]));
        }
    }
    _mm256_storeu_si256((void *)keys, low);
    _mm256_storeu_si256((void *)(keys + 8), high);
}
#endif
