/* Naive Bayes is a tree's root that never splits. */
#include "leaf.h"
#include "single.h"
#include "tree.h"

/* It never tries to split, but its leaf stores the wait all the same. */
static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    bool usable = options->max_features == 0 && rl_abs(options->grace_period) < RL_MISSING;
    return usable ? rl_tree_minimum(options, shape) : 0u;
}

static void score(const rl_call *call, rl_sample *sample)
{
    const rl_leaf *leaf = rl_at(call->arena, call->header->root);
    sample->observers = 0;
    rl_leaf_scores(call, leaf, sample, leaf->observers != 0, call->scores);
}

static void predict(const rl_call *call)
{
    rl_sample sample;
    score(call, &sample);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_sample sample;
    call->arena->pins[RL_PIN_NODE] = call->header->root;
    score(call, &sample);
    rl_leaf_learn(call, &sample, target->label, weight);
    call->arena->pins[RL_PIN_NODE] = 0;
}

/* Only nominal tables exceed the minimum, and they start again smaller. While a
 * row is being learned it is better to go without that row's new categories. */
static void shed(rl_call *call, uint32_t bytes)
{
    rl_leaf *leaf = rl_at(call->arena, call->header->root);
    (void)bytes;
    if (!call->arena->pins[RL_PIN_NODE]) {
        rl_arena_free(call->arena, &leaf->observers);
    }
}

static bool validate(const rl_call *call)
{
    return rl_single_validate(call) && rl_kind_at(call->arena, call->header->root) == RL_LEAF;
}

static const rl_tree_rules RULES = {.split = NULL};

const rillet_learner rillet_naive_bayes = {
    .id = 1,
    .layout_version = 1,
    .state_bytes = sizeof(rl_tree_state),
    .task = &rl_classification,
    .intake = &rl_screening,
    .minimum = minimum,
    .init = rl_single_init,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .reframe = rl_observers_reframe,
    .validate = validate,
    .rules = &RULES,
};
