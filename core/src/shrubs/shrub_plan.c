#include "shrub_plan.h"

/* CapyMOA's defaults. */
#define USUAL_TREES 32u
#define UNBOUNDED_SLOTS 32u

/* The time for a row grows with the window, so the budget chooses no more than this. */
#define MOST_CHOSEN_SLOTS 256u
#define LEAST_CHOSEN_SLOTS 2u

/* More trees than usual gain little, so only a large budget has them. */
#define BYTES_PER_EXTRA_TREE 4096u
#define MOST_CHOSEN_TREES 100u
#define LEAST_CHOSEN_TREES 2u

/* The eighths of the heap that a chosen window leaves for trees, at first and when crowded. */
#define TREE_EIGHTHS 2u
#define CROWDED_TREE_EIGHTHS 5u

/* Trees fitted to fewer rows are too weak to be worth more of them. */
#define USEFUL_SLOTS 28u

/* When crowded, the window times the rows from one tree to the next: a short window
 * needs its trees further apart. None is so far that a row is in no tree. */
#define SPACED_ROWS 1024u

/* When crowded, a tree is cut short so that this many fit, or all that were asked for. */
#define FEWEST_SHARERS 8u

/* With more values than this in a window, its sizes could overflow. */
#define MOST_VALUES (RL_LARGEST_BLOCK / 4u)

uint32_t rl_least_twigs(uint32_t slots, uint32_t classes)
{
    return 1u + rl_lesser(2u * rl_greater(classes, 2u), slots);
}

static uint32_t stump_bytes(uint32_t slots, uint32_t classes)
{
    return rl_shrub_bytes(slots, rl_least_twigs(slots, classes), true);
}

uint32_t rl_least_slots(const rillet_options *options)
{
    return options->window ? options->window : LEAST_CHOSEN_SLOTS;
}

static uint32_t least_trees(const rillet_options *options)
{
    return options->n_trees ? options->n_trees : LEAST_CHOSEN_TREES;
}

uint32_t rl_window_and_workspace_bytes(uint32_t slots, uint32_t features, uint32_t classes)
{
    return rl_window_bytes(slots, features) + rl_workspace_bytes(slots, features, classes);
}

uint64_t rl_shrubs_minimum(const rillet_options *options, const rl_shape *shape)
{
    uint32_t slots = rl_least_slots(options), classes = shape->classes;
    /* A new class takes its scratch before it frees the old. */
    uint64_t rest = rl_class_scratch_bytes(shape->classes) +
                    (uint64_t)least_trees(options) * stump_bytes(slots, classes);
    bool too_large = slots * shape->features > MOST_VALUES ||
                     rl_workspace_bytes(slots, shape->features, classes) > RL_LARGEST_BLOCK;
    return rest + (too_large ? RILLET_MAX_BUDGET
                             : rl_window_and_workspace_bytes(slots, shape->features, classes));
}

/* What the budget leaves for trees beside a window of this size. */
static uint32_t room_for_trees(const rl_call *call, uint32_t slots)
{
    const rl_header *header = call->header;
    uint32_t taken = header->arena.start + rl_class_scratch_bytes(header->classes) +
                     rl_window_and_workspace_bytes(slots, call->screen->features, header->classes);
    return rl_limit(header) - rl_lesser(taken, rl_limit(header));
}

static uint32_t slots_that_leave(const rl_call *call, uint32_t eighths)
{
    const rl_header *header = call->header;
    uint32_t share = (header->budget - header->arena.start) / 8u * eighths;
    uint32_t slots = MOST_CHOSEN_SLOTS;
    for (; slots > LEAST_CHOSEN_SLOTS; slots--) {
        uint32_t stumps = least_trees(&header->options) * stump_bytes(slots, header->classes);
        if (room_for_trees(call, slots) >= rl_greater(share, stumps)) {
            break;
        }
    }
    return slots;
}

uint32_t rl_wanted_slots(const rl_call *call)
{
    const rl_header *header = call->header;
    if (header->options.window || header->budget == RILLET_UNBOUNDED) {
        return header->options.window ? header->options.window : UNBOUNDED_SLOTS;
    }
    uint32_t slots = slots_that_leave(call, TREE_EIGHTHS);
    if (rl_is_crowded(call)) {
        slots = rl_lesser(slots,
                          rl_greater(slots_that_leave(call, CROWDED_TREE_EIGHTHS), USEFUL_SLOTS));
    }
    return slots;
}

/* No more than could fit as stumps. Their real sizes decide how many do. */
static uint32_t wanted_trees(const rl_call *call)
{
    const rl_header *header = call->header;
    if (header->options.n_trees || header->budget == RILLET_UNBOUNDED) {
        return header->options.n_trees ? header->options.n_trees : USUAL_TREES;
    }
    uint32_t fitting = rl_shrubs_allowance(call) / stump_bytes(header->window, header->classes);
    uint32_t useful = rl_greater(header->budget / BYTES_PER_EXTRA_TREE, USUAL_TREES);
    return rl_greater(rl_lesser(rl_lesser(useful, fitting), MOST_CHOSEN_TREES), LEAST_CHOSEN_TREES);
}

void rl_settle_plan(const rl_call *call)
{
    call->header->trees = (uint16_t)wanted_trees(call);
    rl_plan_of(call)->budget = call->header->budget;
}

uint32_t rl_shrubs_allowance(const rl_call *call)
{
    return room_for_trees(call, call->header->window);
}

uint32_t rl_shrubs_most_twigs(const rl_call *call)
{
    const rl_header *header = call->header;
    uint32_t slots = header->window;
    if (!rl_is_crowded(call)) {
        return rl_most_twigs(slots);
    }
    uint32_t sharers = header->options.n_trees ? header->options.n_trees : FEWEST_SHARERS;
    uint32_t share = rl_shrubs_allowance(call) / sharers, head = rl_shrub_bytes(slots, 0, true);
    uint32_t twigs = (share - rl_lesser(share, head)) / (uint32_t)sizeof(rl_twig);
    return rl_greater(twigs, rl_least_twigs(slots, header->classes));
}

static uint32_t rows_between_shrubs(const rl_call *call)
{
    uint32_t slots = call->header->window;
    return rl_is_crowded(call) ? rl_lesser(slots, rl_greater(SPACED_ROWS / slots, 1u)) : 1u;
}

bool rl_shrub_is_due(const rl_call *call)
{
    return !rl_window_of(call)->shrubs ||
           call->header->rows_learned.low % rows_between_shrubs(call) == 0;
}

bool rl_is_first_shrub_of_window(const rl_call *call)
{
    return call->header->rows_learned.low % call->header->window < rows_between_shrubs(call);
}

bool rl_plan_is_valid(const rl_call *call)
{
    const rl_header *header = call->header;
    const rillet_options *options = &header->options;
    return rl_plan_of(call)->crowded <= (header->on_full == RILLET_ADAPT) &&
           header->window >= rl_least_slots(options) &&
           header->window <= (options->window ? options->window : MOST_CHOSEN_SLOTS) &&
           header->trees >= least_trees(options) &&
           header->trees <= (options->n_trees ? options->n_trees : MOST_CHOSEN_TREES);
}
