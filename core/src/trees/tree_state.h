/* What the trees of one model share: their state, and the rules of their learner. */
#ifndef RL_TREES_TREE_STATE_H
#define RL_TREES_TREE_STATE_H

#include "nodes.h"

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

#endif
