#include "search.h"

#include "store.h"

#define ROWS_PER_NEIGHBOUR 8u
#define LEAST_NEIGHBOURS 2u
#define STORED_PER_NEIGHBOUR 32u
#define LEAST_STORED_NEIGHBOURS 8u
#define FIRST_TILE_ROWS 32u

#define FULL_SEARCH_WEIGHT 0.2f
#define SLIGHT_PENALTY 0.2f
#define LEAST_SHARE 0.125f
#define LEAST_REACH 512u

#ifndef RL_DSP
static void add_feature(uint32_t *sums, const uint8_t *column, size_t rows, int code, uint32_t step,
                        bool nominal)
{
    if (nominal) {
        for (size_t i = 0; i < rows; i++) {
            sums[i] += column[i] != code ? step * RL_MISMATCH : 0u;
        }
        return;
    }
    RL_UNROLLED
    for (size_t i = 0; i < rows; i++) {
        int gap = column[i] - code;
        sums[i] += step * (uint32_t)(gap < 0 ? -gap : gap);
    }
}

static void search_tile(const rl_braid *braid, const rl_tile *tile, uint32_t *keys, size_t wanted)
{
    uint32_t sums[RL_TILE_ROWS];
    rl_zero(sums, sizeof sums);
    for (size_t j = 0; j < braid->features; j++) {
        uint32_t step = rl_step_of(braid, tile, j);
        if (step) {
            add_feature(sums, tile->table + j * tile->stride + tile->slot, tile->rows,
                        braid->codes[j], step, rl_is_nominal(&braid->frames[j]));
        }
    }
    for (size_t i = 0; i < tile->rows; i++) {
        if (sums[i] < tile->limit) {
            rl_insert_key(keys, wanted, rl_key_of(tile, i, sums[i]));
        }
    }
}
#endif

/* Newest first, so that the search can stop once age alone rules a row out. */
void rl_search(const rl_braid *braid, rl_tile *tile, uint32_t rows, size_t wanted,
               rl_neighbours *near)
{
    for (size_t k = 0; k < RL_MOST_NEIGHBOURS; k++) {
        near->keys[k] = UINT32_MAX;
    }
#ifdef RL_AVX2
    rl_pairs pairs;
    bool paired = tile->stride >= RL_LEAST_AVX2_WINDOW && rl_pair_features(braid, tile, &pairs);
#endif
    for (tile->age = 0; tile->age < rows; tile->age += (uint32_t)tile->rows) {
        uint32_t nearest = rl_key_of(tile, 0, 0) >> 16, farthest = near->keys[wanted - 1u] >> 16;
        if (nearest >= farthest) {
            break;
        }
        tile->limit = farthest - nearest;
        uint32_t slot = (uint32_t)tile->head + tile->age;
        tile->slot = (size_t)(slot < tile->stride ? slot : slot - tile->stride);
        /* Every row of the first tile is within its limit. */
        uint32_t most = tile->age ? RL_TILE_ROWS : FIRST_TILE_ROWS;
        tile->rows = (size_t)rl_lesser(
            rl_lesser(rows - tile->age, (uint32_t)(tile->stride - tile->slot)), most);
#ifdef RL_AVX2
        if (paired) {
            rl_search_tile_avx2(&pairs, tile, near->keys);
            continue;
        }
#endif
#ifdef RL_DSP
        rl_search_tile_dsp(braid, tile, near->keys, wanted);
#else
        search_tile(braid, tile, near->keys, wanted);
#endif
    }
    near->count = 0;
    while (near->count < wanted && near->keys[near->count] >> 16 < UINT16_MAX) {
        near->count++;
    }
}

/* Old rows are worth their time only if the neighbours have weight, and age counts for little. */
static uint32_t useful_reach(const rl_braid *braid)
{
    const rl_braid_state *state = braid->state;
    float trust = braid->state->expert_weights[RL_NEAREST].weight / FULL_SEARCH_WEIGHT;
    float share = rl_min(trust, 1.0f) * rl_min(SLIGHT_PENALTY / state->age_penalty, 1.0f);
    uint32_t reach = braid->plan->reach;
    return rl_lesser(rl_greater((uint32_t)((float)reach * rl_max(share, LEAST_SHARE)), LEAST_REACH),
                     reach);
}

void rl_find_neighbours(const rl_braid *braid, size_t span, rl_neighbours *near)
{
    const rl_braid_plan *plan = braid->plan;
    bool recent = span == RL_RECENT;
    rl_tile tile;
    tile.table = braid->tables[recent ? RL_WINDOW_TABLE : RL_STORE_TABLE];
    tile.stride = recent ? plan->window : plan->store;
    tile.head = recent ? braid->state->head : 0u;
    tile.steps = rl_metric_steps(braid, span);
    tile.per_age = recent ? braid->state->age_penalty * braid->state->metric_scale : 0.0f;
    uint32_t rows =
        recent ? rl_lesser(braid->state->held, useful_reach(braid)) : rl_stored_rows(braid);
    uint32_t wanted =
        recent ? rl_within(plan->reach / ROWS_PER_NEIGHBOUR, LEAST_NEIGHBOURS, RL_MOST_NEIGHBOURS)
               : rl_within(plan->store / STORED_PER_NEIGHBOUR, LEAST_STORED_NEIGHBOURS,
                           RL_MOST_NEIGHBOURS);
    rl_search(braid, &tile, rows, (size_t)wanted, near);
}
