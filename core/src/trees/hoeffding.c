/* The Hoeffding tree (Domingos and Hulten 2000). */
#include "../model/budget.h"
#include "../stats/merit.h"
#include "tree.h"

bool rl_hoeffding_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    const rillet_options *options = &call->header->options;
    const rl_observers *observers = rl_at(call->arena, leaf->observers);
    float entropy = rl_observed_entropy(call, observers);
    float bound = rl_leaf_bound(call, leaf);
    bool tied = bound < options->tie_threshold;
    /* No gain exceeds the entropy, so the search could not succeed. */
    if (entropy <= (tied ? 0.0f : bound)) {
        return false;
    }
    rl_best_candidate(call, observers, test);
    return test->gain != RL_NO_GAIN &&
           (tied || test->gain - rl_max(test->runner_up_gain, 0.0f) > bound);
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    return rl_tree_options_valid(options, shape) ? rl_tree_minimum(options, shape) : 0u;
}

static void learn(rl_call *call, uint16_t label, float weight)
{
    rl_sample sample;
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    rl_leaf_test(call, rl_at(call->arena, leaf), &sample, label, weight, call->scores);
    rl_tree_learn(call, leaf, &sample, label, weight, rl_hoeffding_rule);
    rl_trees_cool(call);
}

const rillet_learner rillet_hoeffding_tree = {
    .id = 2,
    .layout_version = 1,
    .state_bytes = sizeof(rl_grove),
    .minimum = minimum,
    .init = rl_tree_plant,
    .predict = rl_tree_predict,
    .learn = learn,
    .shed = rl_trees_shed,
    .reframe = rl_trees_reframe,
    .validate = rl_tree_validate,
};
