/* The statistical tests that decide whether a leaf splits. */
#ifndef RL_TREES_SPLIT_RULES_H
#define RL_TREES_SPLIT_RULES_H

#include "tree_state.h"

/* Split once the best feature is clearly better than the next (Domingos and Hulten 2000). */
rl_split_rule rl_hoeffding_rule;

/* Split once the best test is clearly better than none (Manapragada, Webb and Salehi 2018). */
rl_split_rule rl_eager_rule;

/* The same, given `weight` rows of evidence in place of the leaf's weight. */
bool rl_beats_no_test(const rl_call *call, const rl_leaf *leaf, float weight, rl_candidate *test);

#endif
