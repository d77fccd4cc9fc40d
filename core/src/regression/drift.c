/* A drift shows in errors that stay high. But so does a new part of the stream, which must not cost
 * the old ones. So the rows must also contradict old neighbours that are just like them. */
#include "parts.h"

/* The lasting strand judges one new row in so many, and all while the errors are suspicious. */
#define WATCH_ROWS 8u
#define USUAL_WATCHES 48u

#define OLD_ROWS 64u
#define APART_CODES 4u

#define ALARM_ROWS 40.0f
#define CALM_ROWS 1024u
#define LEAST_CALM_ROWS 256u

/* In usual levels. One row counts for at most the first. */
#define WORST 3.0f
#define SUSPICIOUS 1.6f
#define ALARMING 2.1f
#define CONFLICTING 1.3f

#define LEAST_LEVEL 0x1p-10f

/* While a level follows as fast as this, it knows nothing usual, and a row counts in units. */
#define YOUNG_RATE 0.125f
#define YOUNG_LEVEL 4.0f

#define KEPT_ROWS 28u
#define HURRIED_ROWS 0.25f

/* The fit keeps its weights as a start, but the coming rows soon outweigh all its earlier ones. */
static void hurry(const rl_fit *fit)
{
    *fit->rows = rl_min(*fit->rows, HURRIED_ROWS);
}

static void hurry_effects(const rl_regressor *model)
{
    rl_zero(model->tables[RL_EFFECT_COUNTS], rl_pad_to_lanes(model->state->plan.effects));
}

void rl_start_afresh(rl_regressor *model)
{
    rl_regressor_state *state = model->state;
    state->held = model->window.held = 0;
    state->rows = 0;
    state->code_rows = state->odd_targets = state->close_steps = 0;
    state->unit = 0.0f;
    state->stretch = 1.0f;
    rl_zero(&state->history, sizeof state->history);
    rl_fit fit;
    rl_linear_open(&fit, model);
    rl_fill(fit.rows, RL_FIT_FLOATS(fit.inputs), 0.0f);
    rl_fill(model->tables[RL_EFFECTS], state->plan.effects, 0.0f);
    hurry_effects(model);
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
    hurry_effects(model);
    rl_mixer_open(&fit, model);
    hurry(&fit);
    rl_network_meet_drift(model);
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

static void follow(rl_level *level, float value, float rate, float usual_rate)
{
    value =
        rl_min(value, usual_rate < YOUNG_RATE ? WORST * level->usual + LEAST_LEVEL : YOUNG_LEVEL);
    rl_blend(&level->recent, value, rate);
    rl_blend(&level->usual, value, usual_rate);
}

static bool has_risen(const rl_level *level, float factor)
{
    return level->recent > factor * level->usual + LEAST_LEVEL;
}

bool rl_is_watched(const rl_regressor_state *state)
{
    return state->rows % WATCH_ROWS == 1u || has_risen(&state->history.error, SUSPICIOUS);
}

/* Compare the target with those of the row's old neighbours. */
static void follow_conflict(rl_regressor *model, float target, float rate)
{
    const rl_braid *braid = &model->braid;
    const rl_neighbours *near = &model->answers[RL_LASTING_STRAND].near;
    uint16_t slots[RL_MOST_NEIGHBOURS];
    size_t count = 0;
    float old = 0.0f, sum = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        uint32_t age = near->keys[k] & UINT16_MAX;
        if (age >= rl_lesser(OLD_ROWS, model->state->held / 4u)) {
            slots[count] = (uint16_t)rl_slot(braid, age);
            old += near->shares[k];
            sum += near->shares[k] * rl_target_in(braid, slots[count++]);
        }
    }
    if (count > 2u && old > 0x1p-8f && !lies_apart(braid, slots, count)) {
        follow(&model->state->history.conflict, rl_abs(target - sum / old), old / ALARM_ROWS, rate);
    }
}

void rl_watch_for_drift(rl_regressor *model, float target)
{
    rl_regressor_state *state = model->state;
    rl_history *history = &state->history;
    float late = model->answers[RL_LATE_STRAND].value;
    if (rl_is_watched(state)) {
        /* What is usual follows at one pace, however many rows are watched. */
        float rate = state->rows % WATCH_ROWS == 1u
                         ? rl_rate(state->rows / (2u * WATCH_ROWS), USUAL_WATCHES)
                         : 0.0f;
        rl_blend(&history->usual_straying, rl_abs(late - model->answers[RL_LASTING_STRAND].value),
                 rate);
        rl_blend(&state->usual_oldness, rl_oldness(model), rate);
        follow_conflict(model, target, rate);
    }
    follow(&history->error, rl_abs(target - late), 1.0f / ALARM_ROWS,
           rl_rate(state->rows / 2u, CALM_ROWS));
    if (has_risen(&history->error, ALARMING) && has_risen(&history->conflict, CONFLICTING) &&
        state->usual_oldness > RL_EVEN_OLDNESS && state->rows > LEAST_CALM_ROWS &&
        !rl_is_new_part(model)) {
        drop_the_past(model);
    }
}
