/* A clock is a feature that keeps going one way, such as a time stamp, a counter or a meter's
 * total. Its past says nothing of its future, so it is ignored. A sensor that warms up looks the
 * same until it turns, levels off, or has more noise than slope. */
#include "parts.h"

/* Seconds since 1970, from 1978 to 2106. A date may change too seldom to show what it is. */
#define EARLIEST_DATE 0x1p28f
#define LATEST_DATE 0x1p32f

/* A step further than ever makes up for this many others. */
#define RECORD_RISES 3u

/* A clock may step back by this share of its spread. Rows that come a little out of order do more
 * at first, so one is also known by being this far from its mean after so many changes. */
#define JITTER 0x1p-5f
#define OUTRUNNING_DEVIATION 1.0f
#define OUTRUNNING_CHANGES 512.0f

/* A clock keeps its pace within this factor. */
#define PACE 4.0f

void rl_start_clock(rl_code_frame *frame, float value)
{
    if (frame->anchors == 0 && value >= EARLIEST_DATE && value < LATEST_DATE) {
        frame->history = RL_RISES;
    }
}

/* Its third fall shows that a feature is no clock, unless it then outruns its mean for good. */
static bool may_be_clock(const rl_profile *profile, uint32_t falls)
{
    return falls < RL_FALLS || (rl_abs(profile->usual_deviation) > OUTRUNNING_DEVIATION &&
                                profile->changes > OUTRUNNING_CHANGES);
}

void rl_watch_for_clock(const rl_scorer *scorer, size_t feature, float step)
{
    rl_code_frame *frame = &scorer->braid.frames[feature];
    rl_profile *profile = &scorer->profiles[feature];
    uint32_t rises = frame->history & RL_RISES, falls = frame->history & RL_FALLS;
    float paced_rows = profile->stall * profile->changes;
    if (step == 0.0f) {
        float rows = (float)rl_rows_so_far(&scorer->braid);
        rises = PACE * profile->stall > rows && paced_rows > PACE * rows ? 0u : rises;
    } else {
        float lead = profile->previous - profile->mean;
        float onward = lead > 0.0f ? step : lead < 0.0f ? -step : rl_abs(step);
        float lag = profile->lag - onward;
        bool has_crossed = rl_abs(lead) + onward < 0.0f;
        profile->lag = has_crossed ? 0.0f : rl_max(lag, 0.0f);
        if (has_crossed || (onward < 0.0f && lag > JITTER * profile->spread)) {
            falls = rl_lesser(falls + RL_FALL, RL_FALLS);
            rises = 0;
        } else if (lag >= 0.0f) {
            rises -= rises > 0u;
        } else {
            /* A sensor that was flat and then sets off is a fault. */
            bool is_on_pace = PACE * paced_rows >= scorer->state->rows;
            if (is_on_pace && may_be_clock(profile, falls)) {
                rises = rl_lesser(rises + RECORD_RISES, RL_RISES);
            }
            profile->stall = 0.0f;
        }
    }
    frame->history = (uint8_t)(rises | falls);
}
