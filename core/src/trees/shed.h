/* What full trees give up: the observers of leaves that are seldom wrong, and
 * leaves that are seldom reached. All the trees of a model compete as one. */
#ifndef RL_TREES_SHED_H
#define RL_TREES_SHED_H

#include "tree_state.h"

/* Free about `bytes` from all the trees in the image, sparing the pinned nodes. */
void rl_trees_shed(rl_call *call, uint32_t bytes);

/* The same, if more than `target` bytes are live. */
void rl_trees_shed_to(rl_call *call, uint32_t target);

/* The budget has been raised: let all that was evicted wake. */
void rl_trees_relax(rl_call *call);

#endif
