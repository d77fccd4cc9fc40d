/* Trees on resampled rows, each replaced when its errors rise. They share one arena. */
#ifndef RL_FOREST_H
#define RL_FOREST_H

#include "../trees/tree.h"

typedef struct {
    rl_block block;
    rl_ref next, tree, background;
    uint16_t hits, tests; /* Since the tree was replaced; halved before they overflow. */
    uint32_t patch, background_patch; /* As for rl_draw_features. */
    rl_adwin warning, drift;
    /* Passed from the vote to the lesson, and 0 between rows. */
    rl_ref leaf;
    uint16_t repeats;
    uint16_t was_wrong;
} rl_member;

typedef struct {
    rl_tree_state shared;
    rl_poisson poisson;
} rl_forest;

/* All that tells one forest from another. */
typedef struct {
    rl_tree_rules trees;
    /* The patch of a new tree; NULL if each leaf draws its own features. */
    uint32_t (*new_patch)(const rl_call *call);
    /* Optional: make `row` what the tree with this patch sees. Its leaves then draw their own
     * features. */
    void (*show)(const rl_call *call, uint32_t patch);
    uint16_t most_chosen_trees;
    bool resamples_background;
} rl_forest_rules;

static inline rl_member *rl_member_at(const rl_call *call, rl_ref ref)
{
    return ref ? rl_at(call->arena, ref) : NULL;
}

/* Hoeffding's rule, tried less often as a leaf grows. */
rl_split_rule rl_forest_split_rule;

uint64_t rl_forest_minimum(const rillet_options *options, const rl_shape *shape);
void rl_forest_init(rl_call *call);
void rl_forest_predict(const rl_call *call);
void rl_forest_learn(rl_call *call, const rl_target *target, float weight);
void rl_forest_shed(rl_call *call, uint32_t bytes);
bool rl_forest_validate(const rl_call *call);
void rl_forest_rebudget(rl_call *call);

/* The table of a forest with these rl_forest_rules. */
#define RL_FOREST(learner_id, version, forest_rules)                                               \
    {.id = (learner_id),                                                                           \
     .layout_version = (version),                                                                  \
     .state_bytes = sizeof(rl_forest),                                                             \
     .task = &rl_classification,                                                                   \
     .intake = &rl_screening,                                                                      \
     .minimum = rl_forest_minimum,                                                                 \
     .init = rl_forest_init,                                                                       \
     .predict = rl_forest_predict,                                                                 \
     .learn = rl_forest_learn,                                                                     \
     .shed = rl_forest_shed,                                                                       \
     .reframe = rl_trees_reframe,                                                                  \
     .rebudget = rl_forest_rebudget,                                                               \
     .validate = rl_forest_validate,                                                               \
     .rules = &(forest_rules)}

#endif
