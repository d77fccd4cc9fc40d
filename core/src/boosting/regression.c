#include "regression.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/merit.h"
#include "../trees/depth.h"
#include "../trees/leaf.h"
#include "../trees/surgery.h"
#include "../trees/tree.h"
#include "../trees/validate.h"
#include "../trees/worth.h"

/* Squared distances between targets are measured against that of two opposite ones. */
#define OPPOSITE 8.0f

/* Page-Hinkley: the rise in errors that is tolerated, and the excess that means a drift. */
#define TOLERANCE 0.005f
#define ALARM 50.0f
#define USUAL_ERROR_RATE 0x1p-11f

/* A leaf's tallies are halved this often, since the stages before it move its targets. */
#define AGEING_ROWS 2048u

/* Children start with their parent's estimate, but their own rows soon outweigh it. */
#define INHERITED_SHARE 0.0625f

/* A smaller gain would hardly move a score. */
#define LEAST_GAIN 0x1p-10f

/* A gain must also pass what one test gains by chance, and by much, since it is the best of
 * many. This is the margin with two classes. With more, chance varies less. */
#define CHANCE_MARGIN 9.0f

/* Between tries at a split, a leaf grows by at least this share. */
#define RETRY_SHARE 0.25f

/* A leaf waits for about this many rows, or those of all stages would choose the same cuts. */
#define WAKING_ROWS 8u

/* Once a model has run full, histograms give up features until this many leaves can have them. */
#define ACTIVE_LEAVES 8u
#define ACTIVE_LEAVES_PER_STAGE 2u

/* The outputs that a leaf has sums for. Later classes have 0. */
static size_t known_outputs(const rl_call *call, const rl_leaf *leaf)
{
    return rl_outputs(call) < rl_leaf_classes(leaf) ? rl_outputs(call) : rl_leaf_classes(leaf);
}

static float mean_of(const rl_leaf *leaf, size_t output)
{
    const float *tally = rl_class_weights(leaf);
    return output < rl_leaf_classes(leaf) ? rl_mean_target(tally[output], rl_per_weight(tally))
                                          : 0.0f;
}

void rl_regression_add(const rl_call *call, const rl_leaf *leaf, float factor, float *to)
{
    const float *tally = rl_class_weights(leaf);
    float per_weight = rl_per_weight(tally), sum = 0.0f;
    for (size_t c = 1, outputs = known_outputs(call, leaf); c < outputs; c++) {
        float step = factor * rl_mean_target(tally[c], per_weight);
        to[c] += step;
        sum += step;
    }
    to[0] -= sum;
}

float rl_regression_loss(const rl_call *call, const rl_leaf *leaf, const rl_leaf *sibling)
{
    float squares = 0.0f, sum = 0.0f;
    for (size_t c = 1; c < rl_outputs(call); c++) {
        float gap = rl_flush(mean_of(leaf, c) - (sibling ? mean_of(sibling, c) : 0.0f));
        squares += gap * gap;
        sum += gap;
    }
    return rl_min(rl_flush((squares + sum * sum) / OPPOSITE), 1.0f);
}

static float squared_error(const rl_call *call, const rl_leaf *leaf, const rl_targets *targets)
{
    float squares = 0.0f, sum = 0.0f;
    for (size_t c = 1; c < rl_outputs(call); c++) {
        float gap = rl_flush(rl_pull(call, targets, c) - targets->curvature * mean_of(leaf, c));
        squares += gap * gap;
        sum += gap;
    }
    return rl_flush((squares + sum * sum) / (OPPOSITE * targets->curvature));
}

static float mean_error(const rl_leaf *leaf)
{
    return rl_flush(leaf->misses / rl_max(leaf->visits, 1.0f));
}

/* Tell the tests above a leaf of its error. The highest that finds a drift gives way to the
 * leaf, which starts again. */
