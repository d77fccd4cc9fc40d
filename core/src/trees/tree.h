/* The one tree that all tree learners share.
 *
 * Every test is two-way, and a row that lacks the tested value takes the heavier
 * side. A leaf is active if it has observers and dormant if it has only class weights.
 */
#ifndef RL_TREE_H
#define RL_TREE_H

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

/* What all the trees of a model share. It is the start of the learner's state. */
typedef struct {
    uint32_t rows_since_decay, misses_since_decay;
    uint32_t tests, errors; /* Of the leaves' predictions, since the last decay. */
    union {
        float usual_error_rate;
        /* Where detectors watch for drift: the recent rows' mean weight, when each is drawn by its
         * weight, as a share of RL_HEAVIEST_WEIGHT. */
        float typical_weight;
    };
    /* In active leaves lately: misses, and how many of them naive Bayes avoided. */
    float active_misses, misses_avoided;
    float evicted_worth; /* The most that anything evicted lately was worth. */
    uint16_t rounds;     /* Of decay, until there have been enough to know what is usual. */
    uint16_t has_shed;   /* Whether it has shed since the budget was last raised. */
} rl_tree_state;

#define RL_LEAST_WORTH 0x1p-12f

typedef struct {
    uint16_t label;
    bool wrong; /* Whether the tree's prediction was. */
    float weight;
    bool reviewed; /* Whether a test has been reviewed for this row. */
    bool sampled;  /* Whether detectors count it. */
} rl_lesson;

/* Whether the pinned leaf, which is due a try, splits and how. The rule may put off
 * the next try, or free the observers of a leaf that does not split. */
typedef bool rl_split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test);

/* All that tells one tree learner from another. */
typedef struct {
    rl_split_rule *split;
    /* RL_RECORD or RL_WATCH, or 0 for tests that are never looked at again. `visit` may
     * exchange it for one of the later kind. */
    rl_kind attachment, later_attachment;
    /* Teach the pinned test, which has an attachment, before the row goes on. If the test
     * is replaced, its heir must take the pin. */
    void (*visit)(rl_call *call, rl_lesson *lesson);
    /* Whether a stored watch, alternate or trial is safe to use. */
    bool (*attachment_is_valid)(const rl_call *call, rl_ref attachment);
    /* Only if it regresses: the loss, from 0 to 1, on each of a leaf's rows if they went to
     * its sibling, which is NULL unless it is a leaf. */
    float (*merging_loss)(const rl_call *call, const rl_leaf *leaf, const rl_leaf *sibling);
    /* Whether drift detectors replace its stale parts. */
    bool detects_drift;
} rl_tree_rules;

static inline const rl_tree_rules *rl_tree_rules_of(const rl_call *call)
{
    return call->model->learner->rules;
}

/* Whether leaves predict means, which they age themselves. Their observers then serve only to
 * split, so nodes deserve most of the heap. */
static inline bool rl_regresses(const rl_call *call)
{
    return rl_tree_rules_of(call)->merging_loss != NULL;
}

static inline rl_tree_state *rl_tree_state_of(const rl_call *call)
{
    return rl_state(call);
}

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

/* leaf.c */

uint32_t rl_leaf_bytes(uint16_t classes);

/* Take an empty leaf; 0 if there is no room. */
rl_ref rl_leaf_take(rl_call *call);

/* The weight of all its classes, inherited weight included. */
float rl_leaf_weight(const rl_leaf *leaf);

/* The entropy of its class weights, in bits. */
float rl_leaf_entropy(const rl_leaf *leaf);

/* The Hoeffding bound for gains measured in this leaf or record on `weight` rows. */
float rl_leaf_bound(const rl_call *call, const rl_leaf *leaf, float weight);

/* Whether naive Bayes is so far ahead that the leaf's misses say little about its errors. */
bool rl_leaf_owes_much_to_bayes(const rl_call *call, const rl_leaf *leaf);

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

/* Replace the pinned leaf with one that has room for all the model's classes. */
bool rl_leaf_enlarge(rl_call *call);

/* Add the row to the pinned leaf or record. */
void rl_leaf_learn(rl_call *call, rl_sample *sample, uint16_t label, float weight);

/* tree.c */

bool rl_tree_options_valid(const rillet_options *options, const rl_shape *shape);

/* The heap that one tree needs: a root that knows every class. */
uint64_t rl_tree_minimum(const rillet_options *options, const rl_shape *shape);

/* The size of an active leaf, with the classes and categories known by now. */
uint64_t rl_typical_leaf_bytes(const rl_call *call);

/* The leaf that the current row reaches. */
rl_ref rl_tree_descend(const rl_call *call, rl_ref root);

#define RL_DESCENTS_AT_ONCE 16u

/* Replace each of a few roots with the leaf that the row reaches. Walking them
 * side by side lets the processor wait for several nodes at once. */
void rl_trees_descend(const rl_call *call, rl_ref *nodes, size_t count);

/* Teach the row to the leaf that it reaches, and split that leaf if the rules say so.
 * Returns the leaf that the row reaches afterwards. */
rl_ref rl_tree_learn(rl_call *call, rl_ref leaf, rl_sample *sample, uint16_t label, float weight);

void rl_trees_reframe(const rl_call *call, const rl_reframe *reframe);

/* depth.c */

/* The test above a node of the same tree; 0 at its root. */
rl_ref rl_test_above(const rl_call *call, rl_ref node);

/* How many tests are above a node of its own tree. */
RL_SHARED uint32_t rl_tree_depth(const rl_call *call, rl_ref node);

/* Whether a leaf may become a test. A long path first drops a test that has fallen idle. */
bool rl_path_may_grow(const rl_call *call, rl_ref leaf);

