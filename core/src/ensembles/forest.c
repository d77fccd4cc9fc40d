#include "forest.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/merit.h"
#include "../trees/decay.h"
#include "../trees/fences.h"
#include "../trees/leaf.h"
#include "../trees/row_weights.h"
#include "../trees/shed.h"
#include "../trees/split_rules.h"
#include "../trees/tree.h"
#include "../trees/validate.h"

/* When the budget chooses, each tree has room for two active leaves for every three
 * trees, and for this many at least. More bytes thus buy both more and larger trees. */
#define LEAST_LEAVES_PER_TREE 3u

/* Between tries at a split, a leaf grows by at least this share. */
#define RETRY_SHARE 0.25f

/* After a very heavy row, that wait would never end. So it is cut to about this many rows. */
#define LONGEST_WAIT 0x1p16f
#define WAIT_CHECK_ROWS 1024u

/* Naive Bayes misses a rare class until it has seen a few rows of it. So among uneven weights a
 * new leaf keeps to its majority until naive Bayes leads by this many typical weights. */
#define BAYES_HANDICAP 4.0f

/* In a full forest of patches, the weakest member starts again this often. */
#define PATCH_TRIAL_ROWS 1024u

static const rl_forest_rules *rules_of(const rl_call *call)
{
    return call->model->learner->rules;
}

static rl_poisson *poisson_of(const rl_call *call)
{
    return &((rl_forest *)rl_state(call))->poisson;
}

static uint32_t new_patch(const rl_call *call)
{
    return rules_of(call)->new_patch ? rules_of(call)->new_patch(call) : 0u;
}

static void show(const rl_call *call, uint32_t patch)
{
    if (rules_of(call)->show) {
        rules_of(call)->show(call, patch);
    }
}

/* Whether a tree's patch is a choice of features. */
static bool keeps_to_patches(const rl_call *call)
{
    return rules_of(call)->new_patch && !rules_of(call)->show;
}

static void turn_to(rl_call *call, uint32_t patch)
{
    call->patch = keeps_to_patches(call) ? patch : 0u;
    show(call, patch);
}

static rl_member *first_member(const rl_call *call)
{
    return rl_member_at(call, call->header->root);
}

static rl_member *pinned_member(const rl_call *call)
{
    return rl_member_at(call, call->arena->pins[RL_PIN_HOLDER]);
}

/* A vote weighs the odds of being right. By accuracy, members that never find a rare class
 * would count almost as much as those that always do. */
static float odds(const rl_member *one)
{
    return ((float)one->hits + 1.0f) / ((float)(one->tests - one->hits) + 1.0f);
}

uint64_t rl_forest_minimum(const rillet_options *options, const rl_shape *shape)
{
    if (!rl_tree_options_valid(options, shape) || options->n_trees > RILLET_MAX_TREES ||
        !(options->lambda_param > 0.0f && options->lambda_param <= RL_MAX_LAMBDA) ||
        !rl_is_confidence(options->warning_confidence) ||
        !rl_is_confidence(options->drift_confidence)) {
        return 0;
    }
    /* A background tree can be shed down to a bare leaf. */
    uint64_t each = rl_round_to_grain(sizeof(rl_member)) + rl_tree_minimum(options, shape) +
                    rl_leaf_bytes(shape->classes);
    return each * (options->n_trees ? options->n_trees : 1u);
}

/* How many members suit the budget, and the classes and categories known by now. */
static uint32_t wanted_members(const rl_call *call)
{
    const rl_header *header = call->header;
    uint32_t most = rules_of(call)->most_chosen_trees;
    if (header->options.n_trees || header->budget == RILLET_UNBOUNDED) {
        return header->options.n_trees ? header->options.n_trees : most;
    }
    uint64_t leaf = rl_typical_leaf_bytes(call);
    uint32_t members = 1;
    for (; members < most; members++) {
        uint32_t more = members + 1u, leaves = 2u * more / 3u;
        leaves = leaves < LEAST_LEAVES_PER_TREE ? LEAST_LEAVES_PER_TREE : leaves;
        if (more * (sizeof(rl_member) + leaves * leaf) > rl_heap_budget(header)) {
            break;
        }
    }
    return members;
}

