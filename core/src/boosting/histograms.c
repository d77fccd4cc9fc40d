#include "histograms.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/merit.h"

#define BINS 8u
#define CUTS (BINS - 1u)

/* A bin with more than this share of the weight is cut in two. */
#define HEAVY_SHARE (3.0f / (float)BINS)

/* Followed by a tally for each bin. A numeric bin holds the values up to its cut, and a nominal
 * one its own category. The bin after the last cut holds the rest. */
typedef struct {
    uint16_t feature;
    uint8_t nominal, used;
    float cuts[CUTS]; /* RL_MISSING beyond those used. */
} histogram;

static size_t histogram_bytes(size_t outputs)
{
    return sizeof(histogram) + BINS * outputs * sizeof(float);
}

static histogram *histogram_at(const rl_histograms *all, size_t position)
{
    return (histogram *)((float *)(all + 1) +
                         position * (histogram_bytes(all->outputs) / sizeof(float)));
}

static float *tally_of(const rl_histograms *all, const histogram *one, size_t bin)
{
    return (float *)(one + 1) + bin * all->outputs;
}

static void clear(const rl_histograms *all, histogram *one)
{
    one->used = 0;
    rl_fill(one->cuts, CUTS, RL_MISSING);
    rl_fill(tally_of(all, one, 0), BINS * (size_t)all->outputs, 0.0f);
}

uint64_t rl_histograms_bytes(uint32_t features, uint32_t outputs)
{
    uint32_t each = (uint32_t)sizeof(histogram) + BINS * outputs * (uint32_t)sizeof(float);
    return rl_round_to_grain(sizeof(rl_histograms)) + (uint64_t)features * each;
}

rl_ref rl_histograms_take(rl_call *call, uint32_t patch, uint32_t most_bytes)
{
    uint32_t outputs = (uint32_t)rl_outputs(call), drawn = call->header->options.max_features;
    uint32_t offered = drawn ? drawn : call->features;
    uint32_t wanted = most_bytes / (uint32_t)rl_histograms_bytes(1, outputs);
    wanted = wanted == 0 ? 1u : wanted < offered ? wanted : offered;
    rl_ref ref = rl_take(call, RL_HISTOGRAMS, 0, (uint32_t)rl_histograms_bytes(wanted, outputs));
    if (!ref) {
        return 0;
    }
    rl_histograms *all = rl_at(call->arena, ref);
    all->outputs = (uint16_t)outputs;
    rl_draw_features(call, patch);
    for (uint32_t i = 0; i < offered; i++) {
        if (rl_random_below(&call->header->random, offered - i) + all->features < wanted) {
            histogram *one = histogram_at(all, all->features++);
            one->feature = ((const uint16_t *)call->picked)[i];
            one->nominal = rl_categories(call, one->feature) > 0;
            clear(all, one);
        }
    }
    return ref;
}

static size_t find_bin(const histogram *one, float value)
{
    size_t bin = 0;
    if (RL_CATEGORIES && one->nominal) {
        while (bin < one->used && one->cuts[bin] != value) {
            bin++;
        }
        return bin;
    }
    for (size_t i = 0; i < CUTS; i++) {
        bin += one->cuts[i] < value;
    }
    return bin;
}

/* The bin that takes a bin's rows if its cut goes. */
static size_t heir_of(const histogram *one, size_t bin)
{
    return one->nominal ? one->used : bin + 1u;
}

/* Remove the cut between the two lightest bins that can merge. */
static void remove_cut(const rl_histograms *all, histogram *one)
{
    size_t lightest = 0;
    float least = 0.0f;
    for (size_t bin = 0; bin < one->used; bin++) {
        float weight = *tally_of(all, one, bin) + *tally_of(all, one, heir_of(one, bin));
        lightest = bin == 0 || weight < least ? bin : lightest;
        least = bin == 0 ? weight : rl_min(weight, least);
    }
    rl_merge_sums(tally_of(all, one, heir_of(one, lightest)), tally_of(all, one, lightest),
                  all->outputs);
    for (size_t bin = lightest; bin < one->used; bin++) {
        one->cuts[bin] = bin + 1u < CUTS ? one->cuts[bin + 1u] : RL_MISSING;
        rl_copy(tally_of(all, one, bin), tally_of(all, one, bin + 1u), all->outputs);
    }
    rl_fill(tally_of(all, one, one->used--), all->outputs, 0.0f);
}

