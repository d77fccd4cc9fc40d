#include "restructure.h"

#include "../numeric/vector.h"
#include "depth.h"
#include "leaf.h"
#include "surgery.h"

/* A walk below the pinned test. Each step may replace its node, and returns the heir. */
typedef struct walk {
    const rl_call *call;
    const rl_candidate *test;
    uint32_t levels, level; /* The pinned test is at level 1. */
    size_t side;            /* Of the pinned test. */
    uint32_t count;
    /* On the way down: sets `stop` to pass over the node's children. */
    rl_ref (*enter)(struct walk *, rl_ref node, bool *stop);
    /* On the way up, at a test whose children have been walked; may be NULL. */
    rl_ref (*leave)(struct walk *, rl_ref node);
} walk;

static rl_split *split_at(const walk *w, rl_ref node)
{
    return rl_at(w->call->arena, node);
}

static void start(walk *w, const rl_call *call, const rl_candidate *test, uint32_t levels)
{
    w->call = call;
    w->test = test;
    w->levels = levels;
    w->level = 1;
    w->side = 0;
    w->count = 0;
    w->leave = NULL;
}

static void run(walk *w)
{
    const rl_arena *arena = w->call->arena;
    for (rl_ref node = arena->pins[RL_PIN_HOLDER];;) {
        bool stop = false;
        node = w->enter(w, node, &stop);
        if (!stop) {
            node = split_at(w, node)->children[0];
            w->level++;
            continue;
        }
        for (; w->level > 1u; w->level--) {
            rl_ref parent = rl_arena_parent(arena, node);
            if (node == split_at(w, parent)->children[0]) {
                node = split_at(w, parent)->children[1];
                w->side |= w->level == 2u;
                break;
            }
            node = w->leave ? w->leave(w, parent) : parent;
        }
        if (w->level == 1u) {
            return;
        }
    }
}

/* Whether the node is the new test but for a numeric threshold. */
static bool is_alike(const walk *w, rl_ref node)
{
    const rl_split *split = split_at(w, node);
    return rl_is_split(w->call, node) && split->feature == w->test->feature &&
           (!split->nominal || split->threshold == w->test->threshold);
}

static bool is_frontier(const walk *w, rl_ref node)
{
    return !rl_is_split(w->call, node) || w->level == w->levels || is_alike(w, node);
}

static rl_ref count_forced(walk *w, rl_ref node, bool *stop)
{
    *stop = is_frontier(w, node);
    w->count += *stop && !is_alike(w, node);
    return node;
}

uint32_t rl_forcing_bytes(const rl_call *call, const rl_candidate *test, uint32_t levels)
{
    walk w;
    start(&w, call, test, levels);
    w.enter = count_forced;
    run(&w);
    return w.count * rl_split_bytes(call);
}

static rl_ref force(walk *w, rl_ref node, bool *stop)
{
    *stop = is_frontier(w, node);
    if (is_alike(w, node)) {
        rl_split_set_test(split_at(w, node), w->test);
    } else if (*stop) {
        node = rl_tree_split(w->call, rl_tree_collapse(w->call, node), w->test);
    }
    return node;
}

void rl_force_test(const rl_call *call, const rl_candidate *test, uint32_t levels)
{
    walk w;
    start(&w, call, test, levels);
    w.enter = force;
    run(&w);
}

static rl_ref stop_at_test(walk *w, rl_ref node, bool *stop)
{
    *stop = is_alike(w, node);
    return node;
}

/* Both children make the new test. Let them make their parent's instead, and swap the two
 * middle grandchildren. Other rows reach the children now, so their records are void. */
static rl_ref swap_levels(walk *w, rl_ref node)
{
    rl_arena *arena = w->call->arena;
    rl_split *upper = split_at(w, node), *lower[2];
    for (size_t side = 0; side < 2; side++) {
        lower[side] = split_at(w, upper->children[side]);
        lower[side]->feature = upper->feature;
        lower[side]->nominal = upper->nominal;
        lower[side]->heavier_child = upper->heavier_child;
        lower[side]->threshold = upper->threshold;
        rl_arena_free(arena, &lower[side]->attachment);
    }
    rl_split_set_test(upper, w->test);
    rl_ref crossing = lower[0]->children[1];
    rl_attach(arena, &lower[0]->children[1], lower[1]->children[0]);
    rl_attach(arena, &lower[1]->children[0], crossing);
    return node;
}

void rl_lift_test(const rl_call *call, const rl_candidate *test)
{
    walk w;
    start(&w, call, test, 0);
    w.enter = stop_at_test;
    w.leave = swap_levels;
    run(&w);
}

/* The child that all rows take once they have passed the new test; 2 if that is open. */
static size_t foregone_side(const walk *w, rl_ref node)
{
    const rl_split *split = split_at(w, node);
    if (!rl_is_split(w->call, node) || split->feature != w->test->feature) {
        return 2;
    }
    if (split->threshold == w->test->threshold) {
        return w->side;
    }
    if (split->nominal) {
        return w->side == 0 ? 1u : 2u;
    }
    return (split->threshold < w->test->threshold) == w->side ? w->side : 2u;
}

static rl_ref cut_dead_ends(walk *w, rl_ref node, bool *stop)
{
    for (size_t side; w->level > 1u && (side = foregone_side(w, node)) < 2u;) {
        node = rl_tree_replace(w->call, node, &split_at(w, node)->children[side]);
    }
    if (w->level == w->levels) {
        node = rl_tree_collapse(w->call, node);
    }
    *stop = !rl_is_split(w->call, node);
    return node;
}

/* Whether a leaf has no class that its sibling, a leaf of one class, lacks. */
static bool adds_nothing(const walk *w, rl_ref node, rl_ref sibling)
{
    if (rl_is_split(w->call, node)) {
        return false;
    }
    const rl_leaf *leaf = rl_at(w->call->arena, node), *other = rl_at(w->call->arena, sibling);
    float weight = rl_leaf_weight(leaf);
    uint16_t label = rl_argmax(rl_class_weights(leaf), rl_leaf_classes(leaf));
    return weight == 0.0f || (weight == rl_class_weights(leaf)[label] &&
                              !rl_is_split(w->call, sibling) && label < rl_leaf_classes(other) &&
                              rl_class_weights(other)[label] == rl_leaf_weight(other));
}

static rl_ref merge_alike(walk *w, rl_ref node)
{
    const rl_ref *children = split_at(w, node)->children;
    for (size_t side = 0; side < 2; side++) {
        if (adds_nothing(w, children[side], children[1u - side])) {
            return rl_tree_prune(w->call, node, side);
        }
    }
    return node;
}

void rl_tidy_subtree(const rl_call *call, const rl_candidate *test)
{
    uint32_t most = call->header->options.max_depth;
    uint32_t depth = rl_tree_depth(call, call->arena->pins[RL_PIN_HOLDER]);
    walk w;
    start(&w, call, test, most > depth ? most - depth + 1u : 0u);
    w.enter = cut_dead_ends;
    w.leave = merge_alike;
    run(&w);
}
