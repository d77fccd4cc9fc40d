/* Dividing the budget, and the work of a row, among the parts. */
#ifndef RL_BRAID_PLAN_H
#define RL_BRAID_PLAN_H

#include "state.h"

#define RL_LEAST_WINDOW 2u
#define RL_LEAST_KNOTS 3u

/* The smallest plan: the neighbours in a window of two rows, and the prior. */
void rl_plan_least(rl_braid_plan *plan, uint16_t classes);

/* The plan for the model's budget, features and rows so far, with this many classes.
 * The budget must hold the smallest one. */
void rl_plan_divide(rl_braid_plan *plan, const rl_call *call, uint16_t classes);

/* Whether a window is so short that near rows are better merged than dropped. */
bool rl_rows_are_scarce(uint32_t rows, uint32_t classes);

/* Change to that plan, keeping all that it has room for. False if the buffer is too short. */
bool rl_braid_replan(rl_call *call, uint16_t classes);

/* As a learner's `validate`. */
bool rl_braid_is_valid(const rl_call *call);

#endif
