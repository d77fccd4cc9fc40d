/* The one tree that all tree learners share.
 *
 * Every test is two-way, and a row that lacks the tested value takes the heavier
 * side. A leaf is active if it has observers and dormant if it has only class weights.
 */
#ifndef RL_TREE_H
#define RL_TREE_H

#include "../stats/observers.h"

typedef struct {
    rl_block block;
    rl_ref children[2];
    uint16_t feature;
    uint8_t nominal;
    uint8_t heavier_child;
    float threshold;
} rl_split;

/* Followed by a weight for each class, padded to whole lanes. */
typedef struct {
    rl_block block;
    rl_ref observers;
    uint32_t rows; /* Since the weights were last halved. */
    /* Recent rows, and those among them that were not of the majority class. */
    float visits, misses;
    float weight_until_try;
    float bayes_lead; /* Weight that naive Bayes got right, less that for the majority. */
} rl_leaf;

/* What all the trees of a model share. It is the start of the learner's state. */
typedef struct {
    uint32_t rows_since_cooling, misses_since_cooling;
    float evicted_misses; /* The most misses that a leaf had when it lost its observers. */
} rl_grove;

/* A learner's own rule: whether the pinned leaf, which is due a try, splits and how.
 * It may put off the next try, or free the observers of a leaf that does not split. */
typedef bool rl_split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test);

static inline rl_grove *rl_grove_of(const rl_call *call)
{
    return rl_state(call);
}

static inline rl_leaf *rl_pinned_leaf(const rl_call *call)
{
    return rl_at(call->arena, call->arena->pins[RL_PIN_NODE]);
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

/* leaf.c */

uint32_t rl_leaf_bytes(uint16_t classes);

/* Take an empty leaf; 0 if there is no room. */
rl_ref rl_leaf_take(rl_call *call);

/* Fill `scores` for all the model's classes, by naive Bayes or by the class weights. */
void rl_leaf_scores(const rl_call *call, const rl_leaf *leaf, rl_sample *sample, bool bayes,
                    float *scores);

/* Fill `scores` in the way that the leaf trusts, and return the predicted class. */
uint16_t rl_leaf_predict(const rl_call *call, const rl_leaf *leaf, rl_sample *sample,
                         float *scores);

/* Count the row in the leaf's traffic, and return the leaf's majority class. */
uint16_t rl_leaf_visit(const rl_call *call, rl_leaf *leaf, uint16_t label);

/* As rl_leaf_predict, and also note how the leaf did on this label. */
uint16_t rl_leaf_test(const rl_call *call, rl_leaf *leaf, rl_sample *sample, uint16_t label,
                      float weight, float *scores);

/* Add the row to the pinned leaf. `sharers` is as for rl_observers_learn. */
void rl_leaf_learn(rl_call *call, rl_sample *sample, uint16_t label, float weight,
                   uint32_t sharers);

/* tree.c */

bool rl_tree_options_valid(const rillet_options *options, const rl_shape *shape);

/* The heap that one tree needs: a root that knows every class. */
uint64_t rl_tree_minimum(const rillet_options *options, const rl_shape *shape);

/* The size of an active leaf, with the classes and categories known by now. */
uint64_t rl_typical_leaf_bytes(const rl_call *call);

/* The `init` and `predict` of a learner that is one tree. */
void rl_tree_plant(rl_call *call);
void rl_tree_predict(const rl_call *call);

/* The Hoeffding bound for a leaf. Inherited weight counts. */
float rl_leaf_bound(const rl_call *call, const rl_leaf *leaf);

/* The leaf that the current row reaches. */
rl_ref rl_tree_descend(const rl_call *call, rl_ref root);

#define RL_DESCENTS_AT_ONCE 16u

/* Replace each of a few roots with the leaf that the row reaches. Walking them
 * side by side lets the processor wait for several nodes at once. */
void rl_trees_descend(const rl_call *call, rl_ref *nodes, size_t count);

/* Teach the row to the leaf that it reaches, and split that leaf if `rule` says so.
 * Returns the leaf that the row reaches afterwards. */
rl_ref rl_tree_learn(rl_call *call, rl_ref leaf, rl_sample *sample, uint16_t label, float weight,
                     rl_split_rule *rule);

void rl_trees_reframe(const rl_call *call, const rl_reframe *reframe);

/* shed.c */

/* Call once for each learned row: it lets what the leaves know of their traffic fade. */
void rl_trees_cool(const rl_call *call);

/* Free about `bytes` from all the trees in the image, sparing the pinned leaf. */
void rl_trees_shed(rl_call *call, uint32_t bytes);

/* validate.c */

/* Whether the state that all trees share is safe to use. */
bool rl_grove_is_valid(const rl_call *call);

/* Whether a stored tree is safe to use. */
bool rl_tree_is_valid(const rl_call *call, rl_ref root);

/* The `validate` of a learner that is one tree. */
bool rl_tree_validate(const rl_call *call);

/* hoeffding.c */

rl_split_rule rl_hoeffding_rule;

#endif
