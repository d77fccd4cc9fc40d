/* A strand's answer is a base, and a least-squares fit of what its opinions add to that. Its
 * interval is a foreseen error, times a quantile that rises with each miss and falls with each hit.
 */
#include "parts.h"

#define DEFAULT_COVERAGE 0.9f

#define MIXER_ROWS 1000.0f
#define MIXER_RIDGE 10.0f

#define LEAST_ERROR 0x1p-22f

/* An error counts as at most so many of the latest ones. */
#define WIDEST_ERRORS 6.0f

#define LEAST_SIGN_WEIGHT 0.02f
#define LARGEST_QUANTILE 256.0f

float rl_coverage(const rillet_options *options)
{
    return options->coverage == 0.0f ? DEFAULT_COVERAGE : options->coverage;
}

static void open_mixer(rl_fit *fit, const rl_regressor *model, size_t span)
{
    if (span == RL_RECENT) {
        rl_fit_open(fit, model->state->recent_mixer, RL_OPINIONS);
    } else {
        rl_fit_open(fit, model->state->lasting_mixer, RL_QUICK_NETWORK);
    }
}

void rl_strand_start(rl_regressor *model, size_t span)
{
    rl_strand *strand = &model->state->strands[span];
    rl_fit mixer;
    open_mixer(&mixer, model, span);
    rl_fill(mixer.rows, RL_FIT_FLOATS(mixer.inputs), 0.0f);
    rl_fill(strand->sign_weights, RL_SIGNS, 1.0f / RL_SIGNS);
    strand->usual_error = strand->fresh_error = 0.0f;
    /* That of a Laplace distribution. */
    strand->quantile = -rl_ln(1.0f - rl_coverage(&model->braid.call->header->options));
}

/* The experts count by their errors to the power of -4. */
static float plain_base(const rl_regressor *model, float *discord)
{
    const float *errors = model->state->expert_errors;
    float least = rl_min(rl_min(errors[0], errors[1]), errors[2]) + LEAST_ERROR;
    float weights[RL_PLAIN_EXPERTS], total = 0.0f, base = 0.0f;
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        float ratio = rl_max(least / (errors[e] + LEAST_ERROR), 0x1p-8f);
        bool speaks = e != RL_SLOW_NETWORK || model->state->plan.units;
        total += weights[e] = speaks ? ratio * ratio * ratio * ratio : 0.0f;
        base += weights[e] * model->opinions[e];
    }
    base = rl_flush(base / total);
    *discord = 0.0f;
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        *discord += rl_root(weights[e] / total) * rl_abs(model->opinions[e] - base);
    }
    return base;
}

static void read_terms(const rl_regressor *model, size_t span, size_t count, float *terms)
{
    for (size_t k = 0; k < count; k++) {
        terms[k] = ((int)0u >> k & 1) ? 0.0f : model->opinions[k] - model->answers[span].base;
    }
}

static float foreseen_error(const rl_strand *strand, const rl_answer *answer)
{
    float sum = 0.0f;
    for (size_t k = 0; k < RL_SIGNS; k++) {
        sum += strand->sign_weights[k] * answer->signs[k];
    }
    return sum + LEAST_ERROR;
}

void rl_strand_answer(rl_regressor *model, size_t span)
{
    const rl_regressor_state *state = model->state;
    const rl_strand *strand = &state->strands[span];
    rl_answer *answer = &model->answers[span];
    float *opinions = model->opinions, *signs = answer->signs, terms[RL_OPINIONS];
    if (span == RL_LASTING) {
        answer->base = plain_base(model, &signs[RL_DISCORD]);
    } else {
        answer->base = model->answers[RL_LASTING].value;
        opinions[RL_LAST_TARGET] = state->last_target;
        opinions[RL_LAST_ERROR] = answer->base + state->last_error;
        opinions[RL_ERROR_TREND] = answer->base + state->error_trend;
        signs[RL_DISCORD] = model->answers[RL_LASTING].signs[RL_DISCORD];
    }
    rl_fit mixer;
    open_mixer(&mixer, model, span);
    read_terms(model, span, mixer.inputs, terms);
    answer->value = rl_clamp(answer->base + rl_fit_predict(&mixer, terms), RL_FARTHEST_TARGET);

    signs[RL_USUAL_ERROR] = strand->usual_error;
    signs[RL_FRESH_ERROR] = strand->fresh_error;
    signs[RL_REMOTENESS] =
        rl_min(signs[RL_REMOTENESS] / (strand->usual_distance + 0.1f), 16.0f) * strand->usual_error;
    answer->half_width = strand->quantile * foreseen_error(strand, answer);
}

