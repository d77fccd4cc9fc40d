#include "gaussian.h"

/* Screened values span about 1, so this floor is relative to the feature. */
#ifndef LEAST_VARIANCE
#define LEAST_VARIANCE 0x1p-20f
#endif

/* For a feature that the class has never shown: flat, and the same for every class. */
#define UNKNOWN_VARIANCE 0x1p50f

/* One feature that is far from every class must not drown the others in rounding. */
#ifndef FURTHEST_SQUARED
#define FURTHEST_SQUARED 2048.0f
#endif

/* A lane can multiply this many mantissas, each below 2, and still be multiplied by three others.
 */
#define PRODUCT_LANES (31u * RL_LANES)

void rl_gaussians_init(float *gaussians, size_t lanes)
{
    for (size_t i = 0; i < lanes; i++) {
        gaussians[2u * lanes + i] = UNKNOWN_VARIANCE;
    }
}

static void learn_group(float *restrict weights, float *restrict means, float *restrict variances,
                        const float *restrict values, float weight)
{
    RL_EACH_LANE (i) {
        bool present = values[i] != RL_MISSING;
        float old_weight = weights[i], mean = means[i], variance = variances[i];
        float total = old_weight + weight;
        float share = weight / total;
        float gap = values[i] - mean;
        float step = share * gap;
        /* The variance itself is kept, as a sum of squares would outgrow a float. */
        float spread = rl_max((1.0f - share) * (variance + step * gap), LEAST_VARIANCE);
        weights[i] = present ? total : old_weight;
        means[i] = present ? mean + step : mean;
        variances[i] = present ? spread : variance;
    }
}

void rl_gaussians_learn(float *gaussians, size_t lanes, const float *values, float weight)
{
    for (size_t i = 0; i < lanes; i += RL_LANES) {
        float *group = gaussians + i;
        learn_group(group, group + lanes, group + 2u * lanes, values + i, weight);
    }
}

void rl_gaussians_age(float *gaussians, size_t lanes)
{
    for (size_t i = 0; i < lanes; i++) {
        gaussians[i] = rl_flush(gaussians[i] * 0.5f);
        gaussians[lanes + i] = rl_flush(gaussians[lanes + i]);
    }
}

float rl_gaussians_log_height(const float *gaussians, size_t lanes, const float *values)
{
    const float *variances = gaussians + 2u * lanes;
    float total = 0.0f;
    /* Multiplying mantissas and adding exponents needs one logarithm, not one each. */
    for (size_t start = 0; start < lanes; start += PRODUCT_LANES) {
        size_t stop = lanes - start < PRODUCT_LANES ? lanes : start + PRODUCT_LANES;
        float product[RL_LANES] = {1.0f, 1.0f, 1.0f, 1.0f};
        int32_t exponent[RL_LANES];
        for (size_t i = 0; i < RL_LANES; i++) {
            exponent[i] = 0;
        }
        for (size_t group = start; group < stop; group += RL_LANES) {
            RL_EACH_LANE (i) {
                float variance = variances[group + i];
                variance = values[group + i] != RL_MISSING ? variance : 1.0f;
                product[i] *= rl_mantissa(variance);
                exponent[i] += rl_exponent(variance);
            }
        }
        total += rl_log2((product[0] * product[2]) * (product[1] * product[3])) +
                 (float)(exponent[0] + exponent[1] + exponent[2] + exponent[3]);
    }
    return -0.5f * total;
}

float rl_gaussians_log_falloff(const float *gaussians, size_t lanes, const float *values)
{
    const float *means = gaussians + lanes;
    const float *variances = means + lanes;
    float sum[RL_LANES];
    for (size_t i = 0; i < RL_LANES; i++) {
        sum[i] = 0.0f;
    }
    for (size_t group = 0; group < lanes; group += RL_LANES) {
        RL_EACH_LANE (i) {
            float value = values[group + i];
            float gap = value - means[group + i];
            gap = value != RL_MISSING ? gap : 0.0f;
            sum[i] += rl_min(gap * gap / variances[group + i], FURTHEST_SQUARED);
        }
    }
    return ((sum[0] + sum[2]) + (sum[1] + sum[3])) * (-0.5f / RL_LN_2);
}

float rl_gaussian_weight_below(const float *gaussians, size_t lanes, size_t lane,
                               const float *restrict thresholds, size_t count,
                               float *restrict below)
{
    float weight = gaussians[lane], mean = gaussians[lanes + lane];
    float sharpness = rl_inverse_root(gaussians[2u * lanes + lane]);
    for (size_t i = 0; i < count; i++) {
        below[i] = weight * rl_normal_cdf((thresholds[i] - mean) * sharpness);
    }
    return weight;
}

void rl_gaussian_reframe(float *gaussians, size_t lanes, size_t lane, const rl_reframe *reframe)
{
    float *mean = &gaussians[lanes + lane], *variance = &gaussians[2u * lanes + lane];
    if (*variance == UNKNOWN_VARIANCE && gaussians[lane] == 0.0f) {
        return;
    }
    *mean = rl_reframe_value(reframe, *mean);
    if (*variance > LEAST_VARIANCE) {
        float ratio = rl_min(reframe->new_scale / reframe->old_scale, RL_SCREENED_LIMIT);
        float widest = RL_SCREENED_LIMIT * RL_SCREENED_LIMIT;
        *variance = rl_max(rl_min(*variance * ratio * ratio, widest), LEAST_VARIANCE);
    }
    /* With no weight, the old shape still predicts until the class next appears. */
    if (reframe->forget) {
        gaussians[lane] = 0.0f;
    }
}
