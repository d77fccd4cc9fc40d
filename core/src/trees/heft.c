/* Drift detectors and votes count rows. With uneven weights they get a sample of them, or a tree
 * that errs on light rows to find the heavy ones would seem worse than one that never tries. */
#include "tree.h"

/* The heft follows about this many of its own in weight. */
#define MEMORY 16.0f

float rl_sample_by_weight(const rl_call *call, float weight, float sure_share)
{
    float heft = rl_heft(call) < RL_LIGHTEST_WEIGHT ? weight : rl_heft(call);
    heft += (weight - heft) * (weight / (weight + MEMORY * heft));
    rl_grove_of(call)->heft = rl_min(heft / RL_HEAVIEST_WEIGHT, 1.0f);
    float sure = sure_share * heft;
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
