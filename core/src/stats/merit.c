#define RL_TWO_GROUPS
#include "merit.h"

#include "../numeric/vector.h"

/* A split that leaves less than this share of the entropy may have a branch of any size. */
#define CLEAN_SHARE 0.25f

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
    RL_EACH_SPAN (i, half, count) {
        rl_wide part = rl_load_span(left + i, half) * rl_load_span(IS_A_SPLIT + i, half);
        rl_wide order = rl_load_span(merit->order + i, half) + order_of_sides(part, weight);
        rl_store_span(merit->left + i, half, rl_load_span(merit->left + i, half) + part);
        rl_store_span(merit->order + i, half, order);
    }
}

float rl_merit_best(rl_merit *merit, size_t *best)
{
    size_t count = merit->count;
    float weight = merit->weight, unsplit = 0.0f;
    RL_EACH_SPAN (i, half, count) {
        rl_wide left = rl_load_span(merit->left + i, half);
        rl_wide order = rl_load_span(merit->order + i, half) - order_of_sides(left, weight);
        unsplit = i == 0 ? rl_lane(order, 0) : unsplit;
        rl_wide least = rl_select(order > CLEAN_SHARE * unsplit, rl_splat(0.0f),
                                  rl_splat(RL_LEAST_BRANCH_SHARE * weight));
        rl_wide gain =
            rl_select(rl_wide_min(left, weight - left) > least,
                      rl_wide_max(order - unsplit, rl_splat(0.0f)), rl_splat(RL_NO_GAIN));
        rl_store_span(merit->order + i, half, gain);
    }
    *best = rl_argmax(merit->order, count);
    return merit->order[*best];
}

float rl_hoeffding_bound(uint16_t classes, float confidence, float weight)
{
    float range = rl_log2(classes < 2u ? 2.0f : (float)classes);
    return range * rl_inverse_root(2.0f * weight / -rl_ln(confidence));
}
