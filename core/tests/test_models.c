/* Every learner on awkward random streams, with the image checked as it goes.
 *
 * Prints a hash of all the images, which must not depend on how it was compiled.
 */
#include <math.h>
#include <string.h>

#include "../src/trees/tree.h"
#include "check.h"

#define MOST_FEATURES 21
#define MOST_CLASSES 12

static const rillet_learner *const LEARNERS[] = {&rillet_naive_bayes, &rillet_hoeffding_tree,
                                                 &rillet_adaptive_random_forest,
                                                 &rillet_shrub_ensemble};
static const rillet_options OPTIONS = {.grace_period = 20,
                                       .confidence = 0.1f,
                                       .tie_threshold = 0.3f,
                                       .lambda_param = 6,
                                       .warning_confidence = 0.1f,
                                       .drift_confidence = 0.01f};

static rl_random generator;
static uint32_t hash;

/* Always a new block of exactly the size asked, so that the sanitizer sees any stale pointer. */
static bool move_and_enlarge(rillet_model *model, uint32_t bytes)
{
    void *buffer = malloc(bytes);
    memset(buffer, 0xA5, bytes);
    if (model->capacity) {
        memcpy(buffer, model->buffer, model->capacity);
    }
    free(model->buffer);
    model->buffer = buffer;
    model->capacity = bytes;
    return true;
}

static uint32_t below(uint32_t bound)
{
    return rl_random_below(&generator, bound);
}

static void check_finite(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(values[i] == 0 || isnormal(values[i]));
    }
}

static void check_image(rillet_model *model, const rillet_config *config)
{
    CHECK(rillet_adopt(model, config, rillet_used_bytes(model), NULL, 0) == RILLET_OK);
    rl_call call;
    rillet_usage usage;
    rl_call_begin(&call, model);
    rillet_get_usage(model, &usage);
    CHECK(usage.used_bytes <= usage.peak_bytes && usage.peak_bytes <= usage.budget_bytes);
    CHECK(!call.header->pending && !call.arena->pins[0] && !call.arena->pins[1]);
    check_arena(call.arena);
    RL_EACH_BLOCK (call.arena, ref) {
        const rl_leaf *leaf = rl_at(call.arena, ref);
        if (rl_block_kind(rl_at(call.arena, ref)) != RL_LEAF) {
            continue;
        }
        check_finite(rl_class_weights(leaf), rl_leaf_classes(leaf));
        if (leaf->observers) {
            const rl_observers *observers = rl_at(call.arena, leaf->observers);
            RL_EACH_CLASS_ROW (&call, observers, row) {
                check_finite(rl_gaussians(row),
                             RL_GAUSSIAN_ARRAYS * rl_lanes(observers) + observers->slots);
            }
        }
    }
}

static float odd_value(void)
{
    const float odd[] = {NAN,   INFINITY, -INFINITY, 3e38f, -1e33f,
                         1e20f, 1e-40f,   1e-30f,    -0.0f, -7.5f};
    return odd[below(sizeof odd / sizeof *odd)];
}

static void make_row(const rillet_config *config, uint16_t label, float *units, float *values)
{
    for (size_t j = 0; j < config->features; j++) {
        if (below(2000) == 0) {
            units[j] = below(5) ? (float)ldexp(1, (int)below(200) - 100) : 0.0f;
        }
        float signal = (float)(label * (j % 3) + 2 * uniform(&generator));
        uint32_t code = j % 2 ? below(700) : (uint32_t)signal % 5u;
        values[j] = config->categories[j] ? (float)code : signal * units[j];
        values[j] = below(40) ? values[j] : odd_value();
    }
}

static void change_budget(rillet_model *pair)
{
    uint32_t least = rillet_least_budget(pair), budget = least + (below(3) ? below(30000) : 0u);
    budget = below(4) ? budget : rillet_used_bytes(pair);
    CHECK(rillet_set_budget(pair, least - 1u) == RILLET_BUDGET_TOO_SMALL);
    CHECK(rillet_set_budget(pair, budget) == RILLET_OK);
    CHECK(rillet_set_budget(pair + 1, budget) == RILLET_OK);
}

