/* The search for hosts with AVX2. It measures many rows before it sorts any, and sorts only those
 * that are as near as the nearest of some lanes.
 *
 * It reads whole vectors of each column, and so may read on into the next; the labels' column
 * follows the last feature's. */
#include "search.h"

#ifdef RL_AVX2
#include <immintrin.h>

#define VECTOR_ROWS 32u
#define VECTORS_AT_ONCE 4u
#define HELD_VECTORS 128u

/* Rounding may take the steps a little past their sum. */
#define MOST_FEATURES (RL_STEPS_IN_ALL + 16u)

/* Saturating 16-bit sums for a vector of rows: the first and last 8 of each 16. */
typedef struct {
    __m256i front, back;
} row_sums;

typedef struct {
    uint32_t start; /* Of its column. */
    uint32_t code;  /* In each byte. */
    uint32_t step;  /* In each half. */
} weighed;

/* The features that have a weight: the numeric ones, then the nominal ones, both in pairs. */
typedef struct {
    size_t counts[2];
    weighed features[2][MOST_FEATURES + 2u];
} weighed_list;

typedef struct {
    size_t count;
    row_sums least; /* In each lane, of all the vectors so far. */
    row_sums distances[HELD_VECTORS];
    uint32_t ages[HELD_VECTORS];
} measured;

static bool list_features(const rl_braid *braid, const rl_query *query, weighed_list *list)
{
    size_t numeric = 0, nominal = 0;
    for (size_t j = 0; j < braid->features && numeric + nominal < MOST_FEATURES; j++) {
        uint32_t step = rl_step_of(braid, query, j);
        weighed feature = {(uint32_t)(j * query->stride), rl_code_sought(query, j) * 0x01010101u,
                           step * 0x00010001u};
        if (rl_is_nominal(&braid->frames[j])) {
            list->features[1][nominal] = feature;
            nominal += step > 0;
        } else {
            list->features[0][numeric] = feature;
            numeric += step > 0;
        }
    }
    list->counts[0] = numeric;
    list->counts[1] = nominal;
    for (size_t kind = 0; kind < 2u; kind++) {
        weighed *features = list->features[kind], weightless = {0, 0, 0};
        features[list->counts[kind]] = weightless;
        /* One instruction weighs a pair, by the bytes of the first's step. */
        for (size_t i = 0; i < list->counts[kind]; i += 2u) {
            features[i].step |= features[i + 1u].step << 8;
        }
    }
    return numeric + nominal < MOST_FEATURES;
}

static inline __m256i gaps_to(const uint8_t *column, uint32_t codes, bool nominal)
{
    __m256i stored = _mm256_loadu_si256((const void *)column), code = _mm256_set1_epi32((int)codes);
    return nominal
               ? _mm256_andnot_si256(_mm256_cmpeq_epi8(stored, code), _mm256_set1_epi8(RL_MISMATCH))
               : _mm256_sub_epi8(_mm256_max_epu8(stored, code), _mm256_min_epu8(stored, code));
}

RL_INLINE void add_features(const weighed_list *list, bool nominal, const uint8_t *rows,
                            row_sums *sums, size_t vectors)
{
    const weighed *pair = list->features[nominal], *end = pair + list->counts[nominal];
    for (; pair < end; pair += 2) {
        __m256i steps = _mm256_set1_epi32((int)pair->step);
        for (size_t v = 0; v < vectors; v++) {
            __m256i a = gaps_to(rows + pair[0].start + v * VECTOR_ROWS, pair[0].code, nominal);
            __m256i b = gaps_to(rows + pair[1].start + v * VECTOR_ROWS, pair[1].code, nominal);
            sums[v].front = _mm256_adds_epu16(
                sums[v].front, _mm256_maddubs_epi16(_mm256_unpacklo_epi8(a, b), steps));
            sums[v].back = _mm256_adds_epu16(
                sums[v].back, _mm256_maddubs_epi16(_mm256_unpackhi_epi8(a, b), steps));
        }
    }
}

