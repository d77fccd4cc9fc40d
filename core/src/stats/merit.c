#include "merit.h"

#define LEAST_BRANCH_SHARE 0.01f

static const float IS_A_SPLIT[RL_CANDIDATES] = {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

void rl_merit_begin(rl_merit *merit, size_t count)
{
    merit->count = count;
    merit->weight = 0.0f;
    for (size_t i = 0; i < RL_CANDIDATES; i++) {
        merit->left[i] = 0.0f;
        merit->order[i] = 0.0f;
    }
}

static inline rl_wide order_of_sides(rl_wide left, float whole)
{
    rl_wide right = rl_wide_max(whole - left, rl_splat(0.0f));
    return left * rl_wide_log2(left) + right * rl_wide_log2(right);
}

void rl_merit_add_class(rl_merit *merit, float weight, const float *left)
{
    size_t count = merit->count;
    merit->weight += weight;
    RL_EACH_WIDE (i, count) {
        rl_wide part = rl_load(left + i) * rl_load(IS_A_SPLIT + i);
        rl_store(merit->left + i, rl_load(merit->left + i) + part);
        rl_store(merit->order + i, rl_load(merit->order + i) + order_of_sides(part, weight));
    }
}

float rl_merit_best(rl_merit *merit, size_t *best)
{
    float weight = merit->weight;
    float least = LEAST_BRANCH_SHARE * weight;
    RL_EACH_WIDE (i, merit->count) {
        rl_wide sides = order_of_sides(rl_load(merit->left + i), weight);
        rl_store(merit->order + i, rl_load(merit->order + i) - sides);
    }
    float best_gain = RL_NO_GAIN;
    size_t winner = 0;
    for (size_t i = 1; i < merit->count; i++) {
        float gain = rl_max(merit->order[i] - merit->order[0], 0.0f);
        gain = rl_min(merit->left[i], weight - merit->left[i]) > least ? gain : RL_NO_GAIN;
        winner = gain > best_gain ? i : winner;
        best_gain = rl_max(gain, best_gain);
    }
    *best = winner;
    return best_gain;
}

float rl_hoeffding_bound(uint16_t classes, float confidence, float weight)
{
    float range = rl_log2(classes < 2u ? 2.0f : (float)classes);
    return range * rl_inverse_root(2.0f * weight / -rl_ln(confidence));
}
