#include "layout.h"

#include "../model/budget.h"
#include "grove.h"
#include "metric.h"
#include "store.h"

typedef struct {
    uint32_t rows, row_bytes;
} extent;

static void set(extent *table, uint32_t rows, uint32_t row_bytes)
{
    table->rows = rows;
    table->row_bytes = row_bytes;
}

static void measure(extent *tables, const rl_braid_plan *plan, const rl_shape *shape)
{
    uint32_t features = shape->features, classes = rl_greater(plan->classes, 2u),
             logits = rl_logits(classes);
    uint32_t experts = 2u + (plan->store > 0) + (plan->linear > 0);
    for (size_t g = 0; g < RL_GROVES; g++) {
        const rl_grove_plan *grove = &plan->groves[g];
        experts += grove->trees > 0;
        set(&tables[RL_GROVE_TABLE + g], grove->trees > 0,
            (uint32_t)(sizeof(rl_braid_grove) + grove->trees * sizeof(rl_standing)));
        set(&tables[RL_NODE_TABLE + g], grove->trees,
            grove->nodes * (uint32_t)sizeof(rl_grove_node));
        set(&tables[RL_ORDER_TABLE + g], 1, grove->rows * (uint32_t)2);
    }
    set(&tables[RL_HEAD_TABLE], 1,
        rl_class_scratch_bytes(plan->classes) + (uint32_t)sizeof(rl_block));
    set(&tables[RL_OPINIONS_TABLE], 1, experts * classes);
    set(&tables[RL_PRIOR_TABLE], 1, 2u * classes);
    for (size_t span = 0; span < RL_SPANS; span++) {
        set(&tables[RL_RECENT_METRIC_TABLE + span], rl_has_metric(plan, span),
            features * (uint32_t)RL_METRIC_BYTES);
    }
    set(&tables[RL_SCORES_TABLE], plan->store > 0,
        rl_pad_to_lanes(classes) * (uint32_t)sizeof(float));
    set(&tables[RL_MEMORY_TABLE], plan->store > 0,
        (uint32_t)sizeof(rl_memory) + classes * (uint32_t)sizeof(rl_class_record));
    set(&tables[RL_QUANTILE_TABLE], features, plan->quantiles * (uint32_t)sizeof(float));
    set(&tables[RL_LEVEL_TABLE], features, plan->quantiles);
    set(&tables[RL_STORE_TABLE], features + rl_label_columns(classes), plan->store);
    set(&tables[RL_COUNT_TABLE], 1, plan->store);
    set(&tables[RL_LINEAR_TABLE], plan->linear ? features + 1u : 0u, 2u * logits);
    set(&tables[RL_KNOTS_TABLE], plan->knots * (features - shape->nominal_features),
        2u * (logits + 1u));
    set(&tables[RL_CATEGORY_TABLE], plan->category_rows, 2u * (logits + 1u));
    set(&tables[RL_WINDOW_TABLE], features + rl_label_columns(classes), plan->window);
    set(&tables[RL_WORKSPACE_TABLE], plan->sample > 0,
        rl_fit_workspace_bytes(plan->sample, classes));
}

static uint32_t bytes_of(const extent *table)
{
    return (table->rows * table->row_bytes + 3u) & ~(uint32_t)3;
}

static uint32_t total_bytes(const extent *tables)
{
    uint32_t bytes = 0;
    for (size_t t = 0; t < RL_TABLES; t++) {
        bytes =
            rl_lesser(bytes + rl_lesser(bytes_of(&tables[t]), RL_LARGEST_BLOCK), RL_LARGEST_BLOCK);
    }
    return bytes;
}

uint32_t rl_plan_bytes(const rl_braid_plan *plan, const rl_shape *shape)
{
    extent tables[RL_TABLES];
    measure(tables, plan, shape);
    return rl_round_to_grain(total_bytes(tables));
}

