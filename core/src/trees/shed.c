/* What full trees give up: the observers of leaves that are seldom wrong, and
 * leaves that are seldom reached. All the trees of a model compete as one. */
#include "../numeric/vector.h"
#include "tree.h"

/* Traffic counts are halved after this many rows, or more in a large image, so
 * that the cost per row stays constant. */
#define LEAST_COOLING_ROWS 256u
#define BYTES_PER_COOLING_ROW 256u

/* Where errors are rare, halving also waits for them, up to one row for each byte.
 * Otherwise a leaf would lose its observers between one error and the next. */
#define BYTES_PER_COOLING_MISS 64u

/* A dormant leaf with this much recent traffic can afford to forget half of what it knows. */
#define BUSY_VISITS 32.0f

/* Tests and leaves may have one part in this many; observers get the rest. */
#define STRUCTURE_DIVISOR 3u

/* What a visit is worth to a leaf, beyond the errors that it is known to prevent. */
#define VISIT_WORTH 0.0625f

/* Worth is ranked in half octaves from 2^-12. */
#define RANKS 56u
#define LOWEST_RANKED 0x1p-12f

/* One way of freeing memory at a block. */
typedef struct {
    rl_kind kind;
    /* Returns the bytes it would free, or 0 if the block cannot be touched. */
    uint32_t (*appraise)(const rl_call *call, rl_ref ref, float *worth);
    void (*apply)(const rl_call *call, rl_ref ref);
} saving;

void rl_trees_cool(const rl_call *call)
{
    rl_grove *grove = rl_grove_of(call);
    if (++grove->rows_since_cooling < LEAST_COOLING_ROWS ||
        grove->rows_since_cooling < call->arena->top / BYTES_PER_COOLING_ROW ||
        (grove->misses_since_cooling < call->arena->top / BYTES_PER_COOLING_MISS &&
         grove->rows_since_cooling < call->arena->top)) {
        return;
    }
    grove->rows_since_cooling = grove->misses_since_cooling = 0;
    grove->evicted_misses =
        grove->evicted_misses < LOWEST_RANKED ? 0.0f : grove->evicted_misses / 2;
    RL_EACH_BLOCK (call->arena, ref) {
        if (rl_block_kind(rl_at(call->arena, ref)) != RL_LEAF) {
            continue;
        }
        rl_leaf *leaf = rl_at(call->arena, ref);
        /* It cannot split its way out of a drift, so its majority must follow one. */
        if (!leaf->observers && leaf->visits >= BUSY_VISITS && rl_has_run_full(call->header)) {
            rl_halve(rl_class_weights(leaf), rl_leaf_classes(leaf));
        }
        leaf->visits = rl_flush(0.5f * leaf->visits);
        leaf->misses = rl_flush(0.5f * leaf->misses);
    }
}

static uint32_t appraise_observers(const rl_call *call, rl_ref ref, float *worth)
{
    const rl_leaf *leaf = rl_at(call->arena, ref);
    if (!leaf->observers || ref == call->arena->pins[RL_PIN_NODE]) {
        return 0;
    }
    *worth = leaf->misses;
    return rl_observers_bytes(call, rl_at(call->arena, leaf->observers));
}

static void evict_observers(const rl_call *call, rl_ref ref)
{
    rl_leaf *leaf = rl_at(call->arena, ref);
    rl_grove *grove = rl_grove_of(call);
    grove->evicted_misses = rl_max(grove->evicted_misses, leaf->misses);
    rl_arena_free(call->arena, &leaf->observers);
}

static rl_leaf *as_leaf(const rl_call *call, rl_ref ref)
{
    return rl_block_kind(rl_at(call->arena, ref)) == RL_LEAF ? rl_at(call->arena, ref) : NULL;
}

/* The recent errors that would be added if this leaf's rows went to its sibling. */
static float leaf_worth(const rl_leaf *leaf, const rl_leaf *sibling)
{
    const float *weights = rl_class_weights(leaf);
    size_t classes = rl_leaf_classes(leaf);
    float right_now = weights[rl_argmax(weights, classes)];
    float right_then = 0.5f * right_now;
    if (sibling) {
        uint16_t other = rl_argmax(rl_class_weights(sibling), rl_leaf_classes(sibling));
        right_then = other < classes ? weights[other] : 0.0f;
    }
    float loss = right_now > 0.0f ? (right_now - right_then) / rl_sum(weights, classes) : 0.0f;
    return leaf->visits * (loss + VISIT_WORTH);
}

