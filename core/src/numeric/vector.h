/* Small operations on arrays of class scores. */
#ifndef RL_VECTOR_H
#define RL_VECTOR_H

#include "wide.h"

/* The most that a stored sum of weights may be. A row is too light to move a float from here. */
#define RL_MOST_WEIGHT 0x1p72f

void rl_fill(float *values, size_t count, float value);
void rl_copy(float *restrict to, const float *restrict from, size_t count);

/* These two are for counts in whole lane groups. */
void rl_fill_lanes(float *values, size_t count, float value);
void rl_copy_lanes(float *to, const float *from, size_t count);

void rl_scale(float *values, size_t count, float factor);
void rl_halve(float *values, size_t count);

/* Add one array of sums to another, holding each within RL_MOST_WEIGHT of 0. */
void rl_merge_sums(float *to, const float *from, size_t count);

float rl_sum(const float *values, size_t count);

/* Whether all the values lie from `least` to `most`. No NaN does. */
bool rl_all_within(const float *values, size_t count, float least, float most);

/* Whether all the values could be sums of rows' weights. */
bool rl_are_weights(const float *values, size_t count);

/* The position of the greatest of at least one value; ties go to the first. */
uint16_t rl_argmax(const float *values, size_t count);

#endif
