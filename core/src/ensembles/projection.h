/* Random projections of a row, for a learner that compresses and has rl_roomy_screening.
 *
 * A matrix is never stored: its entries are signs, drawn again from a seed. Features are
 * standardised first, by running scales that hang from the learner's store.
 */
#ifndef RL_PROJECTION_H
#define RL_PROJECTION_H

#include "../model/model.h"

uint32_t rl_scales_bytes(uint16_t features);
void rl_scales_init(rl_call *call);

/* Put the screened row aside in standard units. */
void rl_standardise(const rl_call *call);

/* Add the screened row to the scales. */
void rl_scales_learn(const rl_call *call);

/* Make `row` a projection of what was put aside. */
void rl_project(const rl_call *call, uint32_t seed);

void rl_scales_reframe(const rl_call *call, const rl_reframe *reframe);
bool rl_scales_are_valid(const rl_call *call);

#endif
