#include "single.h"

#include "decay.h"
#include "leaf.h"
#include "tree.h"
#include "validate.h"

uint64_t rl_single_minimum(const rillet_options *options, const rl_shape *shape)
{
    return rl_tree_options_valid(options, shape) ? rl_tree_minimum(options, shape) : 0u;
}

void rl_single_init(rl_call *call)
{
    rl_ref root = rl_leaf_take(call);
    rl_attach(call->arena, &call->header->root, root);
    call->header->trees = 1;
}

void rl_single_predict(const rl_call *call)
{
    rl_sample sample;
    sample.observers = 0;
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    rl_leaf_predict(call, rl_at(call->arena, leaf), &sample, call->scores);
}

void rl_single_learn(rl_call *call, const rl_target *target, float weight)
{
    rl_sample sample;
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    rl_leaf_test(call, rl_at(call->arena, leaf), &sample, target->label, weight, call->scores);
    rl_tree_learn(call, leaf, &sample, target->label, weight);
    rl_trees_decay(call);
}

bool rl_single_validate(const rl_call *call)
{
    return rl_tree_state_is_valid(call) && call->header->trees == 1 &&
           rl_tree_is_valid(call, call->header->root);
}
