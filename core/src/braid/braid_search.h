/* The search of the window for a row's nearest neighbours. */
#ifndef RL_BRAID_SEARCH_H
#define RL_BRAID_SEARCH_H

#include "braid_metric.h"

#if !defined(RL_PORTABLE) && defined(__x86_64__) && defined(__GNUC__) && __STDC_HOSTED__
#define RL_SEARCH_AVX2
#define RL_LEAST_AVX2_WINDOW 32u
#define RL_TILE_ROWS 128u
#else
#define RL_TILE_ROWS 32u
#endif

/* Rows that lie side by side in the window. */
typedef struct {
    uint32_t age; /* Of the first. */
    size_t slot, rows;
    float per_age;  /* Steps for each unit of the age term. */
    uint32_t limit; /* A row whose features are this many steps away is too far. */
} rl_tile;

/* Fill in the neighbours' keys and count. */
void rl_find_neighbours(const rl_braid *braid, rl_neighbours *near);

/* A row's key, from the distance of its features. */
static inline uint32_t rl_key_of(const rl_tile *tile, size_t row, uint32_t distance)
{
    uint32_t age = tile->age + (uint32_t)row;
    distance += (uint32_t)(tile->per_age * rl_age_term(age));
    return rl_least(distance, UINT16_MAX) << 16 | age;
}

/* Sort a tile's rows in among the keys. Gives the same neighbours as the plain version. */
void rl_search_tile_avx2(const rl_braid *braid, const rl_tile *tile, uint32_t *keys);

#endif
