/* Dividing the budget among the detector's tables, and finding them. */
#ifndef RL_ANOMALY_PLAN_H
#define RL_ANOMALY_PLAN_H

#include "state.h"

/* Find the tables. They stay where they are until the image or the plan changes. */
void rl_scorer_open(rl_scorer *scorer, const rl_call *call);

/* These three are a learner's `minimum`, `divide` and `validate`. */
uint64_t rl_scorer_minimum(const rillet_options *options, const rl_shape *shape);
bool rl_scorer_replan(rl_call *call, uint16_t classes);
bool rl_scorer_is_valid(const rl_call *call);

#endif