static inline __m256i each_half(uint32_t value)
{
    return _mm256_set1_epi16((short)rl_lesser(value, UINT16_MAX));
}

/* rl_steps_for_age for 4 rows from this age, and the 4 that are 16 older. */
static inline __m256i steps_for_ages(const rl_query *query, uint32_t age)
{
    __m256i counts = _mm256_add_epi32(_mm256_setr_epi32(32, 33, 34, 35, 48, 49, 50, 51),
                                      _mm256_set1_epi32((int)age));
    __m256i octaves = _mm256_sub_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(counts)),
                                       _mm256_set1_epi32((int)rl_bits(32.0f)));
    __m256 terms = _mm256_cvtepi32_ps(octaves) * (RL_LN_2 * 0x1p-23f);
    return _mm256_cvttps_epi32(terms * query->per_age);
}

/* Half of a vector's sums before any feature. Rows past the tile's end are as far as can be. */
static inline __m256i first_sums(const rl_query *query, const rl_tile *tile, size_t first)
{
    __m256i beyond = _mm256_cmpgt_epi16(
        _mm256_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8, 17, 18, 19, 20, 21, 22, 23, 24),
        _mm256_set1_epi16((short)(tile->rows - first)));
    if (query->per_age == 0.0f) {
        return beyond;
    }
    uint32_t age = tile->age + (uint32_t)first;
    return beyond |
           _mm256_packus_epi32(steps_for_ages(query, age), steps_for_ages(query, age + 4u));
}

RL_INLINE void measure(const weighed_list *list, const rl_query *query, const rl_tile *tile,
                       size_t first, size_t vectors, measured *found)
{
    row_sums sums[VECTORS_AT_ONCE];
    for (size_t v = 0; v < vectors; v++) {
        sums[v].front = first_sums(query, tile, first + v * VECTOR_ROWS);
        sums[v].back = first_sums(query, tile, first + v * VECTOR_ROWS + 8u);
    }
    add_features(list, false, query->table + tile->slot + first, sums, vectors);
    add_features(list, true, query->table + tile->slot + first, sums, vectors);
    row_sums least = found->least;
    size_t count = found->count;
    for (size_t v = 0; v < vectors; v++, count++) {
        least.front = _mm256_min_epu16(least.front, sums[v].front);
        least.back = _mm256_min_epu16(least.back, sums[v].back);
        found->distances[count] = sums[v];
        found->ages[count] = tile->age + (uint32_t)(first + v * VECTOR_ROWS);
    }
    found->least = least;
    found->count = count;
}

static inline __m256i is_at_most(__m256i values, __m256i bound)
{
    return _mm256_cmpeq_epi16(_mm256_min_epu16(values, bound), values);
}

/* A bit for each row. */
static inline uint32_t rows_within(const row_sums *sums, uint32_t bound)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_packs_epi16(
        is_at_most(sums->front, each_half(bound)), is_at_most(sums->back, each_half(bound))));
}

