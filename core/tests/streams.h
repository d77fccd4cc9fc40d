/* Random configurations of every learner, and awkward random rows for them. */
#ifndef STREAMS_H
#define STREAMS_H

#include <math.h>
#include <string.h>

#include "../src/model/option_limits.h"
#include "check.h"
#include "rillet.h"

#define MOST_FEATURES 21
#define MOST_TERMS 24
#define MOST_CLASSES 12
#define MOST_ANSWERS 80
#define DRIFT_ROW 1500u

static const rillet_learner *const LEARNERS[] = {
    &rillet_braid,
    &rillet_naive_bayes,
    &rillet_hoeffding_tree,
    &rillet_hoeffding_adaptive_tree,
    &rillet_extremely_fast_tree,
    &rillet_plastic_tree,
    &rillet_adaptive_random_forest,
    &rillet_streaming_random_patches,
    &rillet_shrub_ensemble,
    &rillet_strict_hoeffding_tree,
    &rillet_green_hoeffding_tree,
    &rillet_extremely_fast_adaptive_tree,
    &rillet_concept_adapting_tree,
    &rillet_compressed_random_forest,
    &rillet_streaming_boosted_trees,
    &rillet_anomaly_detector,
    &rillet_braid_regressor,
};
#define LEARNER_COUNT ((int)(sizeof LEARNERS / sizeof *LEARNERS))

/* They make a few hundred rows enough to grow, revise and shed. */
static const rillet_options HASTY = {.grace_period = 20,
                                     .confidence = 0.1f,
                                     .tie_threshold = 0.3f,
                                     .reevaluation_period = 20,
                                     .max_branch_length = 3,
                                     .idle_activity = 0.2f,
                                     .busy_activity = 2,
                                     .variant = 1,
                                     .n_components = 3,
                                     .lambda_param = 6,
                                     .warning_confidence = 0.1f,
                                     .drift_confidence = 0.01f};

typedef struct {
    rillet_config config;
    uint16_t categories[MOST_FEATURES];
    float units[MOST_FEATURES];
    uint32_t classes, rows;
    uint32_t first_worded_row; /* For Braid, if it is set after the start. */
    float values[MOST_FEATURES + MOST_TERMS];
    size_t terms;
    uint16_t label;
    float target, target_unit, target_offset;
} stream;

static rl_random generator;

static inline bool has_values(const rillet_learner *learner)
{
    return learner == &rillet_braid_regressor;
}

static inline bool has_scores(const rillet_learner *learner)
{
    return learner == &rillet_anomaly_detector;
}

static inline bool has_classes(const rillet_learner *learner)
{
    return !has_values(learner) && !has_scores(learner);
}

static inline uint32_t below(uint32_t bound)
{
    return rl_random_below(&generator, bound);
}

/* Always a new block of exactly the size asked, so that the sanitizer sees any stale pointer. */
static inline bool move_and_enlarge(rillet_model *model, uint32_t bytes)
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

static inline void choose_options(rillet_config *config)
{
    rillet_options *options = &config->options;
    *options = HASTY;
    options->leaf_prediction = (uint16_t)below(3);
    if (config->learner == &rillet_braid) {
        options->max_work = below(2) ? below(20000) : 0u;
    }
    if (config->learner == &rillet_anomaly_detector) {
        options->false_alarm_rate = below(2) ? (float)ldexp(1, -2 - (int)below(15)) : 0.0f;
    }
    if (has_values(config->learner)) {
        options->coverage = below(2) ? 1 - (float)ldexp(1, -1 - (int)below(9)) : 0.0f;
    }
    if (config->learner == &rillet_plastic_tree) {
        options->max_depth = (uint16_t)below(9);
        options->max_branch_length = (uint16_t)(1u + below(RL_MAX_BRANCH_LENGTH));
    }
    if (config->learner == &rillet_strict_hoeffding_tree) {
        options->variant = (uint16_t)(1u + below(2));
    }
    if (config->learner == &rillet_concept_adapting_tree) {
        options->window = (uint16_t)(below(2) ? RL_LEAST_SLIDING_WINDOW + below(400) : 0u);
        options->reevaluation_period = (float)(20u + below(300));
    }
    if (config->learner == &rillet_compressed_random_forest) {
        options->n_components = (uint16_t)(1u + below(config->features));
        options->n_trees = (uint16_t)below(4);
        options->max_features = (uint16_t)below(options->n_components);
    }
    if (config->learner == &rillet_streaming_boosted_trees) {
        options->step_size = below(2) ? (float)ldexp(1, -(int)below(8)) : 0.0f;
    }
    if (config->learner == &rillet_adaptive_random_forest ||
        config->learner == &rillet_streaming_boosted_trees ||
        config->learner == &rillet_streaming_random_patches) {
        options->n_trees = (uint16_t)below(4);
        options->max_features = (uint16_t)below(config->features);
    }
    if (config->learner == &rillet_shrub_ensemble) {
        options->n_trees = (uint16_t)(below(2) ? below(20) : 0u);
        options->window = (uint16_t)(below(2) ? below(70) : 0u);
        options->step_size = below(2) ? (float)ldexp(1, 10 - (int)below(20)) : 0.0f;
        options->extra_steps = (uint16_t)below(3);
        options->loss = (uint16_t)below(2);
        options->max_depth = (uint16_t)below(5);
    }
}

