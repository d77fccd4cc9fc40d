/* ADWIN over real values of any scale and offset, in a fixed size.
 *
 * The buckets and the bound are those of adwin.h, which counts errors in far fewer
 * bytes. Values are measured against the range of the window, so 0/1 errors meet
 * the usual bound. The window is about 42 million values long at most; older ones
 * drop out unannounced.
 */
#ifndef RL_DETECTOR_H
#define RL_DETECTOR_H

#include "adwin.h"

#define RL_DETECTOR_LEVELS 20u

/* Some values. The mean and variance are on the scale where `low` is 0 and `high`
 * is 1, so no square overflows and no offset costs digits. */
typedef struct {
    double low, high, mean, variance;
} rl_spread;

/* All zeros is a new detector. */
typedef struct {
    rl_spread buckets[RL_DETECTOR_LEVELS][RL_ADWIN_BUCKETS]; /* Oldest first. */
    rl_spread fresh; /* The values that do not fill a bucket yet. */
    uint64_t detections;
    uint8_t filled[RL_DETECTOR_LEVELS];
    uint8_t inputs;  /* Wraps; it times the buckets and the tests. */
    uint8_t changed; /* Whether the latest input showed a change. */
} rl_detector;

typedef struct {
    uint32_t width;
    double mean, variance; /* 0 for an empty window. */
} rl_detector_window;

/* Add a value, and return whether the mean has changed. The call after a change
 * starts a new window. NaN and infinities are left out. */
bool rl_detector_add(rl_detector *detector, double value, float confidence);

/* The mean and variance leave out a bucket whose range dwarfs that of every other,
 * unless the window lies within 0 to 1. */
void rl_detector_read(const rl_detector *detector, rl_detector_window *found);

/* Whether a stored detector is safe to use. */
bool rl_detector_is_valid(const rl_detector *detector);

#endif
