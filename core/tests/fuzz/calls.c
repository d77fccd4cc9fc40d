/* Any configuration, then any series of calls with any arguments. An input spells them out. */
#include "../../src/model/model.h"
#include "fuzz.h"

#define LARGEST_BUFFER 0x10000u
#define MOST_ROWS 1200u
#define MOST_EXTRA_STEPS 4u
#define MOST_LABELS 40u

typedef struct {
    stream rows;
    rillet_model model;
    uint8_t before[LARGEST_BUFFER];
    uint32_t bytes_before;
    memory slots;
    bool saved;
    uint32_t saved_crc;
} session;

static session now;

static bool enlarge_within_reason(rillet_model *model, uint32_t bytes)
{
    return bytes <= LARGEST_BUFFER && move_and_enlarge(model, bytes);
}

static uint32_t take_budget(uint32_t least)
{
    uint32_t how = take(1) % 8u;
    return how == 0 ? RILLET_UNBOUNDED : how == 1 ? take(4) : least + (take(2) >> how) - 1u;
}

static void take_config(void)
{
    rl_random_seed(&generator, take(2));
    start_stream(&now.rows, fuzzed_learner(take(1)));
    rillet_config *config = &now.rows.config;
    for (uint32_t n = take(1) % 4u; n > 0; n--) {
        uint8_t *option =
            (uint8_t *)&config->options + take(1) % (sizeof config->options / 2u) * 2u;
        uint16_t value = (uint16_t)take(2);
        memcpy(option, &value, sizeof value);
    }
    config->options.extra_steps %= MOST_EXTRA_STEPS; /* More only take longer. */
    config->classes = (uint16_t)(take(1) % (has_classes(config->learner) ? MOST_LABELS : 4u));
    config->closed_classes = take(1) % 4u == 1;
    now.rows.categories[take(1) % MOST_FEATURES] = (uint16_t)(take(2) % 700u);
    config->seed = take(1);
    config->budget = take_budget((uint32_t)rillet_minimum_bytes(config));
}

static void remember(void)
{
    now.bytes_before = rillet_used_bytes(&now.model);
    memcpy(now.before, now.model.buffer, now.bytes_before);
}

static bool is_unchanged(void)
{
    return rillet_used_bytes(&now.model) == now.bytes_before &&
           !memcmp(now.before, now.model.buffer, now.bytes_before);
}

/* The three ways to predict agree and change nothing. */
static void predict(void)
{
    const rillet_config *config = &now.rows.config;
    answer inside, outside;
    size_t bytes = RILLET_SCRATCH_BYTES(config->features, usage_of(&now.model).classes);
    void *scratch = malloc(bytes);
    remember();
    rillet_status status = rillet_predict(&now.model, now.rows.values, config->features,
                                          blank(&inside, &now.model, config->features));
    check_novelty(&now.model, &now.rows);
    CHECK(status >= 0 && is_unchanged());
    check_prediction(&inside.prediction, &now.model, config);
    CHECK(status ==
          rillet_predict_image(config->learner, now.model.buffer, now.rows.values, config->features,
                               blank(&outside, &now.model, config->features), scratch, bytes));
    CHECK(are_same(&inside, &outside));
    free(scratch);
}

/* The second term gives a target more digits than a float has, or a larger size. */
static double take_truth(void)
{
    if (has_values(now.model.learner)) {
        double first = take(1) % 2u ? take_float() : now.rows.target;
        return first + ldexp(take(1), (int)take(2) % 2000 - 1000);
    }
    uint32_t label = take(1) % MOST_LABELS;
    return has_classes(now.model.learner) || label < 2u ? label : RILLET_NO_LABEL;
}

static void learn_spelled_row(void)
{
    double values[MOST_FEATURES];
    next_row(&now.rows);
    for (size_t j = 0; j < MOST_FEATURES; j++) {
        values[j] = now.rows.values[j];
    }
    for (uint32_t n = take(1) % 4u; n > 0; n--) {
        size_t j = take(1) % MOST_FEATURES;
        values[j] = now.rows.values[j] = take_float();
        values[j] = take(1) % 4u == 1 ? ldexp(values[j], (int)take(2) % 2000 - 1000) : values[j];
    }
    size_t features = take(1) == 1 ? take(1) % MOST_FEATURES : now.rows.config.features;
    double truth = take_truth();
    float weight = take(1) % 2u ? take_float() : 1.0f;
    bool is_late = has_values(now.model.learner) && take(1) % 2u;
    double low = is_late ? take_truth() : 0, high = is_late ? take_truth() : 0;
    for (uint32_t n = 1u + take(1) % 16u; n > 0; n--) {
        remember();
        rillet_status status =
            is_late
                ? rillet_learn_late_doubles(&now.model, values, features, truth, weight, low, high)
                : teach_doubles(&now.model, values, features, truth, weight, NULL);
        bool in_part = status == RILLET_NO_MEMORY;
        CHECK(in_part || (status >= 0 && weight != 0) || is_unchanged());
    }
}

