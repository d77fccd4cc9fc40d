#include "budget.h"

/* Shedding frees, and compaction waits for, this fraction of the image. That
 * spreads their linear cost over many rows. */
#define SLACK_DIVISOR 16u

void rl_note_peak(rl_header *header)
{
    if (rl_used_bytes(header) > header->peak_bytes) {
        header->peak_bytes = rl_used_bytes(header);
    }
}

void rl_record_event(rl_header *header, rillet_event_kind kind, uint32_t wanted, uint32_t freed)
{
    uint64_t row = rl_count_value(header->rows_learned) + (kind != RILLET_EVENT_SHRINK);
    if (!rl_has_run_full(header)) {
        header->exhausted_at_row.low = row ? (uint32_t)row : 1u;
        header->exhausted_at_row.high = (uint32_t)(row >> 32);
    }
    rl_event *event = &header->events[header->event_count++ % RL_EVENTS_KEPT];
    event->row_low = (uint32_t)row;
    event->row_high = (uint16_t)(row >> 32);
    event->kind = (uint16_t)kind;
    event->bytes_wanted = wanted;
    event->bytes_freed = freed;
    if (header->events_kept < RL_EVENTS_KEPT) {
        header->events_kept++;
    }
}

void rl_compact(rl_call *call)
{
    rl_arena_compact(call->arena);
    call->moves++;
    rl_call_refresh(call);
}

uint32_t rl_shed_to(rl_call *call, uint32_t target)
{
    uint32_t live = rl_arena_live_bytes(call->arena);
    if (live > target) {
        call->model->learner->shed(call, live - target);
    }
    rl_compact(call);
    return live - call->arena->top;
}

bool rl_may_shed(rl_call *call, uint32_t wanted)
{
    rl_header *header = call->header;
    if (header->budget == RILLET_UNBOUNDED) {
        call->failure = RILLET_AT_LIMIT;
        return false;
    }
    if (header->on_full == RILLET_FREEZE) {
        header->frozen = 1;
        rl_record_event(call->header, RILLET_EVENT_FREEZE, wanted, 0);
        return false;
    }
    return true;
}

static bool make_room(rl_call *call, uint32_t bytes)
{
    if (!rl_may_shed(call, bytes)) {
        return false;
    }
    uint32_t budget = call->header->budget;
    uint32_t wanted = bytes + budget / SLACK_DIVISOR;
    uint32_t freed = rl_shed_to(call, budget > wanted ? budget - wanted : 0u);
    bool fits = bytes <= budget - call->arena->top;
    rl_record_event(call->header, fits ? RILLET_EVENT_SHED : RILLET_EVENT_DENIED, bytes, freed);
    return fits;
}

bool rl_ensure_capacity(rillet_model *model, uint32_t bytes)
{
    return bytes <= model->capacity || (model->enlarge && model->enlarge(model, bytes));
}

bool rl_ensure_bytes(rl_call *call, uint32_t bytes)
{
    if (bytes <= call->model->capacity) {
        return true;
    }
    if (!rl_ensure_capacity(call->model, bytes)) {
        call->failure = RILLET_NO_MEMORY;
        return false;
    }
    call->moves++;
    rl_call_refresh(call);
    return true;
}

static bool has_stopped(const rl_call *call)
{
    return call->header->frozen || call->failure != RILLET_OK;
}

bool rl_reserve(rl_call *call, uint32_t bytes)
{
    if (has_stopped(call)) {
        return false;
    }
    if (call->arena->hole_bytes > call->arena->top / SLACK_DIVISOR) {
        rl_compact(call);
    }
    return (bytes <= rl_limit(call->header) - call->arena->top || make_room(call, bytes)) &&
           rl_ensure_bytes(call, call->arena->top + bytes);
}

rl_ref rl_take_reserved(const rl_call *call, rl_kind kind, uint32_t links, uint32_t bytes)
{
    bytes = rl_round_to_grain(bytes);
    rl_ref ref = rl_arena_append(call->arena, bytes);
    rl_note_peak(call->header);
    rl_arena_shape(call->arena, ref, bytes, kind, links);
    return ref;
}

rl_ref rl_take(rl_call *call, rl_kind kind, uint32_t links, uint32_t bytes)
{
    bytes = rl_round_to_grain(bytes);
    bool mostly_holes = call->arena->hole_bytes > call->arena->top / 2u;
    rl_ref ref = mostly_holes || has_stopped(call) ? 0u : rl_arena_reuse(call->arena, bytes);
    if (ref) {
        rl_arena_shape(call->arena, ref, bytes, kind, links);
        return ref;
    }
    return rl_reserve(call, bytes) ? rl_take_reserved(call, kind, links, bytes) : 0u;
}

bool rl_widen_scratch(rl_call *call, uint16_t classes)
{
    uint32_t bytes = rl_class_scratch_bytes(classes);
    if (bytes > rl_class_scratch_bytes(call->header->classes)) {
        rl_ref scratch = rl_take(call, RL_SCRATCH, 0, bytes);
        if (!scratch) {
            return false;
        }
        rl_arena_replace(call->arena, call->header->class_scratch, scratch);
    }
    return true;
}

uint32_t rillet_least_budget(const rillet_model *model)
{
    return rl_is_started(model) ? ((const rl_header *)model->buffer)->minimum_bytes : 0u;
}

rillet_status rillet_set_budget(rillet_model *model, uint32_t budget)
{
    if (!rl_is_started(model) || (budget > RILLET_MAX_BUDGET && budget != RILLET_UNBOUNDED)) {
        return RILLET_BAD_ARGUMENT;
    }
    if (budget < rillet_least_budget(model)) {
        return RILLET_BUDGET_TOO_SMALL;
    }
    if (budget > model->capacity && !model->enlarge) {
        return RILLET_NO_MEMORY;
    }
    rl_call call;
    rl_call_begin(&call, model);
    rl_header *header = call.header;
    bool raised = budget > header->budget;
    header->budget = budget;
    if (header->arena.top > budget) {
        uint32_t excess = header->arena.top - budget;
        uint32_t freed = rl_shed_to(&call, budget);
        if (freed) {
            bool has_room = model->learner->divide && !rl_has_run_full(header);
            rl_record_event(header, RILLET_EVENT_SHRINK, excess, freed);
            if (has_room) {
                header->exhausted_at_row.low = header->exhausted_at_row.high = 0;
            }
        }
    }
    if (header->peak_bytes > budget) {
        header->peak_bytes = rl_used_bytes(header);
    }
    if (raised && !header->frozen && model->learner->rebudget) {
        model->learner->rebudget(&call);
    }
    rl_clear_scratch(&call);
    return call.failure;
}
