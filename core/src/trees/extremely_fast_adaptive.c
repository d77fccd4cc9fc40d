/* EFHAT (Manapragada, Salehi and Webb 2022): eager splits, revised by their errors alone. */
#include "alternates.h"
#include "revising.h"
#include "row_weights.h"
#include "single.h"
#include "split_rules.h"

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_revising_learn_sampled(call, target->label, weight, rl_is_counted(call, weight));
}

static const rl_tree_rules RULES = RL_WITH_ALTERNATES(rl_eager_rule);

const rillet_learner rillet_extremely_fast_adaptive_tree = {
    .minimum = rl_alternates_minimum,
    .init = rl_single_init,
    .learn = learn,
    .validate = rl_single_validate,
    RL_SINGLE_TREE(12, 1, rl_tree_state, RULES),
};
