/* Braid's input: one byte for each feature, and the frame that tells what the byte stands for.
 *
 * This takes 10 bytes a feature where screened floats take 32, which is what lets wide rows fit
 * in 2 KiB. scale.h has the coding of numbers.
 */
#ifndef RL_BRAID_FRAME_H
#define RL_BRAID_FRAME_H

#include "../model/model.h"

/* Numbers lie on both sides of it, but never on it. */
#define RL_MISSING_CODE 128u

/* Categories are this far apart, so that the first two read as -1 and 1. */
#define RL_FIRST_CATEGORY 86u
#define RL_CATEGORY_STRIDE 85u
#define RL_INVERSE_STRIDE 253u

#define RL_LEAST_QUANTILES 8u
#define RL_MOST_QUANTILES 16u
#define RL_NOMINAL_FRAME UINT8_MAX

/* The parts of a frame's history. */
#define RL_RISES 0x0Fu /* Less two for each step down. */
#define RL_FALL 0x10u
#define RL_FALLS 0x30u
#define RL_HAS_STRAYED 0x40u

/* A clock is a feature that only rises, such as a time stamp. The third fall below a stored row
 * shows that a feature is none. */
#define RL_CLOCK_RISES 6u

typedef struct {
    float origin;    /* In a nominal feature, the highest category. */
    uint16_t gain;   /* The high half of 1 / spread; 0 while the feature has been constant. */
    uint8_t anchors; /* 0 until there has been a value, or else RL_NOMINAL_FRAME. */
    uint8_t history;
} rl_code_frame;

extern const rl_intake rl_coding;

/* The same with more scratch for each feature: four bytes in `row`, and two floats in `picked`. */
extern const rl_intake rl_roomy_coding;

static inline rl_code_frame *rl_code_frames(const rl_screen *screen)
{
    return (rl_code_frame *)(screen + 1);
}

static inline bool rl_is_nominal(const rl_code_frame *frame)
{
    return RL_CATEGORIES && frame->anchors == RL_NOMINAL_FRAME;
}

static inline bool rl_is_clock(const rl_code_frame *frame)
{
    return (frame->history & RL_RISES) >= RL_CLOCK_RISES;
}

static inline bool rl_is_category(float value)
{
    return value >= 0.0f && value < (float)RILLET_CATEGORY_CODES;
}

/* A nominal feature's origin is the highest category that it has had. */
static inline void rl_note_category(rl_code_frame *frame, float category)
{
    frame->origin = rl_max(frame->origin, (float)(uint16_t)category);
}

/* Categories that are 256 apart share a code. */
static inline uint8_t rl_category_of(uint8_t code)
{
    return (uint8_t)((code - RL_FIRST_CATEGORY) * RL_INVERSE_STRIDE);
}

/* The row's value of a feature, less an origin. */
float rl_read_value(const rl_call *call, size_t feature, float origin);

/* About the distance in spreads that a code stands for, held to 3 either way. */
#define RL_SQUEEZED(code) ((float)((code) - (int)RL_MISSING_CODE) * (3.0f / 127.0f))
#define RL_UNSQUEEZED(squeezed) ((squeezed) * (0.7f + 0.3f * (squeezed) * (squeezed)))

#if RL_WIDTH > 1
extern const float rl_code_values[256];
#endif

static inline float rl_code_value(uint8_t code)
{
#if RL_WIDTH > 1
    return rl_code_values[code];
#else
    float squeezed = RL_SQUEEZED(code);
    return rl_clamp(RL_UNSQUEEZED(squeezed), 3.0f);
#endif
}

/* The most categories that any feature is known to have; 0 if all are numeric. */
uint16_t rl_most_categories(const rl_screen *screen);

#endif
