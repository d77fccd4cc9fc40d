#include "validate.h"

#include "../numeric/vector.h"
#include "leaf.h"

bool rl_leaf_is_sound(const rl_call *call, const rl_leaf *leaf)
{
    uint32_t bytes = rl_block_bytes(&leaf->block);
    return bytes >= rl_leaf_bytes(1) && bytes <= rl_leaf_bytes(call->header->classes) &&
           rl_block_links(&leaf->block) == 1 && rl_leaf_classes(leaf) % RL_LANES == 0 &&
           rl_are_weights(&leaf->visits, 1) && rl_are_weights(&leaf->misses, 1) &&
           rl_is_finite(leaf->weight_until_try + leaf->bayes_lead);
}

static bool leaf_is_valid(const rl_call *call, const rl_leaf *leaf)
{
    if (!rl_leaf_is_sound(call, leaf)) {
        return false;
    }
    size_t room = rl_leaf_classes(leaf), known = call->header->classes;
    size_t classes = known < room ? known : room;
    return rl_are_weights(rl_class_weights(leaf), classes) &&
           rl_all_within(rl_class_weights(leaf) + classes, room - classes, 0.0f, 0.0f) &&
           (!leaf->observers ||
            rl_observers_are_valid(call, rl_at(call->arena, leaf->observers), classes));
}

bool rl_split_is_valid(const rl_call *call, const rl_split *split, uint32_t bytes)
{
    return rl_has_shape(&split->block, bytes, 3) &&
           (rl_is_none_or(call, split->attachment, rl_tree_rules_of(call)->attachment) ||
            rl_kind_at(call->arena, split->attachment) ==
                rl_tree_rules_of(call)->later_attachment) &&
           rl_are_weights(&split->misses, 1) && rl_is_node(call, split->children[0]) &&
           rl_is_node(call, split->children[1]) && split->feature < call->features &&
           split->nominal == (rl_categories(call, split->feature) > 0) &&
           split->heavier_child <= 1 &&
           (split->nominal
                ? rl_all_within(&split->threshold, 1, 0.0f, (float)(RILLET_CATEGORY_CODES - 1u))
                : rl_all_within(&split->threshold, 1, -RL_MISSING, RL_MISSING));
}

bool rl_tree_state_is_valid(const rl_call *call)
{
    const rl_tree_state *shared = rl_tree_state_of(call);
    return rl_all_within(&shared->usual_error_rate, 1, 0.0f, 1.0f) &&
           rl_are_weights(&shared->active_misses, 1) &&
           rl_all_within(&shared->misses_avoided, 1, -RL_MISSING, RL_MISSING) &&
           rl_are_weights(&shared->evicted_worth, 1);
}

bool rl_tree_is_valid(const rl_call *call, rl_ref root)
{
    bool valid = rl_is_node(call, root);
    /* Each node vouches for the kinds that hang from it. */
    for (rl_ref ref = root; valid && ref; ref = rl_arena_next(call->arena, root, ref)) {
        rl_kind kind = rl_kind_at(call->arena, ref);
        if (kind == RL_SPLIT) {
            valid = rl_split_is_valid(call, rl_at(call->arena, ref), sizeof(rl_split));
        } else if (kind == RL_LEAF || kind == RL_RECORD) {
            valid = leaf_is_valid(call, rl_at(call->arena, ref));
        } else if (kind == RL_WATCH || kind == RL_ALTERNATE || kind == RL_TRIAL) {
            valid = rl_tree_rules_of(call)->attachment_is_valid(call, ref);
        }
    }
    return valid;
}
