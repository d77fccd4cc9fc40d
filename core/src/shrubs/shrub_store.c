#include "shrub_store.h"

bool rl_reserve_free(rl_call *call, uint32_t bytes)
{
    if (bytes > rl_limit(call->header) - call->arena->top) {
        rl_compact(call);
    }
    return rl_reserve(call, bytes);
}

/* Take a block below `end`, and hang it from `pending`. The holes have room if the top has not. */
static void *take_below(rl_call *call, rl_ref end, rl_kind kind, uint32_t links, uint32_t bytes)
{
    if (bytes > end - call->arena->top) {
        rl_compact(call);
    }
    rl_attach(call->arena, &call->header->pending, rl_take_reserved(call, kind, links, bytes));
    return rl_at(call->arena, call->header->pending);
}

static rl_window *take_window(rl_call *call, rl_ref end, uint32_t slots)
{
    uint16_t features = call->screen->features;
    rl_window *window = take_below(call, end, RL_WINDOW, 2, rl_window_bytes(slots, features));
    window->slots = (uint16_t)slots;
    window->features = features;
    call->header->window = (uint16_t)slots;
    return window;
}

static void add_workspace(rl_call *call, rl_ref end, uint32_t classes)
{
    uint32_t bytes = rl_workspace_bytes(call->header->window, call->screen->features, classes);
    ((rl_workspace *)take_below(call, end, RL_SCRATCH, 0, bytes))->classes = classes;
    rl_attach(call->arena, &rl_window_of(call)->workspace, rl_detach(&call->header->pending));
    rl_window_sort(rl_window_of(call), rl_orders(call));
}

static void move_window(rl_call *call, rl_ref end, uint32_t slots)
{
    rl_window *window = take_window(call, end, slots);
    rl_window_copy(window, rl_window_of(call));
    rl_attach(call->arena, &window->shrubs, rl_detach(&rl_window_of(call)->shrubs));
    rl_arena_replace(call->arena, call->header->root, rl_detach(&call->header->pending));
}

void rl_remove_shrub(const rl_call *call, rl_shrub *shrub)
{
    rl_arena_replace(call->arena, rl_ref_of(call->arena, shrub), rl_detach(&shrub->next));
}

static bool stays_lean(const rl_call *call, const rl_shrub *shrub)
{
    return shrub->lean || rl_is_crowded(call);
}

static bool has_trees_to_make_lean(const rl_call *call)
{
    bool any = false;
    RL_EACH_SHRUB (call, shrub, rl_window_of(call)->shrubs) {
        any |= !shrub->lean && rl_is_crowded(call);
    }
    return any;
}

/* A tree that is too large to be copied below `end` is lost. */
static void move_shrubs(rl_call *call, rl_ref end)
{
    rl_ref *pin = call->arena->pins;
    for (*pin = rl_window_of(call)->shrubs; *pin;) {
        rl_shrub *old = rl_shrub_at(call, *pin);
        uint32_t bytes = rl_shrub_bytes(call->header->window, old->twigs, stays_lean(call, old));
        if (bytes > end - rl_arena_live_bytes(call->arena)) {
            *pin = old->next;
            rl_remove_shrub(call, old);
            continue;
        }
        rl_shrub *copy = take_below(call, end, RL_SHRUB, 1, bytes);
        old = rl_shrub_at(call, *pin);
        rl_shrub_copy(copy, old, rl_window_of(call), stays_lean(call, old));
        rl_attach(call->arena, &copy->next, rl_detach(&old->next));
        rl_arena_replace(call->arena, *pin, rl_detach(&call->header->pending));
        *pin = copy->next;
    }
}

uint32_t rl_resizing_bytes(const rl_call *call, uint32_t slots, uint32_t classes, bool lossless)
{
    uint64_t after = rl_window_and_workspace_bytes(slots, call->screen->features, classes);
    uint32_t before = rl_arena_tree_bytes(call->arena, call->header->root), largest = 0;
    RL_EACH_SHRUB (call, shrub, rl_window_of(call)->shrubs) {
        uint32_t bytes = rl_shrub_bytes(slots, shrub->twigs, stays_lean(call, shrub));
        after += bytes;
        largest = rl_greater(largest, bytes);
    }
    uint64_t added = (after > before ? after - before : 0u) + (lossless ? largest : 0u);
    return added > UINT32_MAX ? UINT32_MAX : (uint32_t)added;
}

/* The workspace goes first, and the other blocks are copied in the room that this leaves. */
void rl_shrubs_resize(rl_call *call, uint32_t slots, uint32_t classes, uint32_t reserved)
{
    rl_ref end = call->arena->top + reserved;
    rl_arena_free(call->arena, &rl_window_of(call)->workspace);
    /* Copying a tree takes it through the whole window, which a new class has no need of. */
    if (slots != call->header->window || has_trees_to_make_lean(call)) {
        move_window(call, end, slots);
        move_shrubs(call, end);
    }
    rl_compact(call);
    add_workspace(call, end, classes);
}

void rl_shrubs_build(rl_call *call, uint32_t slots, uint32_t classes)
{
    take_window(call, rl_limit(call->header), slots);
    rl_attach(call->arena, &call->header->root, rl_detach(&call->header->pending));
    add_workspace(call, rl_limit(call->header), classes);
}

void rl_shrubs_sweep(const rl_call *call)
{
    for (rl_ref *link = &rl_window_of(call)->shrubs; *link;) {
        rl_shrub *shrub = rl_shrub_at(call, *link);
        if (shrub->weight == 0.0f) {
            rl_remove_shrub(call, shrub);
        } else {
            link = &shrub->next;
        }
    }
}

void rl_plant_reserved(const rl_call *call)
{
    rl_ref ref = rl_take_reserved(call, RL_SHRUB, 1, rl_new_shrub_bytes(call));
    rl_shrub *shrub = rl_shrub_at(call, ref);
    rl_shrub_clone(shrub, rl_shrub_at(call, rl_new_shrub(call)));
    rl_attach(call->arena, &shrub->next, rl_window_of(call)->shrubs);
    rl_attach(call->arena, &rl_window_of(call)->shrubs, ref);
}

void rl_shrubs_plant(rl_call *call)
{
    if (rl_new_shrub_bytes(call) <= rl_free_bytes(call) &&
        rl_reserve_free(call, rl_new_shrub_bytes(call))) {
        rl_plant_reserved(call);
    }
}

bool rl_window_and_workspace_are_valid(const rl_call *call)
{
    const rl_header *header = call->header;
    uint32_t slots = header->window, features = call->screen->features;
    if (!header->root) {
        return false;
    }
    const rl_window *window = rl_window_of(call);
    if (rl_block_kind(&window->block) != RL_WINDOW ||
        !rl_has_shape(&window->block, rl_window_bytes(slots, features), 2) ||
        window->slots != slots || window->features != features || !window->workspace) {
        return false;
    }
    const rl_workspace *workspace = rl_workspace_of(call);
    return rl_block_kind(&workspace->block) == RL_SCRATCH &&
           rl_block_bytes(&workspace->block) >= sizeof *workspace &&
           workspace->classes <= header->classes &&
           rl_has_shape(&workspace->block, rl_workspace_bytes(slots, features, workspace->classes),
                        0) &&
           rl_is_zero(rl_at(call->arena, rl_new_shrub(call)), rl_workspace_zero_bytes(call));
}
