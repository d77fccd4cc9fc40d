#include "surgery.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "leaf.h"

/* A category is rare if the others outweigh it this many times. */
#define RARE_CATEGORY 8.0f

uint32_t rl_split_bytes(const rl_call *call)
{
    return (uint32_t)sizeof(rl_split) + 2u * rl_leaf_bytes(call->header->classes);
}

void rl_split_set_test(rl_split *split, const rl_candidate *test)
{
    split->feature = test->feature;
    split->nominal = test->nominal;
    split->heavier_child = test->heavier_side;
    split->threshold = test->threshold;
}

/* Each child is expected to get its share of the parent's traffic. */
static void share_out(const rl_call *call, const rl_leaf *parent, const rl_candidate *test,
                      rl_leaf *const *children)
{
    float *left = rl_class_weights(children[0]), *right = rl_class_weights(children[1]);
    size_t classes = rl_leaf_classes(parent);
    if (parent->observers) {
        rl_divide_classes(call, rl_at(call->arena, parent->observers), test, left, right);
    }
    /* A test can be forced on a leaf that knows nothing of its feature. */
    if (rl_sum(left, classes) + rl_sum(right, classes) == 0.0f) {
        rl_copy(left, rl_class_weights(parent), classes);
        rl_halve(left, classes);
        rl_copy(right, left, classes);
    }
    float both = rl_max(rl_sum(left, classes) + rl_sum(right, classes), RL_TINY);
    for (size_t side = 0; side < 2; side++) {
        const float *weights = rl_class_weights(children[side]);
        float total = rl_sum(weights, classes), most = weights[rl_argmax(weights, classes)];
        children[side]->visits = total;
        children[side]->misses = total - most;
        rl_scale(&children[side]->visits, 1, parent->visits / both);
        rl_scale(&children[side]->misses, 1, parent->visits / both);
    }
}

/* Taking out one category of many leaves the rest much as they were. Starting afresh
 * each time, a tree would need a column's worth of evidence for every category. */
static void bequeath_observers(const rl_call *call, rl_leaf *parent, const rl_candidate *test,
                               rl_leaf *rest)
{
    rl_forget_category(call, rl_at(call->arena, parent->observers), test);
    rl_attach(call->arena, &rest->observers, rl_detach(&parent->observers));
    rest->bayes_lead = parent->bayes_lead;
    rest->weight_until_try = call->header->options.grace_period;
}

rl_ref rl_stump_take(const rl_call *call, uint32_t bytes, const rl_candidate *test,
                     rl_leaf *children[2])
{
    rl_ref ref = rl_take_reserved(call, RL_SPLIT, 3, bytes);
    rl_split *split = rl_at(call->arena, ref);
    for (size_t side = 0; side < 2; side++) {
        rl_ref child = rl_take_reserved(call, RL_LEAF, 1, rl_leaf_bytes(call->header->classes));
        rl_attach(call->arena, &split->children[side], child);
        children[side] = rl_at(call->arena, child);
        children[side]->epoch = rl_epoch(call);
    }
    rl_split_set_test(split, test);
    return ref;
}

rl_ref rl_tree_split(const rl_call *call, rl_ref leaf_ref, const rl_candidate *test)
{
    rl_arena *arena = call->arena;
    rl_leaf *leaf = rl_at(arena, leaf_ref), *children[2];
    rl_ref ref = rl_stump_take(call, sizeof(rl_split), test, children);
    rl_split *split = rl_at(arena, ref);
    share_out(call, leaf, test, children);
    if (rl_is_nominal_test(test) && leaf->observers &&
        RARE_CATEGORY * rl_leaf_weight(children[0]) < rl_leaf_weight(children[1])) {
        bequeath_observers(call, leaf, test, children[1]);
    }
    split->misses = leaf->misses;

    rl_arena_repin(arena, leaf_ref, ref);
    rl_attach(arena, rl_link_to(arena, leaf_ref), ref);
    rl_attach(arena, &split->attachment, leaf_ref);
    if (rl_tree_rules_of(call)->attachment == RL_RECORD && leaf->observers) {
        rl_block_set_kind(&leaf->block, RL_RECORD);
        leaf->weight_until_try = call->header->options.reevaluation_period;
        leaf->weight_of_test = 0.0f;
    } else {
        rl_arena_free(arena, &split->attachment);
    }
    return ref;
}

rl_ref rl_tree_replace(const rl_call *call, rl_ref node, rl_ref *link)
{
    rl_ref heir = rl_detach(link);
    rl_arena_repin(call->arena, node, heir);
    rl_arena_replace(call->arena, node, heir);
    return heir;
}

rl_ref rl_tree_prune(const rl_call *call, rl_ref ref, size_t side)
{
    rl_split *split = rl_at(call->arena, ref);
    rl_ref *heir = &split->children[1u - side];
    if (!rl_is_split(call, *heir)) {
        const rl_leaf *gone = rl_at(call->arena, split->children[side]);
        rl_leaf *leaf = rl_at(call->arena, *heir);
        size_t own = rl_leaf_classes(leaf), other = rl_leaf_classes(gone);
        rl_merge_sums(&leaf->visits, &gone->visits, 1);
        rl_merge_sums(&leaf->misses, &gone->misses, 1);
        rl_merge_sums(rl_class_weights(leaf), rl_class_weights(gone), own < other ? own : other);
    }
    return rl_tree_replace(call, ref, heir);
}

rl_ref rl_tree_collapse(const rl_call *call, rl_ref node)
{
    while (rl_is_split(call, node)) {
        rl_split *split = rl_at(call->arena, node);
        rl_ref *heir = &split->children[split->heavier_child];
        if (split->attachment && rl_kind_at(call->arena, split->attachment) == RL_RECORD) {
            rl_leaf *record = rl_at(call->arena, split->attachment);
            rl_block_set_kind(&record->block, RL_LEAF);
            record->misses = split->misses;
            record->bayes_lead = 0.0f;
            heir = &split->attachment;
        }
        node = rl_tree_replace(call, node, heir);
    }
    return node;
}