void rl_braid_open(rl_braid *braid, const rl_call *call)
{
    braid->call = call;
    braid->state = rl_state(call);
    braid->plan = &braid->state->plan;
    braid->frames = rl_code_frames(call->screen);
    braid->codes = (uint8_t *)call->row;
    braid->features = call->screen->features;
    braid->classes = braid->plan->classes;
    braid->logits = (size_t)rl_logits(braid->plan->classes);
    braid->label = 0;
    braid->weight = 0.0f;
    braid->variety = 1.0f;
    braid->usual_weight = braid->state->usual_weight;
    braid->continuity = 0.0f;
    braid->admitted = braid->replays = false;
    braid->heard_count = 0;

    rl_shape shape;
    rl_current_shape(call, &shape);
    extent tables[RL_TABLES];
    measure(tables, braid->plan, &shape);
    rl_ref at = call->arena->start;
    for (size_t t = 0; t < RL_TABLES; at += bytes_of(&tables[t++])) {
        braid->tables[t] = rl_at(call->arena, at);
    }
}

/* Drop what the new plan has no room for, and move the rest to the start of the heap. */
static void pack(uint8_t *heap, extent *tables, const extent *wanted)
{
    const uint8_t *from = heap;
    for (size_t t = 0; t < RL_TABLES; t++) {
        uint32_t old_bytes = bytes_of(&tables[t]), old_width = tables[t].row_bytes;
        set(&tables[t], rl_lesser(tables[t].rows, wanted[t].rows),
            rl_lesser(old_width, wanted[t].row_bytes));
        size_t width = (size_t)tables[t].row_bytes;
        for (size_t row = 0; row < tables[t].rows; row++) {
            const uint8_t *old = from + row * (size_t)old_width;
            for (size_t i = 0; old != heap + row * width && i < width; i++) {
                heap[row * width + i] = old[i];
            }
        }
        from += old_bytes;
        heap += bytes_of(&tables[t]);
    }
}

/* From the end backwards, so that nothing is overwritten before it has moved. */
static void unpack(uint8_t *heap, const extent *tables, const extent *wanted)
{
    const uint8_t *from = heap + total_bytes(tables);
    uint8_t *end = heap + total_bytes(wanted);
    for (size_t t = RL_TABLES; t-- > 0;) {
        from -= bytes_of(&tables[t]);
        uint8_t *table = end - bytes_of(&wanted[t]);
        size_t width = (size_t)tables[t].row_bytes;
        for (size_t row = (size_t)tables[t].rows; row-- > 0;) {
            uint8_t *to = table + row * (size_t)wanted[t].row_bytes;
            while (end > to + width) {
                *--end = 0;
            }
            for (size_t i = width; to != from + row * width && i-- > 0;) {
                to[i] = from[row * width + i];
            }
            end = to;
        }
        while (end > table) {
            *--end = 0;
        }
    }
}

static void shape_blocks(rl_call *call, uint32_t bytes)
{
    rl_arena *arena = call->arena;
    const rl_braid_state *state = rl_state(call);
    uint32_t scratch_bytes = rl_class_scratch_bytes(state->plan.classes);
    rl_block_shape(rl_at(arena, arena->start), scratch_bytes, RL_SCRATCH, 0);
    rl_block_shape(rl_at(arena, arena->start + scratch_bytes), bytes - scratch_bytes, RL_BRAID, 0);
    rl_attach(arena, &call->header->root, arena->start + scratch_bytes);
    arena->top = arena->start + bytes;
    rl_note_peak(call->header);
}

void rl_braid_lay_out(rl_call *call, const rl_braid_plan *plan)
{
    rl_braid_state *state = rl_state(call);
    rl_shape shape;
    rl_current_shape(call, &shape);
    extent tables[RL_TABLES], wanted[RL_TABLES];
    measure(tables, &state->plan, &shape);
    measure(wanted, plan, &shape);
    /* The tables' block starts after the scratch, which may grow over it. */
    if (call->header->root) {
        rl_zero(rl_at(call->arena, call->header->root), sizeof(rl_block));
    } else {
        rl_zero(tables, sizeof tables);
        set(&tables[RL_HEAD_TABLE], 1, sizeof(rl_block));
    }

    uint8_t *heap = rl_at(call->arena, call->arena->start);
    pack(heap, tables, wanted);
    unpack(heap, tables, wanted);
    uint32_t filled = total_bytes(wanted), bytes = rl_round_to_grain(filled);
    rl_zero(heap + filled, rl_greater(bytes, call->arena->top - call->arena->start) - filled);
    for (size_t i = 0; i < sizeof *plan; i++) {
        ((uint8_t *)&state->plan)[i] = ((const uint8_t *)plan)[i];
    }
    shape_blocks(call, bytes);
}
