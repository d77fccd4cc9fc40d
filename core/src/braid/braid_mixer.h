/* The mixer: a softmax of the experts' weighted opinions. Its weights descend the log-loss,
 * which is what calibrates the probabilities. */
#ifndef RL_BRAID_MIXER_H
#define RL_BRAID_MIXER_H

#include "braid.h"

/* The greatest weight, which may be negative. */
#define RL_LOUDEST_VOICE 16.0f

void rl_mixer_init(rl_braid_state *state);

/* Add the opinion in `spare` to `scores`. */
void rl_mixer_hear(rl_braid *braid, rl_expert expert);

/* The same for an opinion that is in proportion to the probabilities, once `doubt` is added. */
void rl_mixer_hear_shares(rl_braid *braid, rl_expert expert, float doubt);

/* Turn `scores` into probabilities, and learn from them if there is a lesson. */
void rl_mixer_conclude(const rl_braid *braid);

/* Turn the opinion in `spare` into its errors for a label. Returns the sum of their squares. */
float rl_errors_for(const rl_braid *braid, uint16_t label);

#endif
