/* Changing the shape of a tree. Nothing here sheds or moves. A new node takes the pins of the one
 * it replaces. */
#ifndef RL_TREES_SURGERY_H
#define RL_TREES_SURGERY_H

#include "tree_state.h"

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

#endif
