/* EFHAT (Manapragada, Salehi and Webb 2022): eager splits, revised by their errors alone. */
#include "alternates.h"

static const rl_tree_rules RULES = RL_WITH_ALTERNATES(rl_eager_rule);

const rillet_learner rillet_extremely_fast_adaptive_tree = {
    RL_SINGLE_TREE(12, rl_grove, rl_alternates_minimum, rl_single_init, rl_revising_learn, RULES)};
