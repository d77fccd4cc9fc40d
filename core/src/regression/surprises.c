/* A target that is far from the answer is data if a feature explains it. The metrics learn from
 * usual errors, and would be slow to find that feature. */
#include "parts.h"

/* In usual errors, and in units. */
#define SURPRISING_ERRORS 6.0f
#define LEAST_SURPRISE 2.0f

/* A value is new if no row of this age or more lies within so many codes. */
#define OLD_ROWS 64u
#define LATEST_ROWS 256u
#define NEW_CODES 8u

/* Each row of a new part makes the stream look less even, which rules out a drift for a while. */
#define OLDNESS_KEPT 0.9f

/* A feature explains the far targets if at least so many lie within this share of the rows. */
#define LEAST_FAR_ROWS 6u
#define ROWS_PER_NARROW 4u

/* A target that stays for longer is the truth after all. */
#define LONGEST_CODE 512u

/* Whether no row of these ages has a value like the row's. */
static bool has_new_value(const rl_regressor *model, size_t feature, uint32_t least_age,
                          uint32_t end)
{
    const rl_braid *braid = &model->braid;
    const uint8_t *column = rl_column(braid, feature);
    uint32_t code = braid->codes[feature];
    for (uint32_t age = least_age; age < end; age++) {
        if (column[rl_slot(braid, age)] + NEW_CODES - code <= 2u * NEW_CODES) {
            return false;
        }
    }
    return code != RL_MISSING_CODE;
}

/* `side` is the sign of the far targets. */
static bool confines_far_targets(const rl_regressor *model, size_t feature, float side)
{
    const rl_braid *braid = &model->braid;
    const uint8_t *column = rl_column(braid, feature);
    uint32_t held = model->state->held, edge = rl_target_code(side * RL_NETWORK_REACH);
    uint32_t low = braid->codes[feature], high = low, far = 1, within = 0;
    for (uint32_t age = 0; age < held; age++) {
        size_t slot = rl_slot(braid, age);
        if ((rl_label_in(braid, slot) > edge) == (side > 0.0f)) {
            low = rl_lesser(low, column[slot]);
            high = rl_greater(high, column[slot]);
            far++;
        }
    }
    for (uint32_t age = 0; far >= LEAST_FAR_ROWS && age < held; age++) {
        within += column[rl_slot(braid, age)] - low <= high - low;
    }
    return far >= LEAST_FAR_ROWS && within * ROWS_PER_NARROW < held;
}

bool rl_is_unlike_the_latest(const rl_regressor *model)
{
    for (size_t j = 0; j < model->braid.features; j++) {
        if (has_new_value(model, j, 0, rl_lesser(model->state->held, LATEST_ROWS))) {
            return true;
        }
    }
    return false;
}

bool rl_is_new_part(rl_regressor *model)
{
    bool is_new = false;
    for (size_t j = 0; j < model->braid.features; j++) {
        if (has_new_value(model, j, model->state->held / 2u, model->state->held)) {
            rl_heed_feature(model, j);
            is_new = true;
        }
    }
    return is_new;
}

bool rl_examine_surprise(rl_regressor *model, const rl_row *value)
{
    rl_regressor_state *state = model->state;
    float target = rl_in_units(state, value), miss = rl_abs(target - model->value);
    bool is_far = rl_min(rl_abs(target), miss) > RL_NETWORK_REACH, is_explained = false;
    bool is_surprise =
        state->rows > OLD_ROWS &&
        miss > rl_max(SURPRISING_ERRORS * state->history.error.usual, LEAST_SURPRISE);
    bool repeats = is_far && rl_target_step(state, value) == 0.0f;
    bool is_second = state->was_surprised;
    state->was_surprised = is_surprise;
    for (size_t j = 0; is_surprise && j < model->braid.features; j++) {
        if (has_new_value(model, j, rl_lesser(OLD_ROWS, state->held / 2u), state->held)) {
            state->usual_oldness = rl_flush(state->usual_oldness * OLDNESS_KEPT);
        } else if (!is_far || repeats ||
                   !confines_far_targets(model, j, target > 0.0f ? 1.0f : -1.0f)) {
            continue;
        }
        /* One such row may be chance. A new part of the stream brings more. */
        if (is_far || is_second) {
            rl_heed_feature(model, j);
        }
        is_explained = true;
    }
    state->code_rows = repeats && !is_explained ? (uint16_t)(state->code_rows + 1u) : 0u;
    if (state->code_rows >= LONGEST_CODE) {
        rl_start_afresh(model);
        return false;
    }
    return state->code_rows > 0;
}
