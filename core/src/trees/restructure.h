/* Giving the pinned test's place to another test, while keeping what is below it.
 *
 * Every path from the pinned test ends at the frontier: at a leaf, at a test that can
 * become the new one by moving its threshold, or at its `levels`-th node. The steps are
 * taken in this order, and each leaves a whole tree.
 */
#ifndef RL_RESTRUCTURE_H
#define RL_RESTRUCTURE_H

#include "tree_state.h"

/* What rl_force_test needs to have been reserved. */
uint32_t rl_forcing_bytes(const rl_call *call, const rl_candidate *test, uint32_t levels);

/* Make every node of the frontier this test. */
void rl_force_test(const rl_call *call, const rl_candidate *test, uint32_t levels);

/* Bring the test from the frontier to the top. Every row still reaches the same leaf. */
void rl_lift_test(const rl_call *call, const rl_candidate *test);

/* Remove what no row can reach, what is too deep, and tests that tell nothing apart. */
void rl_tidy_subtree(const rl_call *call, const rl_candidate *test);

#endif
