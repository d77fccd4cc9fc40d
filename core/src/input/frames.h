/* How the frames lie in a screen. screen.c applies them to rows, and rescaling.c moves them. */
#ifndef RL_FRAMES_H
#define RL_FRAMES_H

#include "../numeric/wide.h"
#include "screen.h"

/* A frame is young until it has had this many values. */
#define RL_LAST_YOUNG_REVIEW 128u

/* No float of a stored frame is larger. */
#define RL_FRAME_LIMIT (8.0f * RL_LARGEST_VALUE)

/* As exponents of two. */
#define RL_NARROWEST_SPAN (-100)
#define RL_WIDEST_SPAN 114
#define RL_UNKNOWN_SPAN (RL_NARROWEST_SPAN - 1)

/* Up to RL_LAST_YOUNG_REVIEW, a stage is the number of values that a young frame has had. */
enum {
    RL_SETTLED = RL_LAST_YOUNG_REVIEW + 1u,
    RL_NARROWING, /* Settled, but the latest review found a narrow span. */
    RL_CONSTANT,
    RL_EMPTY,
    RL_NOMINAL
};

/* In `suspect`: a class has explained strays of this feature. */
#define RL_EXPLAINED 0x80u

typedef struct {
    uint8_t stage;
    uint8_t strays;
    uint8_t suspect;   /* The tag of the class whose strays may be data. */
    int8_t usual_span; /* As an exponent of two. */
} rl_frame_status;

/* One padded array for each, so that the loops over features are wide. RL_LEAST and RL_MOST
 * are the extremes since the last review, measured from the origin. A nominal
 * feature is never reviewed, so its RL_MOST is the highest code. */
enum {
    RL_ORIGINS,
    RL_FRAME_SCALES,
    RL_REACHES,
    RL_LEAST,
    RL_MOST,
    RL_STATUSES
};

typedef struct {
    uint16_t feature;
    float *origin, *scale, *reach, *least, *most;
    rl_frame_status *status;
    const rl_taught_row *taught;
} rl_frame;

_Static_assert(RL_STATUSES * sizeof(float) + sizeof(rl_frame_status) == RL_FRAME_BYTES,
               "a frame's size");

static inline size_t rl_screen_lanes(const rl_screen *screen)
{
    return (size_t)rl_pad_to_lanes(screen->features);
}

RL_TINY_INLINE float *rl_screen_array(const rl_screen *screen, size_t which)
{
    return (float *)(screen + 1) + which * rl_screen_lanes(screen);
}

static inline rl_frame_status *rl_frame_status_of(const rl_screen *screen, size_t feature)
{
    return (rl_frame_status *)rl_screen_array(screen, RL_STATUSES) + feature;
}

static inline bool rl_is_sane(float value)
{
    return rl_abs(value) <= RL_LARGEST_VALUE;
}

/* Point `found` at one feature's frame. `taught` is NULL unless the frame may move. */
void rl_frame_locate(rl_frame *found, const rl_screen *screen, size_t feature,
                     const rl_taught_row *taught);

/* Forget the extremes since the last review. */
void rl_frame_start_span(const rl_frame *f);

/* Have the frame count its values, and be reviewed, from the start. */
void rl_frame_make_young(const rl_frame *f, int8_t usual_span);

#endif
