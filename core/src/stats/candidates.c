/* The search for a node's best test. */
#include "../numeric/vector.h"
#include "merit.h"
#include "observers.h"

#define NEGLIGIBLE_SHARE 0x1p-10f

static void offer(rl_candidate *best, uint16_t feature, bool nominal, float threshold, float gain)
{
    best->runner_up_gain = rl_max(best->runner_up_gain, rl_min(gain, best->gain));
    if (gain >= best->gain) {
        best->feature = feature;
        best->nominal = nominal;
        best->threshold = threshold;
        best->gain = gain;
    }
}

static float search_numeric(const rl_call *call, const rl_observers *observers, size_t lane,
                            float *threshold)
{
    size_t lanes = rl_lanes(observers);
    float low = rl_lows(observers)[lane], high = rl_highs(observers)[lane];
    if (low >= high) {
        return RL_NO_GAIN;
    }
    float thresholds[RL_CANDIDATES], left[RL_CANDIDATES];
    for (int32_t i = 0; i < (int32_t)RL_CANDIDATES; i++) {
        thresholds[i] = low + (high - low) * ((float)i / (float)RL_CANDIDATES);
    }
    rl_merit merit;
    rl_merit_begin(&merit, RL_CANDIDATES);
    RL_EACH_CLASS_ROW (call, observers, row) {
        float weight = rl_gaussian_weight_below(rl_gaussians(row), lanes, lane, thresholds,
                                                RL_CANDIDATES, left);
        rl_merit_add_class(&merit, weight, left);
    }
    size_t best;
    float gain = rl_merit_best(&merit, &best);
    *threshold = thresholds[best];
    return gain;
}

/* Try each category against the rest. `start` is where the table's counts begin. */
static float search_nominal(const rl_call *call, const rl_observers *observers, uint32_t start,
                            size_t slots, float *category)
{
    float best_gain = RL_NO_GAIN;
    /* With two categories, the second test mirrors the first. */
    size_t tests = slots == 2u ? 1u : slots;
    for (size_t first = 0; first < tests; first += RL_CANDIDATES - 1u) {
        size_t count = tests - first < RL_CANDIDATES ? tests - first : RL_CANDIDATES - 1u;
        float left[RL_CANDIDATES];
        rl_merit merit;
        rl_merit_begin(&merit, (size_t)rl_pad_to_lanes((uint32_t)count + 1u));
        rl_fill(left, RL_CANDIDATES, 0.0f);
        RL_EACH_CLASS_ROW (call, observers, row) {
            const float *counts = rl_counts(row, observers) + start;
            rl_copy(left + 1, counts + first, count);
            rl_merit_add_class(&merit, rl_sum(counts, slots), left);
        }
        size_t best;
        float gain = rl_merit_best(&merit, &best);
        if (gain > best_gain) {
            best_gain = gain;
            *category = (float)(first + best - 1u);
        }
    }
    return best_gain;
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

void rl_best_candidate(const rl_call *call, const rl_observers *observers, rl_candidate *best)
{
    float threshold = 0.0f, observed_weight = rl_observed_weight(call, observers);
    best->gain = best->runner_up_gain = RL_NO_GAIN;
    for (size_t lane = 0; lane < observers->numeric; lane++) {
        float gain = search_numeric(call, observers, lane, &threshold);
        uint16_t feature = rl_observes_all(call, observers) ? (uint16_t)lane
                                                            : rl_numeric_features(observers)[lane];
        offer(best, feature, false, threshold, per_row(gain, observed_weight));
    }
    uint32_t start = 0;
    for (size_t k = 0; k < observers->nominal; k++) {
        rl_table table = rl_tables(observers)[k];
        float gain = search_nominal(call, observers, start, table.slots, &threshold);
        offer(best, table.feature, true, threshold, per_row(gain, observed_weight));
        start += table.slots;
    }
}

void rl_divide_classes(const rl_call *call, const rl_observers *observers, const rl_candidate *test,
                       float *left, float *right)
{
    const rl_table *table = rl_tables(observers);
    uint32_t start = 0;
    for (; test->nominal && table->feature != test->feature; table++) {
        start += table->slots;
    }
    size_t lane = rl_observers_find_lane(call, observers, test->feature);
    RL_EACH_CLASS_ROW (call, observers, row) {
        float whole, part;
        if (test->nominal) {
            const float *counts = rl_counts(row, observers) + start;
            whole = rl_sum(counts, table->slots);
            part = counts[(size_t)test->threshold];
        } else {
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