/* fences.c */

/* Whether a test lies beyond its feature's usual values, among strays that a class explains. */
bool rl_is_fence(const rl_call *call, const rl_split *split);

/* The subtree that usual values reach, below the fences at the top of a tree. */
rl_ref rl_below_fences(const rl_call *call, rl_ref root);

/* If the row has such a stray that no test above the pinned leaf sets apart, put one on top of
 * the tree. The pin moves to the new leaf. */
void rl_fence_off(rl_call *call);

/* typical.c */

static inline float rl_typical_weight(const rl_call *call)
{
    return rl_tree_state_of(call)->typical_weight * RL_HEAVIEST_WEIGHT;
}

/* Call once for each row, in a learner that detects drift. A row lighter than `sure_share` of the
 * typical is sampled by chance. Returns the weight that it then stands for, or 0 if it is left out.
 */
float rl_sample_by_weight(const rl_call *call, float weight, float sure_share);

/* The same, to tell whether detectors and votes count the row. */
bool rl_is_counted(const rl_call *call, float weight);

/* surgery.c. Nothing here sheds or moves. A new node takes the pins of the one it replaces. */

/* What rl_tree_split needs to have been reserved. */
uint32_t rl_split_bytes(const rl_call *call);

void rl_split_set_test(rl_split *split, const rl_candidate *test);

/* Take a test of `bytes` and two empty leaves for it, from room that has been reserved. */
rl_ref rl_stump_take(const rl_call *call, uint32_t bytes, const rl_candidate *test,
                     rl_leaf *children[2]);

/* Replace a leaf with a test and two new leaves, which share its weight. Returns the test. */
rl_ref rl_tree_split(const rl_call *call, rl_ref leaf, const rl_candidate *test);

/* Replace a node, and all that is still below it, with the node that `link` leads to. */
rl_ref rl_tree_replace(const rl_call *call, rl_ref node, rl_ref *link);

/* Remove a test and the leaf on one side. The other child takes their place, and is returned. */
rl_ref rl_tree_prune(const rl_call *call, rl_ref split, size_t side);

/* Replace a subtree with a leaf: its record, or else the leaf of its heaviest path. */
rl_ref rl_tree_collapse(const rl_call *call, rl_ref node);

/* single.c: the functions of a learner that is one tree */

uint64_t rl_single_minimum(const rillet_options *options, const rl_shape *shape);
void rl_single_init(rl_call *call);
void rl_single_predict(const rl_call *call);
void rl_single_learn(rl_call *call, uint16_t label, float weight);
bool rl_single_validate(const rl_call *call);

/* The fields of such a learner's table, but for `minimum`, `init`, `learn` and `validate`. Its
 * state starts with an rl_tree_state. */
#define RL_SINGLE_TREE(learner_id, version, state, tree_rules)                                     \
    .id = (learner_id), .layout_version = (version), .state_bytes = sizeof(state),                 \
    .intake = &rl_screening, .predict = rl_single_predict, .shed = rl_trees_shed,                  \
    .reframe = rl_trees_reframe, .rebudget = rl_trees_relax, .rules = &(tree_rules)

/* revising.c */

/* `learn` for a single tree whose tests have attachments. */
void rl_revising_learn(rl_call *call, uint16_t label, float weight);

/* The same, for a row that detectors may be told to pass over. */
void rl_revising_learn_sampled(rl_call *call, uint16_t label, float weight, bool sampled);

/* Test and then teach a subtree that hangs from the pinned test's attachment. True if it was wrong.
 */
bool rl_rival_learn(rl_call *call, rl_ref rival, const rl_lesson *lesson);

/* Whether a stored rival is a subtree in which no attachment is of this kind. */
bool rl_rival_is_valid(const rl_call *call, rl_ref rival, rl_kind barred);

/* cool.c */

/* Call once after each learned row, with nothing pinned. */
void rl_trees_decay(const rl_call *call);

/* After that call: whether it made its round of the trees. */
static inline bool rl_has_just_decayed(const rl_call *call)
{
    return rl_tree_state_of(call)->rows_since_decay == 0;
}

/* shed.c */

/* Whether a dormant leaf should have observers, or a bare test an attachment. */
bool rl_may_wake(const rl_call *call, rl_ref node);

/* Free about `bytes` from all the trees in the image, sparing the pinned nodes. */
void rl_trees_shed(rl_call *call, uint32_t bytes);

/* The same, if more than `target` bytes are live. */
void rl_trees_shed_to(rl_call *call, uint32_t target);

/* The budget has been raised: let all that was evicted wake. */
void rl_trees_relax(rl_call *call);

/* validate.c */

/* Whether the state that all trees share is safe to use. */
bool rl_tree_state_is_valid(const rl_call *call);

/* Whether a stored test of this size is, and leads to two nodes. */
bool rl_split_is_valid(const rl_call *call, const rl_split *split, uint32_t bytes);

/* Whether a stored leaf is, apart from its weights and observers. */
bool rl_leaf_is_sound(const rl_call *call, const rl_leaf *leaf);

/* Whether a stored tree is. */
bool rl_tree_is_valid(const rl_call *call, rl_ref root);

/* split_rules.c */

/* Split once the best feature is clearly better than the next (Domingos and Hulten 2000). */
rl_split_rule rl_hoeffding_rule;

/* Split once the best test is clearly better than none (Manapragada, Webb and Salehi 2018). */
rl_split_rule rl_eager_rule;

/* The same, given `weight` rows of evidence in place of the leaf's weight. */
bool rl_beats_no_test(const rl_call *call, const rl_leaf *leaf, float weight, rl_candidate *test);

#endif
