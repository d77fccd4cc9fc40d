/* An interval is a foreseen error times a quantile. That rises with each miss and falls with each
 * hit, in steps that balance at the coverage, as in Gibbs and Candes (2021). */
#include "parts.h"

#define DEFAULT_COVERAGE 0.9f
#define LEAST_ERROR 0x1p-22f

#define SIGN_STEP 0.03f
#define SIGN_STEP_ROWS 1000.0f
#define LEAST_SIGN_STEP 0.2f /* As a share of the first. */
#define WORST_MISS 3.0f
#define LEAST_SIGN_WEIGHT 0.015f
#define LEAST_DISCORD_WEIGHT 0.25f
#define MOST_SIGN_WEIGHT 16.0f

#define FIRST_STEP 0.2f /* It falls with the root of the misses so far. */
#define LEAST_STEP 0.007f
#define LEAST_QUANTILE 0x1p-4f

#define LATE_STEP 0.0047f /* Over the root of the rate of misses. */
#define PROMPT_ROWS 64.0f

/* A late verdict is on an interval of long ago. It is not heeded once the present one is so many
 * times beyond what it asks for, or the stretch would run away while its effect is awaited. */
#define AMPLE 2.0f
#define SCANT 4.0f

float rl_coverage(const rillet_options *options)
{
    return options->coverage == 0.0f ? DEFAULT_COVERAGE : options->coverage;
}

void rl_size_interval(const rl_strand *strand, rl_answer *answer)
{
    float sum = LEAST_ERROR;
    for (size_t k = 0; k < RL_SIGNS; k++) {
        sum += strand->sign_weights[k] * answer->signs[k];
    }
    /* The experts may part only far from all the rows, where no weight could be learned. */
    sum = rl_max(sum, LEAST_DISCORD_WEIGHT * answer->signs[RL_DISCORD]);
    answer->foreseen = sum;
    answer->half_width = strand->quantile * sum;
}

static float miss_rate(const rl_regressor *model)
{
    return 1.0f - rl_coverage(&model->braid.call->header->options);
}

static void track(const rl_regressor *model, float *factor, bool missed, float step)
{
    float rate = miss_rate(model),
          change = rl_exp2(-step * (missed ? 1.0f - rate : rate) / RL_LN_2);
    *factor = missed ? rl_min(*factor / change, RL_MOST_STRETCH)
                     : rl_max(*factor * change, LEAST_QUANTILE);
}

void rl_interval_learn(rl_regressor *model, rl_strand_kind kind, float target, float share)
{
    rl_strand *strand = &model->state->strands[kind];
    const rl_answer *answer = &model->answers[kind];
    float error = rl_abs(target - answer->value), foreseen = answer->foreseen;
    float rows = (float)model->state->rows;
    float step = SIGN_STEP *
                 rl_max(rl_inverse_root(1.0f + rows / SIGN_STEP_ROWS), LEAST_SIGN_STEP) * share *
                 rl_min(error / foreseen - 1.0f, WORST_MISS) / foreseen;
    for (size_t k = 0; k < RL_SIGNS; k++) {
        float *weight = &strand->sign_weights[k];
        *weight *= 1.0f + step * *weight * answer->signs[k];
        *weight = rl_min(rl_max(*weight, LEAST_SIGN_WEIGHT), MOST_SIGN_WEIGHT);
    }
    /* The recent strand is judged on the whole answer, so it makes up for the others. */
    bool missed = kind == RL_RECENT_STRAND ? rl_abs(target - model->value) > model->half_width
                                           : error > answer->half_width;
    step = rl_max(FIRST_STEP * rl_inverse_root(rows * miss_rate(model) + 2.0f), LEAST_STEP);
    track(model, &strand->quantile, missed, step * rl_max(share, 0.5f));
}

void rl_stretch_learn(rl_regressor *model, const rl_target *lesson)
{
    rl_regressor_state *state = model->state;
    const float *now = model->braid.call->scores;
    float origins[] = {state->origin, state->origin, state->origin};
    float given[] = {0.0f, now[RL_LOW], now[RL_HIGH]};
    if (lesson->label == RL_LATE_LABEL) {
        lesson->value->subtract(lesson->value->values, 0, 3, origins, given);
    }
    float width = given[RL_HIGH] - given[RL_LOW];
    float width_now = now[RL_HIGH] - now[RL_LOW];
    float late_now =
        2.0f * model->answers[RL_LATE_STRAND].half_width * state->stretch * state->unit;
    if (!(width >= 0.0f && rl_is_finite(width))) {
        return;
    }
    /* A target that was given the very interval that it would get now is on time. */
    if (rl_abs(given[RL_LOW] - now[RL_LOW]) + rl_abs(given[RL_HIGH] - now[RL_HIGH]) <=
        width * 0x1p-16f) {
        rl_blend(&state->stretch, 1.0f, 1.0f / PROMPT_ROWS);
        return;
    }
    float beyond = rl_max(given[RL_LOW] - given[RL_VALUE], given[RL_VALUE] - given[RL_HIGH]);
    bool missed = beyond > 0.0f;
    if (missed ? rl_min(width_now, late_now) < AMPLE * (width + 2.0f * beyond)
               : rl_max(width_now, late_now) * SCANT > width) {
        track(model, &state->stretch, missed, LATE_STEP * rl_inverse_root(miss_rate(model)));
    }
}
