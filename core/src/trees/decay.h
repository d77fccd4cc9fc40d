/* The periodic round of all the trees: traffic counts fade and, where memory is short,
 * leaves that have stopped earning their bytes are reclaimed. */
#ifndef RL_TREES_DECAY_H
#define RL_TREES_DECAY_H

#include "tree_state.h"

/* Call once after each learned row, with nothing pinned. */
void rl_trees_decay(const rl_call *call);

/* After that call: whether it made its round of the trees. */
static inline bool rl_has_just_decayed(const rl_call *call)
{
    return rl_tree_state_of(call)->rows_since_decay == 0;
}

#endif