/* Add members, which have no vote until they learn, but never shed for them. */
static void recruit(rl_call *call)
{
    uint32_t each = rl_round_to_grain(sizeof(rl_member)) + rl_leaf_bytes(call->header->classes);
    for (uint32_t wanted = wanted_members(call); call->header->trees < wanted;) {
        if (each > rl_limit(call->header) - call->arena->top) {
            return;
        }
        rl_ref tree = rl_leaf_take(call);
        rl_attach(call->arena, &call->header->pending, tree);
        rl_ref ref = rl_take(call, RL_MEMBER, 3, sizeof(rl_member));
        rl_member *added = rl_member_at(call, ref);
        if (!added) {
            rl_arena_free(call->arena, &call->header->pending);
            return;
        }
        added->patch = new_patch(call);
        rl_attach(call->arena, &added->tree, rl_detach(&call->header->pending));
        rl_attach(call->arena, &added->next, call->header->root);
        rl_attach(call->arena, &call->header->root, ref);
        call->header->trees++;
    }
}

/* The least accurate member that is not pinned. */
static rl_member *weakest_member(const rl_call *call)
{
    rl_member *weakest = NULL;
    for (rl_member *one = first_member(call); one; one = rl_member_at(call, one->next)) {
        if (one != pinned_member(call) && (!weakest || odds(one) < odds(weakest))) {
            weakest = one;
        }
    }
    return weakest;
}

static void retire_weakest(const rl_call *call)
{
    rl_member *weakest = weakest_member(call);
    rl_arena_replace(call->arena, rl_ref_of(call->arena, weakest), rl_detach(&weakest->next));
    call->header->trees--;
}

/* Surplus members go only now, so that nothing changes until the forest runs full. */
void rl_forest_shed(rl_call *call, uint32_t bytes)
{
    uint32_t target = rl_arena_live_bytes(call->arena) - bytes;
    for (uint32_t wanted = wanted_members(call); call->header->trees > wanted;) {
        retire_weakest(call);
    }
    rl_trees_shed_to(call, target);
}

void rl_forest_init(rl_call *call)
{
    rl_poisson_init(poisson_of(call), call->header->options.lambda_param);
    recruit(call);
}

void rl_forest_rebudget(rl_call *call)
{
    rl_trees_relax(call);
    recruit(call);
}

/* Add the member's scores, which are in the spare scratch, to the forest's. */
static void vote(const rl_call *call, const rl_member *one)
{
    size_t classes = call->header->classes;
    float total = rl_sum(call->spare, classes);
    if (total > RL_LEAST_TOTAL) {
        float share = odds(one) / total;
        RL_EACH_WIDE (c, classes) {
            rl_store(call->scores + c,
                     rl_load(call->scores + c) + share * rl_load(call->spare + c));
        }
    }
}

void rl_forest_predict(const rl_call *call)
{
    rl_sample sample;
    rl_fill(call->scores, call->header->classes, 0.0f);
    for (const rl_member *one = first_member(call); one; one = rl_member_at(call, one->next)) {
        show(call, one->patch);
        sample.observers = 0;
        const rl_leaf *leaf = rl_at(call->arena, rl_tree_descend(call, one->tree));
        rl_leaf_predict(call, leaf, &sample, call->spare);
        vote(call, one);
    }
}

static void find_leaves(const rl_call *call)
{
    for (rl_member *next = first_member(call); next;) {
        rl_ref nodes[RL_DESCENTS_AT_ONCE];
        rl_member *one = next;
        size_t count = 0;
        for (; next && count < RL_DESCENTS_AT_ONCE; next = rl_member_at(call, next->next)) {
            nodes[count++] = next->tree;
        }
        rl_trees_descend(call, nodes, count);
        for (size_t i = 0; i < count; i++, one = rl_member_at(call, one->next)) {
            one->leaf = nodes[i];
        }
    }
}