/* Which child of a test is the leaf least worth keeping; 2 if neither can go. */
static size_t weaker_leaf(const rl_call *call, const rl_split *split, float *worth)
{
    size_t weaker = 2;
    *worth = RL_MISSING;
    for (size_t side = 0; side < 2; side++) {
        const rl_leaf *leaf = as_leaf(call, split->children[side]);
        if (leaf && split->children[side] != call->arena->pins[RL_PIN_NODE]) {
            float own = leaf_worth(leaf, as_leaf(call, split->children[1u - side]));
            weaker = own < *worth ? side : weaker;
            *worth = rl_min(own, *worth);
        }
    }
    return weaker;
}

static uint32_t appraise_split(const rl_call *call, rl_ref ref, float *worth)
{
    const rl_split *split = rl_at(call->arena, ref);
    size_t side = weaker_leaf(call, split, worth);
    if (side == 2) {
        return 0;
    }
    return (uint32_t)sizeof *split + rl_block_bytes(rl_at(call->arena, split->children[side]));
}

/* Remove a test and its weaker leaf. The other child takes their place, so even a
 * stale branch beside a busy path can be reclaimed. */
static void prune_split(const rl_call *call, rl_ref ref)
{
    rl_split *split = rl_at(call->arena, ref);
    float worth;
    size_t side = weaker_leaf(call, split, &worth);
    const rl_leaf *gone = as_leaf(call, split->children[side]);
    rl_ref heir = rl_detach(&split->children[1u - side]);
    rl_leaf *leaf = as_leaf(call, heir);
    if (leaf) {
        leaf->visits += gone->visits;
        leaf->misses += gone->misses;
        for (size_t c = 0; c < rl_leaf_classes(leaf) && c < rl_leaf_classes(gone); c++) {
            rl_class_weights(leaf)[c] += rl_class_weights(gone)[c];
        }
    }
    rl_arena_replace(call->arena, ref, heir);
}

static size_t rank_of(float worth)
{
    uint32_t steps = (rl_bits(rl_max(worth, LOWEST_RANKED)) - rl_bits(LOWEST_RANKED)) >> 22;
    return steps < RANKS ? (size_t)steps : RANKS - 1u;
}

/* Make the least costly savings of one kind, until they come to `bytes`. */
static void save(const rl_call *call, const saving *way, uint32_t bytes)
{
    uint32_t quota[RANKS];
    float worth;
    rl_zero(quota, sizeof quota);
    RL_EACH_BLOCK (call->arena, ref) {
        if (rl_block_kind(rl_at(call->arena, ref)) == way->kind) {
            uint32_t size = way->appraise(call, ref, &worth);
            quota[size ? rank_of(worth) : 0u] += size;
        }
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        quota[rank] = quota[rank] < bytes ? quota[rank] : bytes;
        bytes -= quota[rank];
    }
    RL_EACH_BLOCK (call->arena, ref) {
        if (rl_block_kind(rl_at(call->arena, ref)) == way->kind) {
            uint32_t size = way->appraise(call, ref, &worth);
            uint32_t *left = &quota[size ? rank_of(worth) : 0u];
            if (size && *left) {
                *left -= size < *left ? size : *left;
                way->apply(call, ref);
            }
        }
    }
}

/* By how much tests and leaves would exceed their share of an image of `target` bytes. */
static uint32_t excess_structure(const rl_arena *arena, uint32_t target)
{
    uint32_t bytes = 0;
    RL_EACH_BLOCK (arena, ref) {
        const rl_block *block = rl_at(arena, ref);
        if (rl_block_kind(block) == RL_SPLIT || rl_block_kind(block) == RL_LEAF) {
            bytes += rl_block_bytes(block);
        }
    }
    uint32_t share = target > arena->start ? (target - arena->start) / STRUCTURE_DIVISOR : 0u;
    return bytes > share ? bytes - share : 0u;
}

/* Save in rounds, since pruning exposes more leaves, until `target` or nothing is left. */
static void save_down_to(const rl_call *call, const saving *way, uint32_t target)
{
    uint32_t before = 0, live = rl_arena_live_bytes(call->arena);
    while (live > target && live != before) {
        save(call, way, live - target);
        before = live;
        live = rl_arena_live_bytes(call->arena);
    }
}

void rl_trees_shed(rl_call *call, uint32_t bytes)
{
    static const saving eviction = {RL_LEAF, appraise_observers, evict_observers};
    static const saving pruning = {RL_SPLIT, appraise_split, prune_split};
    uint32_t live = rl_arena_live_bytes(call->arena);
    uint32_t target = live - bytes;
    uint32_t excess = excess_structure(call->arena, target);
    save_down_to(call, &pruning, excess < bytes ? live - excess : target);
    save_down_to(call, &eviction, target);
    save_down_to(call, &pruning, target);
}