static void weigh_signs(rl_strand *strand, const rl_answer *answer, float error, float rate)
{
    float foreseen = foreseen_error(strand, answer);
    float step = rate * rl_min(error / foreseen - 1.0f, 3.0f) / foreseen;
    for (size_t k = 0; k < RL_SIGNS; k++) {
        float *weight = &strand->sign_weights[k];
        *weight *= 1.0f + step * *weight * answer->signs[k];
        *weight = rl_min(rl_max(*weight, k < RL_SCATTER ? LEAST_SIGN_WEIGHT : 0.002f), 16.0f);
    }
}

static void track(const rl_regressor *model, rl_strand *strand, bool missed, float share)
{
    float rare = 1.0f - rl_coverage(&model->braid.call->header->options);
    float step =
        rl_max(1.0f * rl_inverse_root((float)model->state->rows * rare * 10.0f + 16.0f), 0.01f) *
        share;
    float factor = rl_exp2(-step * (missed ? 1.0f - rare : rare) / RL_LN_2);
    strand->quantile = missed ? rl_min(strand->quantile / factor, LARGEST_QUANTILE)
                              : rl_max(strand->quantile * factor, 1.0f / 16.0f);
}

static float tamed(const rl_regressor *model, float error, float usual)
{
    return model->state->rows > 4u ? rl_clamp(error, WIDEST_ERRORS * usual + LEAST_ERROR) : error;
}

static void learn(rl_regressor *model, size_t span, float target, float weight)
{
    rl_strand *strand = &model->state->strands[span];
    const rl_answer *answer = &model->answers[span];
    uint32_t rows = model->state->rows;
    float error = rl_abs(target - answer->value), terms[RL_OPINIONS + 1u];
    float believed = tamed(
        model, error,
        rl_max(rl_max(strand->fresh_error, strand->usual_error), foreseen_error(strand, answer)));
    float credence = error > believed ? believed / error : 1.0f;
    rl_fit mixer;
    open_mixer(&mixer, model, span);
    read_terms(model, span, mixer.inputs, terms);
    terms[mixer.inputs] = target - answer->base;
    float share = span == RL_RECENT ? rl_max(model->continuity, 0.1f) : 1.0f;
    rl_fit_learn(&mixer, terms, weight * share * credence * credence,
                 rl_min(MIXER_ROWS, (float)rows * 1.0f + 8.0f), MIXER_RIDGE);

    weigh_signs(strand, answer, error, 0.03f * share);
    rl_blend(&strand->usual_error, believed,
             rl_rate(rows / 2u, 200u) * (rows > 32u ? share : 1.0f));
    rl_blend(&strand->fresh_error, believed, rl_rate(rows / 2u, span == RL_RECENT ? 10u : 64u));
    rl_blend(&strand->usual_distance, (float)(answer->near.keys[0] >> 16) / strand->metric_scale,
             rl_rate(rows / 2u, 200));
}

void rl_strands_learn(rl_regressor *model, float target, float weight)
{
    rl_regressor_state *state = model->state;
    const rl_answer *lasting = &model->answers[RL_LASTING];
    float error = target - lasting->value;
    track(model, &state->strands[RL_LASTING], rl_abs(error) > lasting->half_width, 1.0f);
    track(model, &state->strands[RL_RECENT], rl_abs(target - model->value) > model->half_width,
          rl_max(model->continuity, 0.5f));
    float fresh =
        rl_max(state->strands[RL_RECENT].fresh_error, state->strands[RL_LASTING].usual_error);
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        float *usual = &state->expert_errors[e];
        rl_blend(usual, tamed(model, rl_abs(target - model->opinions[e]), rl_max(*usual, fresh)),
                 rl_rate(state->rows / 2u, 100u));
    }
    float believed = model->answers[RL_RECENT].value;
    believed += tamed(model, target - believed, 2.0f * fresh);
    state->last_target = believed;
    state->last_error = believed - lasting->value;
    rl_blend(&state->error_trend, state->last_error, 0.2f);
    for (size_t span = 0; span < RL_SPANS; span++) {
        learn(model, span, target, weight);
    }
}

void rl_strands_rescale(rl_regressor *model, float shift, float factor)
{
    rl_regressor_state *state = model->state;
    state->last_target -= shift;
    rl_scale(&state->last_target, 3u + RL_PLAIN_EXPERTS, factor);
    for (size_t span = 0; span < RL_SPANS; span++) {
        rl_scale(&state->strands[span].usual_error, 2, factor);
        rl_fit mixer;
        open_mixer(&mixer, model, span);
        for (size_t k = 0; k <= mixer.inputs; k++) {
            rl_fit_rescale(&mixer, k, 0.0f, factor);
        }
    }
}
