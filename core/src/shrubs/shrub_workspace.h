/* The block in which a tree is fitted and weighed:
 *
 *   head | the window's orders | the new tree | scratch
 *
 * All that follows the orders is zeros between calls. Fitting and weighing share the scratch.
 */
#ifndef RL_SHRUB_WORKSPACE_H
#define RL_SHRUB_WORKSPACE_H

#include "shrub.h"

typedef struct {
    rl_block block;
    uint32_t classes; /* That the scratch has room for. No row or leaf has a later one. */
} rl_workspace;

static inline rl_workspace *rl_workspace_of(const rl_call *call)
{
    return rl_at(call->arena, rl_window_of(call)->workspace);
}

static inline uint16_t *rl_orders(const rl_call *call)
{
    return (uint16_t *)(rl_workspace_of(call) + 1);
}

static inline uint32_t rl_new_shrub_offset(uint32_t slots, uint32_t features)
{
    return rl_round_to_grain((uint32_t)sizeof(rl_workspace) + 2u * slots * features);
}

static inline uint32_t rl_scratch_offset(uint32_t slots, uint32_t features)
{
    return rl_new_shrub_offset(slots, features) +
           rl_shrub_bytes(slots, rl_most_twigs(slots), false);
}

/* Larger than the window's block, which resizing relies on. */
static inline uint32_t rl_workspace_bytes(uint32_t slots, uint32_t features, uint32_t classes)
{
    /* Two sums for each class, a copy of the orders, one order more, and a side for each slot. */
    uint32_t fitting = 8u * classes + 2u * slots * (features + 1u) + slots;
    uint32_t weighing = 4u * RL_SLOTS_PER_WORD * (classes + 1u);
    return rl_round_to_grain(rl_scratch_offset(slots, features) +
                             (fitting > weighing ? fitting : weighing));
}

/* The new tree, which has the layout of a stored one but is no block. */
static inline rl_ref rl_new_shrub(const rl_call *call)
{
    const rl_window *window = rl_window_of(call);
    return window->workspace + rl_new_shrub_offset(window->slots, window->features);
}

static inline void *rl_workspace_scratch(const rl_call *call)
{
    const rl_window *window = rl_window_of(call);
    return rl_at(call->arena,
                 window->workspace + rl_scratch_offset(window->slots, window->features));
}

static inline uint32_t rl_workspace_zero_bytes(const rl_call *call)
{
    return rl_window_of(call)->workspace + rl_block_bytes(&rl_workspace_of(call)->block) -
           rl_new_shrub(call);
}

static inline void rl_workspace_clear(const rl_call *call)
{
    rl_zero(rl_at(call->arena, rl_new_shrub(call)), rl_workspace_zero_bytes(call));
}

#endif
