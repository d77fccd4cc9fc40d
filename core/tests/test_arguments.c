/* Mistakes in calling the API: each returns its status and writes nothing. */
#include "streams.h"

#define BUDGET 2048u
#define FEATURES 3u

/* All that a call could write. */
static struct {
    uint32_t buffer[BUDGET / 4u + 1u];
    rillet_model model;
    rillet_prediction prediction;
    float probabilities[2], shares[FEATURES], novelty;
    float scratch[RILLET_SCRATCH_BYTES(FEATURES, 2) / sizeof(float)];
} now, before;

#define REFUSED(call, status)                                                                      \
    do {                                                                                           \
        memcpy(&before, &now, sizeof now);                                                         \
        CHECK((call) == (status));                                                                 \
        CHECK(!memcmp(&before, &now, sizeof now));                                                 \
    } while (0)

static const float ROW[FEATURES + 1u] = {1, 2, 3, 4};
static const double DOUBLES[FEATURES + 1u] = {1, 2, 3, 4};
static rillet_model *const model = &now.model;
static rillet_prediction *const prediction = &now.prediction;
static bool regresses;

static void *misaligned(const void *address)
{
    return (void *)((uintptr_t)address + 2u);
}

/* By the function of the model's own task, with a truth that it takes. */
static rillet_status learn(rillet_model *taught, const float *values, size_t count, float weight)
{
    return regresses ? rillet_learn_value(taught, values, count, 0, weight, prediction)
                     : rillet_learn(taught, values, count, 0, weight, prediction);
}

static void before_starting(rillet_config config)
{
    rillet_usage usage;
    rillet_event event;
    rillet_model others[] = {{.capacity = BUDGET},
                             {.buffer = misaligned(now.buffer), .capacity = BUDGET}};
    rillet_model *unusable[] = {NULL, others, others + 1};
    for (size_t i = 0; i < 3; i++) {
        REFUSED(rillet_init(unusable[i], &config), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_adopt(unusable[i], &config, BUDGET, NULL, 0), RILLET_BAD_ARGUMENT);
    }
    rillet_model *unstarted[] = {NULL, model};
    for (size_t i = 0; i < 2; i++) {
        REFUSED(learn(unstarted[i], ROW, FEATURES, 1), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_predict(unstarted[i], ROW, FEATURES, prediction), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_set_budget(unstarted[i], BUDGET), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_get_usage(unstarted[i], &usage), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_novelty(unstarted[i], ROW, FEATURES, &now.novelty), RILLET_BAD_ARGUMENT);
        CHECK(!rillet_used_bytes(unstarted[i]) && !rillet_least_budget(unstarted[i]));
        CHECK(!rillet_event_count(unstarted[i]) && !rillet_get_event(unstarted[i], 0, &event));
    }
    REFUSED(rillet_init(model, NULL), RILLET_BAD_ARGUMENT);
    config.budget = (uint32_t)rillet_minimum_bytes(&config) - 1u;
    REFUSED(rillet_init(model, &config), RILLET_BUDGET_TOO_SMALL);
    config.budget = BUDGET + 1u;
    REFUSED(rillet_init(model, &config), RILLET_NO_MEMORY);
    config.features = 0;
    REFUSED(rillet_init(model, &config), RILLET_BAD_ARGUMENT);
}

static void with_another_task_s_target(void)
{
    if (regresses) {
        REFUSED(rillet_learn(model, ROW, FEATURES, 0, 1, prediction), RILLET_BAD_LABEL);
        REFUSED(rillet_learn(model, ROW, FEATURES, RILLET_NO_LABEL, 1, NULL), RILLET_BAD_LABEL);
        REFUSED(rillet_learn_doubles(model, DOUBLES, FEATURES, 0, 1, NULL), RILLET_BAD_LABEL);
        return;
    }
    for (int is_missing = 0; is_missing < 2; is_missing++) {
        float target = is_missing ? NAN : 0.0f;
        REFUSED(rillet_learn_value(model, ROW, FEATURES, target, 1, prediction), RILLET_BAD_LABEL);
        REFUSED(rillet_learn_value_doubles(model, DOUBLES, FEATURES, target, 1, NULL),
                RILLET_BAD_LABEL);
        REFUSED(rillet_learn_late(model, ROW, FEATURES, target, 1, -1, 1), RILLET_BAD_LABEL);
        REFUSED(rillet_learn_late_doubles(model, DOUBLES, FEATURES, target, 1, -1, 1),
                RILLET_BAD_LABEL);
    }
}

