/* The search of a table of rows for a row's nearest neighbours. */
#ifndef RL_BRAID_SEARCH_H
#define RL_BRAID_SEARCH_H

#include "metric.h"

#if defined(__ARM_FEATURE_SIMD32) && !defined(RL_PORTABLE) && (defined(__clang__) || __GNUC__ >= 10)
#define RL_DSP
#endif

typedef struct {
    const uint8_t *codes; /* Of the row whose neighbours are wanted... */
    size_t codes_apart;   /* ...and the bytes from one to the next. */
    const uint8_t *table, *steps;
    size_t stride, head; /* The latter is the slot of age 0. */
    uint32_t rows;       /* The newest so many are searched. */
    size_t wanted;
    float per_age;   /* Steps for each unit of the age term. */
    uint32_t margin; /* A row that is this many steps behind the nearest is no neighbour. */
} rl_query;

/* For the call's row, in all of the window, by no metric and with no regard to age. */
void rl_query_window(rl_query *query, const rl_braid *braid, size_t wanted);

/* Fill in the keys and count of the nearest rows. */
void rl_search(const rl_braid *braid, const rl_query *query, rl_neighbours *near);

/* The same for Braid's window or store, by its own metric. */
void rl_find_recent(const rl_braid *braid, rl_neighbours *near);
void rl_find_stored(const rl_braid *braid, const uint8_t *codes, size_t apart, rl_neighbours *near);

/* The rest is for the kernels, which all find the same neighbours. */

/* Rows that lie side by side. */
typedef struct {
    uint32_t age; /* Of the first. */
    size_t slot, rows;
} rl_tile;

/* Move a tile, which starts as zeros, on to at most so many more rows. False if there are none. */
bool rl_next_tile(const rl_query *query, rl_tile *tile, uint32_t most);

/* What a row's age adds to its distance. Bits are the quicker to test without floating point. */
RL_TINY_INLINE uint32_t rl_steps_for_age(const rl_query *query, uint32_t age)
{
    return rl_bits(query->per_age) ? (uint32_t)(int32_t)(query->per_age * rl_age_term(age)) : 0u;
}

RL_TINY_INLINE uint8_t rl_code_sought(const rl_query *query, size_t feature)
{
    return query->codes[feature * query->codes_apart];
}

/* A feature's weight in the distance. */
RL_TINY_INLINE uint32_t rl_step_of(const rl_braid *braid, const rl_query *query, size_t feature)
{
    if (rl_is_clock(&braid->frames[feature])) {
        return 0;
    }
    return query->steps                ? query->steps[feature]
           : feature < RL_STEPS_IN_ALL ? rl_even_step(braid)
                                       : 0u;
}

/* Sort a row in among the keys, given the distance of its features. Returns what that of an older
 * row must be below. */
uint32_t rl_offer_row(const rl_query *query, uint32_t *keys, uint32_t age, uint32_t distance);

#ifdef RL_DSP
#define RL_TILE_ROWS 96u

/* Offer the tile's rows whose features are nearer than `limit`. */
void rl_search_tile(const rl_braid *braid, const rl_query *query, const rl_tile *tile,
                    uint32_t *keys, uint32_t limit);

/* How many of the codes in so many words equal `code`. */
uint32_t rl_count_code_dsp(uint8_t code, const uint8_t *codes, uint32_t words);
#else
#define RL_TILE_ROWS 32u
#endif

#ifdef RL_AVX2
/* The whole search, but for the margin. False if the table is too short or too wide for it. */
bool rl_search_avx2(const rl_braid *braid, const rl_query *query, uint32_t *keys);
#endif

#endif
