/* How a budget is shared between the window and the trees. Nothing here touches a block.
 *
 * A model that has run full is crowded until its budget changes. Its trees are lean and
 * compete for bytes by weight, so it need not shed again. It also fits them some rows
 * apart: those of neighbouring windows are near copies, which are a poor use of bytes.
 */
#ifndef RL_SHRUB_PLAN_H
#define RL_SHRUB_PLAN_H

#include "../model/budget.h"
#include "shrub_workspace.h"

/* The learner's state. */
typedef struct {
    uint32_t budget; /* That the window and the number of trees were chosen for. */
    uint32_t crowded;
} rl_shrub_plan;

static inline rl_shrub_plan *rl_plan_of(const rl_call *call)
{
    return rl_state(call);
}

static inline bool rl_is_crowded(const rl_call *call)
{
    return rl_plan_of(call)->crowded != 0;
}

/* The least window, and a stump for each of the fewest trees. */
uint64_t rl_shrubs_minimum(const rillet_options *options, const rl_shape *shape);

uint32_t rl_window_and_workspace_bytes(uint32_t slots, uint32_t features, uint32_t classes);

/* The shortest window that the options allow, and the one that suits the budget. */
uint32_t rl_least_slots(const rillet_options *options);
uint32_t rl_wanted_slots(const rl_call *call);

/* Choose the number of trees to go with the window as it is, and note the budget. */
void rl_settle_plan(const rl_call *call);

/* The bytes that all the trees together may have. */
uint32_t rl_shrubs_allowance(const rl_call *call);

/* The nodes of a stump, which is one test whose leaves each have every class. */
uint32_t rl_least_twigs(uint32_t slots, uint32_t classes);

/* The nodes that a new tree may have. */
uint32_t rl_shrubs_most_twigs(const rl_call *call);

/* Whether the row that is being learned brings a tree. */
bool rl_shrub_is_due(const rl_call *call);

/* True for one of the trees that are due while the window turns over once. */
bool rl_is_first_shrub_of_window(const rl_call *call);

/* Whether the window's length and the number of trees are ones that could be chosen. */
bool rl_plan_is_valid(const rl_call *call);

#endif
