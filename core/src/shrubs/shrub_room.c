#include "shrub_room.h"

#include "shrub_fit.h"
#include "shrub_weights.h"

void rl_shrubs_init(rl_call *call)
{
    uint32_t slots = rl_wanted_slots(call), classes = call->header->classes;
    if (rl_reserve(call, rl_window_and_workspace_bytes(slots, call->screen->features, classes))) {
        rl_shrubs_build(call, slots, classes);
        rl_settle_plan(call);
    }
}

void rl_shrubs_replan(rl_call *call)
{
    rl_plan_of(call)->crowded = 0;
    uint32_t classes = rl_workspace_of(call)->classes, before = call->header->window;
    for (uint32_t slots = rl_wanted_slots(call); slots != before;) {
        uint32_t bytes = rl_resizing_bytes(call, slots, classes, true);
        if (bytes <= rl_free_bytes(call)) {
            if (rl_reserve_free(call, bytes)) {
                rl_shrubs_resize(call, slots, classes, bytes);
            }
            break;
        }
        slots = slots > before ? slots - 1u : before;
    }
    rl_settle_plan(call);
}

static bool admit_classes(rl_call *call)
{
    uint32_t classes = call->header->classes;
    /* After shedding, the window is another, and so is the growth. */
    for (;;) {
        uint32_t slots = call->header->window;
        slots = rl_is_crowded(call) ? rl_lesser(slots, rl_wanted_slots(call)) : slots;
        uint32_t bytes = rl_resizing_bytes(call, slots, classes, false);
        if (bytes <= rl_free_bytes(call)) {
            if (!rl_reserve_free(call, bytes)) {
                return false;
            }
            rl_shrubs_resize(call, slots, classes, bytes);
            if (rl_is_crowded(call)) {
                rl_settle_plan(call);
            }
            return true;
        }
        if (!rl_reserve(call, bytes)) {
            return false;
        }
    }
}

bool rl_shrubs_prepare(rl_call *call)
{
    if (rl_plan_of(call)->budget != call->header->budget) {
        rl_shrubs_replan(call);
    }
    return rl_workspace_of(call)->classes == call->header->classes || admit_classes(call);
}

/* The last tree gives way to a stump, so that the model still predicts. */
static void cut_back(rl_call *call, rl_ref end)
{
    const rl_shrub *last = rl_shrub_at(call, rl_window_of(call)->shrubs);
    uint32_t twigs = rl_least_twigs(call->header->window, rl_workspace_of(call)->classes);
    if ((last && last->lean && last->twigs <= twigs) || rl_window_of(call)->rows == 0) {
        return;
    }
    rl_arena_free(call->arena, &rl_window_of(call)->shrubs);
    rl_compact(call);
    rl_shrub_fit(call, twigs, true);
    rl_shrub_at(call, rl_new_shrub(call))->weight = 1.0f;
    if (rl_new_shrub_bytes(call) <= end - call->arena->top) {
        rl_plant_reserved(call);
    }
    rl_workspace_clear(call);
}

static bool is_over(const rl_call *call, uint32_t target)
{
    return rl_arena_live_bytes(call->arena) > target;
}

static void drop_lightest(const rl_call *call, uint32_t target)
{
    const rl_ref *first = &rl_window_of(call)->shrubs;
    while (is_over(call, target) && *first && rl_shrub_at(call, *first)->next) {
        rl_remove_shrub(call, rl_lightest_shrub(call, *first));
    }
    rl_shrubs_project(call, *first);
    rl_shrubs_sweep(call);
}

void rl_shrubs_shed(rl_call *call, uint32_t bytes)
{
    rl_ref end = call->arena->top;
    uint32_t target = rl_arena_live_bytes(call->arena) - bytes;
    uint32_t classes = rl_workspace_of(call)->classes,
             least = rl_least_slots(&call->header->options);
    rl_plan_of(call)->crowded = call->header->on_full == RILLET_ADAPT;
    for (uint32_t slots = rl_lesser(call->header->window, rl_wanted_slots(call));;) {
        rl_shrubs_resize(call, slots, classes, 0);
        drop_lightest(call, target);
        if (is_over(call, target) || !rl_window_of(call)->shrubs) {
            cut_back(call, end);
        }
        if (!is_over(call, target) || slots == least) {
            break;
        }
        slots = rl_greater(slots * 3u / 4u, least);
    }
    rl_settle_plan(call);
}
