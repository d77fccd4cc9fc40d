/* The latest rows' codes, in a ring: one column for each feature, then one or two for the label. */
#ifndef RL_BRAID_WINDOW_H
#define RL_BRAID_WINDOW_H

#include "braid.h"

static inline uint32_t rl_label_columns(uint32_t classes)
{
    return classes > 256u ? 2u : 1u;
}

static inline uint8_t *rl_column(const rl_braid *braid, size_t feature)
{
    return (uint8_t *)braid->tables[RL_WINDOW_TABLE] + feature * braid->plan->window;
}

/* The newest row has age 0. */
static inline size_t rl_slot(const rl_braid *braid, uint32_t age)
{
    uint32_t slot = braid->state->head + age;
    return (size_t)(slot < braid->plan->window ? slot : slot - braid->plan->window);
}

static inline uint16_t rl_label_in(const rl_braid *braid, size_t slot)
{
    unsigned high = braid->classes > 256u ? rl_column(braid, braid->features + 1u)[slot] : 0u;
    return (uint16_t)(high << 8 | rl_column(braid, braid->features)[slot]);
}

/* Add the lesson's row, in place of the oldest if the window is full. */
void rl_window_add(const rl_braid *braid);

/* Move the row of this age towards the lesson's, and make it the newest. */
void rl_window_merge(const rl_braid *braid, uint32_t age);

/* Turn the ring so that slots are ages. */
void rl_window_straighten(const rl_braid *braid);

#endif
