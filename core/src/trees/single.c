/* What the learners that are one tree have in common. */
#include "../model/budget.h"
#include "tree.h"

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
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    rl_leaf_predict(call, rl_at(call->arena, leaf), &sample, call->scores);
}

static void add_annex(rl_call *call, rl_kind kind)
{
    uint32_t bytes = kind == RL_RECORD ? rl_leaf_bytes(call->header->classes) : sizeof(rl_watch);
    rl_ref annex = rl_take(call, kind, 1, bytes);
    rl_attach(call->arena, &rl_pinned_split(call)->annex, annex);
}

/* Teach the tests on the row's path, from the top. Returns the leaf that it then reaches. */
static rl_ref visit_path(rl_call *call, const rl_lesson *lesson)
{
    const rl_tree_rules *rules = rl_tree_rules_of(call);
    rl_ref node = call->header->root;
    while (rl_is_split(call, node)) {
        call->arena->pins[RL_PIN_HOLDER] = node;
        rl_pinned_split(call)->misses += (float)lesson->wrong;
        if (!rl_pinned_split(call)->annex && rl_may_wake(call, node)) {
            add_annex(call, rules->annex);
        }
        if (rl_pinned_split(call)->annex) {
            rules->visit(call, lesson);
        }
        node = rl_detach(&call->arena->pins[RL_PIN_HOLDER]);
        node = rl_is_split(call, node) ? rl_child_for_row(call, node) : node;
    }
    return node;
}

void rl_single_learn(rl_call *call, uint16_t label, float weight)
{
    rl_sample sample;
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    uint16_t predicted =
        rl_leaf_test(call, rl_at(call->arena, leaf), &sample, label, weight, call->scores);
    if (rl_tree_rules_of(call)->annex) {
        rl_lesson lesson = {label, predicted != label, weight};
        leaf = visit_path(call, &lesson);
        sample.observers = 0;
    }
    rl_tree_learn(call, leaf, &sample, label, weight);
    rl_trees_cool(call);
}

bool rl_single_validate(const rl_call *call)
{
    return rl_grove_is_valid(call) && call->header->trees == 1 &&
           rl_tree_is_valid(call, call->header->root);
}
