/* The regressor's use of Braid's window. A target takes the two bytes of a label. */
#include "parts.h"

#define ZERO_CODE 0x8000

/* Codes are even up to 2 units, and from there on by octaves. */
#define KNEE 2.0f
#define DROPPED_BITS 12
#define MOST_STEPS (15u << (23 - DROPPED_BITS))

#define MOST_ORDERED_ROWS 2048u

/* The sample is of all rows until there have been so many for each that it holds. */
#define SAMPLED_ROWS 64u

uint16_t rl_target_code(float target)
{
    float size = rl_min(rl_abs(target), RL_FARTHEST_TARGET) + KNEE;
    int32_t steps =
        (int32_t)((rl_bits(size) - rl_bits(KNEE) + (1u << (DROPPED_BITS - 1))) >> DROPPED_BITS);
    return (uint16_t)(ZERO_CODE + (target < 0.0f ? -steps : steps));
}

float rl_target_of(uint16_t code)
{
    int32_t steps = (int32_t)code - ZERO_CODE;
    uint32_t bits = rl_lesser((uint32_t)(steps < 0 ? -steps : steps), MOST_STEPS) << DROPPED_BITS;
    float size = rl_from_bits(rl_bits(KNEE) + bits) - KNEE;
    return steps < 0 ? -size : size;
}

static uint32_t ordered_part(uint32_t window)
{
    return rl_lesser(window - window / 3u, MOST_ORDERED_ROWS);
}

uint32_t rl_ordered_rows(const rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    return state->rows > state->held ? rl_lesser(ordered_part(state->plan.window), state->held)
                                     : state->held;
}

static void copy_row(const rl_braid *braid, uint32_t to_age, uint32_t from_age)
{
    uint8_t *to = rl_column(braid, 0) + rl_slot(braid, to_age);
    const uint8_t *from = rl_column(braid, 0) + rl_slot(braid, from_age);
    for (size_t j = 0, stride = braid->plan->window; j < braid->features + 2u; j++) {
        to[j * stride] = from[j * stride];
    }
}

/* The ring is about to drop its oldest row. That one moves to the place of the row that leaves the
 * ordered ones, and that row takes a place in the sample only by chance. */
static void sample(const rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    uint32_t ordered = ordered_part(braid->plan->window), sampled = braid->plan->window - ordered;
    uint32_t passed =
        rl_within(model->state->rows, ordered + 1u, ordered + SAMPLED_ROWS * sampled) - ordered;
    if (rl_by_chance(braid, (float)sampled / (float)passed)) {
        copy_row(braid, ordered + rl_draw_below(braid, sampled), ordered - 1u);
    }
    copy_row(braid, ordered - 1u, braid->plan->window - 1u);
}

void rl_keep_row(rl_regressor *model, float target)
{
    rl_regressor_state *state = model->state;
    if (state->held == state->plan.window) {
        sample(model);
    }
    model->braid.label = rl_target_code(target);
    rl_window_add(&model->braid);
    state->head = model->window.head;
    state->held = model->window.held;
}

void rl_thin_rows(rl_regressor *model, uint32_t rows)
{
    uint32_t held = model->state->held, ordered = ordered_part(rows);
    for (uint32_t age = ordered; rows < held && age < rows; age++) {
        copy_row(&model->braid, age,
                 ordered + (age - ordered) * (held - ordered) / (rows - ordered));
    }
    model->state->held = model->window.held = (uint16_t)rl_lesser(held, rows);
}
