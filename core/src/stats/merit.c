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

static inline float order_of_sides(float left, float whole)
{
    return rl_weighted_log(left) + rl_weighted_log(rl_max(whole - left, 0.0f));
}

void rl_merit_add_class(rl_merit *restrict merit, float weight, const float *restrict left)
{
    merit->weight += weight;
    for (size_t group = 0; group < merit->count; group += RL_LANES) {
        RL_EACH_LANE (i) {
            float part = left[group + i] * IS_A_SPLIT[group + i];
            merit->left[group + i] += part;
            merit->order[group + i] += order_of_sides(part, weight);
        }
    }
}

float rl_merit_best(rl_merit *merit, size_t *best)
{
    float weight = merit->weight;
    float least = LEAST_BRANCH_SHARE * weight;
    for (size_t group = 0; group < merit->count; group += RL_LANES) {
        RL_EACH_LANE (i) {
            merit->order[group + i] -= order_of_sides(merit->left[group + i], weight);
        }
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
