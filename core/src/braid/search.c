#include "search.h"

#include "memo.h"
#include "store.h"

#define ROWS_PER_NEIGHBOUR 8u
#define LEAST_NEIGHBOURS 2u
#define STORED_PER_NEIGHBOUR 32u
#define LEAST_STORED_NEIGHBOURS 8u

/* In the window, a row this many units behind the nearest would have under 1% of its vote. */
#define MARGIN 5.0f

#define FULL_SEARCH_WEIGHT 0.2f
#define SLIGHT_PENALTY 0.2f
#define LEAST_SHARE 0.125f
#define LEAST_REACH 512u

#define FIRST_TILE_ROWS 32u

bool rl_next_tile(const rl_query *query, rl_tile *tile, uint32_t most)
{
    tile->age += (uint32_t)tile->rows;
    uint32_t slot = (uint32_t)query->head + tile->age, stride = (uint32_t)query->stride;
    tile->slot = (size_t)(slot < stride ? slot : slot - stride);
    /* Age may soon rule the rest out, so the first tiles are short. */
    most = rl_bits(query->per_age) ? rl_lesser(tile->age + FIRST_TILE_ROWS, most) : most;
    tile->rows =
        (size_t)rl_lesser(rl_lesser(query->rows - tile->age, stride - (uint32_t)tile->slot), most);
    return tile->rows > 0;
}

/* What a row's whole distance must be below, as the keys stand. */
RL_TINY_INLINE uint32_t farthest(const rl_query *query, const uint32_t *keys)
{
    uint32_t last = keys[query->wanted - 1u] >> 16, behind = (keys[0] >> 16) + query->margin;
    return last < behind ? last : behind;
}

RL_SHARED uint32_t rl_offer_row(const rl_query *query, uint32_t *keys, uint32_t age,
                                uint32_t distance)
{
    uint32_t aged = rl_steps_for_age(query, age), *place = keys + query->wanted - 1u;
    if (distance + aged < *place >> 16) {
        uint32_t key = (distance + aged) << 16 | age;
        for (; place != keys && place[-1] > key; place--) {
            *place = place[-1];
        }
        *place = key;
    }
    uint32_t limit = farthest(query, keys);
    return limit > aged ? limit - aged : 0u;
}

#ifndef RL_DSP
RL_TINY_INLINE uint32_t gap_between(int a, int b)
{
    int gap = a - b;
    return (uint32_t)(gap < 0 ? -gap : gap);
}

static RL_SHARED void add_category(uint32_t *sums, const uint8_t *column, const uint8_t *end,
                                   int code, uint32_t step)
{
    do {
        *sums++ += *column != code ? step : 0u;
    } while (++column != end);
}

static RL_SHARED void add_number(uint32_t *sums, const uint8_t *column, const uint8_t *end,
                                 int code, uint32_t step)
{
#if RL_WIDTH == 1
    /* A build for size would not unroll it. */
    for (; end - column >= 4; column += 4, sums += 4) {
        sums[0] += step * gap_between(column[0], code);
        sums[1] += step * gap_between(column[1], code);
        sums[2] += step * gap_between(column[2], code);
        sums[3] += step * gap_between(column[3], code);
    }
#endif
    while (column != end) {
        *sums++ += step * gap_between(*column++, code);
    }
}

static RL_SHARED void rl_search_tile(const rl_braid *braid, const rl_query *query,
                                     const rl_tile *tile, uint32_t *keys, uint32_t limit)
{
    uint32_t sums[RL_TILE_ROWS];
    rl_zero(sums, sizeof sums);
    const uint8_t *column = query->table + tile->slot;
    for (size_t j = 0; j < braid->features; j++, column += query->stride) {
        uint32_t step = rl_step_of(braid, query, j);
        if (step && rl_is_nominal(&braid->frames[j])) {
            add_category(sums, column, column + tile->rows, rl_code_sought(query, j),
                         step * RL_MISMATCH);
        } else if (step) {
            add_number(sums, column, column + tile->rows, rl_code_sought(query, j), step);
        }
    }
    for (size_t i = 0, rows = tile->rows; i < rows; i++) {
        if (sums[i] < limit) {
            limit = rl_offer_row(query, keys, tile->age + (uint32_t)i, sums[i]);
        }
    }
}
#endif

