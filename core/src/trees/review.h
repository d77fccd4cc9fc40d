/* Revising a tree by the statistics that its tests go on keeping. */
#ifndef RL_REVIEW_H
#define RL_REVIEW_H

#include "tree_state.h"

/* The `minimum` of a tree whose attachments are records. */
uint64_t rl_review_minimum(const rillet_options *options, const rl_shape *shape);

/* Teach the pinned test's record. Returns it if a review is due, else NULL. */
rl_leaf *rl_record_learn(rl_call *call, rl_lesson *lesson);

/* Whether `better` is clearly better than the pinned test, given `weight` rows of evidence.
 * With `any_threshold`, a numeric test counts as the best on its feature. */
bool rl_review(const rl_call *call, float weight, bool any_threshold, rl_candidate *better);

#endif
