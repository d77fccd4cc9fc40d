/* Following the budget: growing into a larger one, and shedding to meet a smaller. */
#ifndef RL_SHRUB_ROOM_H
#define RL_SHRUB_ROOM_H

#include "shrub_store.h"

void rl_shrubs_init(rl_call *call);

/* Choose the window and the number of trees again. No tree is lost. */
void rl_shrubs_replan(rl_call *call);

/* Catch up with a new budget and new classes, which may shed. False if there is no room. */
bool rl_shrubs_prepare(rl_call *call);

/* Give up, in this order: the trees' records of leaves and the rows beyond a crowded window,
 * the lightest trees, the depth of the last, and more rows. Expects a clear workspace. */
void rl_shrubs_shed(rl_call *call, uint32_t bytes);

#endif
