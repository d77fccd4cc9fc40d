/* How the regressor divides its budget, and the check of a stored one. */
#ifndef RL_REGRESSION_PLAN_H
#define RL_REGRESSION_PLAN_H

#include "state.h"

/* These are as in a learner's table. */
uint64_t rl_regressor_minimum(const rillet_options *options, const rl_shape *shape);
bool rl_regressor_replan(rl_call *call, uint16_t classes);
bool rl_regressor_is_valid(const rl_call *call);

void rl_regressor_open(rl_regressor *model, const rl_call *call);

#endif
