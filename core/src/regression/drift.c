/* A drift is told from a new part of the stream by its rows' neighbours: they are old, as near as
 * usual, and keep being wrong. */
#include "parts.h"

#define OLD_ROWS 64u
#define APART_CODES 4u

#define ALARM_ROWS 48.0f
#define CALM_ROWS 1024u
#define LEAST_CALM_ROWS 256u

/* In usual conflicts: the most that one row counts for, and the level of an alarm. */
#define WORST 3.0f
#define ALARMING 2.1f
#define LEAST_CONFLICT 0x1p-8f

#define KEPT_ROWS 48u

/* The fit keeps its weights as a start, but the coming rows soon outweigh all its earlier ones. */
static void hurry(const rl_fit *fit)
{
    *fit->rows = rl_min(*fit->rows, 0.25f);
}

void rl_start_afresh(rl_regressor *model)
{
    rl_regressor_state *state = model->state;
    state->held = model->window.held = 0;
    state->rows = state->odd_targets = 0;
    state->unit = 0.0f;
    state->stretch = 1.0f;
    rl_zero(&state->history, sizeof state->history);
    rl_fit fit;
    rl_linear_open(&fit, model);
    rl_fill(fit.rows, RL_FIT_FLOATS(fit.inputs), 0.0f);
    rl_fill(model->tables[RL_EFFECTS], state->plan.effects, 0.0f);
    rl_zero(model->tables[RL_EFFECT_COUNTS], (state->plan.effects + 3u) / 4u * 4u);
    rl_zero(state->mixer, sizeof state->mixer);
    rl_network_start(model, 0);
    for (rl_strand_kind kind = 0; kind < RL_STRANDS; kind++) {
        rl_strand_start(model, kind);
    }
}

static void drop_the_past(rl_regressor *model)
{
    rl_regressor_state *state = model->state;
    state->rows = state->held = model->window.held = (uint16_t)rl_lesser(state->held, KEPT_ROWS);
    rl_fit fit;
    rl_linear_open(&fit, model);
    hurry(&fit);
    rl_zero(model->tables[RL_EFFECT_COUNTS], (state->plan.effects + 3u) / 4u * 4u);
    rl_mixer_open(&fit, model);
    hurry(&fit);
}

/* Whether the row is further from all its neighbours than they are from one another, in any
 * feature. The metric cannot tell, since a feature may only now have begun to matter. */
static bool lies_apart(const rl_braid *braid, const uint16_t *slots, size_t count)
{
    for (size_t j = 0; j < braid->features; j++) {
        const uint8_t *column = rl_column(braid, j);
        uint32_t low = UINT8_MAX, high = 0, code = braid->codes[j];
        for (size_t k = 0; k < count; k++) {
            low = rl_lesser(low, column[slots[k]]);
            high = rl_greater(high, column[slots[k]]);
        }
        uint32_t margin = high - low + APART_CODES;
        if (code > high + margin || code + margin < low) {
            return true;
        }
    }
    return false;
}

/* Gives the level of late, in usual ones. */
static float follow(rl_level *level, float value, float share, uint32_t rows, uint32_t calm)
{
    float usual = level->usual + LEAST_CONFLICT;
    value = rl_min(value, rows > 16u ? WORST * usual : 4.0f);
    rl_blend(&level->recent, value, share / ALARM_ROWS);
    rl_blend(&level->usual, value, share * rl_rate(rows / 2u, calm));
    return level->recent / usual;
}

void rl_watch_for_drift(rl_regressor *model, float target)
{
    const rl_braid *braid = &model->braid;
    rl_regressor_state *state = model->state;
    const rl_neighbours *near = &model->answers[RL_LASTING_STRAND].near;
    uint16_t slots[RL_MOST_NEIGHBOURS];
    size_t count = 0;
    float old = 0.0f, sum = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        uint32_t age = near->keys[k] & UINT16_MAX;
        if (age >= rl_lesser(OLD_ROWS, state->held / 4u)) {
            slots[count] = (uint16_t)rl_slot(braid, age);
            old += near->shares[k];
            sum += near->shares[k] * rl_target_in(braid, slots[count++]);
        }
    }
    rl_blend(&state->usual_oldness, rl_oldness(model), rl_rate(state->rows / 2u, 256u));
    if (count < 3u || old < 0x1p-8f || lies_apart(braid, slots, count)) {
        return;
    }
    float error = rl_abs(target - model->answers[RL_LATE_STRAND].value);
    float conflict =
        follow(&state->history.conflict, rl_abs(target - sum / old), old, state->rows, 512u);
    error = follow(&state->history.error, error, old, state->rows, CALM_ROWS);
    if (conflict > 1.3f && state->usual_oldness > 0.42f && error > ALARMING &&
        state->rows > LEAST_CALM_ROWS) {
        drop_the_past(model);
    }
}
