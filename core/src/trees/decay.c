#include "decay.h"

#include "../numeric/vector.h"
#include "leaf.h"
#include "surgery.h"
#include "worth.h"

/* A round comes after this many rows, or more in a large image, so that the cost per
 * row stays constant. */
#define LEAST_DECAY_ROWS 256u
#define BYTES_PER_DECAY_ROW 256u

/* Where errors are rare, it also waits for them, up to one row for each byte.
 * Otherwise a leaf would lose its observers between one error and the next. */
#define BYTES_PER_DECAY_MISS 64u

/* A dormant leaf with this much recent traffic can afford to forget half of what it knows. */
#define BUSY_VISITS 32.0f

/* A dormant leaf is better merged if naive Bayes would get this share more of its rows right. */
#define COSTLY_DORMANCY 0.15f

/* The usual error rate is the mean of about this many rounds. A rise above it is a drift if
 * it is this large, and this many standard errors. */
#define USUAL_ROUNDS 16u
#define LEAST_RISE 0.1f
#define RISE_DEVIATIONS 4.0f

/* The rates of misses from which a leaf is reclaimed. Above 1, none is. */
typedef struct {
    float any_leaf, dormant_leaf;
} bars;

static bool is_due(const rl_call *call, rl_tree_state *shared)
{
    uint32_t rows = ++shared->rows_since_decay, bytes = call->arena->top;
    return rows >= LEAST_DECAY_ROWS && rows >= bytes / BYTES_PER_DECAY_ROW &&
           (shared->misses_since_decay >= bytes / BYTES_PER_DECAY_MISS || rows >= bytes);
}

/* After a drift, the old tests only scatter the rows over leaves that have no room to
 * learn. Those leaves go, round by round, for as long as errors stay unusually high. */
static float bar_for_stale_leaves(rl_tree_state *shared)
{
    float tests = rl_max((float)shared->tests, 1.0f);
    float rate = rl_min((float)shared->errors / tests, 1.0f),
          rise = rate - shared->usual_error_rate;
    bool drift = rise > LEAST_RISE &&
                 rise * rise * tests > RISE_DEVIATIONS * RISE_DEVIATIONS * rate * (1.0f - rate);
    shared->rounds = (uint16_t)(shared->rounds + (shared->rounds < USUAL_ROUNDS));
    shared->usual_error_rate = rl_flush(shared->usual_error_rate + rise / (float)shared->rounds);
    return drift ? rate - 0.5f * rise : RL_MISSING;
}

static float bar_for_dormant_leaves(const rl_tree_state *shared)
{
    return shared->misses_avoided > 0.0f
               ? COSTLY_DORMANCY * shared->active_misses / shared->misses_avoided
               : RL_MISSING;
}

static bool is_reclaimed(const rl_call *call, rl_ref node, const bars *bar)
{
    if (rl_is_split(call, node)) {
        return false;
    }
    const rl_leaf *leaf = rl_at(call->arena, node);
    return (bar->any_leaf <= 1.0f && leaf->misses >= bar->any_leaf * leaf->visits &&
            !rl_leaf_owes_much_to_bayes(call, leaf)) ||
           (bar->dormant_leaf <= 1.0f && !leaf->observers &&
            leaf->misses > bar->dormant_leaf * leaf->visits && !rl_may_wake(call, node));
}

static void reclaim(const rl_call *call, const bars *bar)
{
    RL_EACH_BLOCK (call->arena, ref) {
        for (size_t side = 0; side < 2 && rl_is_split(call, ref); side++) {
            const rl_split *split = rl_at(call->arena, ref);
            if (is_reclaimed(call, split->children[side], bar)) {
                rl_tree_prune(call, ref, side);
            }
        }
    }
}

static void fade(const rl_call *call)
{
    RL_EACH_BLOCK (call->arena, ref) {
        rl_kind kind = rl_kind_at(call->arena, ref);
        if (kind == RL_SPLIT) {
            rl_split *split = rl_at(call->arena, ref);
            rl_halve(&split->misses, 1);
        } else if (kind == RL_LEAF || kind == RL_RECORD) {
            rl_leaf *leaf = rl_at(call->arena, ref);
            /* It cannot split its way out of a drift, so its majority must follow one. */
            if (!leaf->observers && leaf->visits >= BUSY_VISITS &&
                rl_tree_state_of(call)->has_shed && !rl_regresses(call)) {
                rl_halve(rl_class_weights(leaf), rl_leaf_classes(leaf));
            }
            rl_halve(&leaf->visits, 1);
            rl_halve(&leaf->misses, 1);
        }
    }
}

void rl_trees_decay(const rl_call *call)
{
    rl_tree_state *shared = rl_tree_state_of(call);
    if (!is_due(call, shared)) {
        return;
    }
    bars bar = {rl_tree_rules_of(call)->detects_drift ? RL_MISSING : bar_for_stale_leaves(shared),
                bar_for_dormant_leaves(shared)};
    if (shared->has_shed && rl_min(bar.any_leaf, bar.dormant_leaf) <= 1.0f) {
        reclaim(call, &bar);
    }
    fade(call);
    shared->rows_since_decay = shared->misses_since_decay = shared->tests = shared->errors = 0;
    rl_scale(&shared->active_misses, 1, 0.75f);
    rl_scale(&shared->misses_avoided, 1, 0.75f);
    shared->evicted_worth =
        shared->evicted_worth < RL_LEAST_WORTH ? 0.0f : shared->evicted_worth / 2;
}
