/* What the learners that are one tree have in common. */
#ifndef RL_TREES_SINGLE_H
#define RL_TREES_SINGLE_H

#include "shed.h"
#include "tree.h"

uint64_t rl_single_minimum(const rillet_options *options, const rl_shape *shape);
void rl_single_init(rl_call *call);
void rl_single_predict(const rl_call *call);
void rl_single_learn(rl_call *call, const rl_target *target, float weight);
bool rl_single_validate(const rl_call *call);

/* The fields of such a learner's table, but for `minimum`, `init`, `learn` and `validate`. Its
 * state starts with an rl_tree_state. */
#define RL_SINGLE_TREE(learner_id, version, state, tree_rules)                                     \
    .id = (learner_id), .layout_version = (version), .state_bytes = sizeof(state),                 \
    .task = &rl_classification, .intake = &rl_screening, .predict = rl_single_predict,             \
    .shed = rl_trees_shed, .reframe = rl_trees_reframe, .rebudget = rl_trees_relax,                \
    .rules = &(tree_rules)

#endif
