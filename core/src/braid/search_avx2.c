/* The search's inner loop for hosts with AVX2. It reads whole vectors of each column, and so
 * may read on into the next; the labels' column follows the last feature's. */
#include "search.h"
#include "window.h"

#ifdef RL_AVX2
#include <immintrin.h>

#define VECTOR_ROWS 32u
#define TILE_VECTORS (RL_TILE_ROWS / VECTOR_ROWS)

/* Saturating 16-bit sums for a vector of rows: the first and last 8 of each 16. */
typedef struct {
    __m256i front, back;
} row_sums;

bool rl_pair_features(const rl_braid *braid, const rl_tile *tile, rl_pairs *list)
{
    size_t features = braid->features, kinds = braid->call->header->nominal_features ? 2 : 1;
    rl_pair *pair = list->pairs;
    for (size_t nominal = 0; nominal < 2u; nominal++) {
        bool open = false;
        for (size_t j = 0; nominal < kinds && j < features; j++) {
            uint32_t step = rl_step_of(braid, tile, j);
            if (!step || rl_is_nominal(&braid->frames[j]) != nominal) {
                continue;
            }
            if (pair == list->pairs + RL_MOST_PAIRS) {
                return false;
            }
            pair->columns[open] = pair->columns[1] = tile->table + j * tile->stride;
            pair->codes[open] = pair->codes[1] = braid->codes[j] * 0x01010101u;
            pair->steps = open ? pair->steps | step * 0x01000100u : step * 0x00010001u;
            pair += open;
            open = !open;
        }
        pair += open;
        list->ends[nominal] = pair;
    }
    return true;
}

static inline __m256i gaps_to(const uint8_t *column, __m256i code, bool nominal)
{
    __m256i stored = _mm256_loadu_si256((const void *)column);
    return nominal
               ? _mm256_andnot_si256(_mm256_cmpeq_epi8(stored, code), _mm256_set1_epi8(RL_MISMATCH))
               : _mm256_sub_epi8(_mm256_max_epu8(stored, code), _mm256_min_epu8(stored, code));
}

RL_INLINE void add_pair(const rl_pair *pair, bool nominal, size_t slot, row_sums *sums,
                        size_t vectors)
{
    const uint8_t *first = pair->columns[0] + slot, *second = pair->columns[1] + slot;
    __m256i steps = _mm256_set1_epi32((int)pair->steps);
    for (size_t v = 0; v < vectors; v++) {
        __m256i a =
            gaps_to(first + v * VECTOR_ROWS, _mm256_set1_epi32((int)pair->codes[0]), nominal);
        __m256i b =
            gaps_to(second + v * VECTOR_ROWS, _mm256_set1_epi32((int)pair->codes[1]), nominal);
        sums[v].front = _mm256_adds_epu16(sums[v].front,
                                          _mm256_maddubs_epi16(_mm256_unpacklo_epi8(a, b), steps));
        sums[v].back = _mm256_adds_epu16(sums[v].back,
                                         _mm256_maddubs_epi16(_mm256_unpackhi_epi8(a, b), steps));
    }
}

/* Store the distances of some vectors of rows, and a bit for each row that is below the limit. */
RL_INLINE void measure(const rl_pairs *list, size_t slot, size_t vectors, uint32_t limit,
                       uint16_t *distances, uint32_t *near)
{
    __m256i bound = _mm256_set1_epi16((short)limit), zero = _mm256_setzero_si256();
    row_sums sums[TILE_VECTORS];
    for (size_t v = 0; v < vectors; v++) {
        sums[v].front = sums[v].back = zero;
    }
    const rl_pair *pair = list->pairs;
    for (; pair < list->ends[0]; pair++) {
        add_pair(pair, false, slot, sums, vectors);
    }
    for (; pair < list->ends[1]; pair++) {
        add_pair(pair, true, slot, sums, vectors);
    }
    for (size_t v = 0; v < vectors; v++, distances += VECTOR_ROWS) {
        __m256i front = sums[v].front, back = sums[v].back;
        _mm256_storeu_si256((void *)distances, _mm256_permute2x128_si256(front, back, 0x20));
        _mm256_storeu_si256((void *)(distances + 16), _mm256_permute2x128_si256(front, back, 0x31));
        front = _mm256_cmpeq_epi16(_mm256_subs_epu16(bound, front), zero);
        back = _mm256_cmpeq_epi16(_mm256_subs_epu16(bound, back), zero);
        near[v] = ~(uint32_t)_mm256_movemask_epi8(_mm256_packs_epi16(front, back));
    }
}

/* Without branches: each place takes the new key, held between its own and the one before. */
static inline void insert(__m256i *low, __m256i *high, uint32_t new_key)
{
    const __m256i one_on = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    __m256i key = _mm256_set1_epi32((int)new_key);
    __m256i low_on = _mm256_permutevar8x32_epi32(*low, one_on);
    __m256i high_on = _mm256_blend_epi32(_mm256_permutevar8x32_epi32(*high, one_on), low_on, 1);
    low_on = _mm256_blend_epi32(low_on, _mm256_setzero_si256(), 1);
    *low = _mm256_min_epu32(*low, _mm256_max_epu32(key, low_on));
    *high = _mm256_min_epu32(*high, _mm256_max_epu32(key, high_on));
}

void rl_search_tile_avx2(const rl_pairs *list, const rl_tile *tile, uint32_t *keys)
{
    uint16_t distances[RL_TILE_ROWS];
    uint32_t near[TILE_VECTORS] = {0};
    if (tile->rows == RL_TILE_ROWS) {
        measure(list, tile->slot, TILE_VECTORS, tile->limit, distances, near);
    }
    for (size_t row = 0; tile->rows < RL_TILE_ROWS && row < tile->rows; row += VECTOR_ROWS) {
        uint32_t *bits = near + row / VECTOR_ROWS;
        measure(list, tile->slot + row, 1, tile->limit, distances + row, bits);
        *bits &= UINT32_MAX >> (VECTOR_ROWS - rl_lesser((uint32_t)(tile->rows - row), VECTOR_ROWS));
    }
    __m256i low = _mm256_loadu_si256((void *)keys), high = _mm256_loadu_si256((void *)(keys + 8));
    for (size_t v = 0; v < TILE_VECTORS; v += 2u) {
        for (uint64_t rows = (uint64_t)near[v + 1u] << 32 | near[v]; rows; rows &= rows - 1u) {
            size_t row = v * VECTOR_ROWS + (size_t)__builtin_ctzll(rows);
            insert(&low, &high, rl_key_of(tile, row, distances[row]));
        }
    }
    _mm256_storeu_si256((void *)keys, low);
    _mm256_storeu_si256((void *)(keys + 8), high);
}
#endif