static void test_member(const rl_call *call, rl_member *one, uint16_t label, float weight)
{
    rl_sample sample;
    if (rules_of(call)->show) {
        show(call, one->patch);
        one->leaf = rl_tree_descend(call, one->tree);
    }
    one->repeats = rl_poisson_draw(poisson_of(call), &call->header->random);
    one->was_wrong = label != rl_leaf_test(call, rl_at(call->arena, one->leaf), &sample, label,
                                           weight * (float)one->repeats, call->spare);
    vote(call, one);
}

static void count_test(rl_member *one)
{
    if (one->tests == UINT16_MAX) {
        one->tests /= 2u;
        one->hits /= 2u;
    }
    one->tests++;
    one->hits = (uint16_t)(one->hits + !one->was_wrong);
}

/* The old background goes first, so that its bytes can be used again. */
static void restart_background(rl_call *call)
{
    rl_arena_free(call->arena, &pinned_member(call)->background);
    rl_ref leaf = rl_leaf_take(call);
    rl_attach(call->arena, &pinned_member(call)->background, leaf);
    pinned_member(call)->background_patch = new_patch(call);
}

static void promote_background(const rl_call *call)
{
    rl_member *one = pinned_member(call);
    if (one->background) {
        rl_ref old = one->tree;
        /* A background tree may be younger than the latest rare spike. */
        if (rl_below_fences(call, one->background) == one->background &&
            !call->header->options.max_depth) {
            old = rl_below_fences(call, old);
        }
        rl_arena_replace(call->arena, old, rl_detach(&one->background));
        one->patch = one->background_patch;
        rl_zero(&one->warning, sizeof one->warning);
        rl_zero(&one->drift, sizeof one->drift);
        one->hits = one->tests = 0;
    }
}

static void watch_for_drift(rl_call *call, bool wrong)
{
    rl_member *one = pinned_member(call);
    bool warned = rl_adwin_add(&one->warning, wrong, call->header->options.warning_confidence);
    bool drifted = rl_adwin_add(&one->drift, wrong, call->header->options.drift_confidence);
    if (warned || (drifted && !one->background)) {
        restart_background(call);
        one = pinned_member(call);
    }
    if (warned || drifted) {
        rl_zero(&one->warning, sizeof one->warning);
    }
    if (drifted) {
        promote_background(call);
    }
}

/* Errors that are always high never rise, so a useless patch would stay for good. Among
 * the few members of a full forest, no other may make up for it. */
static void try_another_patch(rl_call *call)
{
    if (keeps_to_patches(call) && rl_tree_state_of(call)->has_shed && call->header->trees > 1u &&
        call->header->rows_learned.low % PATCH_TRIAL_ROWS == 0) {
        call->arena->pins[RL_PIN_HOLDER] = rl_ref_of(call->arena, weakest_member(call));
        restart_background(call);
        promote_background(call);
        call->arena->pins[RL_PIN_HOLDER] = 0;
    }
}

bool rl_forest_split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    /* Poisson weights bring a try every few rows, which cannot sway a large leaf. */
    float observed = rl_observed_weight(call, rl_at(call->arena, leaf->observers));
    leaf->weight_until_try = rl_max(leaf->weight_until_try, RETRY_SHARE * observed);
    bool splits = rl_hoeffding_rule(call, leaf, test);
    /* Features that allow no test at all, such as IDs, would hold the leaf back for good. */
    uint16_t drawn = call->header->options.max_features;
    if (test->gain == RL_NO_GAIN && !call->patch && drawn && drawn < call->features) {
        rl_arena_free(call->arena, &leaf->observers);
    }
    return splits;
}