/* That is no mistake, but nothing is learned. */
static void with_missing_targets(void)
{
    const double targets[] = {NAN, INFINITY, -INFINITY, 0x1p111, -0x1p111};
    CHECK(rillet_predict(model, ROW, FEATURES, prediction) == RILLET_OK);
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        REFUSED(rillet_learn_value(model, ROW, FEATURES, (float)targets[i], 1, prediction),
                RILLET_OK);
        REFUSED(rillet_learn_value_doubles(model, DOUBLES, FEATURES, targets[i] * 0x1p800, 1,
                                           prediction),
                RILLET_OK);
        REFUSED(rillet_learn_late(model, ROW, FEATURES, (float)targets[i], 1, -1, 1), RILLET_OK);
    }
}

/* Whether the model ends as it would with an interval that was infinite, as the first ones are. */
static bool ignores_interval(float low, float high)
{
    uint32_t start[sizeof now.buffer / 4u], expected[sizeof now.buffer / 4u];
    uint64_t rows = usage_of(model).rows_learned;
    memcpy(start, now.buffer, sizeof start);
    CHECK(rillet_learn_late(model, ROW, FEATURES, 2, 1, -INFINITY, INFINITY) == RILLET_OK);
    memcpy(expected, now.buffer, sizeof start);
    memcpy(now.buffer, start, sizeof start);
    CHECK(rillet_learn_late_doubles(model, DOUBLES, FEATURES, 2, 1, low, high) == RILLET_OK);
    CHECK(usage_of(model).rows_learned == rows + 1u);
    return !memcmp(expected, now.buffer, rillet_used_bytes(model));
}

static void with_late_targets(void)
{
    REFUSED(rillet_learn_late(NULL, ROW, FEATURES, 0, 1, -1, 1), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn_late(model, NULL, FEATURES, 0, 1, -1, 1), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn_late(model, ROW, FEATURES + 1u, 0, 1, -1, 1), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn_late_doubles(model, misaligned(DOUBLES), FEATURES, 0, 1, -1, 1),
            RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn_late(model, ROW, FEATURES, 0, -1, -1, 1), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn_late(model, ROW, FEATURES, 0, 0, -1, 1), RILLET_OK);
    for (int i = 0; i < 50; i++) {
        CHECK(rillet_learn_value(model, ROW, FEATURES, (float)(i * i % 5), 1, NULL) == RILLET_OK);
    }
    const float ends[][2] = {{NAN, 1},
                             {-1, NAN},
                             {NAN, NAN},
                             {-INFINITY, 1},
                             {-1, INFINITY},
                             {INFINITY, INFINITY},
                             {INFINITY, -INFINITY},
                             {1, -1}};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        CHECK(ignores_interval(ends[i][0], ends[i][1]));
    }
    CHECK(!ignores_interval(-1, 1));
}

static void with_bad_room(void)
{
    rillet_prediction sound = *prediction;
    prediction->probabilities = prediction->shares = misaligned(now.scratch);
    REFUSED(rillet_learn(model, ROW, FEATURES, 0, 1, prediction), RILLET_BAD_ARGUMENT);
    *prediction = sound;
    prediction->capacity--;
    REFUSED(rillet_learn(model, ROW, FEATURES, 0, 1, prediction), RILLET_NO_MEMORY);
    REFUSED(rillet_predict(model, ROW, FEATURES, prediction), RILLET_NO_MEMORY);
    prediction->capacity++;
}

