/* Naive Bayes is a tree's root that never splits. */
#include "tree.h"

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    return options->max_features == 0 ? rl_tree_minimum(options, shape) : 0u;
}

static void init(rl_call *call)
{
    call->header->options.leaf_prediction = RILLET_LEAF_NAIVE_BAYES;
    rl_tree_plant(call);
}

static void learn(rl_call *call, uint16_t label, float weight)
{
    rl_sample sample;
    sample.observers = 0;
    call->arena->pins[RL_PIN_NODE] = rl_grove_of(call)->root;
    rl_leaf_predict(call, rl_pinned_leaf(call), &sample, call->scores);
    rl_leaf_learn(call, &sample, label, weight, 1);
    call->arena->pins[RL_PIN_NODE] = 0;
}

/* Only nominal tables exceed the minimum, and they start again smaller. While a
 * row is being learned it is better to go without that row's new categories. */
static void shed(rl_call *call, uint32_t bytes)
{
    rl_leaf *leaf = rl_at(call->arena, rl_grove_of(call)->root);
    (void)bytes;
    if (!call->arena->pins[RL_PIN_NODE]) {
        rl_arena_free(call->arena, &leaf->observers);
    }
}

const rillet_learner rillet_naive_bayes = {
    .id = 1,
    .layout_version = 1,
    .state_bytes = sizeof(rl_grove),
    .minimum = minimum,
    .init = init,
    .predict = rl_tree_predict,
    .learn = learn,
    .shed = shed,
    .reframe = rl_observers_reframe,
};
