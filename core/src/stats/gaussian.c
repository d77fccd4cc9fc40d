#define RL_TWO_GROUPS
#include "gaussian.h"

#include "../numeric/functions.h"
#include "../numeric/vector.h"

/* Screened values span about 1, so this floor is relative to the feature. */
#define LEAST_VARIANCE 0x1p-24f

/* Beyond this mean the floor rises, to the gap between neighbouring floats. */
#define FAR_MEAN 0x1p11f
#define FLOAT_GRAIN 0x1p-23f

/* A feature that has never varied in a class gets the height of this variance. At the
 * floor's own height, a class that never sets a rare flag would beat all that sometimes do. */
#define POINT_VARIANCE 0x1p-5f

/* For a feature that the class has never shown: flat, and the same for every class. */
#define UNKNOWN_VARIANCE 0x1p50f

/* One feature that is far from every class must not drown the others in rounding. */
#define FURTHEST_SQUARED 2048.0f

void rl_gaussians_init(float *gaussians, size_t lanes)
{
    for (size_t i = 0; i < lanes; i++) {
        gaussians[2u * lanes + i] = UNKNOWN_VARIANCE;
    }
}

void rl_gaussians_learn(float *gaussians, size_t lanes, const float *values, float weight)
{
    float *weights = gaussians, *means = weights + lanes, *variances = means + lanes;
    RL_EACH_SPAN (i, half, lanes) {
        rl_wide value = rl_load_span(values + i, half), mean = rl_load_span(means + i, half);
        rl_wide before = rl_load_span(weights + i, half);
        rl_wide_int present = rl_is_present(value);
        rl_wide added = rl_select(present, rl_splat(weight), rl_splat(0.0f));
        rl_wide share = added / (before + weight);
        rl_wide gap = value - mean;
        rl_wide step = share * gap;
        /* The variance itself is kept, as a sum of squares would outgrow a float. */
        rl_wide variance = (1.0f - share) * (rl_load_span(variances + i, half) + step * gap);
        mean = rl_wide_flush(mean + step);
        rl_wide grain = rl_wide_max(rl_wide_abs(mean), rl_splat(FAR_MEAN)) * FLOAT_GRAIN;
        rl_store_span(weights + i, half, before + added);
        rl_store_span(means + i, half, mean);
        rl_store_span(variances + i, half, rl_wide_max(variance, grain * grain));
    }
}

void rl_gaussians_age(float *gaussians, size_t lanes)
{
    rl_halve(gaussians, lanes);
}

float rl_gaussians_log_height(const float *gaussians, size_t lanes, const float *values)
{
    const float *variances = gaussians + 2u * lanes;
    rl_wide sum[RL_PARTS];
    for (size_t part = 0; part < RL_PARTS; part++) {
        rl_product product;
        rl_product_begin(&product);
        RL_EACH_OF_PART (i, part, lanes) {
            rl_wide variance = rl_load_span(variances + i, true);
            rl_wide value = rl_load_span(values + i, true);
            variance = rl_select(variance > LEAST_VARIANCE, variance, rl_splat(POINT_VARIANCE));
            variance = rl_select(rl_is_present(value), variance, rl_splat(1.0f));
            rl_product_multiply(&product, variance);
        }
        sum[part] = rl_product_log2(&product);
    }
    return -0.5f * rl_sum_lanes(sum);
}

float rl_gaussians_log_falloff(const float *gaussians, size_t lanes, const float *values)
{
    const float *means = gaussians + lanes, *variances = means + lanes;
    rl_wide sum[RL_PARTS];
    rl_fill_parts(sum, 0.0f);
    RL_EACH_SPAN (i, half, lanes) {
        rl_wide value = rl_load_span(values + i, half), mean = rl_load_span(means + i, half);
        rl_wide gap = rl_select(rl_is_present(value), value - mean, rl_splat(0.0f));
        rl_wide squared = gap * gap / rl_load_span(variances + i, half);
        rl_add_in_turn(sum, half, rl_wide_min(squared, rl_splat(FURTHEST_SQUARED)));
    }
    return rl_sum_lanes(sum) * (-0.5f / RL_LN_2);
}

float rl_gaussian_weight_below(const float *gaussians, size_t lanes, size_t lane,
                               const float *thresholds, size_t count, float *below)
{
    float weight = gaussians[lane], mean = gaussians[lanes + lane];
    float sharpness = rl_inverse_root(gaussians[2u * lanes + lane]);
    RL_EACH_SPAN (i, half, count) {
        rl_wide deviations = (rl_load_span(thresholds + i, half) - mean) * sharpness;
        rl_store_span(below + i, half, weight * rl_normal_cdf(deviations));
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

bool rl_gaussians_are_valid(const float *gaussians, size_t lanes)
{
    return rl_are_weights(gaussians, lanes) &&
           rl_all_within(gaussians + lanes, lanes, -RL_MISSING, RL_MISSING) &&
           rl_all_within(gaussians + 2u * lanes, lanes, LEAST_VARIANCE, RL_MISSING * RL_MISSING);
}
