/* Taking memory under a hard budget. */
#ifndef RL_BUDGET_H
#define RL_BUDGET_H

#include "model.h"

/* The most that the image may be, whether bounded or not. */
static inline uint32_t rl_limit(const rl_header *header)
{
    return header->budget == RILLET_UNBOUNDED ? RILLET_MAX_BUDGET : header->budget;
}

/* A budget, lowered to the buffer unless that can be enlarged. */
static inline uint32_t rl_budget_in_buffer(const rillet_model *model, uint32_t budget)
{
    return !model->enlarge && model->capacity < budget ? model->capacity : budget;
}

/* Take a zeroed block, which starts with an rl_block and `links` links, three at most.
 *
 * This may shed, compact and move the image. Returns 0 if there is no room even
 * then. Attach the block before taking another. Until a model first runs full,
 * nothing here depends on its budget.
 */
rl_ref rl_take(rl_call *call, rl_kind kind, uint32_t links, uint32_t bytes);

/* For a change that needs several blocks at once: make room for `bytes`, in whole grains,
 * as rl_take would. Blocks can then be taken from that room with nothing shed or moved. */
bool rl_reserve(rl_call *call, uint32_t bytes);
rl_ref rl_take_reserved(const rl_call *call, rl_kind kind, uint32_t links, uint32_t bytes);

/* Make sure that the buffer has `bytes`, enlarging it if need be. */
bool rl_ensure_capacity(rillet_model *model, uint32_t bytes);

/* The same during a call, whose pointers follow the image, and which fails if it cannot. */
bool rl_ensure_bytes(rl_call *call, uint32_t bytes);

/* Close all the holes, which moves blocks. */
void rl_compact(rl_call *call);

/* Shed towards `target` live bytes, whatever the policy, and compact. Gives the bytes freed. */
uint32_t rl_shed_to(rl_call *call, uint32_t target);

void rl_note_peak(rl_header *header);

/* Apply the policy when an update cannot fit as things are. True if it may shed. */
bool rl_may_shed(rl_call *call, uint32_t wanted);

/* Keep an event for rillet_get_event. The first one marks the model as having run full. */
void rl_record_event(rl_header *header, rillet_event_kind kind, uint32_t wanted, uint32_t freed);

/* Make the class scratch hold this many classes. False if there is no room. */
bool rl_widen_scratch(rl_call *call, uint16_t classes);

#endif
