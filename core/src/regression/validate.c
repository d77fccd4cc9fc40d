/* The numbers of a stored regressor. Learning keeps each within these bounds, and within them
 * nothing overflows. */
#include "parts.h"

#define LARGEST_WEIGHT 0x1p30f
#define LARGEST_SQUARE 0x1p100f

static bool are_within(const void *floats, size_t count, float limit)
{
    return rl_all_within(floats, count, -limit, limit);
}

static bool are_sizes(const void *floats, size_t count, float limit)
{
    return rl_all_within(floats, count, 0.0f, limit);
}

static bool is_between(float value, float least, float most)
{
    return value >= least && value <= most;
}

static bool strand_is_sound(const rl_strand *strand)
{
    return is_between(strand->age_penalty, RL_LEAST_AGE_PENALTY, RL_MOST_AGE_PENALTY) &&
           is_between(strand->metric_scale, 0x1p-8f, 0x1p22f) &&
           are_sizes(&strand->age_square, 3, LARGEST_SQUARE) &&
           are_sizes(&strand->errors, sizeof(rl_errors) / sizeof(float), RL_FARTHEST_OPINION) &&
           are_sizes(strand->sign_weights, RL_SIGNS, RL_MOST_STRETCH) &&
           are_sizes(&strand->quantile, 1, RL_MOST_STRETCH);
}

static bool history_is_sound(const rl_history *history)
{
    size_t sizes = (sizeof *history - offsetof(rl_history, tail)) / sizeof(float);
    return are_within(&history->last_target, 1, RL_FARTHEST_TARGET) &&
           are_sizes(&history->tail, sizes, RL_FARTHEST_OPINION);
}

static bool state_is_sound(const rl_regressor_state *state)
{
    bool sound =
        (state->held || (state->origin == 0.0f && state->centre == 0.0f && !state->rows)) &&
        state->held <= state->rows && state->rows <= RL_MOST_ROWS && state->odd_targets <= 2u &&
        (state->odd_targets > 0) == (state->unit > 0.0f) &&
        is_between(state->usual_weight, 0.5f * RL_LIGHTEST_WEIGHT, 2.0f * RL_HEAVIEST_WEIGHT) &&
        are_sizes(&state->weight_square, 1, LARGEST_WEIGHT) &&
        are_within(&state->origin, 2, 4.0f * RL_LARGEST_VALUE) &&
        (state->unit == 0.0f || is_between(state->unit, RL_LEAST_UNIT, 16.0f * RL_LARGEST_VALUE)) &&
        are_within(&state->previous, 2, RL_LARGEST_VALUE) &&
        are_sizes(&state->hidden_square, 2, LARGEST_SQUARE) &&
        are_within(&state->gate_bias, 2, LARGEST_WEIGHT) &&
        are_within(&state->last_error, 2, RL_WIDEST_ERROR) &&
        are_sizes(&state->usual_oldness, 2, RL_MOST_STRETCH) && history_is_sound(&state->history);
    for (size_t kind = 0; kind < RL_STRANDS; kind++) {
        sound &= strand_is_sound(&state->strands[kind]);
    }
    return sound;
}

bool rl_regressor_is_sound(const rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    const rl_regressor_plan *plan = &model->state->plan;
    size_t weights = (RL_NETWORK_ROWS + braid->features + plan->category_rows) * plan->units;
    rl_fit linear, mixer;
    rl_linear_open(&linear, model);
    rl_mixer_open(&mixer, model);
    bool sound = state_is_sound(model->state) && rl_fit_is_sound(&linear) &&
                 rl_fit_is_sound(&mixer) &&
                 are_within(model->tables[RL_GATE_WEIGHTS], braid->features, LARGEST_WEIGHT) &&
                 are_within(model->tables[RL_REVIEWED], braid->features, RL_LARGEST_VALUE) &&
                 are_within(model->tables[RL_EFFECTS], plan->effects, RL_FARTHEST_TARGET) &&
                 are_within(model->tables[RL_NETWORK], weights, LARGEST_WEIGHT);
    size_t nominal = 0;
    for (size_t j = 0; j < braid->features; j++) {
        nominal += rl_is_nominal(&braid->frames[j]);
        sound &= rl_is_nominal(&braid->frames[j]) || braid->frames[j].anchors <= 1u;
    }
    return sound && nominal == braid->call->header->nominal_features;
}
