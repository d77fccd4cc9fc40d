/* The Hoeffding adaptive tree (Bifet and Gavalda 2009). */
#include "alternates.h"
#include "revising.h"
#include "row_weights.h"
#include "single.h"
#include "split_rules.h"

typedef struct {
    rl_tree_state shared;
    rl_poisson poisson;
} state;

static void init(rl_call *call)
{
    rl_poisson_init(&((state *)rl_state(call))->poisson, 1.0f);
    rl_single_init(call);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    uint16_t repeats = rl_poisson_draw(&((state *)rl_state(call))->poisson, &call->header->random);
    bool sampled = rl_is_counted(call, weight);
    rl_revising_learn_sampled(call, target->label, repeats ? weight * (float)repeats : weight,
                              sampled);
}

static const rl_tree_rules RULES = RL_WITH_ALTERNATES(rl_hoeffding_rule);

const rillet_learner rillet_hoeffding_adaptive_tree = {
    .minimum = rl_alternates_minimum,
    .init = init,
    .learn = learn,
    .validate = rl_single_validate,
    RL_SINGLE_TREE(4, 1, state, RULES),
};
