/* Keeping paths short. A column that only rises, such as a time, would otherwise grow an
 * endless chain of tests that all rows pass in the same way. */
#ifndef RL_TREES_DEPTH_H
#define RL_TREES_DEPTH_H

#include "tree_state.h"

/* The test above a node of the same tree; 0 at its root. */
rl_ref rl_test_above(const rl_call *call, rl_ref node);

/* How many tests are above a node of its own tree. */
RL_SHARED uint32_t rl_tree_depth(const rl_call *call, rl_ref node);

/* Whether a leaf may become a test. A long path first drops a test that has fallen idle. */
bool rl_path_may_grow(const rl_call *call, rl_ref leaf);

#endif
