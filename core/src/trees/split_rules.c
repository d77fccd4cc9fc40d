#include "split_rules.h"

#include "../stats/merit.h"
#include "leaf.h"

/* A smaller gain is rounding. */
#define LEAST_GAIN 0x1p-20f

/* Search for the best test, and return the lead that it needs: RL_MISSING if there is
 * none, and less than 0 if the leaf has seen enough to break a tie. */
static float search(const rl_call *call, const rl_leaf *leaf, float weight, rl_candidate *test)
{
    const rl_observers *observers = rl_at(call->arena, leaf->observers);
    float bound = rl_leaf_bound(call, leaf, weight);
    bool tied = bound < call->header->options.tie_threshold;
    /* No gain exceeds the entropy, so the search could not succeed. */
    if (rl_observed_entropy(call, observers) <= (tied ? 0.0f : bound)) {
        test->gain = test->runner_up_gain = 0.0f;
        return RL_MISSING;
    }
    rl_best_candidate(call, observers, test);
    return test->gain == RL_NO_GAIN ? RL_MISSING : tied ? -1.0f : bound;
}

bool rl_hoeffding_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    float lead = search(call, leaf, rl_leaf_weight(leaf), test);
    return test->gain - rl_max(test->runner_up_gain, 0.0f) > lead;
}

bool rl_beats_no_test(const rl_call *call, const rl_leaf *leaf, float weight, rl_candidate *test)
{
    float lead = search(call, leaf, weight, test);
    return test->gain > rl_max(lead, LEAST_GAIN);
}

bool rl_eager_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    return rl_beats_no_test(call, leaf, rl_leaf_weight(leaf), test);
}
