#include "worth.h"

/* What was evicted must come to be worth this much more to wake, or all would take turns. */
#define WAKING_MARGIN 3.0f

/* What an error below a test is worth to its attachment, where one in a leaf is worth 1 to its
 * observers. */
#define RECORD_WORTH 0.03125f
#define WATCH_WORTH 0.25f

float rl_optional_worth(const rl_call *call, rl_ref node)
{
    if (!rl_is_split(call, node)) {
        return ((const rl_leaf *)rl_at(call->arena, node))->misses;
    }
    float rate = rl_tree_rules_of(call)->attachment == RL_RECORD ? RECORD_WORTH : WATCH_WORTH;
    return rate * ((const rl_split *)rl_at(call->arena, node))->misses;
}

bool rl_may_wake(const rl_call *call, rl_ref node)
{
    return rl_optional_worth(call, node) >= WAKING_MARGIN * rl_tree_state_of(call)->evicted_worth;
}