static void with_bad_rows(const rillet_config *config)
{
    const void *image = now.buffer;
    const rillet_learner *learner = config->learner;
    for (size_t count = FEATURES - 1u; count <= FEATURES + 1u; count += 2u) {
        REFUSED(learn(model, ROW, count, 1), RILLET_BAD_ARGUMENT);
        REFUSED(teach_doubles(model, DOUBLES, count, 0, 1, NULL), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_predict(model, ROW, count, prediction), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_predict_image(learner, image, ROW, count, prediction, now.scratch,
                                     sizeof now.scratch),
                RILLET_BAD_ARGUMENT);
    }
    REFUSED(learn(model, NULL, FEATURES, 1), RILLET_BAD_ARGUMENT);
    REFUSED(learn(model, misaligned(ROW), FEATURES, 1), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_predict(model, ROW, FEATURES, NULL), RILLET_BAD_ARGUMENT);
    REFUSED(learn(model, ROW, FEATURES, -1), RILLET_BAD_ARGUMENT);
    REFUSED(learn(model, ROW, FEATURES, NAN), RILLET_BAD_ARGUMENT);
    REFUSED(learn(model, ROW, FEATURES, INFINITY), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_learn(model, ROW, FEATURES, 3, 1, prediction), RILLET_BAD_LABEL);
    uint16_t of_another_task = has_classes(learner) ? RILLET_NO_LABEL : RILLET_ALARM;
    REFUSED(rillet_learn(model, ROW, FEATURES, of_another_task, 1, prediction), RILLET_BAD_LABEL);
    if (config->closed_classes) {
        REFUSED(rillet_learn(model, ROW, FEATURES, 2, 1, prediction), RILLET_BAD_LABEL);
    }

    const double *halfway = misaligned(misaligned(DOUBLES));
    uint32_t known;
    REFUSED(teach_doubles(model, halfway, FEATURES, 0, 1, NULL), RILLET_BAD_ARGUMENT);
    REFUSED(rillet_known_answer(model, config, misaligned(now.scratch), &known),
            RILLET_BAD_ARGUMENT);
    REFUSED(rillet_predict_image(learner, image, ROW, FEATURES, prediction, now.scratch,
                                 sizeof now.scratch - 1u),
            RILLET_NO_MEMORY);
    REFUSED(rillet_predict_image(learner, image, ROW, FEATURES, prediction, NULL, BUDGET),
            RILLET_BAD_ARGUMENT);
    REFUSED(rillet_predict_image(learner, misaligned(image), ROW, FEATURES, prediction, now.scratch,
                                 sizeof now.scratch),
            RILLET_BAD_ARGUMENT);
    REFUSED(rillet_set_budget(model, BUDGET + 1u), RILLET_NO_MEMORY);
}

static rillet_status novelty_of_image(const void *image, float *novelty, size_t scratch_bytes)
{
    return rillet_novelty_image(image, ROW, FEATURES, novelty, now.scratch, scratch_bytes);
}

static void asking_for_novelty(bool is_braid)
{
    float *novelty = &now.novelty;
    if (!is_braid) {
        REFUSED(rillet_novelty(model, ROW, FEATURES, novelty), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_novelty_doubles(model, DOUBLES, FEATURES, novelty), RILLET_BAD_ARGUMENT);
        REFUSED(novelty_of_image(now.buffer, novelty, sizeof now.scratch), RILLET_OTHER_CONFIG);
        return;
    }
    float *unusable[] = {NULL, misaligned(novelty)};
    for (size_t i = 0; i < 2; i++) {
        REFUSED(rillet_novelty(model, ROW, FEATURES, unusable[i]), RILLET_BAD_ARGUMENT);
        REFUSED(rillet_novelty(model, unusable[i], FEATURES, novelty), RILLET_BAD_ARGUMENT);
        REFUSED(novelty_of_image(now.buffer, unusable[i], sizeof now.scratch), RILLET_BAD_ARGUMENT);
        REFUSED(novelty_of_image(unusable[i], novelty, sizeof now.scratch), RILLET_BAD_ARGUMENT);
    }
    REFUSED(rillet_novelty_doubles(model, DOUBLES, FEATURES + 1u, novelty), RILLET_BAD_ARGUMENT);
    REFUSED(novelty_of_image(now.buffer, novelty, sizeof now.scratch - 1u), RILLET_NO_MEMORY);
}

static void with_bad_rates(void)
{
    const float rates[] = {-0.01f, 1e-6f, 0.26f, INFINITY, NAN};
    rillet_config config = {&rillet_anomaly_detector, BUDGET, .features = FEATURES};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        config.options.false_alarm_rate = rates[i];
        REFUSED(rillet_init(model, &config), RILLET_BAD_ARGUMENT);
    }
}

static void with_bad_coverages(void)
{
    const float coverages[] = {-0.9f, 0.49f, 0.9991f, 1, 90, INFINITY, NAN};
    rillet_config config = {&rillet_braid_regressor, BUDGET, .features = FEATURES};
    for (size_t i = 0; i < sizeof coverages / sizeof *coverages; i++) {
        config.options.coverage = coverages[i];
        REFUSED(rillet_init(model, &config), RILLET_BAD_ARGUMENT);
    }
}