static inline void start_stream(stream *rows, const rillet_learner *learner)
{
    *rows = (stream){.config = {.learner = learner, .categories = rows->categories}};
    rillet_config *config = &rows->config;
    config->on_full = below(5) ? RILLET_ADAPT : RILLET_FREEZE;
    config->features = (uint16_t)(1u + below(MOST_FEATURES));
    choose_options(config);
    for (size_t j = 0, share = below(5); j < config->features; j++) {
        rows->categories[j] = below(4) < share;
        rows->units[j] = 1;
    }
    config->budget = (uint32_t)rillet_minimum_bytes(config) + (below(4) ? below(20000) : 0u);
    /* Braid has trees only in a larger budget, and lasting ones in a larger still. */
    if ((learner == &rillet_braid || has_values(learner)) && below(2)) {
        config->budget += below(2) ? 30000u : 250000u;
    }
    rows->classes = 1u + below(MOST_CLASSES);
}

static inline float odd_value(void)
{
    const float odd[] = {NAN,   INFINITY, -INFINITY, 3e38f, -1e33f,
                         1e20f, 1e-40f,   1e-30f,    -0.0f, -7.5f};
    return odd[below(sizeof odd / sizeof *odd)];
}

/* Now and then it takes another unit or offset, or turns constant. */
static inline void next_target(stream *rows)
{
    if (rows->rows == 1 || below(1000) == 0) {
        rows->target_unit = below(3)   ? 1.0f
                            : below(5) ? (float)ldexp(1, (int)below(240) - 130)
                                       : 0.0f;
        rows->target_offset = below(3) ? 0.0f : (float)ldexp(rows->target_unit + 1, (int)below(30));
    }
    float signal = (float)(rows->label + uniform(&generator));
    rows->target = below(40) ? signal * rows->target_unit + rows->target_offset : odd_value();
}

/* Of any bytes, and a letter for the class. */
static inline void next_terms(stream *rows)
{
    char text[2 * MOST_TERMS] = {(char)('A' + rows->label), ' '};
    size_t length = below(sizeof text);
    for (size_t i = 2; i < length; i++) {
        text[i] = (char)(below(3) ? below(256) : ' ');
    }
    rillet_name key = {"note", 4};
    float *terms = rows->values + rows->config.features;
    size_t words = rillet_word_terms(&key, text, length, terms, MOST_TERMS);
    CHECK(words <= length + 1u);
    rows->terms = words + rillet_number_terms(&key, odd_value(), terms + words, MOST_TERMS - words);
}

static inline void next_row(stream *rows)
{
    rows->label = (uint16_t)(below(2u + rows->rows / 150u) % rows->classes);
    bool drifted = rows->rows++ >= DRIFT_ROW;
    uint32_t centre = drifted ? rows->classes - rows->label : rows->label;
    for (size_t j = 0; j < rows->config.features; j++) {
        if (below(2000) == 0) {
            rows->units[j] = below(5) ? (float)ldexp(1, (int)below(200) - 100) : 0.0f;
        }
        float signal = (float)(centre * ((j + drifted) % 3) + 2 * uniform(&generator));
        uint32_t code = j % 2 ? below(700) : (uint32_t)signal % 5u;
        float value = rows->categories[j] ? (float)code : signal * rows->units[j];
        rows->values[j] = below(40) ? value : odd_value();
    }
    if (has_values(rows->config.learner)) {
        next_target(rows);
    }
    if (rows->first_worded_row && rows->rows >= rows->first_worded_row) {
        next_terms(rows);
    }
}

