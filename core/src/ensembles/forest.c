/* The adaptive random forest (Gomes et al. 2017). Its trees share one arena. */
#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/adwin.h"
#include "../stats/merit.h"
#include "../trees/tree.h"

/* Which of the arena's pins holds the member that is learning. */
#define PIN_MEMBER 1u

/* When the budget chooses, each tree has room for two active leaves for every three
 * trees, and for this many at least. More bytes thus buy both more and larger trees. */
#define MOST_CHOSEN_TREES 100u
#define LEAST_LEAVES_PER_TREE 3u

/* Between tries at a split, a leaf grows by at least this share. */
#define RETRY_SHARE 0.25f

/* The vote of a member that has not been right yet. */
#define LEAST_ACCURACY 0.01f

typedef struct {
    rl_block block;
    rl_ref next, tree, background;
    uint16_t hits, tests; /* Since the tree was replaced; halved before they overflow. */
    rl_adwin warning, drift;
    /* Passed from the vote to the lesson, and 0 between rows. */
    rl_ref leaf;
    uint16_t repeats;
    uint16_t was_wrong;
} member;

typedef struct {
    rl_grove grove;
    rl_poisson poisson;
} forest;

static member *member_at(const rl_call *call, rl_ref ref)
{
    return ref ? rl_at(call->arena, ref) : NULL;
}

static member *first_member(const rl_call *call)
{
    return member_at(call, call->header->root);
}

static member *pinned_member(const rl_call *call)
{
    return member_at(call, call->arena->pins[PIN_MEMBER]);
}

static float accuracy(const member *one)
{
    return one->hits ? (float)one->hits / (float)one->tests : LEAST_ACCURACY;
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    if (!rl_tree_options_valid(options, shape) || options->n_trees > RILLET_MAX_TREES ||
        !(options->lambda_param > 0.0f && options->lambda_param <= RILLET_MAX_LAMBDA) ||
        !rl_is_confidence(options->warning_confidence) ||
        !rl_is_confidence(options->drift_confidence)) {
        return 0;
    }
    /* A background tree can be shed down to a bare leaf. */
    uint64_t each = rl_round_to_grain(sizeof(member)) + rl_tree_minimum(options, shape) +
                    rl_leaf_bytes(shape->classes);
    return each * (options->n_trees ? options->n_trees : 1u);
}

/* How many members suit the budget, and the classes and categories known by now. */
static uint32_t wanted_members(const rl_call *call)
{
    const rl_header *header = call->header;
    if (header->options.n_trees || header->budget == RILLET_UNBOUNDED) {
        return header->options.n_trees ? header->options.n_trees : MOST_CHOSEN_TREES;
    }
    uint64_t leaf = rl_typical_leaf_bytes(call);
    uint32_t members = 1;
    for (; members < MOST_CHOSEN_TREES; members++) {
        uint32_t more = members + 1u, leaves = 2u * more / 3u;
        leaves = leaves < LEAST_LEAVES_PER_TREE ? LEAST_LEAVES_PER_TREE : leaves;
        if (more * (sizeof(member) + leaves * leaf) > header->budget - header->arena.start) {
            break;
        }
    }
    return members;
}

/* Add members, which have no vote until they learn, but never shed for them. */
static void recruit(rl_call *call)
{
    uint32_t each = rl_round_to_grain(sizeof(member)) + rl_leaf_bytes(call->header->classes);
    for (uint32_t wanted = wanted_members(call); call->header->trees < wanted;) {
        if (each > rl_limit(call->header) - call->arena->top) {
            return;
        }
        rl_ref tree = rl_leaf_take(call);
        rl_attach(call->arena, &call->header->pending, tree);
        rl_ref ref = rl_take(call, RL_MEMBER, 3, sizeof(member));
        member *added = member_at(call, ref);
        if (!added) {
            rl_arena_free(call->arena, &call->header->pending);
            return;
        }
        rl_attach(call->arena, &added->tree, rl_detach(&call->header->pending));
        rl_attach(call->arena, &added->next, call->header->root);
        rl_attach(call->arena, &call->header->root, ref);
        call->header->trees++;
    }
}

static void retire_weakest(const rl_call *call)
{
    member *weakest = NULL;
    for (member *one = first_member(call); one; one = member_at(call, one->next)) {
        if (one != pinned_member(call) && (!weakest || accuracy(one) < accuracy(weakest))) {
            weakest = one;
        }
    }
    rl_arena_replace(call->arena, rl_ref_of(call->arena, weakest), rl_detach(&weakest->next));
    call->header->trees--;
}

/* Surplus members go only now, so that nothing changes until the forest runs full. */
static void shed(rl_call *call, uint32_t bytes)
{
    uint32_t target = rl_arena_live_bytes(call->arena) - bytes;
    for (uint32_t wanted = wanted_members(call); call->header->trees > wanted;) {
        retire_weakest(call);
    }
    if (rl_arena_live_bytes(call->arena) > target) {
        rl_trees_shed(call, rl_arena_live_bytes(call->arena) - target);
    }
}

static void init(rl_call *call)
{
    rl_poisson_init(&((forest *)rl_state(call))->poisson, call->header->options.lambda_param);
    recruit(call);
}

/* Add the member's scores, which are in the spare scratch, to the forest's. */
static void vote(const rl_call *call, const member *one)
{
    size_t classes = call->header->classes;
    float total = rl_sum(call->spare, classes);
    if (total > 0.0f) {
        float share = accuracy(one) / total;
        for (size_t c = 0; c < classes; c++) {
            call->scores[c] += share * call->spare[c];
        }
    }
}

