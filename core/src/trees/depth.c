#include "depth.h"

#include "surgery.h"

/* With no max_depth, a path of this length is long. */
#define LONG_PATH 40u

/* A subtree that has learned nothing for this many epochs is idle. */
#define IDLE_EPOCHS 4u

rl_ref rl_test_above(const rl_call *call, rl_ref node)
{
    rl_ref parent = node == call->header->root ? 0u : rl_arena_parent(call->arena, node);
    return parent && rl_is_split(call, parent) ? parent : 0u;
}

uint32_t rl_tree_depth(const rl_call *call, rl_ref node)
{
    uint32_t depth = 0;
    while ((node = rl_test_above(call, node)) != 0) {
        depth++;
    }
    return depth;
}

static bool is_idle(const rl_call *call, rl_ref root)
{
    for (rl_ref ref = root; ref; ref = rl_arena_next(call->arena, root, ref)) {
        const rl_leaf *leaf = rl_at(call->arena, ref);
        if (rl_kind_at(call->arena, ref) == RL_LEAF &&
            (uint8_t)(rl_epoch(call) - leaf->epoch) <= IDLE_EPOCHS) {
            return false;
        }
    }
    return true;
}

/* Remove the highest test above the node whose other side is idle. */
static bool drop_idle_test(const rl_call *call, rl_ref node)
{
    rl_ref heir = 0;
    for (rl_ref test; (test = rl_test_above(call, node)) != 0; node = test) {
        const rl_ref *children = ((const rl_split *)rl_at(call->arena, test))->children;
        heir = is_idle(call, children[children[0] == node]) ? node : heir;
    }
    if (heir) {
        rl_tree_replace(call, rl_test_above(call, heir), rl_link_to(call->arena, heir));
    }
    return heir != 0;
}

bool rl_path_may_grow(const rl_call *call, rl_ref leaf)
{
    uint32_t most = call->header->options.max_depth, depth = rl_tree_depth(call, leaf);
    if (depth >= (most && most < LONG_PATH ? most : LONG_PATH) && drop_idle_test(call, leaf)) {
        depth--;
    }
    return !most || depth < most;
}
