#include "detector.h"

#include <float.h>

#include "../numeric/functions.h"

#define BUCKET_INPUTS 8u
#define TEST_INPUTS 32u

/* The test counts each side as this many inputs shorter than it is. */
#define SIDE_DISCOUNT 4.0f

/* A larger value is missing, so that every range is finite. */
#define LARGEST_VALUE (DBL_MAX / 32)

/* One far value in the window would hide every change that is smaller than itself.
 * A stray lies this many ranges outside the window's, and is left out... */
#define STRAY_RANGES 4
/* ...unless it is the eighth of a run, or more than 1 in 100 are strays. */
#define STRAY_COST 100u
#define MOST_STRAY_DEBT (7u * STRAY_COST)

/* Far values that did get in are forgotten once the range is this many times that
 * of the newer half of the window, held within these lengths. */
#define STALE_RANGES 8
#define FEWEST_RECENT 64u
#define MOST_RECENT 1024u

typedef struct {
    uint32_t inputs;
    rl_spread values;
} summary;

static uint32_t inputs_at(size_t level)
{
    return (uint32_t)BUCKET_INPUTS << level;
}

/* An assignment would be compiled to a call of memcpy. */
static void copy_spread(rl_spread *to, const rl_spread *from)
{
    to->low = from->low;
    to->high = from->high;
    to->mean = from->mean;
    to->variance = from->variance;
}

static void start_spread(rl_spread *values, double value)
{
    values->low = values->high = value;
    values->mean = values->variance = 0;
}

static double range_of(const rl_spread *values)
{
    return values->high - values->low;
}

/* The mean of `part` on the scale that runs from `low` over `range`. */
static double mean_on(const rl_spread *part, double low, double range)
{
    return (part->low - low + part->mean * range_of(part)) / range;
}

static double variance_on(const rl_spread *part, double range)
{
    double ratio = range_of(part) / range;
    return part->variance * ratio * ratio;
}

/* Add the `added` values of `other` to the `held` values of `values`. */
static void merge(rl_spread *values, uint32_t held, const rl_spread *other, uint32_t added)
{
    if (held == 0) {
        copy_spread(values, other);
        return;
    }
    double low = other->low < values->low ? other->low : values->low;
    double high = other->high > values->high ? other->high : values->high;
    if (high > low) {
        double range = high - low, share = (double)added / (double)(held + added);
        double mean = mean_on(values, low, range), gap = mean_on(other, low, range) - mean;
        values->variance = (1 - share) * (variance_on(values, range) + share * gap * gap) +
                           share * variance_on(other, range);
        values->mean = mean + share * gap;
        values->low = low;
        values->high = high;
    }
}

static void drop_oldest_of_level(rl_detector *detector, size_t level)
{
    rl_spread *buckets = detector->buckets[level];
    for (size_t i = 1; i < RL_ADWIN_BUCKETS; i++) {
        copy_spread(&buckets[i - 1u], &buckets[i]);
    }
    start_spread(&buckets[RL_ADWIN_BUCKETS - 1u], 0);
    detector->filled[level]--;
}

/* Make the fresh values a bucket. What is carried out of the last level is forgotten. */
static void add_bucket(rl_detector *detector)
{
    rl_spread *carried = &detector->fresh, merged;
    bool carries = true;
    for (size_t level = 0; carries && level < RL_DETECTOR_LEVELS; level++) {
        rl_spread *buckets = detector->buckets[level];
        carries = detector->filled[level] == RL_ADWIN_BUCKETS;
        start_spread(&merged, 0);
        if (carries) {
            copy_spread(&merged, &buckets[0]);
            merge(&merged, 1, &buckets[1], 1);
            drop_oldest_of_level(detector, level);
            drop_oldest_of_level(detector, level);
        }
        copy_spread(&buckets[detector->filled[level]++], carried);
        copy_spread(carried, &merged);
    }
    start_spread(carried, 0);
}

/* Merge the newest buckets until they hold `wanted` inputs, or all are in. */
static void gather(const rl_detector *detector, uint32_t wanted, summary *found)
{
    found->inputs = 0;
    start_spread(&found->values, 0);
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        for (size_t i = detector->filled[level]; i-- > 0 && found->inputs < wanted;) {
            merge(&found->values, found->inputs, &detector->buckets[level][i], inputs_at(level));
            found->inputs += inputs_at(level);
        }
    }
}

/* Expects a window of two buckets or more, and measures what is left. */
static void drop_oldest(rl_detector *detector, summary *whole)
{
    size_t level = RL_DETECTOR_LEVELS - 1u;
    while (detector->filled[level] == 0) {
        level--;
    }
    drop_oldest_of_level(detector, level);
    gather(detector, UINT32_MAX, whole);
}

