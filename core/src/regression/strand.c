/* A strand's answer is its plain experts' weighted mean. The recent one adds a least-squares fit of
 * what that base misses. */
#include "parts.h"

#define MIXER_ROWS 1000.0f
#define MIXER_RIDGE 20.0f
#define UNIT_ERRORS 4.0f
#define LEAST_UNIT 0x1p-20f

#define LEAST_ERROR 0x1p-22f
#define LEAST_RATIO 0x1p-8f
#define FALLING_SHORT 0.1f

/* An error counts as at most so many of the usual ones, which at first are a unit or more. */
#define WIDEST_ERRORS 6.0f
#define YOUNG_ROWS 8u

#define LEAST_SHARE 0.15f
#define USUAL_ROWS 512u
#define EXPERT_ROWS 28u
#define FRESH_ROWS 10u
#define SLOWLY_FRESH_ROWS 64u

/* How far those two means stray from the usual error by chance, as shares of it. */
#define FRESH_CHANCE 0.4f
#define SLOWLY_FRESH_CHANCE 0.16f

#define MOST_REMOTENESS 8.0f
#define WIDEST_REMOTENESS 2.0f /* In units. */

/* Of a tail beyond so many usual errors, this share counts as luck. */
#define LIGHT_TAIL 8.0f
#define LUCK_SHARE 0.25f

void rl_mixer_open(rl_fit *fit, const rl_regressor *model)
{
    rl_fit_open(fit, model->state->mixer, RL_OPINIONS);
}

void rl_strand_start(rl_regressor *model, rl_strand_kind kind)
{
    rl_strand *strand = &model->state->strands[kind];
    rl_zero(&strand->errors, sizeof strand->errors);
    rl_fill(strand->sign_weights, RL_SIGNS, 1.0f / (RL_SIGNS - 1));
    strand->sign_weights[RL_GAPS] = 2.0f;
    strand->sign_weights[RL_DISCORD] = 0.05f;
    /* That of a Laplace distribution. */
    strand->quantile = -rl_ln(1.0f - rl_coverage(&model->braid.call->header->options));
}

/* The plain experts count by their errors to the power of -4. A far value that the fit or the
 * neighbours explain is data, so the experts that cannot reach it then count for little. */
static void weigh_experts(const rl_regressor *model, const rl_strand *strand, rl_answer *answer)
{
    const float *errors = strand->errors.experts, *opinions = answer->opinions;
    /* Between rare events, an expert that never foresees one looks best. */
    float luck =
        rl_max(model->state->history.tail - LIGHT_TAIL * strand->errors.usual, 0.0f) * LUCK_SHARE +
        LEAST_ERROR;
    float least = 2.0f * RL_FARTHEST_OPINION;
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        least = rl_min(least, errors[e] + luck);
    }
    bool is_far = rl_abs(opinions[RL_BY_NEIGHBOURS]) > RL_NETWORK_REACH;
    float farthest =
        is_far || rl_abs(opinions[RL_BY_LINEAR]) > RL_NETWORK_REACH ? RL_NETWORK_REACH : 0.0f;
    float roots[RL_PLAIN_EXPERTS], total = 0.0f, base = 0.0f, discord = 0.0f;
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        float ratio = least / (errors[e] + luck);
        ratio = is_far && e == RL_BY_NEIGHBOURS ? 1.0f : ratio;
        ratio *= rl_abs(opinions[e]) <= farthest && farthest > 0.0f ? FALLING_SHORT : 1.0f;
        ratio = rl_max(ratio, LEAST_RATIO);
        roots[e] = e != RL_BY_NETWORK || model->state->plan.units ? ratio * ratio : 0.0f;
        total += roots[e] * roots[e];
        base += roots[e] * roots[e] * opinions[e];
    }
    answer->base = rl_flush(base / total);
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        discord += roots[e] * rl_abs(opinions[e] - answer->base);
    }
    answer->signs[RL_DISCORD] = discord;
}

/* The mixer works in usual errors, so that the large ones of the first rows do not rule it. */
static float mixer_unit(const rl_regressor *model)
{
    return UNIT_ERRORS * model->state->strands[RL_LATE_STRAND].errors.usual + LEAST_UNIT;
}

/* The opinions and then the target, each less the base. */
static void read_terms(const rl_regressor *model, float target, float *terms)
{
    const rl_answer *answer = &model->answers[RL_RECENT_STRAND];
    float factor = 1.0f / mixer_unit(model);
    for (size_t k = 0; k <= RL_OPINIONS; k++) {
        float term = ((k < RL_OPINIONS ? answer->opinions[k] : target) - answer->base) * factor;
        terms[k] = rl_abs(term) < RL_LARGEST_TERM ? term : 0.0f;
    }
}

