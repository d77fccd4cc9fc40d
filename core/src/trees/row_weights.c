#include "row_weights.h"

/* The typical weight remembers about this many rows of its own size. */
#define MEMORY 16.0f

float rl_sample_by_weight(const rl_call *call, float weight, float sure_share)
{
    float typical = rl_typical_weight(call) < RL_LIGHTEST_WEIGHT ? weight : rl_typical_weight(call);
    typical += (weight - typical) * (weight / (weight + MEMORY * typical));
    rl_tree_state_of(call)->typical_weight = rl_min(typical / RL_HEAVIEST_WEIGHT, 1.0f);
    float sure = sure_share * typical;
    if (weight >= sure) {
        return weight;
    }
    float chance = (float)(rl_random_next(&call->header->random) >> 8) * 0x1p-24f;
    return chance * sure < weight ? sure : 0.0f;
}

bool rl_is_counted(const rl_call *call, float weight)
{
    return rl_sample_by_weight(call, weight, 0.5f) > 0.0f;
}
