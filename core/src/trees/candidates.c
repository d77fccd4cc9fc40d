/* The search for a node's best test. */
#include "../numeric/vector.h"
#include "../stats/merit.h"
#include "observers.h"

#define NEGLIGIBLE_SHARE 0x1p-10f

/* Where a nominal feature's counts are in each class row. */
typedef struct {
    uint32_t start;
    uint16_t slots;
} place;

/* Take the best of the merit's candidates, whose thresholds or categories are given,
 * if it beats the test so far. */
static void keep_best(rl_merit *merit, const float *thresholds, rl_candidate *test)
{
    size_t best;
    float gain = rl_merit_best(merit, &best);
    if (gain > test->gain) {
        test->gain = gain;
        test->threshold = thresholds[best];
        test->heavier_side = 2.0f * merit->left[best] < merit->weight;
    }
}

static void try_thresholds(const rl_call *call, const rl_observers *observers, size_t lane,
                           const float *thresholds, size_t count, rl_candidate *test)
{
    float left[RL_CANDIDATES];
    rl_merit merit;
    rl_merit_begin(&merit, count);
    RL_EACH_CLASS_ROW (call, observers, row) {
        float weight = rl_gaussian_weight_below(rl_gaussians(row), rl_lanes(observers), lane,
                                                thresholds, count, left);
        rl_merit_add_class(&merit, weight, left);
    }
    keep_best(&merit, thresholds, test);
}

static void search_numeric(const rl_call *call, const rl_observers *observers, size_t lane,
                           rl_candidate *test)
{
    float low = rl_lows(observers)[lane], high = rl_highs(observers)[lane];
    if (low < high) {
        float thresholds[RL_CANDIDATES];
        for (int32_t i = 0; i < (int32_t)RL_CANDIDATES; i++) {
            thresholds[i] = low + (high - low) * ((float)i / (float)RL_CANDIDATES);
        }
        try_thresholds(call, observers, lane, thresholds, RL_CANDIDATES, test);
    }
}

/* Try each category from `first` to before `end` against the rest. */
static void try_categories(const rl_call *call, const rl_observers *observers, place table,
                           size_t first, size_t end, rl_candidate *test)
{
    for (; first < end; first += RL_CANDIDATES - 1u) {
        size_t count = end - first < RL_CANDIDATES ? end - first : RL_CANDIDATES - 1u;
        float left[RL_CANDIDATES], categories[RL_CANDIDATES];
        rl_merit merit;
        rl_merit_begin(&merit, (size_t)rl_pad_to_lanes((uint32_t)count + 1u));
        for (int32_t i = 0; i < (int32_t)RL_CANDIDATES; i++) {
            left[i] = 0.0f;
            categories[i] = (float)((int32_t)first + i - 1);
        }
        RL_EACH_CLASS_ROW (call, observers, row) {
            const float *counts = rl_counts(row, observers) + table.start;
            rl_copy(left + 1, counts + first, count);
            rl_merit_add_class(&merit, rl_sum(counts, table.slots), left);
        }
        keep_best(&merit, categories, test);
    }
}

/* Most flags are all but constant in a leaf, which takes no logarithm to tell. */
static bool flag_can_split(const rl_call *call, const rl_observers *observers, place table)
{
    float left = 0.0f, weight = 0.0f;
    RL_EACH_CLASS_ROW (call, observers, row) {
        const float *counts = rl_counts(row, observers) + table.start;
        left += counts[0];
        weight += counts[0] + counts[1];
    }
    return rl_min(left, weight - left) > RL_LEAST_BRANCH_SHARE * weight;
}

/* No slots if the feature is not observed. */
static place find_table(const rl_observers *observers, uint16_t feature)
{
    place found = {0, 0};
    for (size_t k = 0; k < rl_nominal(observers) && !found.slots; k++) {
        rl_table table = rl_tables(observers)[k];
        found.slots = table.feature == feature ? table.slots : 0u;
        found.start += table.feature == feature ? 0u : table.slots;
    }
    return found;
}

float rl_observed_weight(const rl_call *call, const rl_observers *observers)
{
    float weight = 0.0f;
    RL_EACH_CLASS_ROW (call, observers, row) {
        weight += row->weight;
    }
    return weight;
}

float rl_observed_entropy(const rl_call *call, const rl_observers *observers)
{
    float weight = rl_observed_weight(call, observers), entropy = 0.0f;
    RL_EACH_CLASS_ROW (call, observers, row) {
        float share = rl_flush(row->weight / weight);
        entropy -= share * rl_log2(share);
    }
    return entropy;
}

/* Dividing by all the weight marks a feature down for the rows that lacked it. */
static float per_row(float gain, float observed_weight)
{
    return gain == RL_NO_GAIN ? RL_NO_GAIN : gain / observed_weight;
}

