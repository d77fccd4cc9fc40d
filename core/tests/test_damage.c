/* What the fuzzers have found, each as the smallest change to a sound model that shows it. */
#include "../src/boosting/histograms.h"
#include "../src/braid/classes.h"
#include "../src/braid/layout.h"
#include "../src/input/frames.h"
#include "../src/model/budget.h"
#include "../src/numeric/vector.h"
#include "../src/trees/tree_state.h"
#include "fuzz/fuzz.h"

static stream rows;
static rillet_model model = {.enlarge = move_and_enlarge};
static rl_call call;

static void train(const rillet_learner *learner, uint32_t count)
{
    rl_random_seed(&generator, 1);
    rows = (stream){.config = {learner, 16384, .features = 4, .classes = 2, .options = HASTY},
                    .units = {1, 1, 1, 1},
                    .classes = 2};
    rows.config.options.leaf_prediction = RILLET_LEAF_MAJORITY;
    rows.config.options.max_features = 3;
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, count);
    rl_call_begin(&call, &model);
}

/* A lone leaf that has observed one feature of five categories. */
static rl_leaf *train_on_categories(const rillet_learner *learner)
{
    train(learner, 0);
    rows.categories[0] = 5;
    rows.config.categories = rows.categories;
    rows.config.features = 1;
    rows.config.options.max_features = 0;
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, 10);
    rl_call_begin(&call, &model);
    return rl_at(call.arena, call.header->root);
}

static rillet_status adopt(void)
{
    return rillet_adopt(&model, &rows.config, rillet_used_bytes(&model), NULL, 0);
}

#define EACH_LEAF(leaf)                                                                            \
    RL_EACH_BLOCK (call.arena, ref)                                                                \
        for (rl_leaf *leaf = rl_at(call.arena, ref); leaf; leaf = NULL)                            \
            if (rl_kind_at(call.arena, ref) == RL_LEAF)

static void check_that_it_stays_valid(uint32_t count)
{
    CHECK(adopt() == RILLET_OK);
    for (uint32_t i = 0; i < count; i++) {
        learn_rows(&model, &rows, 1);
        check_model(&model, &rows.config);
    }
}

static void check_a_prediction(void)
{
    answer made;
    CHECK(adopt() == RILLET_OK);
    CHECK(rillet_predict(&model, rows.values, 4, blank(&made, &model, 4)) >= 0);
    check_prediction(&made.prediction, &model, &rows.config);
}

static void denormal_weights_give_no_infinite_probability(const rillet_learner *learner)
{
    train(learner, 300);
    EACH_LEAF (leaf) {
        rl_fill(rl_class_weights(leaf), 2, 1e-44f);
    }
    check_a_prediction();
}

/* With two classes the raw scores cancel, so they are looked at directly. */
static void boosted_trees_that_claim_no_rows_have_no_scores(void)
{
    train(&rillet_streaming_boosted_trees, 300);
    call.header->rows_learned.low = 0;
    check_a_prediction();
    model.learner->predict(&call);
    CHECK(call.scores[0] == 0 && call.scores[1] == 0);
}

static void leaves_of_absurd_traffic_can_be_shed(const rillet_learner *learner)
{
    train(learner, 1000);
    EACH_LEAF (leaf) {
        leaf->visits = 0x1p66f;
    }
    uint32_t least = rillet_least_budget(&model);
    CHECK(adopt() == RILLET_OK && rillet_used_bytes(&model) > least);
    CHECK(rillet_set_budget(&model, least) == RILLET_OK && rillet_used_bytes(&model) == least);
}

static void a_leaf_that_would_never_split_is_refused(void)
{
    train(&rillet_hoeffding_tree, 300);
    EACH_LEAF (leaf) {
        leaf->weight_until_try = NAN;
    }
    CHECK(adopt() == RILLET_CORRUPT_IMAGE);
}

