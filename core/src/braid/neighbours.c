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

static float *blank_votes(const rl_braid *braid)
{
    rl_fill_lanes(braid->call->spare, (size_t)rl_pad_to_lanes((uint32_t)braid->classes), 0.0f);
    return braid->call->spare;
}

static void consult_window(rl_braid *braid, rl_neighbours *near, rl_findings *found)
{
    rl_find_neighbours(braid, RL_RECENT, near);
    found->age = near->count ? (uint16_t)near->keys[0] : RL_NO_SLOT;
    found->distances[RL_RECENT] = (float)(near->keys[0] >> 16) / braid->state->metric_scale;
    rl_share_out(braid, near);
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

static void consult_store(rl_braid *braid, rl_neighbours *near, rl_findings *found)
{
    rl_find_neighbours(braid, RL_LASTING, near);
    if (!near->count) {
        return;
    }
    float *votes = blank_votes(braid), total = RL_TINY;
    float nearest = (float)(near->keys[0] >> 16) + RL_BLUR;
    found->distances[RL_LASTING] = nearest;
    float width = rl_min(nearest, WIDEST_DISTANCES * rl_memory_of(braid)->usual_distance + RL_BLUR);
    found->count = (uint16_t)near->count;
    found->close = (float)(near->keys[rl_lesser(rl_stored_rows(braid) / ROWS_PER_CLOSE_ONE,
                                                (uint32_t)near->count - 1u)] >>
                           16) +
                   RL_BLUR;
    braid->continuity = rl_continuity(braid, found);
    float octaves =
        rl_is_taught_in_turn(braid)
            ? rl_max(IN_TURN_OCTAVES * rl_root((float)braid->features), OCTAVES_PER_DISTANCE)
            : OCTAVES_PER_DISTANCE;
    for (size_t k = 0; k < near->count; k++) {
        uint16_t slot = found->slots[k] = (uint16_t)near->keys[k];
        float behind = (float)((near->keys[k] >> 16) - (near->keys[0] >> 16)) / width;
        float vote =
            rl_exp2(rl_max(-octaves * behind, RL_LEAST_EXPONENT)) * rl_stored_weight(braid, slot);
        votes[rl_stored_label(braid, slot)] += vote;
        total += vote;
    }
    for (size_t c = 0; c < braid->classes; c++) {
        votes[c] += total * doubt_for(braid, c);
    }
    rl_mixer_hear_shares(braid, RL_STORED, RL_TINY);
}

void rl_consult_neighbours(rl_braid *braid, rl_findings *found)
{
    rl_neighbours near;
    found->count = 0;
    /* The store first: it tells the continuity, by which the mixer hears the rest. */
    if (rl_stored_rows(braid)) {
        consult_store(braid, &near, found);
    }
    consult_window(braid, &near, found);
}
