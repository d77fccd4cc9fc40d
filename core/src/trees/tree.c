/* Walking and growing a tree. */
#include "tree.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/merit.h"

/* Nominal tables give way until a tree of a full model can keep this many leaves active. */
#define LEAST_ACTIVE_LEAVES 4u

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
    rl_current_shape(call, &shape);
    shape.classes = shape.classes < 2u ? 2u : shape.classes;
    uint32_t slots = 0;
    for (size_t j = 0; j < shape.features; j++) {
        slots += rl_screen_categories(call->screen, j);
    }
    uint16_t drawn = call->header->options.max_features;
    slots = drawn ? (uint32_t)((float)slots * (float)drawn / (float)shape.features) : slots;
    return rl_leaf_bytes(shape.classes) + rl_observers_bound(&shape, drawn, slots);
}

void rl_tree_plant(rl_call *call)
{
    rl_ref root = rl_leaf_take(call);
    rl_attach(call->arena, &call->header->root, root);
    call->header->trees = 1;
}

void rl_tree_predict(const rl_call *call)
{
    rl_sample sample;
    rl_ref leaf = rl_tree_descend(call, call->header->root);
    rl_leaf_predict(call, rl_at(call->arena, leaf), &sample, call->scores);
}

float rl_leaf_bound(const rl_call *call, const rl_leaf *leaf)
{
    const float *weights = rl_class_weights(leaf);
    uint16_t present = 0;
    for (size_t c = 0; c < rl_leaf_classes(leaf); c++) {
        present = (uint16_t)(present + (weights[c] > 0.0f));
    }
    return rl_hoeffding_bound(present, call->header->options.confidence,
                              rl_sum(weights, rl_leaf_classes(leaf)));
}

static inline bool is_split(const rl_call *call, rl_ref node)
{
    return rl_block_kind(rl_at(call->arena, node)) == RL_SPLIT;
}

static inline rl_ref child_for_row(const rl_call *call, rl_ref node)
{
    const rl_split *split = rl_at(call->arena, node);
    float value = call->row[split->feature];
    unsigned side = (unsigned)(value > split->threshold) |
                    ((unsigned)(value < split->threshold) & split->nominal);
    return split->children[!call->complete && value == RL_MISSING ? split->heavier_child : side];
}

rl_ref rl_tree_descend(const rl_call *call, rl_ref node)
{
    while (is_split(call, node)) {
        node = child_for_row(call, node);
    }
    return node;
}

void rl_trees_descend(const rl_call *call, rl_ref *nodes, size_t count)
{
    uint8_t moving[RL_DESCENTS_AT_ONCE];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        moving[left] = (uint8_t)i;
        left += is_split(call, nodes[i]);
    }
    while (left > 0) {
        size_t steps = left;
        for (size_t i = 0; i < steps; i++) {
            nodes[moving[i]] = child_for_row(call, nodes[moving[i]]);
        }
        left = 0;
        for (size_t i = 0; i < steps; i++) {
            uint8_t tree = moving[i];
            moving[left] = tree;
            left += is_split(call, nodes[tree]);
        }
    }
}

/* A new leaf is expected to get its share of the parent's traffic. */
static void start_child(rl_leaf *child, float visits_per_weight)
{
    const float *weights = rl_class_weights(child);
    size_t classes = rl_leaf_classes(child);
    float total = rl_sum(weights, classes);
    child->rows = 0;
    child->visits = rl_flush(visits_per_weight * total);
    child->misses = rl_flush(visits_per_weight * (total - weights[rl_argmax(weights, classes)]));
}

/* Put a test above the pinned leaf, which becomes its left child. Returns the test, or 0. */
static rl_ref split_leaf(rl_call *call, const rl_candidate *test)
{
    rl_ref split_ref = rl_take(call, RL_SPLIT, 2, sizeof(rl_split));
    rl_attach(call->arena, &call->header->pending, split_ref);
    rl_ref right_ref = split_ref ? rl_leaf_take(call) : 0u;
    rl_arena *arena = call->arena;
    if (!right_ref) {
        rl_arena_free(arena, &call->header->pending);
        return 0;
    }
    split_ref = rl_detach(&call->header->pending);
    rl_split *split = rl_at(arena, split_ref);
    rl_leaf *left = rl_pinned_leaf(call), *right = rl_at(arena, right_ref);
    size_t classes = rl_leaf_classes(left);
    rl_fill(rl_class_weights(left), classes, 0.0f);
    rl_divide_classes(call, rl_at(arena, left->observers), test, rl_class_weights(left),
                      rl_class_weights(right));
    rl_arena_free(arena, &left->observers);

    float left_weight = rl_sum(rl_class_weights(left), classes);
    float right_weight = rl_sum(rl_class_weights(right), classes);
    float visits_per_weight = left->visits / (left_weight + right_weight);
    start_child(left, visits_per_weight);
    start_child(right, visits_per_weight);

    split->feature = test->feature;
    split->nominal = test->nominal;
    split->heavier_child = right_weight > left_weight;
    split->threshold = test->threshold;
    rl_attach(arena, rl_at(arena, left->block.owner), split_ref);
    rl_attach(arena, &split->children[0], arena->pins[RL_PIN_NODE]);
    rl_attach(arena, &split->children[1], right_ref);
    return split_ref;
}

rl_ref rl_tree_learn(rl_call *call, rl_ref leaf_ref, rl_sample *sample, uint16_t label,
                     float weight, rl_split_rule *rule)
{
    call->arena->pins[RL_PIN_NODE] = leaf_ref;
    rl_leaf_learn(call, sample, label, weight, LEAST_ACTIVE_LEAVES * call->header->trees);

    rl_ref split = 0;
    rl_leaf *leaf = rl_pinned_leaf(call);
    if (leaf->observers && leaf->weight_until_try <= 0.0f) {
        rl_candidate test;
        leaf->weight_until_try = call->header->options.grace_period;
        split = rule(call, leaf, &test) ? split_leaf(call, &test) : 0u;
    }
    leaf_ref = rl_detach(&call->arena->pins[RL_PIN_NODE]);
    return split ? rl_tree_descend(call, split) : leaf_ref;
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
