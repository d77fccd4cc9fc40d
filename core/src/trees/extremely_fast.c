/* The extremely fast decision tree (Manapragada, Webb and Salehi 2018). */
#include "../model/budget.h"
#include "leaf.h"
#include "review.h"
#include "revising.h"
#include "single.h"
#include "split_rules.h"
#include "surgery.h"

static void visit(rl_call *call, rl_lesson *lesson)
{
    rl_candidate better;
    const rl_leaf *record = rl_record_learn(call, lesson);
    if (record && rl_review(call, rl_leaf_weight(record), true, &better)) {
        /* Discarding the subtree first leaves room for the new one. */
        rl_tree_collapse(call, call->arena->pins[RL_PIN_HOLDER]);
        if (rl_reserve(call, rl_split_bytes(call))) {
            rl_tree_split(call, call->arena->pins[RL_PIN_HOLDER], &better);
        }
    }
}

static const rl_tree_rules RULES = {
    .split = rl_eager_rule, .attachment = RL_RECORD, .visit = visit};

const rillet_learner rillet_extremely_fast_tree = {
    .minimum = rl_review_minimum,
    .init = rl_single_init,
    .learn = rl_revising_learn,
    .validate = rl_single_validate,
    RL_SINGLE_TREE(5, 1, rl_tree_state, RULES),
};
