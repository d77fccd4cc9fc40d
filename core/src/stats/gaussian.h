/* One class's normal distributions over many numeric features.
 *
 * `lanes` is a whole number of lane groups. The block holds three arrays of that
 * length: weights, means and variances. RL_MISSING values are passed over.
 */
#ifndef RL_GAUSSIAN_H
#define RL_GAUSSIAN_H

#include "../input/screen.h"

#define RL_GAUSSIAN_ARRAYS 3u

/* Expects zeroed memory. */
void rl_gaussians_init(float *gaussians, size_t lanes);

void rl_gaussians_learn(float *gaussians, size_t lanes, const float *values, float weight);

/* Halve the weights, so that the sums never stall and old rows fade. */
void rl_gaussians_age(float *gaussians, size_t lanes);

/* The log2 density, up to a constant, is the sum of these two. The first depends
 * only on which values are missing, so it can be kept between rows. */
float rl_gaussians_log_height(const float *gaussians, size_t lanes, const float *values);
float rl_gaussians_log_falloff(const float *gaussians, size_t lanes, const float *values);

/* Estimate the weight at or below each of `count` thresholds, in whole lane groups. Returns the
 * whole weight. */
float rl_gaussian_weight_below(const float *gaussians, size_t lanes, size_t lane,
                               const float *thresholds, size_t count, float *below);

void rl_gaussian_reframe(float *gaussians, size_t lanes, size_t lane, const rl_reframe *reframe);

bool rl_gaussians_are_valid(const float *gaussians, size_t lanes);

#endif
