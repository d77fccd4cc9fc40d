/* The gate: whether a row continues the newest one.
 *
 * Predicting changes nothing, so a model cannot know how old its latest target is. But a logistic
 * model of each feature's step learns to tell a row's true predecessor from an older row. Where the
 * features show no order, no row continues the last, and no answer hangs on a late label.
 */
#include "parts.h"

#define MISMATCH 1.5f
#define LARGEST_WEIGHT 64.0f

static float step_of(const rl_braid *braid, size_t feature, size_t slot)
{
    int gap = rl_column(braid, feature)[slot] - braid->codes[feature];
    if (rl_is_nominal(&braid->frames[feature])) {
        return gap ? 0.5f * MISMATCH : -0.5f * MISMATCH;
    }
    float size = (float)(gap < 0 ? -gap : gap) + 1.0f;
    return (float)(int32_t)(rl_bits(size) - rl_bits(8.0f)) * (0x1p-23f / 3.0f);
}

static float log_odds(const rl_regressor *model, size_t slot)
{
    const float *weights = model->tables[RL_GATE_WEIGHTS];
    float sum = model->state->gate_bias;
    for (size_t j = 0; j < model->braid.features; j++) {
        sum += weights[j] * (model->scratch[j] = step_of(&model->braid, j, slot));
    }
    return sum;
}

float rl_odds_of_continuing(const rl_regressor *model)
{
    return log_odds(model, model->state->head);
}

static void teach(const rl_regressor *model, uint32_t age, float step)
{
    float odds = log_odds(model, rl_slot(&model->braid, age)),
          *weights = model->tables[RL_GATE_WEIGHTS];
    float small = rl_exp2(rl_max(-rl_abs(odds), -20.0f));
    step *= (age ? 0.0f : 1.0f) - (odds > 0.0f ? 1.0f : small) / (1.0f + small);
    model->state->gate_bias = rl_clamp(model->state->gate_bias + step, LARGEST_WEIGHT);
    for (size_t j = 0; j < model->braid.features; j++) {
        float weight = weights[j] + step * model->scratch[j];
        weights[j] = rl_abs(weight) < LARGEST_WEIGHT ? weight : weights[j];
    }
}

void rl_gate_learn(const rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    uint32_t reach = rl_lesser(state->held, 512u);
    if (reach < 4u) {
        return;
    }
    float step = 1.0f * rl_inverse_root((float)model->braid.features) *
                 rl_max(rl_inverse_root(1.0f + (float)state->rows * 0.02f), 0.1f);
    teach(model, 0, step);
    teach(model, 1u + rl_draw_below(&model->braid, reach - 1u), step);
}
