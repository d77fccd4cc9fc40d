/* The trees' weights. Each function takes the first tree of a chain. */
#ifndef RL_SHRUB_WEIGHTS_H
#define RL_SHRUB_WEIGHTS_H

#include "shrub_workspace.h"

/* One gradient step on the loss over the window. Uses the workspace's scratch. */
void rl_shrubs_descend(const rl_call *call, rl_ref first, float step_size);

/* The tree of least weight that is not 0, or the earliest of several; NULL if there is none. */
rl_shrub *rl_lightest_shrub(const rl_call *call, rl_ref first);

/* Move the weights that are not 0 to the nearest that are not negative and sum to 1. */
void rl_shrubs_project(const rl_call *call, rl_ref first);

#endif
