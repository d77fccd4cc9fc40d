/* PLASTIC (Heyden et al. 2024): a tree that rearranges a subtree rather than discard it. */
#include "../model/budget.h"
#include "restructure.h"
#include "review.h"
#include "revising.h"
#include "single.h"
#include "split_rules.h"

/* In a full model, one restructuring may claim one part in this many of the heap. */
#define FORCING_DIVISOR 8u

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    uint16_t levels = options->max_branch_length;
    return levels > 0 && levels <= RL_MAX_BRANCH_LENGTH ? rl_review_minimum(options, shape) : 0u;
}

static bool split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    float observed = rl_observed_weight(call, rl_at(call->arena, leaf->observers));
    return rl_beats_no_test(call, leaf, observed, test);
}

/* Reserve room for as many levels as can have it; 0 if none can. Making room may prune
 * the subtree, which brings other nodes to the frontier. */
static uint32_t reserve_levels(rl_call *call, const rl_candidate *test)
{
    uint32_t levels = call->header->options.max_branch_length;
    for (; levels > 0; levels--) {
        uint32_t bytes = rl_forcing_bytes(call, test, levels);
        uint32_t share = (rl_limit(call->header) - call->arena->start) / FORCING_DIVISOR;
        if ((levels == 1u || bytes <= share || !rl_has_run_full(call->header)) &&
            rl_reserve(call, bytes) && rl_forcing_bytes(call, test, levels) <= bytes) {
            break;
        }
    }
    return levels;
}

static void visit(rl_call *call, rl_lesson *lesson)
{
    rl_candidate better;
    rl_leaf *record = rl_record_learn(call, lesson);
    if (!record || !rl_review(call, record->weight_of_test, false, &better)) {
        return;
    }
    record->weight_of_test = 0.0f;
    uint32_t levels = reserve_levels(call, &better);
    if (levels > 0) {
        rl_force_test(call, &better, levels);
        rl_lift_test(call, &better);
        rl_tidy_subtree(call, &better);
    }
}

static const rl_tree_rules RULES = {.split = split_rule, .attachment = RL_RECORD, .visit = visit};

const rillet_learner rillet_plastic_tree = {
    .minimum = minimum,
    .init = rl_single_init,
    .learn = rl_revising_learn,
    .validate = rl_single_validate,
    RL_SINGLE_TREE(6, 1, rl_tree_state, RULES),
};
