#include "detector.h"

#include <float.h>

#include "../numeric/functions.h"

#define BUCKET_INPUTS 8u
#define TEST_INPUTS 32u

/* The test counts each side as this many inputs shorter than it is. */
#define SIDE_DISCOUNT 4.0f

/* A larger value is missing, so that every range is finite. */
#define LARGEST_VALUE (DBL_MAX / 32)

/* A bucket dwarfs another if its range is at least this many times as wide. */
#define DWARFING 4

/* The part of the window in the buckets whose range is `limit` at most. */
typedef struct {
    double limit, widest;
    uint32_t buckets, inputs;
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

static void gather(const rl_detector *detector, double limit, summary *part)
{
    part->limit = limit;
    part->widest = 0;
    part->buckets = part->inputs = 0;
    start_spread(&part->values, 0);
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        for (size_t i = detector->filled[level]; i-- > 0;) {
            const rl_spread *bucket = &detector->buckets[level][i];
            if (range_of(bucket) <= limit) {
                merge(&part->values, part->inputs, bucket, inputs_at(level));
                part->widest = range_of(bucket) > part->widest ? range_of(bucket) : part->widest;
                part->buckets++;
                part->inputs += inputs_at(level);
            }
        }
    }
}

/* Expects a window that is not empty. */
static void drop_oldest(rl_detector *detector)
{
    size_t level = RL_DETECTOR_LEVELS - 1u;
    while (detector->filled[level] == 0) {
        level--;
    }
    drop_oldest_of_level(detector, level);
}

/* Whether the means on the two sides of some boundary differ by more than chance allows. */
static bool has_cut(const rl_detector *detector, const summary *part, float confidence)
{
    double range = range_of(&part->values), older_sum = 0;
    if (range == 0) {
        return false;
    }
    double sum = (double)part->inputs * part->values.mean;
    float strictness = rl_ln(2.0f * rl_ln((float)part->inputs)) - rl_ln(confidence);
    uint32_t older = 0;
    for (size_t level = RL_DETECTOR_LEVELS; level-- > 0;) {
        for (size_t i = 0; i < detector->filled[level]; i++) {
            const rl_spread *bucket = &detector->buckets[level][i];
            if (range_of(bucket) > part->limit) {
                continue;
            }
            older += inputs_at(level);
            older_sum += (double)inputs_at(level) * mean_on(bucket, part->values.low, range);
            uint32_t newer = part->inputs - older;
            if (newer == 0) {
                return false;
            }
            float gap = (float)((sum - older_sum) / (double)newer - older_sum / (double)older);
            float noise = strictness * (1.0f / ((float)older - SIDE_DISCOUNT) +
                                        1.0f / ((float)newer - SIDE_DISCOUNT));
            /* |gap| > sqrt(2 * noise * variance) + 2 / 3 * noise, without the root. */
            float excess = rl_abs(gap) - (2.0f / 3.0f) * noise;
            if (excess > 0.0f && excess * excess > 2.0f * noise * (float)part->values.variance) {
                return true;
            }
        }
    }
    return false;
}

/* One far value would hide every change that is smaller than itself. So after the
 * whole window, test the buckets that its widest dwarfs, and so on.
 * Nothing is removed: a filter that rejects spikes at one time and admits
 * them at another makes a change of its own. */
static bool shows_change(const rl_detector *detector, float confidence)
{
    summary part;
    double limit = DBL_MAX, tested_range = DBL_MAX;
    do {
        gather(detector, limit, &part);
        if (range_of(&part.values) < tested_range && has_cut(detector, &part, confidence)) {
            return true;
        }
        tested_range = range_of(&part.values);
        limit = part.widest / DWARFING;
    } while (part.widest > 0);
    return false;
}

/* A cut leaves some old values behind, and they would announce the same change again. */
static void start_window(rl_detector *detector)
{
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        while (detector->filled[level] > 0) {
            drop_oldest_of_level(detector, level);
        }
    }
    detector->changed = false;
}

bool rl_detector_add(rl_detector *detector, double value, float confidence)
{
    if (detector->changed) {
        start_window(detector);
    }
    bool sane = value >= -LARGEST_VALUE && value <= LARGEST_VALUE; /* False for NaN too. */
    if (!sane) {
        return false;
    }
    rl_spread one;
    start_spread(&one, value);
    merge(&detector->fresh, detector->inputs % BUCKET_INPUTS, &one, 1);
    if (++detector->inputs % BUCKET_INPUTS == 0) {
        add_bucket(detector);
    }
    if (detector->inputs % TEST_INPUTS == 0) {
        while (shows_change(detector, confidence)) {
            detector->changed = true;
            drop_oldest(detector);
        }
        detector->detections += detector->changed;
    }
    return detector->changed;
}

void rl_detector_read(const rl_detector *detector, rl_detector_window *found)
{
    summary whole, rest;
    gather(detector, DBL_MAX, &whole);
    gather(detector, whole.widest / DWARFING, &rest);
    /* Only its scale tells a lone absurd reading from the first error of a rare kind. */
    bool is_rate = whole.values.low >= 0 && whole.values.high <= 1;
    bool has_outlier = !is_rate && rest.buckets > 1 && rest.buckets + 1u == whole.buckets;
    summary *counted = has_outlier ? &rest : &whole;
    rl_spread *values = &counted->values;
    uint32_t fresh = detector->inputs % BUCKET_INPUTS;
    if (fresh > 0) {
        merge(values, counted->inputs, &detector->fresh, fresh);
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
    bool valid = spread_is_valid(&detector->fresh) && detector->changed <= 1;
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        valid &= detector->filled[level] <= RL_ADWIN_BUCKETS;
        for (size_t i = 0; i < RL_ADWIN_BUCKETS; i++) {
            valid &= spread_is_valid(&detector->buckets[level][i]);
        }
    }
    return valid;
}
