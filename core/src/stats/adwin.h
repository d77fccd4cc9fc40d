/* ADWIN (Bifet and Gavalda 2007) over a stream of errors, in a fixed size.
 *
 * The smallest bucket holds 8 inputs, since no side of a cut may be smaller. The
 * window is at most 40,920 inputs long; older ones drop out unannounced.
 */
#ifndef RL_ADWIN_H
#define RL_ADWIN_H

#include "../numeric/fp.h"

#define RL_ADWIN_LEVELS 10u
#define RL_ADWIN_BUCKETS 5u

/* All zeros is an empty window. */
typedef struct {
    uint16_t errors[RL_ADWIN_LEVELS][RL_ADWIN_BUCKETS]; /* Oldest first. */
    uint8_t filled[RL_ADWIN_LEVELS];
    uint8_t inputs; /* Wraps; it times the buckets and the tests. */
    uint8_t fresh_errors;
} rl_adwin;

typedef struct {
    uint32_t inputs, errors;
} rl_tally;

static inline float rl_error_rate(rl_tally part)
{
    return (float)part.errors / (float)part.inputs;
}

/* All but the latest few inputs, which do not yet fill a bucket. */
rl_tally rl_adwin_window(const rl_adwin *adwin);

/* Add an input. True if the window was cut and its error rate is now higher. */
bool rl_adwin_add(rl_adwin *adwin, bool error, float confidence);

bool rl_adwin_is_valid(const rl_adwin *adwin);

#endif
