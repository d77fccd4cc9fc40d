#include "tree.h"

#include "depth.h"
#include "fences.h"
#include "leaf.h"
#include "surgery.h"

#include "../model/budget.h"
#include "../stats/merit.h"

bool rl_tree_options_valid(const rillet_options *options, const rl_shape *shape)
{
    return options->grace_period > 0.0f && options->grace_period < RL_MISSING &&
           rl_is_confidence(options->confidence) && options->tie_threshold >= 0.0f &&
           options->leaf_prediction <= RILLET_LEAF_NAIVE_BAYES &&
           options->max_features <= shape->features;
}

uint64_t rl_tree_minimum(const rillet_options *options, const rl_shape *shape)
{
    return rl_leaf_bytes(shape->classes) + rl_observers_bound(shape, options->max_features, 0);
}

uint64_t rl_typical_leaf_bytes(const rl_call *call)
{
    rl_shape shape;
    shape.features = call->features;
    shape.nominal_features = call->nominal_features;
    shape.classes = call->header->classes < 2u ? 2u : call->header->classes;
    uint32_t slots = 0;
    for (size_t j = 0; j < shape.features; j++) {
        slots += rl_categories(call, j);
    }
    uint16_t drawn = call->header->options.max_features;
    slots = drawn ? (uint32_t)((float)slots * (float)drawn / (float)shape.features) : slots;
    return rl_leaf_bytes(shape.classes) + rl_observers_bound(&shape, drawn, slots);
}

rl_ref rl_tree_descend(const rl_call *call, rl_ref node)
{
    while (rl_is_split(call, node)) {
        node = rl_child_for_row(call, node);
    }
    return node;
}

void rl_trees_descend(const rl_call *call, rl_ref *nodes, size_t count)
{
    /* Without vectors, a processor is too simple to gain from it. */
    if (RL_WIDTH == 1u || !call->complete) {
        for (size_t i = 0; i < count; i++) {
            nodes[i] = rl_tree_descend(call, nodes[i]);
        }
        return;
    }
    const rl_arena *arena = call->arena;
    const float *row = call->row;
    rl_ref *moving[RL_DESCENTS_AT_ONCE];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        moving[left] = nodes + i;
        left += rl_is_split(call, nodes[i]);
    }
    while (left > 0) {
        size_t steps = left;
        for (size_t i = 0; i < steps; i++) {
            const rl_split *split = rl_at(arena, *moving[i]);
            *moving[i] = split->children[rl_side_of(split, row[split->feature])];
        }
        left = 0;
        for (size_t i = 0; i < steps; i++) {
            rl_ref *node = moving[left] = moving[i];
            left += rl_kind_at(arena, *node) == RL_SPLIT;
        }
    }
}

/* Two dormant children would be far worse than a leaf that owes much to naive Bayes. */
static bool is_affordable(const rl_call *call, const rl_leaf *leaf)
{
    const rl_observers *observers = rl_at(call->arena, leaf->observers);
    uint32_t room = rl_limit(call->header) - rl_arena_live_bytes(call->arena);
    return !rl_tree_state_of(call)->has_shed || !rl_leaf_owes_much_to_bayes(call, leaf) ||
           rl_observers_bytes(call, observers) <= room;
}

static void try_split(rl_call *call)
{
    rl_leaf *leaf = rl_pinned_leaf(call);
    rl_candidate test;
    leaf->weight_until_try = call->header->options.grace_period;
    if (is_affordable(call, leaf) && rl_tree_rules_of(call)->split(call, leaf, &test) &&
        rl_path_may_grow(call, call->arena->pins[RL_PIN_NODE]) &&
        rl_reserve(call, rl_split_bytes(call))) {
        rl_tree_split(call, call->arena->pins[RL_PIN_NODE], &test);
    }
}

rl_ref rl_tree_learn(rl_call *call, rl_ref leaf, rl_sample *sample, uint16_t label, float weight)
{
    call->arena->pins[RL_PIN_NODE] = leaf;
    if (!call->complete) {
        rl_fence_off(call);
    }
    rl_leaf_learn(call, sample, label, weight);
    if (rl_pinned_leaf(call)->observers && rl_pinned_leaf(call)->weight_until_try <= 0.0f) {
        try_split(call);
    }
    return rl_tree_descend(call, rl_detach(&call->arena->pins[RL_PIN_NODE]));
}

void rl_trees_reframe(const rl_call *call, const rl_reframe *reframe)
{
    rl_observers_reframe(call, reframe);
    RL_EACH_BLOCK (call->arena, ref) {
        rl_split *split = rl_at(call->arena, ref);
        if (rl_block_kind(rl_at(call->arena, ref)) == RL_SPLIT &&
            split->feature == reframe->feature) {
            split->threshold = rl_reframe_value(reframe, split->threshold);
        }
    }
}