static void watch_path(const rl_call *call, rl_ref leaf_ref, float error)
{
    rl_ref drifted = 0;
    for (rl_ref node = leaf_ref; rl_is_split(call, node = rl_near_parent(call->arena, node));) {
        rl_watched_split *test = rl_at(call->arena, node);
        float rise = rl_flush(error - test->usual_error);
        test->usual_error = rl_flush(test->usual_error + USUAL_ERROR_RATE * rise);
        test->excess = rl_max(test->excess + rise - TOLERANCE, 0.0f);
        drifted = test->excess > ALARM ? node : drifted;
    }
    if (drifted) {
        rl_leaf *leaf = rl_at(call->arena, leaf_ref);
        rl_tree_replace(call, drifted, rl_link_to(call->arena, leaf_ref));
        rl_arena_free(call->arena, &leaf->observers);
        rl_fill_lanes(rl_class_weights(leaf), rl_leaf_classes(leaf), 0.0f);
    }
}

static rl_histograms *pinned_histograms(const rl_call *call)
{
    rl_ref ref = rl_pinned_leaf(call)->observers;
    return ref ? rl_at(call->arena, ref) : NULL;
}

static void wake(rl_call *call, uint32_t patch)
{
    if (!rl_may_wake(call, call->arena->pins[RL_PIN_NODE]) ||
        rl_random_below(&call->header->random, WAKING_ROWS) != 0) {
        return;
    }
    uint32_t sharers = ACTIVE_LEAVES + ACTIVE_LEAVES_PER_STAGE * (uint32_t)call->header->trees;
    uint32_t share = rl_heap_budget(call->header) / sharers;
    bool shares = rl_has_run_full(call->header) && share < RL_LARGEST_BLOCK;
    rl_ref taken = rl_histograms_take(call, patch, shares ? share : RL_LARGEST_BLOCK);
    rl_attach(call->arena, &rl_pinned_leaf(call)->observers, taken);
    rl_pinned_leaf(call)->weight_until_try = call->header->options.grace_period;
}

static void count_row(const rl_call *call, const rl_targets *targets)
{
    rl_leaf *leaf = rl_pinned_leaf(call);
    rl_histograms *histograms = pinned_histograms(call);
    float *tally = rl_class_weights(leaf);
    leaf->epoch = rl_epoch(call);
    if (++leaf->rows >= 2u * AGEING_ROWS) {
        leaf->rows = AGEING_ROWS;
        rl_halve(tally, rl_leaf_classes(leaf));
        if (histograms) {
            rl_histograms_halve(histograms);
            /* After a very heavy row, the wait would be too long for a float to count down. */
            float longest = rl_max(call->header->options.grace_period, histograms->weight);
            leaf->weight_until_try = rl_min(leaf->weight_until_try, longest);
        }
    }
    tally[0] += targets->weight * targets->curvature;
    for (size_t c = 1; c < known_outputs(call, leaf); c++) {
        tally[c] += rl_flush(targets->weight * rl_pull(call, targets, c));
    }
    if (histograms) {
        rl_histograms_learn(call, histograms, targets);
        leaf->weight_until_try -= targets->weight;
    }
}

static float least_gain(const rl_call *call)
{
    float by_chance = OPPOSITE * mean_error(rl_pinned_leaf(call)) /
                      rl_max(pinned_histograms(call)->curvature, 1.0f);
    float times = 1.0f + CHANCE_MARGIN * rl_inverse_root((float)(rl_outputs(call) - 1u));
    return rl_max(times * by_chance, LEAST_GAIN);
}

/* Split once the best feature is clearly better than the next, by the ratio of their gains. */
static bool should_split(const rl_call *call, rl_candidate *test)
{
    const rillet_options *options = &call->header->options;
    rl_leaf *leaf = rl_pinned_leaf(call);
    float weight = pinned_histograms(call)->weight;
    float bound = rl_hoeffding_bound(2, options->confidence, weight);
    bool tied = bound < options->tie_threshold;
    rl_histograms_best(pinned_histograms(call), test);
    bool splits = test->gain > least_gain(call) &&
                  (tied || test->runner_up_gain < (1.0f - bound) * test->gain);
    leaf->weight_until_try = rl_max(options->grace_period, RETRY_SHARE * weight);
    /* Other features, or another leaf, may do better with the bytes. */
    if (!splits && tied && rl_tree_state_of(call)->has_shed) {
        rl_arena_free(call->arena, &leaf->observers);
    }
    return splits;
}

