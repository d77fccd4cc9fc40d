/* Drift detectors and votes count rows. With uneven weights they get a sample of them, or a tree
 * that errs on light rows to find the heavy ones would seem worse than one that never tries. */
#ifndef RL_TREES_ROW_WEIGHTS_H
#define RL_TREES_ROW_WEIGHTS_H

#include "tree_state.h"

static inline float rl_typical_weight(const rl_call *call)
{
    return rl_tree_state_of(call)->typical_weight * RL_HEAVIEST_WEIGHT;
}

/* Call once for each row, in a learner that detects drift. A row lighter than `sure_share` of the
 * typical is sampled by chance. Returns the weight that it then stands for, or 0 if it is left out.
 */
float rl_sample_by_weight(const rl_call *call, float weight, float sure_share);

/* The same, to tell whether detectors and votes count the row. */
bool rl_is_counted(const rl_call *call, float weight);

#endif
