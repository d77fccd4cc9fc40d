#include "shed.h"

#include "../numeric/vector.h"
#include "fences.h"
#include "surgery.h"
#include "worth.h"

/* What a visit is worth to a leaf, beyond the errors that it is known to prevent. */
#define VISIT_WORTH 0.0625f

/* What a fence sets apart is too rare to be measured by its traffic. */
#define FENCE_WORTH 1024.0f

/* Worth is ranked in half octaves from RL_LEAST_WORTH. */
#define RANKS 56u

/* Even in a stored tree, whose traffic may be far more than rows could bring. */
#define BEYOND_ANY_WORTH 0x1p100f

/* One way of freeing memory at a block. */
typedef struct {
    /* Returns the bytes it would free, or 0 if the block cannot be touched. */
    uint32_t (*appraise)(const rl_call *call, rl_ref ref, float *worth);
    void (*apply)(const rl_call *call, rl_ref ref);
} saving;

static bool is_pinned(const rl_call *call, rl_ref ref)
{
    return ref == call->arena->pins[RL_PIN_NODE] || ref == call->arena->pins[RL_PIN_HOLDER];
}

static rl_leaf *as_leaf(const rl_call *call, rl_ref ref)
{
    return rl_block_kind(rl_at(call->arena, ref)) == RL_LEAF ? rl_at(call->arena, ref) : NULL;
}

/* The link to what a node can do without: a leaf's observers or a test's attachment. */
static rl_ref *optional_part(const rl_call *call, rl_ref node)
{
    return rl_is_split(call, node) ? &((rl_split *)rl_at(call->arena, node))->attachment
                                   : &((rl_leaf *)rl_at(call->arena, node))->observers;
}

static uint32_t appraise_eviction(const rl_call *call, rl_ref ref, float *worth)
{
    rl_kind kind = rl_kind_at(call->arena, ref);
    if ((kind != RL_LEAF && kind != RL_SPLIT) || is_pinned(call, ref)) {
        return 0;
    }
    *worth = rl_optional_worth(call, ref);
    return rl_arena_tree_bytes(call->arena, *optional_part(call, ref));
}

static void evict(const rl_call *call, rl_ref ref)
{
    rl_tree_state *shared = rl_tree_state_of(call);
    shared->evicted_worth = rl_max(shared->evicted_worth, rl_optional_worth(call, ref));
    rl_arena_free(call->arena, optional_part(call, ref));
}

static float added_error_rate(const rl_leaf *leaf, const rl_leaf *sibling)
{
    const float *weights = rl_class_weights(leaf);
    size_t classes = rl_leaf_classes(leaf);
    float right_now = weights[rl_argmax(weights, classes)];
    float right_then = 0.5f * right_now;
    if (sibling) {
        uint16_t other = rl_argmax(rl_class_weights(sibling), rl_leaf_classes(sibling));
        right_then = other < classes ? weights[other] : 0.0f;
    }
    return right_now > 0.0f ? (right_now - right_then) / rl_sum(weights, classes) : 0.0f;
}

/* The recent errors that would be added if this leaf's rows went to its sibling. */
static float leaf_worth(const rl_call *call, const rl_leaf *leaf, const rl_leaf *sibling)
{
    const rl_tree_rules *rules = rl_tree_rules_of(call);
    float loss = rules->merging_loss ? rules->merging_loss(call, leaf, sibling)
                                     : added_error_rate(leaf, sibling);
    return leaf->visits * (loss + VISIT_WORTH);
}

/* Which child of a test is the leaf least worth keeping; 2 if neither can go. */
static size_t weaker_leaf(const rl_call *call, const rl_split *split, float *worth)
{
    size_t weaker = 2;
    *worth = BEYOND_ANY_WORTH;
    for (size_t side = 0; side < 2; side++) {
        const rl_leaf *leaf = as_leaf(call, split->children[side]);
        if (leaf && !is_pinned(call, split->children[side])) {
            float own = leaf_worth(call, leaf, as_leaf(call, split->children[1u - side]));
            weaker = own < *worth ? side : weaker;
            *worth = rl_min(own, *worth);
        }
    }
    return weaker;
}

