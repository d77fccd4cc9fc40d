/* The search of the window for a row's nearest neighbours. */
#ifndef RL_BRAID_SEARCH_H
#define RL_BRAID_SEARCH_H

#include "metric.h"

#if defined(__ARM_FEATURE_SIMD32) && !defined(RL_PORTABLE) && (defined(__clang__) || __GNUC__ >= 10)
#define RL_DSP
#endif

#ifdef RL_AVX2
#define RL_LEAST_AVX2_WINDOW 32u
#define RL_TILE_ROWS 128u
#elif defined(RL_DSP)
#define RL_TILE_ROWS 96u
#else
#define RL_TILE_ROWS 32u
#endif

/* Rows that lie side by side in the window or the store. */
typedef struct {
    const uint8_t *table, *steps;
    size_t stride, head; /* The latter is the slot of age 0. */
    uint32_t age;        /* Of the first. */
    size_t slot, rows;
    float per_age;  /* Steps for each unit of the age term. */
    uint32_t limit; /* A row whose features are this many steps away is too far. */
} rl_tile;

/* Fill in the keys and count of the nearest among a table's newest `rows`. The caller has set the
 * tile's table, steps, stride, head and `per_age`. */
void rl_search(const rl_braid *braid, rl_tile *tile, uint32_t rows, size_t wanted,
               rl_neighbours *near);

/* The same for the window or the store, by its own metric. */
void rl_find_neighbours(const rl_braid *braid, size_t span, rl_neighbours *near);

/* A feature's weight in the distance. */
static inline uint32_t rl_step_of(const rl_braid *braid, const rl_tile *tile, size_t feature)
{
    if (rl_is_clock(&braid->frames[feature])) {
        return 0;
    }
    return tile->steps                 ? tile->steps[feature]
           : feature < RL_STEPS_IN_ALL ? rl_even_step(braid)
                                       : 0u;
}

/* A row's key, from the distance of its features. */
static inline uint32_t rl_key_of(const rl_tile *tile, size_t row, uint32_t distance)
{
    uint32_t age = tile->age + (uint32_t)row;
    distance += (uint32_t)(tile->per_age * rl_age_term(age));
    return rl_lesser(distance, UINT16_MAX) << 16 | age;
}

static inline void rl_insert_key(uint32_t *keys, size_t wanted, uint32_t key)
{
    size_t k = wanted - 1u;
    if (key < keys[k]) {
        for (; k > 0 && keys[k - 1u] > key; k--) {
            keys[k] = keys[k - 1u];
        }
        keys[k] = key;
    }
}

#ifdef RL_DSP
/* Sort a tile's rows in among the keys. Gives the same neighbours as the plain version. */
void rl_search_tile_dsp(const rl_braid *braid, const rl_tile *tile, uint32_t *keys, size_t wanted);

/* How many of the codes in so many words equal `code`. */
uint32_t rl_count_code_dsp(uint8_t code, const uint8_t *codes, uint32_t words);
#endif

#ifdef RL_AVX2
/* Rounding may take the steps a little past their sum. */
#define RL_MOST_PAIRS (RL_STEPS_IN_ALL / 2u + 8u)

/* Two features of one kind, which one instruction weighs. Each word repeats its bytes. */
typedef struct {
    const uint8_t *columns[2];
    uint32_t codes[2], steps;
} rl_pair;

typedef struct {
    const rl_pair *ends[2]; /* Of the numeric pairs, then of the nominal ones. */
    rl_pair pairs[RL_MOST_PAIRS];
} rl_pairs;

/* List the features that have a weight. False if they are too many. */
bool rl_pair_features(const rl_braid *braid, const rl_tile *tile, rl_pairs *list);

/* Sort a tile's rows in among the keys. Gives the same neighbours as the plain version. */
void rl_search_tile_avx2(const rl_pairs *list, const rl_tile *tile, uint32_t *keys);
#endif

#endif
