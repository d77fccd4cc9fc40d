/* The blocks that a tree is made of.
 *
 * Every test is two-way, and a row that lacks the tested value takes the heavier
 * side. A leaf is active if it has observers and dormant if it has only class weights.
 */
#ifndef RL_TREES_NODES_H
#define RL_TREES_NODES_H

#include "../stats/adwin.h"
#include "observers.h"

/* Which of the arena's pins holds the test, or the forest's member, whose part is learning. */
#define RL_PIN_HOLDER 1u

typedef struct {
    rl_block block;
    rl_ref children[2];
    rl_ref attachment; /* A record, watch or trial, where tests are revised. It can be shed. */
    uint16_t feature;
    uint8_t nominal;
    uint8_t heavier_child;
    float threshold;
    float misses; /* Recent errors below it, where attachments are kept. */
} rl_split;

#define RL_RESTING RL_MISSING

/* Followed by a weight for each class, padded to whole lanes. A record is a leaf that
 * was split and goes on observing, as the attachment of its test. */
typedef struct {
    rl_block block;
    rl_ref observers;
    uint16_t rows; /* With `laps`, which counts its overflows: until the weights are halved. */
    uint8_t laps;
    uint8_t epoch; /* In which it last learned. */
    /* Recent rows, and those among them that were not of the majority class. */
    float visits, misses;
    float weight_until_try; /* RL_RESTING keeps a dormant leaf from waking. */
    union {
        float bayes_lead;     /* Weight that naive Bayes got right, less that for the majority. */
        float weight_of_test; /* In a record: weight learned since the test was chosen. */
    };
} rl_leaf;

/* The errors of a subtree. A test's watch may hold an alternate, which holds a rival subtree. */
typedef struct {
    rl_block block;
    rl_ref held;
    rl_adwin errors;
} rl_watch;

/* A coarse clock, which ticks every 1,024 learned rows and wraps. */
static inline uint8_t rl_epoch(const rl_call *call)
{
    return (uint8_t)(call->header->rows_learned.low >> 10);
}

static inline rl_leaf *rl_pinned_leaf(const rl_call *call)
{
    return rl_at(call->arena, call->arena->pins[RL_PIN_NODE]);
}

static inline rl_split *rl_pinned_split(const rl_call *call)
{
    return rl_at(call->arena, call->arena->pins[RL_PIN_HOLDER]);
}

RL_TINY_INLINE bool rl_is_split(const rl_call *call, rl_ref node)
{
    return rl_kind_at(call->arena, node) == RL_SPLIT;
}

static inline bool rl_is_node(const rl_call *call, rl_ref ref)
{
    return ref && (rl_is_split(call, ref) || rl_kind_at(call->arena, ref) == RL_LEAF);
}

/* For a value that is not missing. */
static inline size_t rl_side_of(const rl_split *split, float value)
{
    if (!RL_CATEGORIES) {
        return value > split->threshold;
    }
    /* Without its sign, any gap sends a category to the second side. */
    uint32_t gap = rl_bits(value - split->threshold) & UINT32_MAX >> split->nominal;
    return gap - 1u < INT32_MAX;
}

static inline rl_ref rl_child_for_row(const rl_call *call, rl_ref node)
{
    const rl_split *split = rl_at(call->arena, node);
    float value = call->row[split->feature];
    bool missing = !call->complete && value == RL_MISSING;
    return split->children[missing ? split->heavier_child : rl_side_of(split, value)];
}

static inline float *rl_class_weights(const rl_leaf *leaf)
{
    return (float *)(leaf + 1);
}

/* How many classes the leaf has room for: never more than the model's, padded. */
static inline size_t rl_leaf_classes(const rl_leaf *leaf)
{
    return (size_t)(rl_block_bytes(&leaf->block) - sizeof *leaf) / sizeof(float);
}

#endif
