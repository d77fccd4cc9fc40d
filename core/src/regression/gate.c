/* The gate: whether a row continues the newest one.
 *
 * Predicting changes nothing, so a model cannot know how old its latest target is. But a logistic
 * model of each feature's step learns to tell a row's true predecessor from an older row. Where the
 * features show no order, the odds are even.
 */
#include "parts.h"

/* The better the features tell, the more a doubtful row is taken to be on time: by up to so many
 * octaves, once new rows have these odds. */
#define FAVOUR 0.75f
#define TELLING_ODDS 2.0f
#define USUAL_RATE 0x1p-7f
#define WIDEST_ODDS 8.0f

/* A step counts by its logarithm, which is 0 for so many codes. */
#define USUAL_CODES 8.0f
#define PER_OCTAVE (0x1p-23f / 3.0f)
#define MISMATCH 0.75f

#define OLDEST_ROW 512u
#define NEAR_ROWS 16u
#define HARMLESS_ERRORS 4.0f
#define LEAST_ROWS 4u
#define STEP_ROWS 50.0f
#define LEAST_STEP 0.1f
#define FADING 0.9995f
#define LARGEST_WEIGHT 64.0f

static float step_of(const rl_braid *braid, size_t feature, size_t slot)
{
    int gap = rl_column(braid, feature)[slot] - braid->codes[feature];
    if (rl_is_nominal(&braid->frames[feature])) {
        return gap ? MISMATCH : -MISMATCH;
    }
    float size = (float)(gap < 0 ? -gap : gap) + 1.0f;
    return (float)(int32_t)(rl_bits(size) - rl_bits(USUAL_CODES)) * PER_OCTAVE;
}

/* Leaves the steps in the scratch. */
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
    return log_odds(model, model->state->head) +
           FAVOUR * rl_unit_clamp(model->state->usual_odds / TELLING_ODDS);
}

static void teach(const rl_regressor *model, uint32_t age, float step)
{
    float odds = log_odds(model, rl_slot(&model->braid, age)),
          *weights = model->tables[RL_GATE_WEIGHTS];
    if (!age) {
        rl_blend(&model->state->usual_odds, rl_clamp(odds, WIDEST_ODDS), USUAL_RATE);
    }
    float small = rl_exp2(rl_max(-rl_abs(odds), -20.0f));
    step *= (age ? 0.0f : 1.0f) - (odds > 0.0f ? 1.0f : small) / (1.0f + small);
    model->state->gate_bias = rl_clamp(model->state->gate_bias + step, LARGEST_WEIGHT);
    for (size_t j = 0; j < model->braid.features; j++) {
        float weight = weights[j] * FADING + step * model->scratch[j];
        weights[j] = rl_abs(weight) < LARGEST_WEIGHT ? weight : weights[j];
    }
}

void rl_gate_learn(const rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    const rl_regressor_state *state = model->state;
    uint32_t reach = rl_lesser(state->held, OLDEST_ROW);
    if (reach < LEAST_ROWS) {
        return;
    }
    float step = rl_inverse_root((float)model->braid.features) *
                 rl_max(rl_inverse_root(1.0f + (float)state->rows / STEP_ROWS), LEAST_STEP);
    teach(model, 0, step);
    teach(model, 1u + rl_draw_below(braid, reach - 1u), step);

    /* A row from just before matters only as far as its target would mislead. */
    uint32_t age = 1u + rl_draw_below(braid, rl_lesser(reach - 1u, NEAR_ROWS));
    float gap = rl_abs(rl_target_in(braid, rl_slot(braid, age)) - rl_target_in(braid, state->head));
    float harmless = HARMLESS_ERRORS * state->strands[RL_RECENT_STRAND].errors.usual + RL_TINY;
    if (gap > harmless) {
        step *= rl_min(gap / harmless - 1.0f, 1.0f);
        teach(model, 0, step);
        teach(model, age, step);
    }
}