static void split(const rl_call *call, const rl_candidate *chosen)
{
    const rl_leaf *parent = rl_pinned_leaf(call);
    rl_leaf *children[2];
    rl_ref ref = rl_stump_take(call, sizeof(rl_watched_split), chosen, children);
    rl_watched_split *test = rl_at(call->arena, ref);
    test->usual_error = rl_min(mean_error(parent), 1.0f);
    rl_histograms_divide(pinned_histograms(call), chosen, rl_class_weights(children[0]),
                         rl_class_weights(children[1]));
    float both = *rl_class_weights(children[0]) + *rl_class_weights(children[1]);
    for (size_t side = 0; side < 2; side++) {
        float share = *rl_class_weights(children[side]) / both;
        children[side]->visits = rl_flush(share * parent->visits);
        children[side]->misses = rl_flush(share * parent->misses);
        rl_scale(rl_class_weights(children[side]), rl_leaf_classes(children[side]),
                 INHERITED_SHARE);
    }
    rl_arena_replace(call->arena, call->arena->pins[RL_PIN_NODE], ref);
    call->arena->pins[RL_PIN_NODE] = ref;
}

rl_ref rl_regression_learn(rl_call *call, rl_ref reached, uint32_t patch, const rl_targets *targets)
{
    call->arena->pins[RL_PIN_NODE] = reached;
    rl_leaf *leaf = rl_pinned_leaf(call);
    float error = squared_error(call, leaf, targets);
    leaf->visits += 1.0f;
    leaf->misses += error;
    watch_path(call, reached, rl_min(error, 1.0f));

    if (leaf->observers && pinned_histograms(call)->outputs < rl_outputs(call)) {
        rl_arena_free(call->arena, &leaf->observers);
    }
    bool has_room = rl_leaf_classes(leaf) >= rl_outputs(call) || rl_leaf_enlarge(call);
    if (has_room && !rl_pinned_leaf(call)->observers) {
        wake(call, patch);
    }
    count_row(call, targets);

    rl_candidate test;
    if (rl_pinned_leaf(call)->observers && rl_pinned_leaf(call)->weight_until_try <= 0.0f &&
        should_split(call, &test) && rl_path_may_grow(call, call->arena->pins[RL_PIN_NODE]) &&
        rl_reserve(call, rl_stump_bytes(call->header->classes))) {
        split(call, &test);
    }
    return rl_tree_descend(call, rl_detach(&call->arena->pins[RL_PIN_NODE]));
}

static bool leaf_is_valid(const rl_call *call, const rl_leaf *leaf)
{
    return rl_leaf_is_sound(call, leaf) &&
           rl_tally_is_valid(rl_class_weights(leaf), rl_leaf_classes(leaf)) &&
           (!leaf->observers || rl_histograms_are_valid(call, rl_at(call->arena, leaf->observers)));
}

static bool test_is_valid(const rl_call *call, const rl_watched_split *test)
{
    return rl_split_is_valid(call, &test->split, sizeof *test) &&
           rl_all_within(&test->usual_error, 1, 0.0f, 1.0f) && rl_are_weights(&test->excess, 1);
}

bool rl_regression_is_valid(const rl_call *call, rl_ref root)
{
    bool valid = rl_is_node(call, root);
    for (rl_ref ref = root; valid && ref; ref = rl_arena_next(call->arena, root, ref)) {
        rl_kind kind = rl_kind_at(call->arena, ref);
        valid = kind == RL_SPLIT ? test_is_valid(call, rl_at(call->arena, ref))
                                 : kind != RL_LEAF || leaf_is_valid(call, rl_at(call->arena, ref));
    }
    return valid;
}
