/* CART on the window. */
#ifndef RL_SHRUB_FIT_H
#define RL_SHRUB_FIT_H

#include "shrub_workspace.h"

/* Fit the new tree, on a clear workspace, to a window that has rows. It grows level by level
 * within `most_twigs` nodes, which must allow one leaf. Uses `picked` and random numbers. */
void rl_shrub_fit(const rl_call *call, uint32_t most_twigs, bool lean);

#endif
