/* Two experts: the nearest rows of the window, and those of the store. */
#include "../numeric/vector.h"
#include "experts.h"
#include "mixer.h"
#include "search.h"
#include "store.h"

#define DOUBT 0.05f
#define STORED_DOUBT 0.04f
#define MOST_DOUBT 0.7f

/* A stored row's vote falls by this much for being twice as far as the nearest. */
#define OCTAVES_PER_DISTANCE 5.5f
/* Where classes are taught in turn, by at least this much for the root of the number of features,
 * since more of those make all distances more alike. */
#define IN_TURN_OCTAVES 2.6f
/* For a row that is further than this many usual distances from all, the nearest counts more. */
#define WIDEST_DISTANCES 1.5f
#define ROWS_PER_CLOSE_ONE 100u

/* No vote falls further. */
#define MOST_OCTAVES 40u

/* Octaves, as vote_of takes them. */
static uint32_t fall_per_step(float octaves)
{
    return (uint32_t)(int32_t)rl_min(octaves * 0x1p16f + 0.5f, 0x1p16f);
}

/* A neighbour's vote, if the nearest has 1. It is linear within each octave, like a float's bits.
 */
static float vote_of(const uint32_t *keys, size_t k, uint32_t fall)
{
    uint32_t octaves = ((keys[k] >> 16) - (keys[0] >> 16)) * fall;
    return rl_from_bits(rl_bits(1.0f) - (rl_lesser(octaves, (uint32_t)MOST_OCTAVES << 16) << 7));
}

static void share_out(const rl_braid *braid, rl_neighbours *near)
{
    uint32_t fall = fall_per_step((1.0f / RL_LN_2) / braid->state->metric_scale);
    float total = RL_TINY;
    for (size_t k = 0; k < near->count; k++) {
        total += near->shares[k] = vote_of(near->keys, k, fall);
    }
    total = 1.0f / total;
    for (size_t k = 0; k < near->count; k++) {
        near->shares[k] *= total;
    }
}

static float *blank_votes(const rl_braid *braid)
{
    rl_fill_lanes(braid->call->spare, (size_t)rl_pad_to_lanes((uint32_t)braid->classes), 0.0f);
    return braid->call->spare;
}

void rl_consult_window(rl_braid *braid, rl_findings *found)
{
    rl_neighbours nearest, *near = &nearest;
    rl_find_recent(braid, near);
    found->age = near->count ? (uint16_t)near->keys[0] : RL_NO_SLOT;
    found->distances[RL_RECENT] = (float)(near->keys[0] >> 16) / braid->state->metric_scale;
    share_out(braid, near);
    float *votes = blank_votes(braid);
    for (size_t k = 0; k < near->count; k++) {
        votes[rl_label_in(braid, rl_slot(braid, near->keys[k] & UINT16_MAX))] += near->shares[k];
    }
    rl_mixer_hear_shares(braid, RL_NEAREST, DOUBT);
    if (rl_is_learning(braid)) {
        rl_metric_learn(braid, near);
    }
}

/* Any class may lie just beyond the neighbours. That matters more for a heavy one. */
static float doubt_for(const rl_braid *braid, size_t label)
{
    float common = rl_min(rl_share_of(braid, label) * (float)braid->classes, 1.0f);
    float heavy = rl_max(rl_class_of(braid, label)->weight / braid->usual_weight, 1.0f);
    return rl_min(STORED_DOUBT * common * heavy, MOST_DOUBT);
}

void rl_search_store(const rl_braid *braid, rl_findings *found)
{
    rl_neighbours near;
    rl_find_stored(braid, braid->codes, 1, &near);
    found->count = (uint16_t)near.count;
    for (size_t k = 0; k < RL_MOST_NEIGHBOURS; k++) {
        found->keys[k] = near.keys[k];
    }
    uint32_t close =
        rl_within((uint32_t)near.count, 1, rl_stored_rows(braid) / ROWS_PER_CLOSE_ONE + 1u);
    found->distances[RL_LASTING] = (float)(near.keys[0] >> 16) + RL_BLUR;
    found->close = (float)(near.keys[close - 1u] >> 16) + RL_BLUR;
}

void rl_hear_store(rl_braid *braid, const rl_findings *found)
{
    if (!found->count) {
        return;
    }
    float *votes = blank_votes(braid), total = RL_TINY;
    float width = rl_min(found->distances[RL_LASTING],
                         WIDEST_DISTANCES * rl_memory_of(braid)->usual_distance + RL_BLUR);
    float octaves =
        rl_is_taught_in_turn(braid)
            ? rl_max(IN_TURN_OCTAVES * rl_root((float)braid->features), OCTAVES_PER_DISTANCE)
            : OCTAVES_PER_DISTANCE;
    uint32_t fall = fall_per_step(octaves / width);
    for (size_t k = 0; k < found->count; k++) {
        uint16_t slot = (uint16_t)found->keys[k];
        float vote = vote_of(found->keys, k, fall);
        votes[rl_stored_label(braid, slot)] +=
            rl_stored_counts(braid)[slot] ? vote : vote * rl_doubted_weight(braid);
    }
    for (size_t c = 0; c < braid->classes; c++) {
        if (rl_class_of(braid, c)->stored) {
            total += votes[c] *= rl_class_row_weight(braid, c);
        }
    }
    for (size_t c = 0; c < braid->classes; c++) {
        votes[c] += total * doubt_for(braid, c);
    }
    rl_mixer_hear_shares(braid, RL_STORED, RL_TINY);
}