/* Give a value a bin of its own, with this share of the tally of the bin that it is in. */
static size_t insert_cut(const rl_histograms *all, histogram *one, float value, float share)
{
    size_t found = find_bin(one, value);
    for (size_t bin = ++one->used; bin > found; bin--) {
        rl_copy(tally_of(all, one, bin), tally_of(all, one, bin - 1u), all->outputs);
        if (bin < CUTS) {
            one->cuts[bin] = one->cuts[bin - 1u];
        }
    }
    one->cuts[found] = value;
    rl_scale(tally_of(all, one, found), all->outputs, share);
    rl_scale(tally_of(all, one, found + 1u), all->outputs, 1.0f - share);
    return found;
}

static size_t bin_for(const rl_histograms *all, histogram *one, float value)
{
    size_t bin = find_bin(one, value);
    bool has_room = one->used < CUTS;
    if ((!has_room && *tally_of(all, one, bin) <= HEAVY_SHARE * all->curvature) ||
        (bin < CUTS && one->cuts[bin] == value)) {
        return bin;
    }
    if (!has_room) {
        remove_cut(all, one);
    }
    /* Until there is new evidence, equal halves make the cut no better than its neighbours. */
    return insert_cut(all, one, value, has_room || one->nominal ? 0.0f : 0.5f);
}

void rl_histograms_learn(const rl_call *call, rl_histograms *all, const rl_targets *targets)
{
    uint32_t *places = call->picked;
    float *tallies = (float *)all;
    size_t count = 0;
    float curvature = targets->weight * targets->curvature;
    all->weight += targets->weight;
    all->curvature += curvature;
    for (size_t i = 0; i < all->features; i++) {
        histogram *one = histogram_at(all, i);
        float value = call->row[one->feature];
        if (value != RL_MISSING && !(one->nominal && value < 0.0f)) {
            float *tally = tally_of(all, one, bin_for(all, one, value));
            tally[0] += curvature;
            places[count++] = (uint32_t)(tally - tallies);
        }
    }
    for (size_t c = 1; c < all->outputs; c++) {
        float added = rl_flush(targets->weight * rl_pull(call, targets, c));
        for (size_t i = 0; i < count; i++) {
            tallies[places[i] + c] += added;
        }
    }
}

void rl_histograms_halve(rl_histograms *all)
{
    all->weight = rl_flush(0.5f * all->weight);
    all->curvature = rl_flush(0.5f * all->curvature);
    for (size_t i = 0; i < all->features; i++) {
        rl_halve(tally_of(all, histogram_at(all, i), 0), BINS * (size_t)all->outputs);
    }
}

/* One float of the tallies, summed over the bins on each side of each cut. */
typedef struct {
    float left[CUTS], right[CUTS];
} sides;

static void sum_sides(const rl_histograms *all, const histogram *one, size_t output, sides *sums)
{
    float whole = 0.0f;
    for (size_t bin = 0; bin < CUTS; bin++) {
        float own = tally_of(all, one, bin)[output];
        whole += own;
        sums->left[bin] = one->nominal ? own : whole;
    }
    whole += tally_of(all, one, CUTS)[output];
    for (size_t bin = 0; bin < CUTS; bin++) {
        sums->right[bin] = whole - sums->left[bin];
    }
}

static void offer_cuts(const rl_histograms *all, const histogram *one, rl_candidate *best)
{
    sides weights, sums;
    float squares[CUTS], first_gaps[CUTS];
    sum_sides(all, one, 0, &weights);
    rl_fill(squares, CUTS, 0.0f);
    rl_fill(first_gaps, CUTS, 0.0f);
    for (size_t c = 1; c < all->outputs; c++) {
        sum_sides(all, one, c, &sums);
        for (size_t bin = 0; bin < CUTS; bin++) {
            float gap =
                rl_flush(rl_mean_target(sums.left[bin], rl_per_weight(weights.left + bin)) -
                         rl_mean_target(sums.right[bin], rl_per_weight(weights.right + bin)));
            squares[bin] += gap * gap;
            first_gaps[bin] -= gap;
        }
    }
    float most = 0.0f;
    size_t chosen = 0;
    for (size_t bin = 0; bin < one->used; bin++) {
        float left = weights.left[bin], right = weights.right[bin];
        if (rl_min(left, right) > RL_LEAST_BRANCH_SHARE * all->curvature) {
            float gain = left / (left + right) * (right / all->curvature) *
                         rl_flush(squares[bin] + first_gaps[bin] * first_gaps[bin]);
            chosen = gain > most ? bin : chosen;
            most = rl_max(gain, most);
        }
    }
    best->runner_up_gain = rl_max(best->runner_up_gain, rl_min(most, best->gain));
    if (most > best->gain) {
        best->feature = one->feature;
        best->nominal = one->nominal;
        best->heavier_side = weights.left[chosen] < weights.right[chosen];
        best->threshold = one->cuts[chosen];
        best->gain = most;
    }
}

