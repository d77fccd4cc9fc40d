/* Screening and scaling of input.
 *
 * Each numeric feature has a frame: an origin, a power-of-two scale and a reach.
 * A value is given to the learner as (value - origin) * scale. One that lies
 * beyond the reach is a stray and counts as missing. Frames follow the data, and
 * the learner is told of each move so that it can convert what it has stored.
 *
 * A class that strays on its arrival, and again on its next row, explains its strays.
 * They are then learned and move no frame, and predictions use all of that feature's strays.
 */
#ifndef RL_SCREEN_H
#define RL_SCREEN_H

#include "../numeric/fp.h"
#include "rillet.h"

/* Whether this build has the code for nominal features. */
#ifdef RILLET_NO_CATEGORIES
#define RL_CATEGORIES 0u
#else
#define RL_CATEGORIES 1u
#endif

/* A larger value is absurd, and always missing. */
#define RL_LARGEST_VALUE 0x1p110f

/* No screened value is larger than this. */
#define RL_SCREENED_LIMIT 0x1p40f

#define RL_FRAME_BYTES 24u

/* A row as the caller gave it. */
typedef struct {
    const void *values;
    size_t features;
    /* Write `count` values, from the `first`, each less its origin. */
    void (*subtract)(const void *values, size_t first, size_t count, const float *origins,
                     float *offsets);
    struct rl_memo *memo; /* NULL, or as in braid/memo.h. */
} rl_row;

/* One of a row's values, less an origin. */
static inline float rl_row_offset(const rl_row *row, size_t place, float origin)
{
    float offset;
    row->subtract(row->values, place, 1, &origin, &offset);
    return offset;
}

/* A value that is tiny enough to lead to denormals is no use as an origin. */
static inline float rl_origin_at(float value)
{
    return rl_abs(value) < 1.0f / RL_LARGEST_VALUE ? 0.0f : value;
}

/* The arrays of all the frames follow this struct. */
typedef struct {
    uint16_t features;
    uint8_t is_watching; /* Whether a feature is young, straying or has a suspect. */
    uint8_t turn;        /* The latest label, as in screening.c. */
    union {
        uint32_t rows;   /* Braid's beat; it wraps. */
        uint32_t lately; /* Recent labels and weights, as in screening.c. Any value is safe. */
    };
} rl_screen;

typedef struct {
    uint16_t feature;
    bool forget; /* The feature has changed for good, so its statistics are stale. */
    float shift, old_scale, new_scale;
} rl_reframe;

struct rl_call;

/* A row that is being learned. */
typedef struct {
    rl_screen *screen;
    const rl_row *row;
    uint32_t number; /* Of the rows before it; it wraps. */
    uint8_t tag;     /* Of its label. */
    bool arrives;    /* Its class is new, or has been absent. */
    bool in_turn;    /* No other class has come since its class arrived. */
    /* Called for each move of a frame. It must not move the screen. */
    void (*reframe)(const struct rl_call *call, const rl_reframe *reframe);
    const struct rl_call *call;
} rl_taught_row;

/* Never 0, and the top bit is free. */
static inline uint8_t rl_label_tag(uint16_t label)
{
    return (uint8_t)(64u + label % 64u);
}

/* Expects zeroed memory. `categories` is as in rillet_config. */
void rl_screen_init(rl_screen *screen, uint16_t features, const uint16_t *categories);

/* The highest code known for a nominal feature, plus one and at least 2; 0 if numeric. */
uint16_t rl_screen_categories(const rl_screen *screen, size_t feature);

/* Write the row less its origins, and the screened row, which is padded to whole
 * lanes with RL_MISSING. True if no value is missing. */
bool rl_screen_apply(const rl_screen *screen, const rl_row *row, float *offsets, float *screened);

/* Put strays back into the screened row: those that the class of this tag explains, or with
 * tag 0 all those of features in which a class has. True if the row has any stray. */
bool rl_screen_restore_strays(const rl_screen *screen, uint8_t tag, const float *offsets,
                              float *screened);

/* Before the learner learns a row: note the extremes of its values. */
void rl_screen_note(rl_screen *screen, const float *offsets, const float *screened);

/* The screened size beyond which a feature's values are strays that a class explains;
 * RL_MISSING if none does. */
float rl_screen_fence(const rl_screen *screen, size_t feature);

/* The input that would be screened to this value. */
double rl_screen_restore(const rl_screen *screen, size_t feature, float value);

/* Whether the frames of a stored screen are safe to use. */
bool rl_screen_is_valid(const rl_screen *screen);

/* A screened value from before the move, as it would be screened after it. */
float rl_reframe_value(const rl_reframe *reframe, float value);

#endif
