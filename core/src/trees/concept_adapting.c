/* CVFDT (Hulten, Spencer and Domingos 2001): a tree whose statistics are those of a sliding
 * window. A test that they no longer favour is put on trial against a rival subtree. */
#include "../model/budget.h"
#include "../numeric/vector.h"
#include "recount.h"
#include "review.h"
#include "revising.h"
#include "single.h"
#include "sliding.h"
#include "split_rules.h"
#include "surgery.h"
#include "tree.h"

/* Trials are scored in this last share of each period, and judged once they have had the rows. */
#define SCORED_SHARE 0.1f
#define LEAST_SCORED_ROWS 30.0f

/* A rival that is behind may go on, unless it falls this much further behind than it once was. */
#define RELAPSE 0.01f

/* A leaf with this share of the window breaks a tie, if its halves could still learn each class. */
#define SETTLING_SHARE 0.25f
#define SETTLING_ROWS_PER_CLASS 25.0f
#define AMPLE_WEIGHT 1e9f

typedef struct {
    rl_block block;
    rl_ref rival;
    float rows, lead; /* Since the last judgement: the rival's hits less the subtree's. */
    float least_lag;  /* Per row, at any judgement. */
} trial;

typedef struct {
    rl_sliding sliding;
    uint32_t rows_since_check;
} state;

static trial *trial_of(const rl_call *call, const rl_split *split)
{
    bool has_one = split->attachment && rl_kind_at(call->arena, split->attachment) == RL_TRIAL;
    return has_one ? rl_at(call->arena, split->attachment) : NULL;
}

static bool has_passed(const rl_call *call, float share_of_period)
{
    return (float)((const state *)rl_state(call))->rows_since_check >=
           share_of_period * call->header->options.reevaluation_period;
}

/* A leaf never outgrows the window, so in a short one it would wait for ever on a tie. */
static bool split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    const rl_header *header = call->header;
    float enough = rl_max(SETTLING_SHARE * (float)header->window,
                          SETTLING_ROWS_PER_CLASS * (float)header->classes);
    bool settled = header->options.tie_threshold > 0.0f && (float)leaf->rows >= enough;
    return settled ? rl_beats_no_test(call, leaf, AMPLE_WEIGHT, test)
                   : rl_hoeffding_rule(call, leaf, test);
}

/* The rival is the test's record, split by the better test. */
static void start_trial(rl_call *call, const rl_candidate *better)
{
    if (rl_reserve(call, (uint32_t)sizeof(trial) + rl_split_bytes(call))) {
        rl_ref ref = rl_take_reserved(call, RL_TRIAL, 1, sizeof(trial));
        trial *started = rl_at(call->arena, ref);
        started->least_lag = 1.0f;
        rl_attach(call->arena, &started->rival, rl_pinned_split(call)->attachment);
        rl_attach(call->arena, &rl_pinned_split(call)->attachment, ref);
        rl_tree_split(call, started->rival, better);
    }
}

static void visit(rl_call *call, rl_lesson *lesson)
{
    rl_candidate better;
    if (trial_of(call, rl_pinned_split(call))) {
        bool wrong = rl_rival_learn(call, trial_of(call, rl_pinned_split(call))->rival, lesson);
        trial *going = trial_of(call, rl_pinned_split(call));
        if (has_passed(call, 1.0f - SCORED_SHARE)) {
            going->rows += 1.0f;
            going->lead += (float)(lesson->wrong - wrong);
        }
    } else if (rl_record_learn(call, lesson) && rl_review(call, RL_MISSING, true, &better)) {
        start_trial(call, &better);
    }
}

static void judge(const rl_call *call, rl_split *split, trial *going)
{
    float lag = -going->lead / going->rows;
    going->rows = going->lead = 0.0f;
    going->least_lag = rl_min(lag, going->least_lag);
    if (lag < 0.0f) {
        rl_tree_replace(call, rl_ref_of(call->arena, split), &going->rival);
    } else if (lag >= going->least_lag + RELAPSE) {
        rl_arena_free(call->arena, &split->attachment);
    }
}

/* Judge the trials, and have every other test reviewed when a row next passes it. */
static void check_tests(const rl_call *call)
{
    RL_EACH_BLOCK (call->arena, ref) {
        void *block = rl_at(call->arena, ref);
        trial *going = rl_is_split(call, ref) ? trial_of(call, block) : NULL;
        if (going && going->rows >= LEAST_SCORED_ROWS) {
            judge(call, block, going);
        } else if (rl_block_kind(block) == RL_RECORD) {
            ((rl_leaf *)block)->weight_until_try = 0.0f;
        }
    }
}

static void count_on_path(rl_call *call, uint16_t label, float weight)
{
    rl_ref node = call->header->root;
    while (rl_is_split(call, node)) {
        const rl_split *split = rl_at(call->arena, node);
        const trial *going = trial_of(call, split);
        call->arena->pins[RL_PIN_HOLDER] = node;
        if (split->attachment) {
            rl_recount_row(call, going ? rl_tree_descend(call, going->rival) : split->attachment,
                           label, weight);
        }
        node = rl_child_for_row(call, rl_detach(&call->arena->pins[RL_PIN_HOLDER]));
    }
    rl_recount_row(call, node, label, weight);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_revising_learn(call, target, weight);
    /* Subtracting the dropped rows would leave wide ranges and rounding errors for good. */
    if (rl_sliding_keep(call, target->label, weight)) {
        rl_recount_begin(call);
        rl_sliding_replay(call, count_on_path);
        rl_recount_end(call);
    }
    ((state *)rl_state(call))->rows_since_check++;
    if (has_passed(call, 1.0f)) {
        ((state *)rl_state(call))->rows_since_check = 0;
        check_tests(call);
    }
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    uint64_t tree = rl_review_minimum(options, shape), window = rl_sliding_minimum(options, shape);
    return tree && window ? tree + window : 0u;
}

static void init(rl_call *call)
{
    rl_sliding_choose(call);
    rl_single_init(call);
}

static bool trial_is_valid(const rl_call *call, rl_ref ref)
{
    const trial *going = rl_at(call->arena, ref);
    return rl_has_shape(&going->block, sizeof *going, 1) && rl_are_weights(&going->rows, 1) &&
           rl_abs(going->lead) <= going->rows && rl_abs(going->least_lag) <= 1.0f &&
           rl_rival_is_valid(call, going->rival, RL_TRIAL);
}

static const rl_tree_rules RULES = {
    .split = split_rule,
    .attachment = RL_RECORD,
    .later_attachment = RL_TRIAL,
    .visit = visit,
    .attachment_is_valid = trial_is_valid,
};

const rillet_learner rillet_concept_adapting_tree = {
    .id = 13,
    .layout_version = 1,
    .state_bytes = sizeof(state),
    .has_store = true,
    .task = &rl_classification,
    .intake = &rl_screening,
    .minimum = minimum,
    .init = init,
    .predict = rl_single_predict,
    .learn = learn,
    .shed = rl_sliding_shed,
    .reframe = rl_sliding_reframe,
    .rebudget = rl_sliding_rebudget,
    .validate = rl_sliding_validate,
    .rules = &RULES,
};
