/* Learning in a tree whose tests have attachments. */
#ifndef RL_TREES_REVISING_H
#define RL_TREES_REVISING_H

#include "tree_state.h"

/* `learn` for a single tree whose tests have attachments. */
void rl_revising_learn(rl_call *call, const rl_target *target, float weight);

/* The same, for a row that detectors may be told to pass over. */
void rl_revising_learn_sampled(rl_call *call, uint16_t label, float weight, bool sampled);

/* Test and then teach a subtree that hangs from the pinned test's attachment. True if it was wrong.
 */
bool rl_rival_learn(rl_call *call, rl_ref rival, const rl_lesson *lesson);

/* Whether a stored rival is a subtree in which no attachment is of this kind. */
bool rl_rival_is_valid(const rl_call *call, rl_ref rival, rl_kind barred);

#endif
