/* The search for neighbours, against sorting every row by the plain formula. */
#include <string.h>

#include "../src/braid/search.h"
#include "check.h"

#define MOST_FEATURES 24u
#define MOST_ROWS 9000u
/* In an image, other tables lie on both sides. */
#define PADDING 128u

static rl_random generator;
static uint8_t bytes[MOST_FEATURES * MOST_ROWS + 2u * PADDING];
static uint32_t all_keys[MOST_ROWS];

static uint32_t below(uint32_t bound)
{
    return rl_random_below(&generator, bound);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_all(const rl_braid *braid, const rl_query *query)
{
    for (uint32_t age = 0; age < query->rows; age++) {
        uint32_t distance = (uint32_t)(query->per_age * rl_age_term(age));
        for (size_t j = 0; j < braid->features; j++) {
            int gap = query->table[j * query->stride + (query->head + age) % query->stride] -
                      query->codes[j];
            uint32_t size =
                rl_is_nominal(&braid->frames[j]) ? (gap != 0) * RL_MISMATCH : (uint32_t)abs(gap);
            distance += rl_is_clock(&braid->frames[j]) ? 0u : query->steps[j] * size;
        }
        all_keys[age] = rl_lesser(distance, UINT16_MAX) << 16 | age;
    }
    qsort(all_keys, query->rows, sizeof *all_keys, compare);
}

static void check_a_search(void)
{
    static const float PER_AGE[] = {0.0f, 0.0f, 0.7f, 30.0f, 900.0f, 90000.0f};
    uint8_t codes[MOST_FEATURES], steps[MOST_FEATURES];
    rl_code_frame frames[MOST_FEATURES] = {{0}};
    rl_call call = {0};
    rl_braid braid = {.call = &call, .frames = frames, .features = 1u + below(MOST_FEATURES)};
    rl_query query = {.codes = codes, .codes_apart = 1, .table = bytes + PADDING, .steps = steps};
    query.stride = 2u + below(below(8) ? 300u : MOST_ROWS - 1u);
    query.head = below((uint32_t)query.stride);
    query.rows = below(2) ? (uint32_t)query.stride : below((uint32_t)query.stride);
    query.wanted = 1u + below(RL_MOST_NEIGHBOURS);
    query.per_age = PER_AGE[below(6)];
    query.margin = below(2) ? UINT16_MAX : 1u + below(4000);
    /* Few codes make ties, and heavy steps pass the largest distance. */
    uint32_t spread = below(3) ? 256u : 3u, heaviest = below(RL_HEAVIEST_STEP + 1u),
             least = below(2) * heaviest;
    for (size_t j = 0; j < braid.features; j++) {
        codes[j] = (uint8_t)below(spread);
        steps[j] = (uint8_t)rl_greater(below(heaviest + 1u), least);
        frames[j].anchors = below(4) ? 1u : RL_NOMINAL_FRAME;
        frames[j].history = below(12) ? 0u : RL_CLOCK_RISES;
    }
    for (size_t i = 0; i < braid.features * query.stride; i++) {
        bytes[PADDING + i] = (uint8_t)below(spread);
    }

    rl_neighbours near;
    rl_search(&braid, &query, &near);
    sort_all(&braid, &query);
    uint32_t limit = rl_lesser((all_keys[0] >> 16) + query.margin, UINT16_MAX);
    size_t count = 0;
    while (count < rl_lesser((uint32_t)query.wanted, query.rows) && all_keys[count] >> 16 < limit) {
        count++;
    }
    CHECK(near.count == count && memcmp(near.keys, all_keys, count * sizeof *all_keys) == 0);
}

int main(void)
{
    for (int i = 0; i < 2000; i++) {
        check_a_search();
    }
    return 0;
}
