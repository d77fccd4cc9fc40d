/* Braid's input: one byte for each feature.
 *
 * A number's code tells how many spreads it lies from its feature's centre, squeezed so
 * that any distance fits. A skewed feature's logarithm stands in for it. This takes 10 bytes a
 * feature where screened floats take 32, which is what lets wide rows fit in 2 KiB.
 */
#ifndef RL_BRAID_CODES_H
#define RL_BRAID_CODES_H

#include "../model/model.h"

/* Numbers lie on both sides of it, but never on it. */
#define RL_MISSING_CODE 128u

/* Categories are this far apart, so that the first two read as -1 and 1. */
#define RL_FIRST_CATEGORY 86u
#define RL_CATEGORY_STRIDE 85u
#define RL_INVERSE_STRIDE 253u

/* The low bits of a frame's second word hold its stage, of which this is the last. */
#define RL_NOMINAL_STAGE 15u

typedef struct {
    float centre;  /* In a nominal feature, the highest category. */
    uint32_t word; /* The gain, or 1 / spread, and some counters in place of its least bits. */
} rl_code_frame;

extern const rl_intake rl_coding;

static inline rl_code_frame *rl_code_frames(const rl_screen *screen)
{
    return (rl_code_frame *)(screen + 1);
}

static inline bool rl_is_nominal(const rl_code_frame *frame)
{
    return RL_CATEGORIES && (frame->word & RL_NOMINAL_STAGE) == RL_NOMINAL_STAGE;
}

/* Categories that are 256 apart share a code. */
static inline uint8_t rl_category_of(uint8_t code)
{
    return (uint8_t)((code - RL_FIRST_CATEGORY) * RL_INVERSE_STRIDE);
}

/* The row's category, for a feature that has more of them than there are codes. */
uint16_t rl_whole_category(const rl_call *call, size_t feature);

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

/* Have a numeric feature's frame start again. */
static inline void rl_forget_frame(rl_code_frame *frame)
{
    frame->word = 0;
}

#endif