/* Newest first, so that the search can stop once age alone rules a row out. */
static void find_keys(const rl_braid *braid, const rl_query *query, uint32_t *keys)
{
    for (size_t k = 0; k < RL_MOST_NEIGHBOURS; k++) {
        keys[k] = UINT32_MAX;
    }
#ifdef RL_AVX2
    if (rl_search_avx2(braid, query, keys)) {
        return;
    }
#endif
    rl_tile tile = {0, 0, 0};
    while (rl_next_tile(query, &tile, RL_TILE_ROWS)) {
        uint32_t aged = rl_steps_for_age(query, tile.age), limit = farthest(query, keys);
        if (aged >= limit) {
            break;
        }
        rl_search_tile(braid, query, &tile, keys, limit - aged);
    }
}

void rl_query_window(rl_query *query, const rl_braid *braid, size_t wanted)
{
    query->codes = braid->codes;
    query->codes_apart = 1;
    query->table = rl_column(braid, 0);
    query->steps = NULL;
    query->stride = braid->plan->window;
    query->head = braid->state->head;
    query->rows = braid->state->held;
    query->wanted = wanted;
    query->per_age = 0.0f;
    query->margin = UINT16_MAX;
}

void rl_search(const rl_braid *braid, const rl_query *query, rl_neighbours *near)
{
    if (!rl_recall_search(braid, query, near->keys)) {
        find_keys(braid, query, near->keys);
        rl_note_search(braid, query, near->keys);
    }
    uint32_t limit = rl_lesser((near->keys[0] >> 16) + query->margin, UINT16_MAX);
    near->count = 0;
    for (size_t k = 0; k < query->wanted; k++) {
        near->count += near->keys[k] >> 16 < limit;
    }
}

/* Old rows are worth their time only if the neighbours have weight, and age counts for little. */
static uint32_t useful_reach(const rl_braid *braid)
{
    const rl_braid_state *state = braid->state;
    uint32_t reach = braid->plan->reach;
    if (reach <= LEAST_REACH) {
        return reach;
    }
    float trust = state->expert_weights[RL_NEAREST].weight / FULL_SEARCH_WEIGHT;
    float share = rl_min(trust, 1.0f) * rl_min(SLIGHT_PENALTY / state->age_penalty, 1.0f);
    return rl_greater((uint32_t)((float)reach * rl_max(share, LEAST_SHARE)), LEAST_REACH);
}

void rl_find_recent(const rl_braid *braid, rl_neighbours *near)
{
    uint32_t wanted =
        rl_within(braid->plan->reach / ROWS_PER_NEIGHBOUR, LEAST_NEIGHBOURS, RL_MOST_NEIGHBOURS);
    rl_query query;
    rl_query_window(&query, braid, (size_t)wanted);
    query.steps = rl_metric_steps(braid, RL_RECENT);
    query.rows = rl_lesser(query.rows, useful_reach(braid));
    float scale = braid->state->metric_scale;
    query.per_age = braid->state->age_penalty * scale;
    query.margin = 1u + (uint32_t)(int32_t)rl_min(MARGIN * scale, (float)UINT16_MAX);
    rl_search(braid, &query, near);
}

void rl_find_stored(const rl_braid *braid, const uint8_t *codes, size_t apart, rl_neighbours *near)
{
    uint32_t wanted = rl_within(braid->plan->store / STORED_PER_NEIGHBOUR, LEAST_STORED_NEIGHBOURS,
                                RL_MOST_NEIGHBOURS);
    rl_query query;
    rl_query_window(&query, braid, (size_t)wanted);
    query.codes = codes;
    query.codes_apart = apart;
    query.table = braid->tables[RL_STORE_TABLE];
    query.steps = rl_metric_steps(braid, RL_LASTING);
    query.stride = braid->plan->store;
    query.head = 0;
    query.rows = rl_stored_rows(braid);
    rl_search(braid, &query, near);
}
