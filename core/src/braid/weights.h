/* How much a row counts, given its weight. */
#ifndef RL_BRAID_WEIGHTS_H
#define RL_BRAID_WEIGHTS_H

#include "state.h"

/* A row's weight counts relative to the mean of this many, and within these factors of it. */
#define RL_WEIGHT_ROWS 16384u
#define RL_HEAVIEST 64.0f
#define RL_ROWS_PER_HEAVIER 16u
#define RL_LIGHTEST 0x1p-20f

/* The mean square of those is the weight of the rows that matter. With this share of it a
 * row is admitted for sure, and with less by chance. */
#define RL_ADMITTED_SHARE 0.5f

/* Set the lesson's `weight`, and whether it is `admitted`. */
static inline void rl_weigh_lesson(rl_braid *braid, float weight)
{
    rl_braid_state *state = braid->state;
    uint32_t rows = rl_rows_so_far(braid);
    float usual = state->usual_weight, rate = rl_rate(rows, RL_WEIGHT_ROWS);
    state->usual_weight = usual * (1.0f - rate) + rl_min(weight, RL_HEAVIEST * usual) * rate;
    /* The first rows may be far from the guess that weights are 1. */
    float heaviest = rl_min(RL_HEAVIEST, (float)(rows / RL_ROWS_PER_HEAVIER + 1u));
    braid->weight = rl_max(rl_min(weight / state->usual_weight, heaviest), RL_LIGHTEST);

    rl_blend(&state->weight_square, braid->weight * braid->weight, rate);
    float sure = RL_ADMITTED_SHARE * state->weight_square;
    braid->admitted =
        braid->weight >= sure || !state->held || rl_by_chance(braid, braid->weight / sure);
}

#endif
