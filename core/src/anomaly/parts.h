/* The steps of scoring a row and of learning it. A lesson's weight is from 0 to 1. */
#ifndef RL_ANOMALY_PARTS_H
#define RL_ANOMALY_PARTS_H

#include "state.h"

/* Fill the row's codes, steps and deviations. */
void rl_read_features(rl_scorer *scorer);

/* A feature's weight in the search, given its code. */
uint8_t rl_step_for(const rl_scorer *scorer, size_t feature);

/* Let the profiles and frames follow the row. */
void rl_follow_features(const rl_scorer *scorer, float weight, bool is_normal);

/* Take a feature for a clock, or for none, by its first value and by each later step. */
void rl_start_clock(rl_code_frame *frame, float value);
void rl_watch_for_clock(const rl_scorer *scorer, size_t feature, float step);

/* Fill `logs`, `sudden` and `overall`, and the call's shares if it has any. */
void rl_judge_row(rl_scorer *scorer);

/* Learn what the parts usually give. */
void rl_follow_parts(const rl_scorer *scorer, float weight);

/* The logarithm of the neighbours' part for the row in the codes, which is not its own neighbour.
 */
float rl_neighbours_part(const rl_scorer *scorer, bool is_in_window);

/* The root mean square of the Mahalanobis distance. With `blames`, `scratch` then has each
 * feature's part in it. */
float rl_correlations_part(const rl_scorer *scorer, bool blames);

void rl_follow_covariance(const rl_scorer *scorer, float rate);

/* Set `chance` and `is_shifted`, and the call's scores. */
void rl_sound_alarm(rl_scorer *scorer);

/* Learn how strange rows usually are. Gives the weight with which to learn all else. */
float rl_follow_alarm(const rl_scorer *scorer, float weight, bool is_normal);

/* Whether a shift has only just been accepted. Rows then teach freely, but not what is strange. */
bool rl_is_adjusting(const rl_scorer *scorer);

/* Count a lesson among some `rows`, and give the rate at which it moves their means. */
float rl_count_in(float *rows, float weight);

float rl_false_alarm_rate(const rillet_options *options);

/* From 0 to 1, given a level's variance as a share of its feature's. */
float rl_timeliness(float share);

#endif