static void with_other_images(const rillet_config *config)
{
    const uint16_t nominal[FEATURES] = {0, 2, 0};
    uint32_t bytes = rillet_used_bytes(model);
    rillet_config other[5] = {*config, *config, *config, *config, *config};
    other[0].schema_fingerprint++;
    other[1].features++;
    other[2].categories = nominal;
    other[3].options.grace_period++;
    other[4].learner = LEARNERS[config->learner == LEARNERS[0]];
    for (size_t i = 0; i < 5; i++) {
        model->learner = NULL;
        REFUSED(rillet_adopt(model, other + i, bytes, NULL, 0),
                i < 3 ? RILLET_OTHER_FEATURES : RILLET_OTHER_CONFIG);
    }
    REFUSED(rillet_adopt(model, config, bytes - 1u, NULL, 0), RILLET_CORRUPT_IMAGE);
    CHECK(rillet_adopt(model, config, BUDGET, NULL, 0) == RILLET_OK);
    CHECK(rillet_adopt(model, config, BUDGET + 1u, NULL, 0) == RILLET_NO_MEMORY);
    REFUSED(learn(model, ROW, FEATURES, 1), RILLET_BAD_ARGUMENT);

    CHECK(rillet_adopt(model, config, BUDGET, NULL, 0) == RILLET_OK);
    now.buffer[1]++;
    CHECK(rillet_adopt(model, config, BUDGET, NULL, 0) == RILLET_CORRUPT_IMAGE);
    REFUSED(learn(model, ROW, FEATURES, 1), RILLET_BAD_ARGUMENT);
    for (int blank = 0; blank <= 0xFF; blank += 0xFF) {
        memset(now.buffer, blank, sizeof now.buffer);
        REFUSED(rillet_adopt(model, config, BUDGET, NULL, 0), RILLET_CORRUPT_IMAGE);
    }
}

/* Even a learner that has no use for it must not start an image that it could not load. */
static void with_a_grace_period_that_is_no_number(const rillet_learner *learner)
{
    rillet_config config = {learner, 8192, .features = FEATURES, .options = HASTY};
    config.options.grace_period = NAN;
    rillet_model own = {.enlarge = move_and_enlarge};
    if (rillet_init(&own, &config) != RILLET_BAD_ARGUMENT) {
        learn(&own, ROW, FEATURES, 1);
        CHECK(rillet_validate(&config, own.buffer, rillet_used_bytes(&own), NULL, 0) == RILLET_OK);
    }
    free(own.buffer);
}

static bool refuse_to_enlarge(rillet_model *unused, uint32_t bytes)
{
    return !unused && !bytes;
}

static void without_room_for_the_first_plan(void)
{
    rillet_config config = {&rillet_braid, 32768, .features = FEATURES, .classes = 2};
    now.model = (rillet_model){NULL, now.buffer, BUDGET, refuse_to_enlarge};
    CHECK(rillet_init(model, &config) == RILLET_NO_MEMORY && !rillet_used_bytes(model));
    REFUSED(rillet_learn(model, ROW, FEATURES, 0, 1, NULL), RILLET_BAD_ARGUMENT);
}

int main(void)
{
    CHECK(rillet_category_bucket(NULL, 3) == rillet_category_bucket("", 0));
    for (int i = 0; i < 2 * LEARNER_COUNT; i++) {
        rillet_config config = {.learner = LEARNERS[i / 2],
                                .budget = BUDGET,
                                .features = FEATURES,
                                .classes = 2,
                                .closed_classes = i % 2,
                                .options = HASTY};
        now.model = (rillet_model){.buffer = now.buffer, .capacity = BUDGET};
        now.prediction =
            (rillet_prediction){.probabilities = now.probabilities,
                                .shares = now.shares,
                                .capacity = has_classes(config.learner) ? 2 : FEATURES};
        regresses = has_values(config.learner);
        before_starting(config);
        CHECK(rillet_init(model, &config) == RILLET_OK);
        CHECK(rillet_predict(model, ROW, FEATURES, prediction) == RILLET_UNTRAINED);
        CHECK(teach_doubles(model, DOUBLES, FEATURES, !has_scores(config.learner), 1, NULL) ==
              RILLET_OK);
        with_bad_rows(&config);
        with_another_task_s_target();
        if (regresses) {
            with_missing_targets();
            with_late_targets();
        } else {
            with_bad_room();
        }
        asking_for_novelty(config.learner == &rillet_braid);
        with_other_images(&config);
        with_a_grace_period_that_is_no_number(config.learner);
    }
    with_bad_rates();
    with_bad_coverages();
    without_room_for_the_first_plan();
    return 0;
}