/* Whether the means on the two sides of some boundary differ by more than chance allows. */
static bool has_cut(const rl_detector *detector, const summary *whole, float confidence)
{
    double range = range_of(&whole->values), older_sum = 0;
    double sum = (double)whole->inputs * whole->values.mean;
    float strictness = rl_ln(2.0f * rl_ln((float)whole->inputs)) - rl_ln(confidence);
    uint32_t older = 0;
    for (size_t level = RL_DETECTOR_LEVELS; range > 0 && level-- > 0;) {
        for (size_t i = 0; i < detector->filled[level]; i++) {
            older += inputs_at(level);
            older_sum += (double)inputs_at(level) *
                         mean_on(&detector->buckets[level][i], whole->values.low, range);
            uint32_t newer = whole->inputs - older;
            if (newer == 0) {
                return false;
            }
            float gap = (float)((sum - older_sum) / (double)newer - older_sum / (double)older);
            float noise = strictness * (1.0f / ((float)older - SIDE_DISCOUNT) +
                                        1.0f / ((float)newer - SIDE_DISCOUNT));
            /* |gap| > sqrt(2 * noise * variance) + 2 / 3 * noise, without the root. */
            float excess = rl_abs(gap) - (2.0f / 3.0f) * noise;
            if (excess > 0.0f && excess * excess > 2.0f * noise * (float)whole->values.variance) {
                return true;
            }
        }
    }
    return false;
}

static void forget_stale_extremes(rl_detector *detector, summary *whole)
{
    uint32_t half = whole->inputs / 2u;
    if (half < FEWEST_RECENT) {
        return;
    }
    summary recent;
    gather(detector, half < MOST_RECENT ? half : MOST_RECENT, &recent);
    double range = range_of(&recent.values);
    while (range > 0 && range_of(&whole->values) > STALE_RANGES * range) {
        drop_oldest(detector, whole);
    }
}

static void test(rl_detector *detector, float confidence)
{
    summary whole;
    gather(detector, UINT32_MAX, &whole);
    while (has_cut(detector, &whole, confidence)) {
        detector->changed = true;
        drop_oldest(detector, &whole);
    }
    if (detector->changed) {
        detector->detections++;
        return;
    }
    forget_stale_extremes(detector, &whole);
    detector->usual_low = whole.values.low;
    detector->usual_high = whole.values.high;
}

static bool admit(rl_detector *detector, double value)
{
    double reach = STRAY_RANGES * (detector->usual_high - detector->usual_low);
    if (reach > 0 &&
        (value < detector->usual_low - reach || value > detector->usual_high + reach)) {
        if (detector->stray_debt + STRAY_COST <= MOST_STRAY_DEBT) {
            detector->stray_debt = (uint16_t)(detector->stray_debt + STRAY_COST);
            return false;
        }
        /* All is admitted until the next test has measured the new range. */
        detector->usual_low = detector->usual_high;
    }
    detector->stray_debt = (uint16_t)(detector->stray_debt - (detector->stray_debt > 0));
    return true;
}

/* A cut leaves some old values behind, and they would announce the same change again. */
static void start_window(rl_detector *detector)
{
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        while (detector->filled[level] > 0) {
            drop_oldest_of_level(detector, level);
        }
    }
    detector->usual_low = detector->usual_high = 0;
    detector->stray_debt = 0;
    detector->changed = false;
}

bool rl_detector_add(rl_detector *detector, double value, float confidence)
{
    if (detector->changed) {
        start_window(detector);
    }
    bool sane = value >= -LARGEST_VALUE && value <= LARGEST_VALUE; /* False for NaN too. */
    if (!sane || !admit(detector, value)) {
        return false;
    }
    rl_spread one;
    start_spread(&one, value);
    merge(&detector->fresh, detector->inputs % BUCKET_INPUTS, &one, 1);
    if (++detector->inputs % BUCKET_INPUTS == 0) {
        add_bucket(detector);
    }
    if (detector->inputs % TEST_INPUTS == 0) {
        test(detector, confidence);
    }
    return detector->changed;
}

void rl_detector_read(const rl_detector *detector, rl_detector_window *found)
{
    summary whole;
    rl_spread *values = &whole.values;
    uint32_t fresh = detector->inputs % BUCKET_INPUTS;
    gather(detector, UINT32_MAX, &whole);
    if (fresh > 0) {
        merge(values, whole.inputs, &detector->fresh, fresh);
    }
    found->width = whole.inputs + fresh;
    found->mean = values->low + values->mean * range_of(values);
    found->variance = values->variance * range_of(values) * range_of(values);
}

static bool spread_is_valid(const rl_spread *values)
{
    /* Rounding may take a mean just outside 0 to 1. */
    return -LARGEST_VALUE <= values->low && values->low <= values->high &&
           values->high <= LARGEST_VALUE && -1 <= values->mean && values->mean <= 2 &&
           0 <= values->variance && values->variance <= 1;
}

bool rl_detector_is_valid(const rl_detector *detector)
{
    bool valid = spread_is_valid(&detector->fresh) && detector->stray_debt <= MOST_STRAY_DEBT &&
                 detector->changed <= 1;
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        valid &= detector->filled[level] <= RL_ADWIN_BUCKETS;
        for (size_t i = 0; i < RL_ADWIN_BUCKETS; i++) {
            valid &= spread_is_valid(&detector->buckets[level][i]);
        }
    }
    return valid;
}
