/* The steps of answering a row and of learning it. Targets are in the model's units. */
#ifndef RL_REGRESSION_PARTS_H
#define RL_REGRESSION_PARTS_H

#include "../braid/window.h"
#include "state.h"

/* rows.c: a target's two bytes in the window. */
uint16_t rl_target_code(float target);
float rl_target_of(uint16_t code);

static inline float rl_target_in(const rl_braid *braid, size_t slot)
{
    return rl_target_of(rl_label_in(braid, slot));
}

/* How many of the newest rows lie in order. The others are a sample of all that came before. */
uint32_t rl_ordered_rows(const rl_regressor *model);

void rl_keep_row(rl_regressor *model, float target);

/* Keep no more than so many rows: the newest, and a fair part of the others. */
void rl_thin_rows(rl_regressor *model, uint32_t rows);

/* scales.c: let the features' scales follow the lesson's row, and code it again. */
void rl_follow_scales(rl_regressor *model);

/* The host names a row's categories even if the row then teaches nothing. */
void rl_follow_categories(const rl_braid *braid);

/* Let the target's scale follow. Gives the target in the new units. */
float rl_follow_target(rl_regressor *model, const rl_row *value);

float rl_in_units(const rl_regressor_state *state, const rl_row *value);

/* How far a target is from the last one, as they were given. */
float rl_target_step(const rl_regressor_state *state, const rl_row *value);

/* Multiply values that are in the target's units. */
void rl_convert(float *values, size_t count, float factor);

/* A fit's memory is short at first, so that it gets over its first rows. */
static inline float rl_fit_memory(const rl_regressor *model, float most)
{
    return rl_min((float)model->state->rows * 1.5f + 8.0f, most);
}

/* linear.c */
void rl_linear_open(rl_fit *fit, const rl_regressor *model);
float rl_linear_opinion(const rl_regressor *model);
void rl_linear_learn(const rl_regressor *model, float target, float weight);

/* A category's place in a table that has so many for all the nominal features. */
size_t rl_category_slot(const rl_regressor *model, size_t nominal_before, uint32_t category,
                        uint32_t slots);

/* network.c. `lag` is the target of the row before, or RL_MISSING. */
float rl_network_opinion(const rl_regressor *model, const uint8_t *codes, float lag);

/* Give the units from this one on their first weights. */
void rl_network_start(const rl_regressor *model, size_t first_unit);

/* Move it to the level of the rows that are held, or start it again if it falls where they rise. */
void rl_network_meet_drift(const rl_regressor *model);

/* Train on some stored rows, and then on the newest. */
void rl_network_learn(const rl_regressor *model);

/* As rl_fit_rescale, for a feature or, after those, the target. */
void rl_network_rescale(const rl_regressor *model, size_t which, float shift, float factor);

/* neighbours.c: give the opinions and signs that come from a strand's neighbours. */
void rl_consult_rows(rl_regressor *model, rl_strand_kind kind);

/* Move a feature's weight towards more than any other's, in every metric. */
void rl_heed_feature(rl_regressor *model, size_t feature);

/* From 0 to 1: how far back in the window the lasting strand's neighbours lie. */
float rl_oldness(const rl_regressor *model);

void rl_strand_metric_start(rl_regressor *model, rl_strand_kind kind);

/* Spoils the neighbours' shares. */
void rl_strand_metric_learn(rl_regressor *model, rl_strand_kind kind, float target);

/* gate.c: in octaves, the odds that the row continues the newest one. */
float rl_odds_of_continuing(const rl_regressor *model);
void rl_gate_learn(const rl_regressor *model);

/* strand.c. The answer already has the opinions that do not come from neighbours. */
void rl_strand_answer(rl_regressor *model, rl_strand_kind kind);
void rl_strand_learn(rl_regressor *model, rl_strand_kind kind, float target, float weight);
void rl_strand_start(rl_regressor *model, rl_strand_kind kind);
void rl_mixer_open(rl_fit *fit, const rl_regressor *model);

/* An error, cut to a few times its usual size beyond what any expert foretold. */
float rl_believed(const rl_regressor *model, rl_strand_kind kind, float target, float answer,
                  float usual);

/* intervals.c */
float rl_coverage(const rillet_options *options);
void rl_size_interval(const rl_strand *strand, rl_answer *answer);

/* Learn from a strand's error, which counts for this share of a row. */
void rl_interval_learn(rl_regressor *model, rl_strand_kind kind, float target, float share);

/* Learn how much wider intervals must be, from the one that a late target was given. */
void rl_stretch_learn(rl_regressor *model, const rl_target *lesson);

/* surprises.c: heed any feature that explains a target far from the answer. Returns whether the
 * target is an error code: far, unexplained, and the very same as the last one. */
bool rl_examine_surprise(rl_regressor *model, const rl_row *value);

/* Whether the row has a value that the latest rows lack. */
bool rl_is_unlike_the_latest(const rl_regressor *model);

/* Whether the row has a value that the window's older half lacks. Its feature is then heeded. */
bool rl_is_new_part(rl_regressor *model);

/* drift.c: forget all that was learned of the target. */
void rl_start_afresh(rl_regressor *model);

/* Whether the next function needs the lasting strand's answer. */
bool rl_is_watched(const rl_regressor_state *state);

/* Drop the old rows if new targets keep contradicting them. */
void rl_watch_for_drift(rl_regressor *model, float target);

/* validate.c: whether a stored model's numbers are all safe to compute with. */
bool rl_regressor_is_sound(const rl_regressor *model);

/* answer.c: set the row's value and half width. If it is to be learned, every strand that learns
 * from it answers. */
void rl_consult_strands(rl_regressor *model, bool learns);

/* Let the lasting strand learn from a stored row. Spoils the codes and answers. */
void rl_rehearse(rl_regressor *model);

#endif