static float mixed(const rl_regressor *model, float base)
{
    rl_fit mixer;
    rl_mixer_open(&mixer, model);
    float terms[RL_OPINIONS + 1u];
    read_terms(model, base, terms);
    return base + mixer_unit(model) * rl_fit_predict(&mixer, terms);
}

static void teach_mixer(const rl_regressor *model, float target, float weight)
{
    rl_fit mixer;
    rl_mixer_open(&mixer, model);
    float terms[RL_OPINIONS + 1u];
    read_terms(model, target, terms);
    rl_fit_learn(&mixer, terms, weight, rl_fit_memory(model, MIXER_ROWS), MIXER_RIDGE);
}

static float distance_of(const rl_strand *strand, const rl_answer *answer)
{
    return (float)(answer->near.keys[0] >> 16) / strand->metric_scale;
}

void rl_strand_answer(rl_regressor *model, rl_strand_kind kind)
{
    const rl_strand *strand = &model->state->strands[kind];
    rl_answer *answer = &model->answers[kind];
    rl_consult_rows(model, kind);
    weigh_experts(model, strand, answer);
    answer->value = rl_clamp(kind == RL_RECENT_STRAND ? mixed(model, answer->base) : answer->base,
                             RL_FARTHEST_TARGET);

    float *signs = answer->signs;
    float remoteness =
        rl_min(distance_of(strand, answer) / (strand->usual_distance + 0.1f), MOST_REMOTENESS);
    signs[RL_USUAL_ERROR] = strand->errors.usual;
    /* Labels may stop at any row, so chance must not set the interval. */
    float chance =
        (kind == RL_RECENT_STRAND ? FRESH_CHANCE : SLOWLY_FRESH_CHANCE) * strand->errors.usual;
    signs[RL_FRESH_ERROR] =
        strand->errors.fresh - rl_clamp(strand->errors.fresh - strand->errors.usual, chance);
    signs[RL_REMOTENESS] = rl_min(remoteness * rl_root(remoteness) * strand->errors.usual,
                                  strand->errors.usual + WIDEST_REMOTENESS);
    rl_size_interval(strand, answer);
}

float rl_believed(const rl_regressor *model, rl_strand_kind kind, float target, float answer,
                  float usual)
{
    const float *opinions = model->answers[kind].opinions;
    usual = model->state->rows < YOUNG_ROWS ? rl_max(usual, 1.0f) : usual;
    float widest = rl_max(WIDEST_ERRORS * usual, model->state->history.tail) + LEAST_ERROR,
          low = answer, high = answer;
    if (rl_abs(target - answer) <= widest) {
        return target - answer;
    }
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        low = rl_min(low, opinions[e]);
        high = rl_max(high, opinions[e]);
    }
    return rl_min(rl_max(target, low - widest), high + widest) - answer;
}

static void note_error(float *mean, float error, uint32_t rows, uint32_t longest)
{
    rl_blend(mean, rl_min(rl_abs(error), RL_FARTHEST_OPINION), rl_rate(rows / 2u, longest));
}

void rl_strand_learn(rl_regressor *model, rl_strand_kind kind, float target, float weight)
{
    rl_strand *strand = &model->state->strands[kind];
    rl_errors *errors = &strand->errors;
    const rl_answer *answer = &model->answers[kind];
    uint32_t rows = model->state->rows / (kind == RL_LASTING_STRAND ? RL_REHEARSAL_ROWS : 1u);
    /* The recent strand is judged mainly on the rows that it answers. */
    float share = kind == RL_RECENT_STRAND ? rl_max(model->continuity, LEAST_SHARE) : 1.0f;
    float usual = rl_max(rl_max(errors->fresh, errors->usual), answer->foreseen);
    float error = rl_believed(model, kind, target, answer->value, usual);
    if (kind == RL_RECENT_STRAND) {
        float credence = (rl_abs(error) + RL_TINY) / (rl_abs(target - answer->value) + RL_TINY);
        teach_mixer(model, target, weight * share * credence * credence);
    }
    rl_interval_learn(model, kind, target, share);
    for (size_t e = 0; e < RL_PLAIN_EXPERTS; e++) {
        float *own = &errors->experts[e];
        note_error(own, rl_believed(model, kind, target, answer->opinions[e], rl_max(*own, usual)),
                   rows, kind == RL_LASTING_STRAND ? USUAL_ROWS : EXPERT_ROWS);
    }
    note_error(&errors->usual, error, rows, USUAL_ROWS);
    note_error(&errors->fresh, error, rows,
               kind == RL_RECENT_STRAND ? FRESH_ROWS : SLOWLY_FRESH_ROWS);
    rl_blend(&strand->usual_distance, distance_of(strand, answer), rl_rate(rows / 2u, USUAL_ROWS));
    /* The two that learn every row take turns. */
    if (kind == RL_LASTING_STRAND || (rows + kind) % 2u == 0) {
        rl_strand_metric_learn(model, kind, target);
    }
}
