/* The Hoeffding tree (Domingos and Hulten 2000). */
#include "single.h"
#include "split_rules.h"

static const rl_tree_rules RULES = {.split = rl_hoeffding_rule};

const rillet_learner rillet_hoeffding_tree = {
    .minimum = rl_single_minimum,
    .init = rl_single_init,
    .learn = rl_single_learn,
    .validate = rl_single_validate,
    RL_SINGLE_TREE(2, 1, rl_tree_state, RULES),
};
