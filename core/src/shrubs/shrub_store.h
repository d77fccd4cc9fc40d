/* Taking, resizing and freeing the ensemble's blocks. Nothing here runs the model full. */
#ifndef RL_SHRUB_STORE_H
#define RL_SHRUB_STORE_H

#include "shrub_plan.h"

static inline uint32_t rl_free_bytes(const rl_call *call)
{
    return rl_limit(call->header) - rl_arena_live_bytes(call->arena);
}

static inline uint32_t rl_new_shrub_bytes(const rl_call *call)
{
    return rl_bytes_of_shrub(rl_shrub_at(call, rl_new_shrub(call)));
}

/* Reserve bytes that are free, if only in holes, so that nothing is shed for them. */
bool rl_reserve_free(rl_call *call, uint32_t bytes);

/* Make an empty window and its workspace, in room that the caller has reserved. */
void rl_shrubs_build(rl_call *call, uint32_t slots, uint32_t classes);

/* The bytes that resizing adds. With `lossless`, also room to copy the largest tree. */
uint32_t rl_resizing_bytes(const rl_call *call, uint32_t slots, uint32_t classes, bool lossless);

/* Keep the latest rows that fit in `slots`, and make the trees lean if the model is crowded.
 * The heap grows by no more than the bytes that the caller has `reserved`. */
void rl_shrubs_resize(rl_call *call, uint32_t slots, uint32_t classes, uint32_t reserved);

/* Store the new tree: in room that the caller has reserved, or if it fits with nothing shed. */
void rl_plant_reserved(const rl_call *call);
void rl_shrubs_plant(rl_call *call);

void rl_remove_shrub(const rl_call *call, rl_shrub *shrub);

/* Free the trees of weight 0. */
void rl_shrubs_sweep(const rl_call *call);

/* Whether both blocks have the sizes that a valid plan gives them, and the workspace is clear. */
bool rl_window_and_workspace_are_valid(const rl_call *call);

#endif