static void learn_many_rows(void)
{
    float weight = take(1) % 4u == 1 ? take_float() : 1.0f;
    for (uint32_t n = take(1); n > 0 && now.rows.rows < MOST_ROWS; n--) {
        next_row(&now.rows);
        /* The stream drifts later than an input may last. */
        now.rows.label = (uint16_t)((now.rows.label + now.rows.rows / 400u) % now.rows.classes);
        teach(&now.model, &now.rows, weight, NULL);
    }
}

/* Each row comes with an interval of this half width, this far from its target. */
static void learn_late_rows(void)
{
    float reach = take_float(), miss = take(1) % 2u ? take_float() : 0.0f;
    for (uint32_t n = take(1); n > 0 && now.rows.rows < MOST_ROWS; n--) {
        next_row(&now.rows);
        float target = now.rows.target, middle = target + miss;
        rillet_status status =
            rillet_learn_late(&now.model, now.rows.values, now.rows.config.features, target, 1.0f,
                              middle - reach, middle + reach);
        CHECK((status == RILLET_BAD_LABEL) != has_values(now.model.learner));
    }
}

/* Each has any floats for terms, and comes with any earlier answer. */
static void learn_answered_rows(void)
{
    size_t features = now.rows.config.features, terms = take(1) % MOST_TERMS;
    for (size_t i = 0; i < terms; i++) {
        now.rows.values[features + i] = take_float();
    }
    uint16_t given = (uint16_t)(take(1) % MOST_LABELS - 1u);
    float probability = take(1) % 2u ? take_float() : (float)take(1) / 255.0f;
    for (uint32_t n = take(1); n > 0 && now.rows.rows < MOST_ROWS; n--) {
        next_row(&now.rows);
        remember();
        rillet_status status =
            rillet_learn_answered(&now.model, now.rows.values, features + terms,
                                  label_for(&now.model, &now.rows), 1.0f, given, probability);
        CHECK(status >= 0 || status == RILLET_NO_MEMORY || is_unchanged());
    }
}

static void split_date(void)
{
    double hour, weekday;
    rillet_date_parts(ldexp(take_float(), (int)(take(1) % 64u)), &hour, &weekday);
    CHECK(isnan(hour) ? isnan(weekday) : hour >= 0 && hour < 24 && weekday >= 0 && weekday < 7);
}

static void set_budget(void)
{
    uint32_t least = rillet_least_budget(&now.model), budget = take_budget(least);
    remember();
    rillet_status status = rillet_set_budget(&now.model, budget);
    if (status == RILLET_OK) {
        CHECK(budget >= least && usage_of(&now.model).budget_bytes == budget);
    } else if (status != RILLET_NO_MEMORY) {
        CHECK(is_unchanged());
    }
}

static void save(void)
{
    rillet_storage storage = storage_in(&now.slots);
    now.slots.writes_left = take(1) % 2u ? take(1) % 2u : UINT32_MAX;
    remember();
    if (rillet_save_checkpoint(&now.model, &now.rows.config, &storage) == RILLET_OK) {
        now.saved = true;
        now.saved_crc = crc_of(&now.model);
    }
    CHECK(is_unchanged());
}

static void load(void)
{
    rillet_storage storage = storage_in(&now.slots);
    rillet_status status = rillet_load_checkpoint(&now.model, &now.rows.config, &storage);
    CHECK(now.saved ? status == RILLET_OK && crc_of(&now.model) == now.saved_crc : status < 0);
}

static void read_events(void)
{
    rillet_event event;
    uint32_t age = take(1);
    bool kept = age < RL_EVENTS_KEPT && age < rillet_event_count(&now.model);
    CHECK(rillet_get_event(&now.model, age, &event) == kept);
    CHECK(!kept || event.row <= usage_of(&now.model).rows_learned + 1u);
}

static void code_category(void)
{
    static const rillet_name names[] = {{"open", 4}, {"1", 1}, {"-0.5", 4}, {"", 0}};
    rillet_categories categories = {names, (uint16_t)(take(1) % 5u), take(1) % 2u, false};
    size_t length = take(1) % 16u;
    char *text = malloc(length);
    for (size_t i = 0; i < length; i++) {
        text[i] = (char)take(1);
    }
    float code = rillet_category(&categories, text, length);
    CHECK(isnan(code) || (code >= 0 && code < RILLET_CATEGORY_CODES && code == floorf(code)));
    CHECK(rillet_category_bucket(text, length) < RILLET_CATEGORY_BUCKETS);
    free(text);
}

static void (*const CALLS[])(void) = {
    learn_many_rows, learn_spelled_row, predict,         set_budget,          save,      load,
    read_events,     code_category,     learn_late_rows, learn_answered_rows, split_date};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    start_input(data, size);
    now.saved = false;
    memset(now.slots.slots[0], 0, RILLET_STORAGE_UNIT);
    memset(now.slots.slots[1], 0, RILLET_STORAGE_UNIT);
    now.model = (rillet_model){.enlarge = enlarge_within_reason};
    take_config();
    uint32_t known;
    rillet_status status =
        take(1) == 1 ? rillet_known_answer(&now.model, &now.rows.config, now.rows.values, &known)
                     : rillet_init(&now.model, &now.rows.config);
    while (status == RILLET_OK && has_input()) {
        CALLS[take(1) % (sizeof CALLS / sizeof *CALLS)]();
        check_model(&now.model, &now.rows.config);
    }
    free(now.model.buffer);
    return 0;
}