static uint32_t appraise_pruning(const rl_call *call, rl_ref ref, float *worth)
{
    const rl_split *split = rl_at(call->arena, ref);
    bool open = rl_is_split(call, ref) && !is_pinned(call, ref);
    size_t side = open ? weaker_leaf(call, split, worth) : 2u;
    if (side == 2) {
        return 0;
    }
    *worth += rl_is_fence(call, split) ? FENCE_WORTH : 0.0f;
    return (uint32_t)sizeof *split + rl_block_bytes(rl_at(call->arena, split->children[side]));
}

/* The other child takes the test's place, so even a stale branch beside a busy path
 * can be reclaimed. */
static void prune(const rl_call *call, rl_ref ref)
{
    float worth;
    rl_tree_prune(call, ref, weaker_leaf(call, rl_at(call->arena, ref), &worth));
}

RL_SHARED static size_t rank_of(float worth)
{
    uint32_t steps = (rl_bits(rl_max(worth, RL_LEAST_WORTH)) - rl_bits(RL_LEAST_WORTH)) >> 22;
    return steps < RANKS ? (size_t)steps : RANKS - 1u;
}

/* Make the least costly savings of one kind, until they come to `bytes`. */
static void save(const rl_call *call, const saving *way, uint32_t bytes)
{
    uint32_t quota[RANKS];
    float worth;
    rl_zero(quota, sizeof quota);
    RL_EACH_BLOCK (call->arena, ref) {
        uint32_t size = way->appraise(call, ref, &worth);
        quota[size ? rank_of(worth) : 0u] += size;
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        quota[rank] = quota[rank] < bytes ? quota[rank] : bytes;
        bytes -= quota[rank];
    }
    RL_EACH_BLOCK (call->arena, ref) {
        uint32_t size = way->appraise(call, ref, &worth);
        uint32_t *left = &quota[size ? rank_of(worth) : 0u];
        if (size && *left) {
            *left -= size < *left ? size : *left;
            way->apply(call, ref);
        }
    }
}

/* By how much tests and leaves would exceed their share of an image of `target` bytes. Observers
 * get the rest. */
static uint32_t excess_structure(const rl_call *call, uint32_t target)
{
    const rl_arena *arena = call->arena;
    uint32_t bytes = 0;
    RL_EACH_BLOCK (arena, ref) {
        const rl_block *block = rl_at(arena, ref);
        if (rl_block_kind(block) == RL_SPLIT || rl_block_kind(block) == RL_LEAF) {
            bytes += rl_block_bytes(block);
        }
    }
    uint32_t heap = target > arena->start ? target - arena->start : 0u;
    uint32_t share = rl_regresses(call) ? heap - heap / 4u : heap / 3u;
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
    static const saving eviction = {appraise_eviction, evict};
    static const saving pruning = {appraise_pruning, prune};
    uint32_t live = rl_arena_live_bytes(call->arena);
    uint32_t target = live - bytes;
    rl_tree_state_of(call)->has_shed = 1;
    uint32_t excess = excess_structure(call, target);
    save_down_to(call, &pruning, excess < bytes ? live - excess : target);
    save_down_to(call, &eviction, target);
    save_down_to(call, &pruning, target);
}

void rl_trees_shed_to(rl_call *call, uint32_t target)
{
    if (rl_arena_live_bytes(call->arena) > target) {
        rl_trees_shed(call, rl_arena_live_bytes(call->arena) - target);
    }
}

void rl_trees_relax(rl_call *call)
{
    rl_tree_state_of(call)->has_shed = 0;
    rl_tree_state_of(call)->evicted_worth = 0.0f;
}
