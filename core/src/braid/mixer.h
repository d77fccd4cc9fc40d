/* The mixers: each is a softmax of weighted opinions.
 *
 * The recent one hears all the experts. Its weights descend the log-loss, which is what calibrates
 * the probabilities. The lasting one hears the store, the additive model and the terms' counts. Its
 * weights are fixed, because rows that come one class at a time could not teach them.
 */
#ifndef RL_BRAID_MIXER_H
#define RL_BRAID_MIXER_H

#include "state.h"

/* The greatest weight, which may be negative. */
#define RL_MOST_EXPERT_WEIGHT 16.0f

/* No expert may hold a class less likely than this, in log-odds against its favourite. */
#define RL_DEEPEST 6.0f

/* The recent mixer's are the call's `scores`. These lie where RL_SCORES_TABLE does, or as far into
 * a caller's scratch. */
static inline float *rl_lasting_scores(const rl_braid *braid)
{
    size_t floats = (size_t)rl_class_scratch_floats(braid->plan->classes);
    return braid->call->scores + floats + sizeof(rl_block) / sizeof(float);
}

void rl_mixer_init(rl_braid_state *state);

/* Zero the lasting scores, if the plan has them. */
void rl_mixer_clear(const rl_braid *braid);

/* In the recent mixer, for this row. */
float rl_weight_now(const rl_braid *braid, size_t expert);

/* Add the opinion in `spare` to the scores. */
void rl_mixer_hear(rl_braid *braid, size_t expert);

/* The same for an opinion that is in proportion to the probabilities, once `doubt` is added. */
void rl_mixer_hear_shares(rl_braid *braid, rl_expert expert, float doubt);

/* Turn the recent scores into probabilities, and learn from them if there is a lesson. */
void rl_mixer_conclude(const rl_braid *braid);

/* Turn the opinion in `spare` into its errors for a label. Returns the sum of their squares. */
float rl_errors_for(const rl_braid *braid, uint16_t label);

void rl_softmax(float *values, size_t count);

/* Last of all: make the scores as sure as late answers may be. Any lesson then adjusts that. */
void rl_soften(const rl_braid *braid, const rl_target *lesson);

#endif
