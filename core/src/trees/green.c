/* The green tree (Garcia-Martin et al. 2021): a leaf's share of the traffic decides whether it
 * splits eagerly, by Hoeffding's rule or not at all. */
#include "decay.h"
#include "single.h"
#include "split_rules.h"

/* A resting leaf wakes when its recent traffic is this many times what counts as idle, or half
 * the mean, and a few visits more, which chance would not bring. */
#define WAKING_MARGIN 4.0f
#define WAKING_VISITS 2.0f

typedef struct {
    rl_tree_state shared;
    uint32_t tests; /* Exact after each round of decay. */
} state;

static float count_leaves(const rl_call *call)
{
    return (float)((const state *)rl_state(call))->tests + 1.0f;
}

/* The rows that an active leaf has had, over those of the average leaf in the same time. */
static float activity(const rl_call *call, const rl_leaf *leaf)
{
    const rl_observers *observers = rl_at(call->arena, leaf->observers);
    uint32_t rows = 0, since = call->header->rows_learned.low - observers->born;
    RL_EACH_CLASS_ROW (call, observers, row) {
        rows += row->rows;
    }
    /* Later, the counts may have been halved. */
    return rows < RL_AGEING_ROWS ? (float)rows * count_leaves(call) / ((float)since + 1.0f) : 1.0f;
}

static bool split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    bool busy = activity(call, leaf) > call->header->options.busy_activity;
    bool splits = busy ? rl_eager_rule(call, leaf, test) : rl_hoeffding_rule(call, leaf, test);
    ((state *)rl_state(call))->tests += splits;
    return splits;
}

/* Count the tests again, as shedding removes some. Returns the leaves' mean recent visits. */
static float take_census(const rl_call *call)
{
    uint32_t tests = 0;
    float visits = 0.0f;
    RL_EACH_BLOCK (call->arena, ref) {
        tests += rl_is_split(call, ref);
        if (rl_kind_at(call->arena, ref) == RL_LEAF) {
            visits += ((const rl_leaf *)rl_at(call->arena, ref))->visits;
        }
    }
    ((state *)rl_state(call))->tests = tests;
    return visits / count_leaves(call);
}

static void rest_and_wake(const rl_call *call)
{
    float idle = call->header->options.idle_activity;
    float waking_visits = take_census(call) * rl_min(WAKING_MARGIN * idle, 0.5f) + WAKING_VISITS;
    RL_EACH_BLOCK (call->arena, ref) {
        if (rl_kind_at(call->arena, ref) != RL_LEAF) {
            continue;
        }
        rl_leaf *leaf = rl_at(call->arena, ref);
        if (leaf->visits > waking_visits) {
            leaf->weight_until_try = leaf->observers ? leaf->weight_until_try : 0.0f;
        } else if (leaf->observers && activity(call, leaf) < idle) {
            rl_arena_free(call->arena, &leaf->observers);
            leaf->weight_until_try = RL_RESTING;
        }
    }
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_single_learn(call, target, weight);
    if (rl_has_just_decayed(call)) {
        rest_and_wake(call);
    }
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    bool valid = options->idle_activity >= 0.0f && options->idle_activity <= 1.0f &&
                 options->busy_activity >= 1.0f;
    return valid ? rl_single_minimum(options, shape) : 0u;
}

static const rl_tree_rules RULES = {.split = split_rule};

const rillet_learner rillet_green_hoeffding_tree = {
    .minimum = minimum,
    .init = rl_single_init,
    .learn = learn,
    .validate = rl_single_validate,
    .further_option_bytes = RL_FURTHER_OPTIONS_UP_TO(busy_activity),
    RL_SINGLE_TREE(11, 1, state, RULES),
};