void rl_histograms_best(const rl_histograms *all, rl_candidate *best)
{
    best->gain = best->runner_up_gain = 0.0f;
    for (size_t i = 0; i < all->features && all->curvature > 0.0f; i++) {
        offer_cuts(all, histogram_at(all, i), best);
    }
}

/* NULL if the feature is not observed. */
static histogram *find_histogram(const rl_histograms *all, uint16_t feature)
{
    size_t low = 0, high = all->features;
    while (high - low > 1u) {
        size_t middle = low + (high - low) / 2u;
        *(histogram_at(all, middle)->feature <= feature ? &low : &high) = middle;
    }
    return histogram_at(all, low)->feature == feature ? histogram_at(all, low) : NULL;
}

void rl_histograms_divide(const rl_histograms *all, const rl_candidate *test, float *left,
                          float *right)
{
    const histogram *one = find_histogram(all, test->feature);
    size_t cut = find_bin(one, test->threshold);
    for (size_t bin = 0; bin < BINS; bin++) {
        bool goes_left = one->nominal ? bin == cut : bin <= cut;
        rl_merge_sums(goes_left ? left : right, tally_of(all, one, bin), all->outputs);
    }
}

void rl_histograms_reframe(const rl_call *call, const rl_reframe *reframe)
{
    RL_EACH_BLOCK (call->arena, ref) {
        const rl_histograms *all = rl_at(call->arena, ref);
        bool observes = rl_kind_at(call->arena, ref) == RL_HISTOGRAMS;
        histogram *one = observes ? find_histogram(all, reframe->feature) : NULL;
        if (one && reframe->forget) {
            clear(all, one);
        }
        for (size_t i = 0; one && i < one->used; i++) {
            one->cuts[i] = rl_reframe_value(reframe, one->cuts[i]);
        }
    }
}

bool rl_tally_is_valid(const float *tally, size_t outputs)
{
    return rl_are_weights(tally, 1) && rl_all_within(tally + 1, outputs - 1u, -0x1p76f, 0x1p76f);
}

static bool histogram_is_valid(const rl_call *call, const rl_histograms *all, const histogram *one)
{
    if (one->feature >= call->features || one->used > CUTS ||
        one->nominal != (rl_categories(call, one->feature) > 0)) {
        return false;
    }
    float most = one->nominal ? (float)(RILLET_CATEGORY_CODES - 1u) : RL_SCREENED_LIMIT;
    bool valid = rl_all_within(one->cuts, one->used, one->nominal ? 0.0f : -most, most) &&
                 rl_all_within(one->cuts + one->used, CUTS - one->used, RL_MISSING, RL_MISSING);
    for (size_t bin = 0; bin < BINS; bin++) {
        valid &= rl_tally_is_valid(tally_of(all, one, bin), all->outputs);
    }
    return valid;
}

bool rl_histograms_are_valid(const rl_call *call, const rl_histograms *all)
{
    uint32_t bytes = rl_block_bytes(&all->block);
    bool valid = rl_block_kind(&all->block) == RL_HISTOGRAMS && rl_block_links(&all->block) == 0 &&
                 bytes > sizeof *all && all->features > 0 && all->outputs >= 2u &&
                 all->outputs <= rl_outputs(call) &&
                 bytes == rl_histograms_bytes(all->features, all->outputs) &&
                 rl_are_weights(&all->weight, 1) && rl_are_weights(&all->curvature, 1);
    for (size_t i = 0; valid && i < all->features; i++) {
        const histogram *one = histogram_at(all, i);
        valid = histogram_is_valid(call, all, one) &&
                (i == 0 || one->feature > histogram_at(all, i - 1u)->feature);
    }
    return valid;
}
