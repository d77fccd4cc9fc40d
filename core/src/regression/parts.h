/* The steps of answering a row and of learning it. Targets are in the model's units. */
#ifndef RL_REGRESSION_PARTS_H
#define RL_REGRESSION_PARTS_H

#include "../braid/window.h"
#include "state.h"

/* rows.c: the window. */
uint16_t rl_target_code(float target);
float rl_target_of(uint16_t code);
void rl_set_target(const rl_braid *braid, size_t slot, float target);

static inline float rl_target_in(const rl_braid *braid, size_t slot)
{
    return rl_target_of(rl_label_in(braid, slot));
}

/* The newest rows, which lie in order. The others are a sample of all that came before. */
uint32_t rl_ordered_rows(const rl_regressor *model);

void rl_keep_row(rl_regressor *model, float target);

/* scales.c: let the scales of the features follow the lesson's row, and code it again. */
void rl_follow_scales(rl_regressor *model);

/* The same for the target's, which is then given in its units. */
float rl_follow_target(rl_regressor *model, const rl_row *value);

float rl_in_units(const rl_regressor_state *state, const rl_row *value);

/* linear.c */
float rl_linear_opinion(const rl_regressor *model);
void rl_linear_learn(const rl_regressor *model, float target, float weight);
void rl_linear_open(rl_fit *fit, const rl_regressor *model);

/* Of a category's row in a table that has so many for all nominal features. */
size_t rl_category_slot(const rl_regressor *model, size_t nominal_before, uint32_t category,
                        uint32_t slots);

/* network.c. Its inputs are numbers in spreads, and the codes of categories. */
void rl_network_read(const rl_regressor *model, const uint8_t *codes, size_t stride, float *inputs);
float rl_network_opinion(const rl_regressor *model, size_t span, const float *inputs);

/* Give the units from this one on their first weights. */
void rl_network_start(const rl_regressor *model, size_t first_unit);

/* Train on the newest row, and on some older ones. */
void rl_network_learn(const rl_regressor *model);

/* As rl_fit_rescale. */
void rl_network_rescale(const rl_regressor *model, size_t which, float shift, float factor);

/* neighbours.c: give the opinions that come from a strand's neighbours, and two of its signs. */
void rl_consult_rows(rl_regressor *model, size_t span);
void rl_strand_metric_start(rl_regressor *model, size_t span);
void rl_strand_metric_learn(rl_regressor *model, size_t span, float target);

/* gate.c: from 0 to 1, how surely the row continues the newest one. */
float rl_continuation(const rl_regressor *model);
void rl_gate_learn(const rl_regressor *model);

/* strands.c: weigh a strand's opinions, and size its interval. */
void rl_strand_start(rl_regressor *model, size_t span);
void rl_strand_answer(rl_regressor *model, size_t span);
void rl_strands_learn(rl_regressor *model, float target, float weight);
void rl_strands_rescale(rl_regressor *model, float shift, float factor);

/* How much a row teaches a least-squares fit that has missed it by so much. */
float rl_credence(const rl_strand *strand, float error);

float rl_coverage(const rillet_options *options);

/* regressor.c: forget all that was learned of the target. */
void rl_start_afresh(rl_regressor *model);

#endif