/* A frame is five floats and then a status, each in an array of four lanes here. */
static void frames_that_would_overflow_are_refused(void)
{
    train(&rillet_hoeffding_tree, 300);
    float *scale = (float *)(call.screen + 1) + RL_LANES;
    *scale = 0x1p70f;
    CHECK(adopt() == RILLET_CORRUPT_IMAGE);

    train(&rillet_hoeffding_tree, 300);
    int8_t *usual_span = (int8_t *)((float *)(call.screen + 1) + 5u * RL_LANES) + 3;
    *usual_span = INT8_MAX;
    CHECK(adopt() == RILLET_CORRUPT_IMAGE);
}

static void predicting_finds_no_scratch_to_clear(const rillet_learner *learner)
{
    train(learner, 0);
    for (uint32_t budget = 65536; budget <= 131072; budget *= 2u) {
        rillet_prediction prediction = {0};
        uint32_t before = crc_of(&model);
        CHECK(rillet_predict(&model, rows.values, 4, &prediction) >= 0 && crc_of(&model) == before);
        CHECK(rillet_set_budget(&model, budget) == RILLET_OK);
    }
}

static bool never_enlarge(rillet_model *full, uint32_t bytes)
{
    return bytes <= full->capacity;
}

static void a_raised_budget_stands_though_the_buffer_cannot_grow(const rillet_learner *learner)
{
    free(model.buffer);
    model = (rillet_model){.enlarge = move_and_enlarge};
    train(learner, 0);
    model.enlarge = never_enlarge;
    CHECK(rillet_set_budget(&model, RILLET_UNBOUNDED) == RILLET_NO_MEMORY);
    CHECK(usage_of(&model).budget_bytes == RILLET_UNBOUNDED);
    model.enlarge = move_and_enlarge;
    learn_rows(&model, &rows, 100);
    check_model(&model, &rows.config);
}

static void merged_leaves_keep_within_the_limit(const rillet_learner *learner)
{
    train(learner, 1000);
    EACH_LEAF (leaf) {
        leaf->visits = leaf->misses = 0x1p72f;
        rl_fill(rl_class_weights(leaf), 2, 0x1p72f);
    }
    CHECK(adopt() == RILLET_OK);
    CHECK(rillet_set_budget(&model, rillet_least_budget(&model)) == RILLET_OK);
    check_model(&model, &rows.config);
}

/* After a histogram's feature and cuts, which take eight words, come its eight tallies. */
static void merged_bins_keep_within_the_limit(void)
{
    train(&rillet_streaming_boosted_trees, 300);
    EACH_LEAF (leaf) {
        if (leaf->observers) {
            rl_histograms *all = rl_at(call.arena, leaf->observers);
            rl_fill((float *)(all + 1) + 8, 8u * all->outputs, 0x1p72f);
        }
    }
    check_that_it_stays_valid(50);
}

/* Three of the five categories are given the most that a count may be. */
static void classes_of_a_split_leaf_keep_within_the_limit(void)
{
    rl_leaf *root = train_on_categories(&rillet_hoeffding_tree);
    const rl_observers *observers = rl_at(call.arena, root->observers);
    RL_EACH_CLASS_ROW (&call, observers, row) {
        rl_fill(rl_counts(row, observers) + 2u * row->label, 3, 0x1p72f);
    }
    check_that_it_stays_valid(50);
}

/* A gain is divided by the rows' weight, which the counts here far exceed. */
static void an_absurd_gain_does_not_spoil_the_strict_trees_record(void)
{
    rl_leaf *root = train_on_categories(&rillet_strict_hoeffding_tree);
    const rl_observers *observers = rl_at(call.arena, root->observers);
    RL_EACH_CLASS_ROW (&call, observers, row) {
        rl_counts(row, observers)[row->label] = 0x1p40f;
    }
    check_that_it_stays_valid(50);
}

