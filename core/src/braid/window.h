/* The latest rows' codes, in a ring: one column for each feature, then one or two for the label. */
#ifndef RL_BRAID_WINDOW_H
#define RL_BRAID_WINDOW_H

#include "state.h"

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

static inline size_t rl_row_bytes(const rl_braid *braid)
{
    return braid->features + (size_t)rl_label_columns((uint32_t)braid->classes);
}

/* In any table whose columns are `stride` apart. */
static inline uint16_t rl_label_at(const rl_braid *braid, const uint8_t *low, size_t stride)
{
    return (uint16_t)((braid->classes > 256u ? (unsigned)low[stride] << 8 : 0u) | *low);
}

static inline uint16_t rl_label_in(const rl_braid *braid, size_t slot)
{
    return rl_label_at(braid, rl_column(braid, braid->features) + slot, braid->plan->window);
}

/* Write the lesson's codes and label across such a table. */
void rl_write_lesson(const rl_braid *braid, uint8_t *first, size_t stride);

static inline uint8_t *rl_newest_row(const rl_braid *braid)
{
    return rl_column(braid, 0) + braid->state->head;
}

#define RL_WHOLE_PART 256u

/* Move a row's codes this part of the way to another's. What has no mean is taken by chance. */
void rl_merge_codes(const rl_braid *braid, uint8_t *to, size_t to_stride, const uint8_t *from,
                    size_t from_stride, uint32_t part);

/* Add the lesson's row, in place of the oldest if the window is full. */
void rl_window_add(const rl_braid *braid);

/* Move the row of this age towards the lesson's, and make it the newest. */
void rl_window_merge(const rl_braid *braid, uint32_t age);

/* Turn the ring so that slots are ages. */
void rl_window_straighten(const rl_braid *braid);

#endif
