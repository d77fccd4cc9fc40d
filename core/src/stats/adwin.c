#include "adwin.h"

#include "../numeric/functions.h"

#define BUCKET_INPUTS 8u
#define TEST_INPUTS 32u

/* The test counts each side as this many inputs shorter than it is. */
#define SIDE_DISCOUNT 4.0f

static void drop_oldest_of_level(rl_adwin *adwin, size_t level)
{
    uint16_t *buckets = adwin->errors[level];
    for (size_t i = 1; i < RL_ADWIN_BUCKETS; i++) {
        buckets[i - 1u] = buckets[i];
    }
    buckets[RL_ADWIN_BUCKETS - 1u] = 0;
    adwin->filled[level]--;
}

static void add_bucket(rl_adwin *adwin, uint16_t errors)
{
    for (size_t level = 0; level < RL_ADWIN_LEVELS; level++) {
        uint16_t *buckets = adwin->errors[level];
        bool carries = adwin->filled[level] == RL_ADWIN_BUCKETS;
        uint16_t merged = (uint16_t)(buckets[0] + buckets[1]);
        if (carries) {
            drop_oldest_of_level(adwin, level);
            drop_oldest_of_level(adwin, level);
        }
        buckets[adwin->filled[level]++] = errors;
        if (!carries) {
            return;
        }
        errors = merged;
    }
}

rl_tally rl_adwin_window(const rl_adwin *adwin)
{
    rl_tally window = {0, 0};
    for (size_t level = 0; level < RL_ADWIN_LEVELS; level++) {
        window.inputs += (uint32_t)adwin->filled[level] * BUCKET_INPUTS << level;
        for (size_t i = 0; i < RL_ADWIN_BUCKETS; i++) {
            window.errors += adwin->errors[level][i];
        }
    }
    return window;
}

static bool has_cut(const rl_adwin *adwin, rl_tally window, float confidence)
{
    float rate = rl_error_rate(window);
    float variance = rate * (1.0f - rate);
    float strictness = rl_ln(2.0f * rl_ln((float)window.inputs)) - rl_ln(confidence);
    rl_tally older = {0, 0};
    for (size_t level = RL_ADWIN_LEVELS; level-- > 0;) {
        for (size_t i = 0; i < adwin->filled[level]; i++) {
            older.inputs += (uint32_t)BUCKET_INPUTS << level;
            older.errors += adwin->errors[level][i];
            rl_tally newer = {window.inputs - older.inputs, window.errors - older.errors};
            if (newer.inputs == 0) {
                return false;
            }
            float noise = strictness * (1.0f / ((float)older.inputs - SIDE_DISCOUNT) +
                                        1.0f / ((float)newer.inputs - SIDE_DISCOUNT));
            /* gap > sqrt(2 * noise * variance) + 2 / 3 * noise, without the root. */
            float excess =
                rl_abs(rl_error_rate(older) - rl_error_rate(newer)) - (2.0f / 3.0f) * noise;
            if (excess > 0.0f && excess * excess > 2.0f * noise * variance) {
                return true;
            }
        }
    }
    return false;
}

bool rl_adwin_add(rl_adwin *adwin, bool error, float confidence)
{
    adwin->fresh_errors = (uint8_t)(adwin->fresh_errors + error);
    if (++adwin->inputs % BUCKET_INPUTS != 0) {
        return false;
    }
    add_bucket(adwin, adwin->fresh_errors);
    adwin->fresh_errors = 0;
    if (adwin->inputs % TEST_INPUTS != 0) {
        return false;
    }

    rl_tally window = rl_adwin_window(adwin);
    float rate_before = rl_error_rate(window);
    while (has_cut(adwin, window, confidence)) {
        size_t level = RL_ADWIN_LEVELS - 1u;
        while (adwin->filled[level] == 0) {
            level--;
        }
        drop_oldest_of_level(adwin, level);
        window = rl_adwin_window(adwin);
    }
    return rl_error_rate(window) > rate_before;
}

bool rl_adwin_is_valid(const rl_adwin *adwin)
{
    bool valid = adwin->fresh_errors <= adwin->inputs % BUCKET_INPUTS;
    for (size_t level = 0; level < RL_ADWIN_LEVELS; level++) {
        valid &= adwin->filled[level] <= RL_ADWIN_BUCKETS;
        for (size_t i = 0; i < RL_ADWIN_BUCKETS; i++) {
            valid &=
                adwin->errors[level][i] <= (i < adwin->filled[level] ? BUCKET_INPUTS << level : 0u);
        }
    }
    return valid;
}
