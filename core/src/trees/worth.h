/* What a node's optional part is worth: a leaf's observers, or a test's attachment. Shedding
 * evicts by this measure, and learning wakes by it. */
#ifndef RL_TREES_WORTH_H
#define RL_TREES_WORTH_H

#include "tree_state.h"

/* In recent errors. */
float rl_optional_worth(const rl_call *call, rl_ref node);

/* Whether a dormant leaf should have observers, or a bare test an attachment. */
bool rl_may_wake(const rl_call *call, rl_ref node);

#endif
