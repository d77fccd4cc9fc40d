#include "../numeric/vector.h"
#include "braid_experts.h"
#include "braid_mixer.h"
#include "braid_search.h"
#include "braid_window.h"

#define DOUBT 0.05f
#define LEAST_EXPONENT -40.0f

static void share_out(const rl_braid *braid, rl_neighbours *near)
{
    float octaves_per_step = -1.0f / (RL_LN_2 * braid->state->metric_scale);
    for (size_t k = 0; k < RL_MOST_NEIGHBOURS; k++) {
        uint32_t behind = k < near->count ? (near->keys[k] >> 16) - (near->keys[0] >> 16) : 0u;
        near->shares[k] = rl_max((float)behind * octaves_per_step, LEAST_EXPONENT);
    }
    RL_EACH_WIDE (k, near->count) {
        rl_store(near->shares + k, rl_wide_exp2(rl_load(near->shares + k)));
    }
    if (near->count) {
        rl_scale(near->shares, near->count, 1.0f / rl_sum(near->shares, near->count));
    }
}

/* Each neighbour counts as its share, or else as 1. */
static void count_votes(const rl_braid *braid, const rl_neighbours *near, const float *shares)
{
    float *votes = braid->call->spare;
    rl_fill_lanes(votes, (size_t)rl_pad_to_lanes((uint32_t)braid->classes), 0.0f);
    for (size_t k = 0; k < near->count; k++) {
        votes[rl_label_in(braid, rl_slot(braid, near->keys[k] & UINT16_MAX))] +=
            shares ? shares[k] : 1.0f;
    }
}

uint16_t rl_consult_neighbours(rl_braid *braid)
{
    rl_neighbours near;
    rl_find_neighbours(braid, &near);
    share_out(braid, &near);
    count_votes(braid, &near, near.shares);
    rl_mixer_hear_shares(braid, RL_NEAREST, DOUBT);
    count_votes(braid, &near, NULL);
    rl_mixer_hear_shares(braid, RL_VOTES, 1.0f / (float)braid->classes);
    if (rl_is_learning(braid)) {
        rl_metric_learn(braid, &near);
    }
    return near.count ? (uint16_t)near.keys[0] : UINT16_MAX;
}
