#include "revising.h"

#include "../model/budget.h"
#include "decay.h"
#include "fences.h"
#include "leaf.h"
#include "tree.h"
#include "worth.h"

static void add_attachment(rl_call *call, rl_kind kind)
{
    uint32_t bytes = kind == RL_RECORD ? rl_leaf_bytes(call->header->classes) : sizeof(rl_watch);
    rl_ref attachment = rl_take(call, kind, 1, bytes);
    rl_attach(call->arena, &rl_pinned_split(call)->attachment, attachment);
}

/* Teach the tests on the row's path, from the top. Returns the leaf that it then reaches. */
static rl_ref visit_path(rl_call *call, rl_lesson *lesson)
{
    const rl_tree_rules *rules = rl_tree_rules_of(call);
    rl_ref node = call->header->root;
    while (rl_is_split(call, node)) {
        call->arena->pins[RL_PIN_HOLDER] = node;
        rl_pinned_split(call)->misses += (float)lesson->wrong;
        /* A review would give up a fence for any test that tells the common classes apart. */
        if (!rl_pinned_split(call)->attachment && rl_may_wake(call, node) &&
            !rl_is_fence(call, rl_pinned_split(call))) {
            add_attachment(call, rules->attachment);
        }
        if (rl_pinned_split(call)->attachment) {
            rules->visit(call, lesson);
        }
        node = rl_detach(&call->arena->pins[RL_PIN_HOLDER]);
        node = rl_is_split(call, node) ? rl_child_for_row(call, node) : node;
    }
    return node;
}

void rl_revising_learn_sampled(rl_call *call, uint16_t label, float weight, bool sampled)
{
    rl_sample sample;
    rl_leaf *leaf = rl_at(call->arena, rl_tree_descend(call, call->header->root));
    uint16_t predicted = rl_leaf_test(call, leaf, &sample, label, weight, call->scores);
    rl_lesson lesson = {label, predicted != label, weight, false, sampled};
    sample.observers = 0;
    rl_tree_learn(call, visit_path(call, &lesson), &sample, label, weight);
    rl_trees_decay(call);
}

void rl_revising_learn(rl_call *call, const rl_target *target, float weight)
{
    rl_revising_learn_sampled(call, target->label, weight, true);
}

bool rl_rival_learn(rl_call *call, rl_ref rival, const rl_lesson *lesson)
{
    rl_sample sample;
    rl_ref leaf = rl_tree_descend(call, rival);
    uint16_t predicted = rl_leaf_test(call, rl_at(call->arena, leaf), &sample, lesson->label,
                                      lesson->weight, call->spare);
    rl_tree_learn(call, leaf, &sample, lesson->label, lesson->weight);
    return predicted != lesson->label;
}

bool rl_rival_is_valid(const rl_call *call, rl_ref rival, rl_kind barred)
{
    bool valid = rl_is_node(call, rival);
    for (rl_ref ref = rival; valid && ref; ref = rl_arena_next(call->arena, rival, ref)) {
        valid = rl_kind_at(call->arena, ref) != barred;
    }
    return valid;
}
