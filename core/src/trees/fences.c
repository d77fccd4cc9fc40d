#include "fences.h"

#include "../model/budget.h"
#include "depth.h"
#include "surgery.h"

/* A test stays a fence while the reach grows by this factor. */
#define SLACK 4.0f

static float fence_of(const rl_call *call, size_t feature)
{
    return rl_is_compressed(call) ? RL_MISSING : rl_screen_fence(call->screen, feature);
}

bool rl_is_fence(const rl_call *call, const rl_split *split)
{
    return SLACK * rl_abs(split->threshold) >= fence_of(call, split->feature);
}

rl_ref rl_below_fences(const rl_call *call, rl_ref node)
{
    while (rl_is_split(call, node) && rl_is_fence(call, rl_at(call->arena, node))) {
        const rl_split *split = rl_at(call->arena, node);
        node = split->children[split->threshold < 0.0f];
    }
    return node;
}

/* The root of the pinned leaf's tree; 0 if the row has crossed a fence on its way. */
static rl_ref unfenced_root(const rl_call *call)
{
    rl_ref node = call->arena->pins[RL_PIN_NODE];
    for (rl_ref above; (above = rl_test_above(call, node)) != 0; node = above) {
        const rl_split *split = rl_at(call->arena, above);
        if (rl_is_fence(call, split) && split->children[split->threshold > 0.0f] == node) {
            return 0;
        }
    }
    return node;
}

/* A new root lengthens every path. */
static bool may_deepen(const rl_call *call, rl_ref root)
{
    for (rl_ref ref = root; ref; ref = rl_arena_next(call->arena, root, ref)) {
        if (rl_tree_depth(call, ref) > call->header->options.max_depth - 1u) {
            return false;
        }
    }
    return root != 0;
}

void rl_fence_off(rl_call *call)
{
    for (uint16_t j = 0; j < call->features; j++) {
        float value = call->row[j], fence = fence_of(call, j);
        if (value == RL_MISSING || rl_abs(value) <= fence ||
            !may_deepen(call, unfenced_root(call)) || !rl_reserve(call, rl_split_bytes(call))) {
            continue;
        }
        /* Making room may have moved it. */
        rl_ref root = unfenced_root(call);
        rl_candidate test;
        rl_leaf *leaves[2];
        test.feature = j;
        test.nominal = false;
        test.heavier_side = value < 0.0f;
        test.threshold = rl_clamp(value, fence);
        rl_ref ref = rl_stump_take(call, sizeof(rl_split), &test, leaves);
        rl_ref *sides = ((rl_split *)rl_at(call->arena, ref))->children;
        rl_attach(call->arena, rl_link_to(call->arena, root), ref);
        rl_arena_replace(call->arena, sides[test.heavier_side], root);
        call->arena->pins[RL_PIN_NODE] = sides[!test.heavier_side];
    }
}
