/* Walking and growing the one tree that all tree learners share. */
#ifndef RL_TREES_TREE_H
#define RL_TREES_TREE_H

#include "tree_state.h"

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

#endif
