/* How unlike all that Braid was taught a row is. */
#ifndef RL_BRAID_NOVELTY_H
#define RL_BRAID_NOVELTY_H

#include "../model/model.h"

/* For the row that the intake has read: from 0 to 1, where a half is about the edge of what was
 * taught. An untrained model gives 1. Writes nothing but the call's `row`. */
float rl_novelty(const rl_call *call);

#endif