static inline uint32_t least_of(__m256i front, __m256i back)
{
    __m256i both = _mm256_min_epu16(front, back);
    __m128i half = _mm_min_epu16(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

/* The least distance that so many lanes have a row within. No neighbour is further. */
static uint32_t bound_for(const row_sums *least, size_t wanted)
{
    const __m256i sign = _mm256_set1_epi16(INT16_MIN);
    __m256i halves[2] = {_mm256_xor_si256(least->front, sign), _mm256_xor_si256(least->back, sign)};
    __m256i further[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
    /* Count, as a negative number, the lanes that are further than each. */
    for (size_t h = 0; h < 4u; h++) {
        __m256i others = h % 2u ? _mm256_permute4x64_epi64(halves[h / 2u], 0x4E) : halves[h / 2u];
        __m256i counts[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
        for (size_t turn = 0; turn < 8u; turn++, others = _mm256_alignr_epi8(others, others, 2)) {
            counts[0] = _mm256_add_epi16(counts[0], _mm256_cmpgt_epi16(others, halves[0]));
            counts[1] = _mm256_add_epi16(counts[1], _mm256_cmpgt_epi16(others, halves[1]));
        }
        further[0] = _mm256_add_epi16(further[0], counts[0]);
        further[1] = _mm256_add_epi16(further[1], counts[1]);
    }
    __m256i too_many = _mm256_set1_epi16((short)((int)wanted - (int)VECTOR_ROWS));
    return least_of(_mm256_or_si256(least->front, _mm256_cmpgt_epi16(too_many, further[0])),
                    _mm256_or_si256(least->back, _mm256_cmpgt_epi16(too_many, further[1])));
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

static uint32_t margin_bound(const rl_query *query, const row_sums *least)
{
    return rl_lesser(least_of(least->front, least->back) + query->margin, UINT16_MAX) - 1u;
}

/* Sort the measured rows in among the keys, and forget them. */
static void select_rows(const rl_query *query, measured *found, uint32_t *keys)
{
    uint32_t bound =
        rl_lesser(bound_for(&found->least, query->wanted), margin_bound(query, &found->least));
    uint32_t rows[HELD_VECTORS + 1u], vectors[HELD_VECTORS + 1u], count = 0;
    for (uint32_t v = 0; v < found->count; v++) {
        rows[count] = rows_within(&found->distances[v], bound);
        vectors[count] = v;
        count += rows[count] != 0;
    }
    __m256i low = _mm256_loadu_si256((void *)keys), high = _mm256_loadu_si256((void *)(keys + 8));
    for (uint32_t i = 0; i < count;) {
        uint32_t left = rows[i], row = (uint32_t)__builtin_ctz(left);
        uint16_t distance;
        size_t lane = (row & 7u) | (row & 8u) << 1 | (row & 16u) >> 1;
        __builtin_memcpy(&distance, (char *)&found->distances[vectors[i]] + 2u * lane, 2);
        insert(&low, &high, (uint32_t)distance << 16 | (found->ages[vectors[i]] + row));
        rows[i] = left &= left - 1u;
        i += !left;
    }
    _mm256_storeu_si256((void *)keys, low);
    _mm256_storeu_si256((void *)(keys + 8), high);
    found->count = 0;
}

static bool is_too_old(const rl_query *query, const rl_tile *tile, const row_sums *least)
{
    uint32_t aged = rl_steps_for_age(query, tile->age);
    return aged && (aged > margin_bound(query, least) ||
                    (size_t)__builtin_popcount(rows_within(least, aged)) >= query->wanted);
}

bool rl_search_avx2(const rl_braid *braid, const rl_query *query, uint32_t *keys)
{
    weighed_list list;
    if (query->stride < VECTOR_ROWS || !list_features(braid, query, &list)) {
        return false;
    }
    measured found;
    found.count = 0;
    found.least.front = found.least.back = each_half(UINT16_MAX);
    rl_tile tile = {0, 0, 0};
    const uint32_t most = HELD_VECTORS / 4u * VECTOR_ROWS, at_once = VECTORS_AT_ONCE * VECTOR_ROWS;
    while (rl_next_tile(query, &tile, most) && !is_too_old(query, &tile, &found.least)) {
        if (found.count * VECTOR_ROWS + tile.rows > HELD_VECTORS * VECTOR_ROWS) {
            select_rows(query, &found, keys);
        }
        size_t first = 0;
        for (; first + at_once - VECTOR_ROWS < tile.rows; first += at_once) {
            measure(&list, query, &tile, first, VECTORS_AT_ONCE, &found);
        }
        if (first + VECTOR_ROWS < tile.rows) {
            measure(&list, query, &tile, first, 2, &found);
            first += 2u * VECTOR_ROWS;
        }
        if (first < tile.rows) {
            measure(&list, query, &tile, first, 1, &found);
        }
    }
    select_rows(query, &found, keys);
    return true;
}
#endif