static rl_ref teach_tree(rl_call *call, rl_ref reached, rl_sample *sample, uint16_t label,
                         float weight, uint16_t repeats)
{
    float resampled = weight * (float)repeats;
    rl_leaf *leaf = rl_at(call->arena, reached);
    if (leaf->rows % WAIT_CHECK_ROWS == WAIT_CHECK_ROWS - 1u) {
        float longest = rl_max(call->header->options.grace_period, LONGEST_WAIT * resampled);
        leaf->weight_until_try = rl_min(leaf->weight_until_try, longest);
    }
    bool handicapped = !leaf->observers && 2.0f * weight < rl_typical_weight(call);
    sample->observers = 0;
    reached = rl_tree_learn(call, reached, sample, label, resampled);
    if (handicapped) {
        leaf = rl_at(call->arena, reached);
        leaf->bayes_lead =
            -BAYES_HANDICAP * call->header->options.lambda_param * rl_typical_weight(call);
    }
    return reached;
}

/* True if it is still wrong about the row. */
static bool teach_member(rl_call *call, uint16_t label, float weight, bool leaf_is_current)
{
    rl_member *one = pinned_member(call);
    turn_to(call, one->patch);
    rl_ref leaf = leaf_is_current ? one->leaf : rl_tree_descend(call, one->tree);
    rl_sample sample;
    leaf = teach_tree(call, leaf, &sample, label, weight, one->repeats);

    /* The detectors see the error that remains after learning the row. A heavy one would leave
     * none, and a young tree's errors would then seem to rise as it came to find such rows. */
    one = pinned_member(call);
    bool wrong = one->was_wrong &&
                 (weight > rl_typical_weight(call) ||
                  label != rl_leaf_predict(call, rl_at(call->arena, leaf), &sample, call->spare));
    if (one->background) {
        /* A background tree has no vote, so its leaves are spared the naive Bayes test. */
        turn_to(call, one->background_patch);
        leaf = rl_tree_descend(call, one->background);
        rl_leaf_visit(call, rl_at(call->arena, leaf), label);
        teach_tree(call, leaf, &sample, label, weight,
                   rules_of(call)->resamples_background ? one->repeats : 1u);
    }
    return wrong;
}

void rl_forest_learn(rl_call *call, const rl_target *target, float weight)
{
    if (!rules_of(call)->show) {
        find_leaves(call);
    }
    bool sampled = rl_is_counted(call, weight);
    /* All vote before any learns, since one member's growth can make another shed. */
    rl_fill(call->scores, call->header->classes, 0.0f);
    for (rl_member *one = first_member(call); one; one = rl_member_at(call, one->next)) {
        test_member(call, one, target->label, weight);
        if (sampled) {
            count_test(one);
        }
    }
    uint32_t moves = call->moves;
    for (rl_ref ref = call->header->root; ref;) {
        call->arena->pins[RL_PIN_HOLDER] = ref;
        if (pinned_member(call)->repeats) {
            bool wrong = teach_member(call, target->label, weight, moves == call->moves);
            if (sampled) {
                watch_for_drift(call, wrong);
            }
        }
        rl_member *one = pinned_member(call);
        one->leaf = one->repeats = one->was_wrong = 0;
        ref = one->next;
    }
    call->arena->pins[RL_PIN_HOLDER] = 0;
    try_another_patch(call);
    rl_trees_decay(call);
}

static bool member_is_valid(const rl_call *call, const rl_member *one)
{
    return rl_block_kind(&one->block) == RL_MEMBER && rl_has_shape(&one->block, sizeof *one, 3) &&
           one->hits <= one->tests && !one->leaf && !one->repeats && !one->was_wrong &&
           rl_adwin_is_valid(&one->warning) && rl_adwin_is_valid(&one->drift) &&
           rl_tree_is_valid(call, one->tree) &&
           (!one->background || rl_tree_is_valid(call, one->background));
}

bool rl_forest_validate(const rl_call *call)
{
    uint32_t members = 0, given = call->header->options.n_trees;
    for (const rl_member *one = first_member(call); one; one = rl_member_at(call, one->next)) {
        if (!member_is_valid(call, one)) {
            return false;
        }
        members++;
    }
    return rl_tree_state_is_valid(call) && members > 0 && members == call->header->trees &&
           (given ? members == given : members <= rules_of(call)->most_chosen_trees);
}
