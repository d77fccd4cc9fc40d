/* A numeric feature's scale: the rising map from its values to 255 levels.
 *
 * An anchor is a value that has a level to itself. Beyond the outermost, a value's distance in
 * spreads is squeezed so that every one fits. At first the median is the only anchor. Where that
 * leaves values crowded or far out, and the plan has room, quantiles take its place.
 */
#ifndef RL_BRAID_SCALE_H
#define RL_BRAID_SCALE_H

#include "state.h"

#define RL_LEVELS 255u
#define RL_MIDDLE_LEVEL 128u

/* From one anchor to the next, or to the end. */
#define RL_LEAST_LEVELS_APART 4u

#define RL_LEAST_GAIN 0x1p-112f
#define RL_MOST_GAIN 0x1p112f
#define RL_WIDEST_OFFSET (4.0f * RL_LARGEST_VALUE)

typedef struct {
    float origin, gain;
    size_t anchors;
    float *offsets; /* Of the anchors from the origin, rising. */
    uint8_t *levels;
    float only_offset;
    uint8_t only_level;
} rl_scale_view;

static inline float rl_frame_gain(const rl_code_frame *frame)
{
    return rl_from_bits((uint32_t)frame->gain << 16);
}

static inline uint8_t rl_code_of_level(uint32_t level)
{
    return (uint8_t)(level + (level >= RL_MISSING_CODE));
}

static inline uint32_t rl_level_of_code(uint32_t code)
{
    return code - (code > RL_MISSING_CODE);
}

/* Rises from 0 and never reaches 1: a half at 2 spreads, and from there on by octaves. */
float rl_squeeze(float distance, float gain);

void rl_scale_open(rl_scale_view *scale, const rl_braid *braid, size_t feature);

/* Round a scale as it will be stored. */
void rl_scale_round(rl_scale_view *scale);

void rl_scale_save(const rl_scale_view *scale, const rl_braid *braid, size_t feature);

/* The level of a value, given as its offset from the origin. `spreads` receives its distance from
 * the nearest anchor. */
uint32_t rl_level_of(const rl_scale_view *scale, float offset, float *spreads);

/* The offset in the middle of a level. */
float rl_offset_of(const rl_scale_view *scale, uint32_t level);

/* Fill `codes` from the call's row. False if its frames have nothing to note: no value is missing,
 * far out, a new category or a constant feature's second. */
bool rl_code_row(const rl_braid *braid);

uint8_t rl_code_feature(const rl_braid *braid, size_t feature);

/* Have the clocks among `codes` read as missing, since their past says nothing of their future.
 * Returns whether there are any. */
bool rl_hide_clocks(const rl_braid *braid);

/* Give a feature that has been empty or constant its origin or its spread, from the call's row. */
void rl_scale_start(const rl_braid *braid, size_t feature);

/* Fit a scale anew with at most this many quantiles, if that is worth recoding the rows for. The
 * call's row, if it has one, must have a value; a far one gets an anchor if its class is `young`.
 */
void rl_review_scale(const rl_braid *braid, size_t feature, uint32_t quantiles, bool young);

/* For a learner that has only the window, and follows its features itself: give one a lone anchor
 * at this offset from a new origin, and recode the window. */
void rl_move_scale(const rl_braid *braid, size_t feature, float origin, float offset, float gain);

/* Whether a cap on the work leaves the experts no time to learn from this row. It is still kept. */
bool rl_review_takes_row(const rl_braid *braid);

/* Whether the lesson is a row of a `young` class at which all features are reviewed. */
bool rl_is_milestone(const rl_braid *braid);

/* Let the frames follow the lesson's row, and leave its codes whole, ready to be kept. */
void rl_follow_row(const rl_braid *braid, bool young, bool has_news);

/* Once the store has learned it, let the store's metric follow. */
void rl_follow_store(const rl_braid *braid, bool young);

#endif
