/* What a stage is to learn from a row: the Newton step on the log loss, weighted by the loss's
 * curvature. With two classes the step is (y - p) / (p (1 - p)), shared between them. With more,
 * the greatest p (1 - p) stands for all.
 *
 * A row's targets add up to 0, so class 0 needs no sum of its own. A tally is therefore one
 * float for each class: the curvature of some rows, then their weighted targets from class 1 on.
 */
#ifndef RL_TARGETS_H
#define RL_TARGETS_H

#include "../model/model.h"

/* No leaf's mean target is further than this from 0. */
#define RL_LARGEST_MEAN 3.0f

/* A row that is all but certain still weighs this much, where one that is in doubt weighs 1. */
#define RL_LEAST_CURVATURE 0.125f

/* The probabilities so far are in the call's `spare` scratch. */
typedef struct {
    uint16_t label;
    float weight, curvature;
} rl_targets;

/* With one class known, a second is assumed. */
static inline size_t rl_outputs(const rl_call *call)
{
    return call->header->classes < 2u ? 2u : call->header->classes;
}

static inline float rl_curvature(const rl_call *call)
{
    float most = RL_LEAST_CURVATURE;
    for (size_t c = 0; c < rl_outputs(call); c++) {
        most = rl_max(4.0f * call->spare[c] * (1.0f - call->spare[c]), most);
    }
    return most;
}

/* A target times the curvature. */
static inline float rl_pull(const rl_call *call, const rl_targets *targets, size_t output)
{
    return 2.0f * ((float)(output == targets->label) - call->spare[output]);
}

/* What a tally's sums are multiplied by to give means. An empty one's are 0. */
static inline float rl_per_weight(const float *tally)
{
    return tally[0] >= RL_TINY ? 1.0f / tally[0] : 0.0f;
}

static inline float rl_mean_target(float sum, float per_weight)
{
    return rl_flush(rl_clamp(sum * per_weight, RL_LARGEST_MEAN));
}

/* For validation. */
bool rl_tally_is_valid(const float *tally, size_t outputs);

#endif
