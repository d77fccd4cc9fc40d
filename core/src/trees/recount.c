#include "recount.h"

#include "../numeric/vector.h"
#include "leaf.h"

static void empty(const rl_call *call, const rl_observers *observers)
{
    rl_reset_ranges(observers);
    RL_EACH_CLASS_ROW (call, observers, row) {
        row->rows = 0;
        row->weight = 0.0f;
        rl_zero(rl_gaussians(row), rl_block_bytes(&row->block) - (uint32_t)sizeof *row);
        rl_gaussians_init(rl_gaussians(row), rl_lanes(observers));
    }
}

void rl_recount_begin(const rl_call *call)
{
    RL_EACH_BLOCK (call->arena, ref) {
        rl_kind kind = rl_kind_at(call->arena, ref);
        if (kind == RL_LEAF || kind == RL_RECORD) {
            rl_leaf *leaf = rl_at(call->arena, ref);
            leaf->rows = leaf->laps = 0;
            leaf->bayes_lead = rl_flush(0.5f * leaf->bayes_lead);
            if (leaf->observers) {
                empty(call, rl_at(call->arena, leaf->observers));
            }
        }
    }
}

void rl_recount_row(rl_call *call, rl_ref node, uint16_t label, float weight)
{
    rl_leaf *leaf = rl_at(call->arena, node);
    if (leaf->rows == 0 && leaf->laps == 0) {
        rl_fill_lanes(rl_class_weights(leaf), rl_leaf_classes(leaf), 0.0f);
    }
    rl_sample sample;
    sample.observers = 0;
    float weight_until_try = leaf->weight_until_try;
    call->arena->pins[RL_PIN_NODE] = node;
    rl_leaf_learn(call, &sample, label, weight);
    rl_pinned_leaf(call)->weight_until_try = weight_until_try;
    call->arena->pins[RL_PIN_NODE] = 0;
}

void rl_recount_end(const rl_call *call)
{
    RL_EACH_BLOCK (call->arena, ref) {
        rl_class_row *row = rl_at(call->arena, ref);
        if (rl_kind_at(call->arena, ref) == RL_CLASS_ROW && row->weight == 0.0f) {
            rl_arena_replace(call->arena, ref, rl_detach(&row->next));
        }
    }
}