/* Keep `test` if it is the best so far, and clear it for the next feature. */
static void offer(rl_candidate *best, rl_candidate *test, uint16_t feature, float observed_weight)
{
    float gain = per_row(test->gain, observed_weight);
    best->runner_up_gain = rl_max(best->runner_up_gain, rl_min(gain, best->gain));
    if (gain >= best->gain) {
        best->feature = feature;
        best->nominal = test->nominal;
        best->heavier_side = test->heavier_side;
        best->threshold = test->threshold;
        best->gain = gain;
    }
    test->gain = RL_NO_GAIN;
}

void rl_best_candidate(const rl_call *call, const rl_observers *observers, rl_candidate *best)
{
    float observed_weight = rl_observed_weight(call, observers);
    rl_candidate test;
    test.heavier_side = 0;
    test.threshold = 0.0f;
    test.gain = best->gain = best->runner_up_gain = RL_NO_GAIN;
    test.nominal = false;
    for (size_t lane = 0; lane < observers->numeric; lane++) {
        uint16_t feature = rl_observes_all(call, observers) ? (uint16_t)lane
                                                            : rl_numeric_features(observers)[lane];
        search_numeric(call, observers, lane, &test);
        offer(best, &test, feature, observed_weight);
    }
    test.nominal = true;
    place table = {0, 0};
    for (size_t k = 0; k < rl_nominal(observers); k++, table.start += table.slots) {
        table.slots = rl_tables(observers)[k].slots;
        /* With two categories, the second test mirrors the first. */
        size_t tests = table.slots == 2u ? flag_can_split(call, observers, table) : table.slots;
        try_categories(call, observers, table, 0, tests, &test);
        offer(best, &test, rl_tables(observers)[k].feature, observed_weight);
    }
}

float rl_gain_of(const rl_call *call, const rl_observers *observers, const rl_candidate *test,
                 bool any_threshold)
{
    rl_candidate found;
    found.gain = RL_NO_GAIN;
    size_t lane = rl_observers_find_lane(call, observers, test->feature);
    if (rl_is_nominal_test(test)) {
        place table = find_table(observers, test->feature);
        size_t category = (size_t)test->threshold;
        try_categories(call, observers, table, category, category + (category < table.slots),
                       &found);
    } else if (lane < observers->numeric && any_threshold) {
        search_numeric(call, observers, lane, &found);
    } else if (lane < observers->numeric) {
        float thresholds[RL_LANES];
        rl_fill_lanes(thresholds, RL_LANES, test->threshold);
        try_thresholds(call, observers, lane, thresholds, RL_LANES, &found);
    }
    return per_row(found.gain, rl_observed_weight(call, observers));
}

void rl_divide_classes(const rl_call *call, const rl_observers *observers, const rl_candidate *test,
                       float *left, float *right)
{
    place table = find_table(observers, test->feature);
    size_t lane = rl_observers_find_lane(call, observers, test->feature);
    RL_EACH_CLASS_ROW (call, observers, row) {
        float whole = 0.0f, part = 0.0f;
        if (rl_is_nominal_test(test)) {
            const float *counts = rl_counts(row, observers) + table.start;
            whole = rl_min(rl_sum(counts, table.slots), RL_MOST_WEIGHT);
            part = test->threshold < (float)table.slots ? counts[(size_t)test->threshold] : 0.0f;
        } else if (lane < observers->numeric) {
            float thresholds[RL_LANES], below[RL_LANES];
            rl_fill_lanes(thresholds, RL_LANES, test->threshold);
            whole = rl_gaussian_weight_below(rl_gaussians(row), rl_lanes(observers), lane,
                                             thresholds, RL_LANES, below);
            part = below[0];
        }
        /* The normal tails never end; do not pass on classes that are all but absent. */
        float trace = whole * NEGLIGIBLE_SHARE;
        left[row->label] = part > trace ? part : 0.0f;
        right[row->label] = whole - part > trace ? whole - part : 0.0f;
    }
}

void rl_forget_category(const rl_call *call, rl_observers *observers, const rl_candidate *test)
{
    place table = find_table(observers, test->feature);
    size_t category = (size_t)test->threshold, end = (size_t)(table.start + table.slots);
    for (rl_ref *link = &observers->rows; *link && category < table.slots;) {
        rl_class_row *row = rl_at(call->arena, *link);
        float *counts = rl_counts(row, observers), *own = counts + table.start;
        float whole = rl_sum(own, table.slots);
        float left = whole > 0.0f ? 1.0f - own[category] / whole : 1.0f;
        if (left <= NEGLIGIBLE_SHARE) {
            rl_arena_replace(call->arena, *link, rl_detach(&row->next));
            continue;
        }
        own[category] = 0.0f;
        rl_scale(&row->weight, 1, left);
        rl_scale(rl_gaussians(row), rl_lanes(observers), left);
        rl_scale(counts, (size_t)table.start, left);
        rl_scale(counts + end, (size_t)observers->slots - end, left);
        row->log_height = RL_MISSING;
        link = &row->next;
    }
}