static inline rillet_usage usage_of(const rillet_model *model)
{
    rillet_usage usage;
    CHECK(rillet_get_usage(model, &usage) == RILLET_OK);
    return usage;
}

/* A new class must take the next label. A detector is told that one class's rows are normal. */
static inline uint16_t label_for(const rillet_model *model, const stream *rows)
{
    if (!has_classes(model->learner)) {
        return rows->label == 1 ? RILLET_NORMAL : RILLET_NO_LABEL;
    }
    uint16_t classes = usage_of(model).classes;
    return rows->label < classes ? rows->label : classes;
}

/* Teach the stream's latest row, with the target of the model's task. */
static inline rillet_status teach(rillet_model *model, const stream *rows, float weight,
                                  rillet_prediction *prediction)
{
    size_t features = rows->config.features + rows->terms;
    return has_values(model->learner)
               ? rillet_learn_value(model, rows->values, features, rows->target, weight, prediction)
               : rillet_learn(model, rows->values, features, label_for(model, rows), weight,
                              prediction);
}

/* `truth` is a number or a label, as the task has it. */
static inline rillet_status teach_doubles(rillet_model *model, const double *values,
                                          size_t features, double truth, float weight,
                                          rillet_prediction *prediction)
{
    return has_values(model->learner)
               ? rillet_learn_value_doubles(model, values, features, truth, weight, prediction)
               : rillet_learn_doubles(model, values, features, (uint16_t)truth, weight, prediction);
}

/* A prediction with room for all that any task gives. */
typedef struct {
    rillet_prediction prediction;
    float probabilities[MOST_ANSWERS], shares[MOST_ANSWERS];
} answer;

/* It claims only as much room as the model needs. */
static inline rillet_prediction *blank(answer *made, const rillet_model *model, size_t features)
{
    *made = (answer){.prediction = {.probabilities = made->probabilities, .shares = made->shares}};
    made->prediction.capacity = has_classes(model->learner) ? usage_of(model).classes : features;
    CHECK(made->prediction.capacity <= MOST_ANSWERS);
    return &made->prediction;
}

/* From `value` to the last of the `rests`. */
#define NUMBERS_BYTES (6u * sizeof(float))

static inline bool are_same(const answer *one, const answer *other)
{
    return one->prediction.label == other->prediction.label &&
           !memcmp(&one->prediction.score, &other->prediction.score, sizeof(float)) &&
           !memcmp(&one->prediction.value, &other->prediction.value, NUMBERS_BYTES) &&
           !memcmp(one->probabilities, other->probabilities, sizeof one->probabilities) &&
           !memcmp(one->shares, other->shares, sizeof one->shares);
}

static inline void check_shares(const float *shares, size_t count, double whole)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK(shares[i] >= 0);
        total += shares[i];
    }
    CHECK(fabs(total - whole) < 1e-3);
}

static inline void check_interval(const rillet_prediction *prediction)
{
    const float *rests = prediction->rests;
    double value = (double)prediction->value + rests[0];
    CHECK(prediction->label == 0 || (prediction->label == RILLET_NO_LABEL && value == 0));
    CHECK(isfinite(value) && isfinite(rests[1]) && isfinite(rests[2]));
    CHECK((double)prediction->low + rests[1] <= value &&
          value <= (double)prediction->high + rests[2]);
    CHECK(prediction->low <= prediction->value && prediction->value <= prediction->high);
}

static inline void check_prediction(const rillet_prediction *prediction, const rillet_model *model,
                                    const rillet_config *config)
{
    if (has_classes(model->learner)) {
        uint16_t classes = usage_of(model).classes;
        CHECK(prediction->label < classes || prediction->label == RILLET_NO_LABEL);
        check_shares(prediction->probabilities, classes, prediction->label != RILLET_NO_LABEL);
        return;
    }
    if (has_values(model->learner)) {
        check_interval(prediction);
        return;
    }
    float rate = config->options.false_alarm_rate ? config->options.false_alarm_rate : 0.01f;
    CHECK(prediction->score >= 0 && prediction->score <= 1);
    CHECK(prediction->label == (prediction->score > 1 - rate ? RILLET_ALARM : RILLET_NORMAL));
    check_shares(prediction->shares, config->features, 1);
}

static inline void learn_rows(rillet_model *model, stream *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        next_row(rows);
        CHECK(teach(model, rows, 1, NULL) >= 0);
    }
}

#endif
