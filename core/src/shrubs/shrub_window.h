/* The latest rows, and for each feature their order. */
#ifndef RL_SHRUB_WINDOW_H
#define RL_SHRUB_WINDOW_H

#include "../model/model.h"

typedef struct {
    float weight;
    uint32_t label;
} rl_answer;

/* The learner's root block, a ring of slots. Then come each slot's answer, and each one's row. */
typedef struct {
    rl_block block;
    rl_ref workspace, shrubs;
    uint16_t slots, features;
    uint16_t rows, next_slot;
} rl_window;

static inline rl_window *rl_window_of(const rl_call *call)
{
    return rl_at(call->arena, call->header->root);
}

static inline uint32_t rl_window_bytes(uint32_t slots, uint32_t features)
{
    uint32_t each = (uint32_t)sizeof(rl_answer) + features * (uint32_t)sizeof(float);
    return rl_round_to_grain((uint32_t)sizeof(rl_window) + slots * each);
}

static inline rl_answer *rl_answers(const rl_window *window)
{
    return (rl_answer *)(window + 1);
}

static inline float *rl_window_row(const rl_window *window, size_t slot)
{
    return (float *)(rl_answers(window) + window->slots) + slot * window->features;
}

/* `orders` has `slots` entries for each feature: the filled slots by value, then by number. */

/* Store a row in place of the oldest, and return its slot. */
uint16_t rl_window_push(rl_window *window, uint16_t *orders, const float *row, uint16_t label,
                        float weight);

/* Fill an empty window with as many of another's latest rows as it holds. */
void rl_window_copy(rl_window *to, const rl_window *from);

/* Make the orders from nothing. Quadratic in the rows. */
void rl_window_sort(const rl_window *window, uint16_t *orders);

void rl_window_reframe(rl_window *window, uint16_t *orders, const rl_reframe *reframe);

/* Expects the window's and the orders' sizes to have been checked. */
bool rl_window_is_valid(const rl_window *window, const uint16_t *orders, uint16_t classes);

#endif