/* One model gets floats and predicts apart; its twin gets doubles and predicts as it learns. */
static void learn_both(rillet_model *pair, size_t features, const float *values, uint16_t label)
{
    double doubles[MOST_FEATURES];
    float apart[MOST_CLASSES] = {0}, fused[MOST_CLASSES] = {0};
    for (size_t j = 0; j < features; j++) {
        doubles[j] = values[j];
    }
    float weight = below(50) ? (float)below(8) / 2 : (float)ldexp(1, (int)below(200) - 100);
    rillet_prediction first = {0, apart}, second = {0, fused};
    CHECK(rillet_predict(pair, (rillet_row){values, NULL}, &first) >= 0);
    rillet_status status = rillet_learn(pair, (rillet_row){values, NULL}, label, weight, NULL);
    CHECK(status >= 0);
    CHECK(status == rillet_learn(pair + 1, (rillet_row){NULL, doubles}, label, weight, &second));
    CHECK(first.label == second.label && !memcmp(apart, fused, sizeof apart));
    check_finite(apart, MOST_CLASSES);
}

static void run_stream(const rillet_learner *learner)
{
    uint16_t categories[MOST_FEATURES];
    float units[MOST_FEATURES], values[MOST_FEATURES];
    rillet_config config = {.learner = learner, .categories = categories, .options = OPTIONS};
    config.on_full = below(5) ? RILLET_ADAPT : RILLET_FREEZE;
    config.features = (uint16_t)(1u + below(MOST_FEATURES));
    config.options.leaf_prediction = (uint16_t)below(3);
    if (learner == &rillet_adaptive_random_forest) {
        config.options.n_trees = below(4);
        config.options.max_features = (uint16_t)below(config.features);
    }
    if (learner == &rillet_shrub_ensemble) {
        config.options.n_trees = below(2) ? below(20) : 0u;
        config.options.window = below(2) ? below(70) : 0u;
        config.options.step_size = below(2) ? (float)ldexp(1, 10 - (int)below(20)) : 0.0f;
        config.options.extra_steps = (uint16_t)below(3);
        config.options.loss = (uint16_t)below(2);
        config.options.max_depth = (uint16_t)below(5);
    }
    for (size_t j = 0, share = below(5); j < config.features; j++) {
        categories[j] = below(4) < share;
        units[j] = 1;
    }
    config.budget = (uint32_t)rillet_minimum_bytes(&config) + (below(4) ? below(20000) : 0u);

    rillet_model pair[2] = {{.enlarge = move_and_enlarge}, {.enlarge = move_and_enlarge}};
    CHECK(rillet_init(pair, &config) == RILLET_OK && rillet_init(pair + 1, &config) == RILLET_OK);
    for (uint32_t row = 0, classes = 1u + below(MOST_CLASSES); row < 3000; row++) {
        uint16_t label = (uint16_t)(below(2u + row / 150u) % classes);
        make_row(&config, row < 1500 ? label : (uint16_t)(classes - label), units, values);
        learn_both(pair, config.features, values, label);
        if (below(600) == 0) {
            change_budget(pair);
        }
        if (row % 50 == 49) {
            check_image(pair, &config);
            CHECK(!memcmp(pair[0].buffer, pair[1].buffer, rillet_used_bytes(pair)));
        }
    }
    for (uint32_t i = 0; i < rillet_used_bytes(pair); i++) {
        hash = hash * 31u + ((const uint8_t *)pair->buffer)[i];
    }
    free(pair[0].buffer);
    free(pair[1].buffer);
}

static void refuses_bad_arguments(void)
{
    static uint32_t buffer[1024];
    const float value = 1;
    rillet_model model = {.buffer = buffer, .capacity = sizeof buffer};
    rillet_config config = {.learner = &rillet_hoeffding_tree, .features = 1, .options = OPTIONS};
    config.budget = (uint32_t)rillet_minimum_bytes(&config) - 1u;
    CHECK(rillet_init(&model, &config) == RILLET_BUDGET_TOO_SMALL);
    config.budget = sizeof buffer + 1u;
    CHECK(rillet_init(&model, &config) == RILLET_NO_MEMORY);
    config.budget = sizeof buffer;
    CHECK(rillet_init(&model, &config) == RILLET_OK);
    CHECK(rillet_learn(&model, (rillet_row){&value, NULL}, 0, -1, NULL) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_learn(&model, (rillet_row){&value, NULL}, 0, NAN, NULL) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_learn(&model, (rillet_row){NULL, NULL}, 0, 1, NULL) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_learn(&model, (rillet_row){&value, NULL}, 4000, 1, NULL) == RILLET_CLASS_REFUSED);
    config.options.confidence = 1;
    CHECK(rillet_init(&model, &config) == RILLET_BAD_ARGUMENT);
}

int main(int count, char **arguments)
{
    refuses_bad_arguments();
    for (int seed = 0; seed < (count > 1 ? atoi(arguments[1]) : 120); seed++) {
        rl_random_seed(&generator, (uint32_t)seed);
        run_stream(LEARNERS[seed % 4]);
    }
    printf("%08x\n", (unsigned)hash);
    return 0;
}