static void predict(const rl_call *call)
{
    rl_sample sample;
    rl_fill(call->scores, call->header->classes, 0.0f);
    for (const member *one = first_member(call); one; one = member_at(call, one->next)) {
        const rl_leaf *leaf = rl_at(call->arena, rl_tree_descend(call, one->tree));
        rl_leaf_predict(call, leaf, &sample, call->spare);
        vote(call, one);
    }
}

static void find_leaves(const rl_call *call)
{
    for (member *next = first_member(call); next;) {
        rl_ref nodes[RL_DESCENTS_AT_ONCE];
        member *one = next;
        size_t count = 0;
        for (; next && count < RL_DESCENTS_AT_ONCE; next = member_at(call, next->next)) {
            nodes[count++] = next->tree;
        }
        rl_trees_descend(call, nodes, count);
        for (size_t i = 0; i < count; i++, one = member_at(call, one->next)) {
            one->leaf = nodes[i];
        }
    }
}

static void test_member(const rl_call *call, member *one, uint16_t label, float weight)
{
    rl_sample sample;
    one->repeats = rl_poisson_draw(&((forest *)rl_state(call))->poisson, &call->header->random);
    one->was_wrong = label != rl_leaf_test(call, rl_at(call->arena, one->leaf), &sample, label,
                                           weight * (float)one->repeats, call->spare);
    vote(call, one);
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
}

static void watch_for_drift(rl_call *call, bool wrong)
{
    member *one = pinned_member(call);
    bool warned = rl_adwin_add(&one->warning, wrong, call->header->options.warning_confidence);
    bool drifted = rl_adwin_add(&one->drift, wrong, call->header->options.drift_confidence);
    if (warned || (drifted && !one->background)) {
        restart_background(call);
        one = pinned_member(call);
    }
    if (warned || drifted) {
        rl_zero(&one->warning, sizeof one->warning);
    }
    if (drifted && one->background) {
        rl_arena_replace(call->arena, one->tree, rl_detach(&one->background));
        rl_zero(&one->drift, sizeof one->drift);
        one->hits = one->tests = 0;
    }
}

static bool split_rule(const rl_call *call, rl_leaf *leaf, rl_candidate *test)
{
    /* Poisson weights bring a try every few rows, which cannot sway a large leaf. */
    float observed = rl_observed_weight(call, rl_at(call->arena, leaf->observers));
    leaf->weight_until_try = rl_max(leaf->weight_until_try, RETRY_SHARE * observed);
    test->gain = 0.0f;
    bool splits = rl_hoeffding_rule(call, leaf, test);
    /* Features that allow no test at all, such as IDs, would hold the leaf back for good. */
    uint16_t drawn = call->header->options.max_features;
    if (test->gain == RL_NO_GAIN && drawn && drawn < call->screen->features) {
        rl_arena_free(call->arena, &leaf->observers);
    }
    return splits;
}

static void teach_member(rl_call *call, uint16_t label, float weight, bool leaf_is_current)
{
    member *one = pinned_member(call);
    rl_ref leaf = leaf_is_current ? one->leaf : rl_tree_descend(call, one->tree);
    rl_sample sample;
    sample.observers = 0;
    leaf = rl_tree_learn(call, leaf, &sample, label, weight * (float)one->repeats, split_rule);

    /* The detectors see the error that remains after learning the row. */
    one = pinned_member(call);
    bool wrong = one->was_wrong &&
                 label != rl_leaf_predict(call, rl_at(call->arena, leaf), &sample, call->spare);
    if (one->background) {
        /* A background tree has no vote, so its leaves are spared the naive Bayes test. */
        leaf = rl_tree_descend(call, one->background);
        rl_leaf_visit(call, rl_at(call->arena, leaf), label);
        sample.observers = 0;
        rl_tree_learn(call, leaf, &sample, label, weight, split_rule);
    }
    watch_for_drift(call, wrong);
}

static void learn(rl_call *call, uint16_t label, float weight)
{
    /* All vote before any learns, since one member's growth can make another shed. */
    find_leaves(call);
    rl_fill(call->scores, call->header->classes, 0.0f);
    for (member *one = first_member(call); one; one = member_at(call, one->next)) {
        test_member(call, one, label, weight);
    }
    uint32_t moves = call->moves;
    for (rl_ref ref = call->header->root; ref;) {
        call->arena->pins[PIN_MEMBER] = ref;
        if (pinned_member(call)->repeats) {
            teach_member(call, label, weight, moves == call->moves);
        }
        member *one = pinned_member(call);
        one->leaf = one->repeats = one->was_wrong = 0;
        ref = one->next;
    }
    call->arena->pins[PIN_MEMBER] = 0;
    rl_trees_cool(call);
}

static bool member_is_valid(const rl_call *call, const member *one)
{
    return rl_block_kind(&one->block) == RL_MEMBER && rl_has_shape(&one->block, sizeof *one, 3) &&
           one->hits <= one->tests && !one->leaf && !one->repeats && !one->was_wrong &&
           rl_adwin_is_valid(&one->warning) && rl_adwin_is_valid(&one->drift) &&
           rl_tree_is_valid(call, one->tree) &&
           (!one->background || rl_tree_is_valid(call, one->background));
}

static bool validate(const rl_call *call)
{
    uint32_t members = 0, given = call->header->options.n_trees;
    for (const member *one = first_member(call); one; one = member_at(call, one->next)) {
        if (!member_is_valid(call, one)) {
            return false;
        }
        members++;
    }
    return rl_grove_is_valid(call) && members > 0 && members == call->header->trees &&
           (given ? members == given : members <= MOST_CHOSEN_TREES);
}

const rillet_learner rillet_adaptive_random_forest = {
    .id = 3,
    .layout_version = 1,
    .state_bytes = sizeof(forest),
    .minimum = minimum,
    .init = init,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .reframe = rl_trees_reframe,
    .rebudget = recruit,
    .validate = validate,
};
