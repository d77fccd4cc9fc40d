/* Information gain of several two-way splits at once. */
#ifndef RL_MERIT_H
#define RL_MERIT_H

#include "../numeric/functions.h"

/* Candidate 0 is taken to send nothing left: it measures the entropy before the split. */
#define RL_CANDIDATES 12u

/* The gain of a split that is not allowed. */
#define RL_NO_GAIN (-1.0f)

/* A split must send more than this share of the weight each way. */
#define RL_LEAST_BRANCH_SHARE 0.01f

typedef struct {
    size_t count; /* A whole number of lane groups. */
    float weight;
    float left[RL_CANDIDATES];
    float order[RL_CANDIDATES]; /* The sum of w log2 w over classes and sides. */
} rl_merit;

void rl_merit_begin(rl_merit *merit, size_t count);

/* Add a class of this weight, of which each candidate sends `left[i]` left. */
void rl_merit_add_class(rl_merit *merit, float weight, const float *left);

/* The best candidate's gain in bits, times the weight added. The first wins ties. */
float rl_merit_best(rl_merit *merit, size_t *best);

/* With probability 1 - `confidence`, a gain measured on `weight` rows is this near the truth. */
float rl_hoeffding_bound(uint16_t classes, float confidence, float weight);

static inline bool rl_is_confidence(float value)
{
    return value >= 0x1p-100f && value < 1.0f;
}

#endif
