/* Setting apart the strays that a class explains. They may be too rare to earn a test, and each
 * leaf would have to learn them anew after every split. */
#ifndef RL_TREES_FENCES_H
#define RL_TREES_FENCES_H

#include "tree_state.h"

/* Whether a test lies beyond its feature's usual values, among strays that a class explains. */
bool rl_is_fence(const rl_call *call, const rl_split *split);

/* The subtree that usual values reach, below the fences at the top of a tree. */
rl_ref rl_below_fences(const rl_call *call, rl_ref root);

/* If the row has such a stray that no test above the pinned leaf sets apart, put one on top of
 * the tree. The pin moves to the new leaf. */
void rl_fence_off(rl_call *call);

#endif
