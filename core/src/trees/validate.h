/* Checking trees that come from outside. */
#ifndef RL_TREES_VALIDATE_H
#define RL_TREES_VALIDATE_H

#include "tree_state.h"

/* Whether the state that all trees share is safe to use. */
bool rl_tree_state_is_valid(const rl_call *call);

/* Whether a stored test of this size is, and leads to two nodes. */
bool rl_split_is_valid(const rl_call *call, const rl_split *split, uint32_t bytes);

/* Whether a stored leaf is, apart from its weights and observers. */
bool rl_leaf_is_sound(const rl_call *call, const rl_leaf *leaf);

/* Whether a stored tree is. */
bool rl_tree_is_valid(const rl_call *call, rl_ref root);

#endif
