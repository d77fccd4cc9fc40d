/* Naive Bayes over a node's observers. */
#include "../numeric/vector.h"
#include "observers.h"

/* No class is less likely than the best by more than this many bits. */
#define WIDEST_GAP 60.0f

/* Smoothing is at least this share of a class's weight, so four factors cannot underflow. */
#define LEAST_SMOOTHING 0x1p-20f

/* A long product, with the exponent kept apart. */
typedef struct {
    float mantissa;
    int32_t exponent;
} product;

static void multiply(product *total, float factor)
{
    float result = total->mantissa * factor;
    total->mantissa = rl_mantissa(result);
    total->exponent += rl_exponent(result);
}

static float smoothing(const rl_class_row *row)
{
    return rl_max(1.0f, row->weight * LEAST_SMOOTHING);
}

static bool has_slot(rl_table table, float code)
{
    return code >= 0.0f && code < (float)table.slots;
}

void rl_sample_pick(const rl_call *call, rl_ref ref, rl_sample *sample)
{
    const rl_observers *observers = rl_at(call->arena, ref);
    const float *row = call->row;
    size_t numeric = observers->numeric, lanes = rl_lanes(observers);
    float *values = call->picked;
    uint32_t *slots = (uint32_t *)call->picked + lanes;
    sample->observers = ref;
    sample->moves = call->moves;
    sample->values = row;
    sample->slots = slots;
    if (lanes > 0 && !rl_observes_all(call, observers)) {
        const uint16_t *features = rl_numeric_features(observers);
        rl_fill(values + lanes - RL_LANES, RL_LANES, RL_MISSING);
        for (size_t i = 0; i < numeric; i++) {
            values[i] = row[features[i]];
        }
        sample->values = values;
    }

    const rl_table *tables = rl_tables(observers);
    uint32_t start = 0;
    size_t found = 0;
    for (size_t k = 0, nominal = observers->nominal; k < nominal; k++) {
        float code = row[tables[k].feature];
        if (has_slot(tables[k], code)) {
            slots[found++] = start + (uint32_t)(int32_t)code;
        }
        start += tables[k].slots;
    }
    sample->slot_count = (uint16_t)found;
    sample->complete = found == observers->nominal;
    for (size_t i = 0; !call->complete && i < numeric; i++) {
        sample->complete &= sample->values[i] != RL_MISSING;
    }
}

/* A category's probability is (count + smoothing) / (weight + smoothing * slots).
 * Both are taken relative to the weight plus one smoothing, to keep products in range. */
static float log_denominators(const rl_call *call, const rl_observers *observers,
                              const rl_class_row *row, bool complete)
{
    float step = smoothing(row) / (row->weight + smoothing(row));
    const rl_table *tables = rl_tables(observers);
    product total = {1.0f, 0};
    for (size_t start = 0, count = observers->nominal; start < count; start += 8u) {
        float factor = 1.0f;
        for (size_t k = start; k < count && k < start + 8u; k++) {
            if (complete || has_slot(tables[k], call->row[tables[k].feature])) {
                factor *= 1.0f + step * (float)(tables[k].slots - 1u);
            }
        }
        multiply(&total, factor);
    }
    return rl_log2(total.mantissa) + (float)total.exponent;
}

static float log_numerators(const float *counts, const rl_class_row *row, const rl_sample *sample)
{
    float extra = smoothing(row);
    float scale = 1.0f / (row->weight + extra);
    const uint32_t *slots = sample->slots;
    product total = {1.0f, 0};
    size_t k = 0, count = sample->slot_count;
    for (; k + RL_LANES <= count; k += RL_LANES) {
        float share[RL_LANES];
        for (size_t i = 0; i < RL_LANES; i++) {
            share[i] = (counts[slots[k + i]] + extra) * scale;
        }
        multiply(&total, (share[0] * share[2]) * (share[1] * share[3]));
    }
    for (; k < count; k++) {
        total.mantissa *= (counts[slots[k]] + extra) * scale;
    }
    return rl_log2(total.mantissa) + (float)total.exponent;
}

float rl_log_height(const rl_call *call, const rl_class_row *row, const rl_sample *sample)
{
    const rl_observers *observers = rl_at(call->arena, sample->observers);
    float height = rl_gaussians_log_height(rl_gaussians(row), rl_lanes(observers), sample->values);
    if (sample->slot_count > 0) {
        height -= log_denominators(call, observers, row, sample->complete);
    }
    return height;
}

void rl_bayes_scores(const rl_call *call, const rl_sample *sample, const float *restrict priors,
                     size_t classes, float *restrict scores)
{
    const rl_observers *observers = rl_at(call->arena, sample->observers);
    size_t lanes = rl_lanes(observers), padded = (size_t)rl_pad_to_lanes((uint32_t)classes);
    float best = -RL_MISSING;
    rl_fill(scores, padded, -RL_MISSING);
    RL_EACH_CLASS_ROW (call, observers, row) {
        bool kept = sample->complete && row->log_height != RL_MISSING;
        float score = kept ? row->log_height : rl_log_height(call, row, sample);
        score += rl_gaussians_log_falloff(rl_gaussians(row), lanes, sample->values);
        if (sample->slot_count > 0) {
            score += log_numerators(rl_counts(row, observers), row, sample);
        }
        scores[row->label] = score;
        best = rl_max(score, best);
    }
    for (size_t group = 0; group < padded; group += RL_LANES) {
        RL_EACH_LANE (i) {
            float likelihood = rl_exp2(rl_max(scores[group + i] - best, -WIDEST_GAP));
            scores[group + i] = likelihood * priors[group + i];
        }
    }
}
