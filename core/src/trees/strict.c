/* The strict tree (da Costa, de Carvalho and Barbon 2018): Hoeffding's rule, with a veto on
 * splits that promise less than the earlier ones did. */
#include "../numeric/vector.h"
#include "leaf.h"
#include "single.h"
#include "split_rules.h"

/* Past this count, a float would no longer follow new values. */
#define MOST_COUNTED 0x1p16f

/* In bits. A gain is greater only if a stored leaf's counts disagree with its weight. */
#define MOST_GAIN 0x1p8f

typedef struct {
    float mean, variance;
} moments;

/* Of all the occasions on which Hoeffding's rule passed. */
typedef struct {
    rl_tree_state shared;
    float count;
    moments entropy, gain;
    float mean_rows; /* Not weight, as one heavy row would then hold back all leaves for good. */
} state;

/* `count` includes this value. */
static void note(moments *of, float value, float count)
{
    float gap = rl_flush(value - of->mean), step = gap / count;
    of->mean = rl_flush(of->mean + step);
    of->variance = rl_flush((1.0f - 1.0f / count) * (of->variance + step * gap));
}

/* Whether the value is more than a deviation below the mean. */
static bool is_low(const moments *among, float value)
{
    float gap = rl_flush(value - among->mean);
    return gap < 0.0f && gap * gap > among->variance;
}

static bool is_high(const moments *among, float value)
{
    float gap = rl_flush(value - among->mean);
    return gap >= 0.0f && gap * gap >= among->variance;
}

static bool is_purer_than_most_leaves(const rl_call *call, float entropy)
{
    moments leaves = {0.0f, 0.0f};
    float count = 0.0f;
    RL_EACH_BLOCK (call->arena, ref) {
        if (rl_kind_at(call->arena, ref) == RL_LEAF) {
            count = rl_min(count + 1.0f, MOST_COUNTED);
            note(&leaves, rl_leaf_entropy(rl_at(call->arena, ref)), count);
        }
    }
    return is_low(&leaves, entropy);
}

static bool split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    if (!rl_hoeffding_rule(call, leaf, test)) {
        return false;
    }
    state *past = rl_state(call);
    float entropy = rl_leaf_entropy(leaf);
    float rows = (float)((uint32_t)leaf->laps << 16 | leaf->rows);
    bool excused = call->header->options.variant == 2u &&
                   (is_high(&past->entropy, entropy) || is_high(&past->gain, test->gain));
    /* A full tree loses leaves. If their heirs had to be as old as all before them, they would
     * split less and less, until one leaf was left. */
    bool old_enough = rows >= past->mean_rows || rl_has_run_full(call->header);
    bool splits =
        excused || (old_enough && !is_low(&past->gain, test->gain) &&
                    !is_low(&past->entropy, entropy) && !is_purer_than_most_leaves(call, entropy));
    past->count = rl_min(past->count + 1.0f, MOST_COUNTED);
    note(&past->entropy, entropy, past->count);
    note(&past->gain, rl_min(test->gain, MOST_GAIN), past->count);
    past->mean_rows += rl_flush((rows - past->mean_rows) / past->count);
    return splits;
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    bool valid = options->variant == 1u || options->variant == 2u;
    return valid ? rl_single_minimum(options, shape) : 0u;
}

static bool are_valid(const moments *of)
{
    return rl_all_within(&of->mean, 1, -MOST_COUNTED, MOST_COUNTED) &&
           rl_are_weights(&of->variance, 1);
}

static bool validate(const rl_call *call)
{
    const state *past = rl_state(call);
    return rl_single_validate(call) && are_valid(&past->entropy) && are_valid(&past->gain) &&
           rl_are_weights(&past->count, 1) && rl_are_weights(&past->mean_rows, 1);
}

static const rl_tree_rules RULES = {.split = split_rule};

const rillet_learner rillet_strict_hoeffding_tree = {
    .minimum = minimum,
    .init = rl_single_init,
    .learn = rl_single_learn,
    .validate = validate,
    .further_option_bytes = RL_FURTHER_OPTIONS_UP_TO(variant),
    RL_SINGLE_TREE(10, 1, state, RULES),
};