static void a_class_of_more_rows_than_are_remembered_is_refused(void)
{
    train(&rillet_braid, 300);
    rl_braid braid;
    rl_braid_open(&braid, &call);
    CHECK(braid.plan->store > 0);
    rl_class_of(&braid, 0)->rows = 0x1p41f;
    CHECK(adopt() == RILLET_CORRUPT_IMAGE);
}

/* A review at a row that lacks the value moves the origin to the least one. */
static void an_origin_moves_no_further_than_is_accepted(void)
{
    train(&rillet_hoeffding_tree, 255);
    rl_frame frame;
    rl_frame_locate(&frame, call.screen, 0, NULL);
    *frame.origin = RL_FRAME_LIMIT;
    *frame.least = 0x1p112f;
    *frame.most = 0x1.00001p112f;
    *frame.status = (rl_frame_status){.stage = RL_SETTLED, .usual_span = 92};
    CHECK(adopt() == RILLET_OK);
    rows.values[0] = NAN;
    CHECK(rillet_learn(&model, rows.values, 4, 0, 1, NULL) == RILLET_OK);
    check_model(&model, &rows.config);
}

/* Its padding would be read as a feature's number, and the next block as that one's bins. */
static void histograms_of_no_features_are_refused(void)
{
    train(&rillet_streaming_boosted_trees, 0);
    rl_ref empty = rl_take(&call, RL_HISTOGRAMS, 0, (uint32_t)rl_histograms_bytes(0, 2));
    ((rl_histograms *)rl_at(call.arena, empty))->outputs = 2;
    rl_leaf *first = rl_at(call.arena, rl_links(rl_at(call.arena, call.header->root))[1]);
    rl_attach(call.arena, &first->observers, empty);
    CHECK(adopt() == RILLET_CORRUPT_IMAGE);
}

static void braid_keeps_to_budgets_just_above_the_least(uint16_t features, uint16_t classes)
{
    train(&rillet_braid, 0);
    rows.categories[0] = 40;
    rows.config.categories = rows.categories;
    rows.config.features = features;
    rows.config.classes = classes;
    for (uint32_t spare = 0; spare < 512; spare++) {
        rows.config.budget = (uint32_t)rillet_minimum_bytes(&rows.config) + spare;
        CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
        check_model(&model, &rows.config);
    }
}

int main(void)
{
    denormal_weights_give_no_infinite_probability(&rillet_hoeffding_tree);
    denormal_weights_give_no_infinite_probability(&rillet_adaptive_random_forest);
    boosted_trees_that_claim_no_rows_have_no_scores();
    leaves_of_absurd_traffic_can_be_shed(&rillet_hoeffding_tree);
    leaves_of_absurd_traffic_can_be_shed(&rillet_streaming_boosted_trees);
    a_leaf_that_would_never_split_is_refused();
    frames_that_would_overflow_are_refused();
    predicting_finds_no_scratch_to_clear(&rillet_streaming_random_patches);
    a_raised_budget_stands_though_the_buffer_cannot_grow(&rillet_adaptive_random_forest);
    a_raised_budget_stands_though_the_buffer_cannot_grow(&rillet_streaming_boosted_trees);
    merged_leaves_keep_within_the_limit(&rillet_hoeffding_tree);
    merged_leaves_keep_within_the_limit(&rillet_streaming_boosted_trees);
    merged_bins_keep_within_the_limit();
    classes_of_a_split_leaf_keep_within_the_limit();
    an_absurd_gain_does_not_spoil_the_strict_trees_record();
    a_class_of_more_rows_than_are_remembered_is_refused();
    an_origin_moves_no_further_than_is_accepted();
    histograms_of_no_features_are_refused();
    braid_keeps_to_budgets_just_above_the_least(2, 2);
    braid_keeps_to_budgets_just_above_the_least(2, 4);
    braid_keeps_to_budgets_just_above_the_least(4, 6);
    free(model.buffer);
    return 0;
}
