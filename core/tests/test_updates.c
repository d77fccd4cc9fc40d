/* What a checkpoint comes to under another firmware, for every learner. */
#include "flash.h"

#define CAPACITY RILLET_BUDGET_FOR_SLOT(MOST_SLOT_BYTES)
#define ROOMIEST 20000u
#define ROUNDS 12

static medium flash;
static uint32_t buffer[CAPACITY / 4u], before[CAPACITY / 4u];
static rillet_model model = {.buffer = buffer, .capacity = CAPACITY};
static stream rows;

static rillet_status save(const rillet_config *firmware)
{
    rillet_storage storage = storage_on(&flash);
    return rillet_save_checkpoint(&model, firmware, &storage);
}

/* A refusal must leave the running model as it was. */
static rillet_status load(const rillet_config *firmware)
{
    rillet_storage storage = storage_on(&flash);
    memcpy(before, buffer, sizeof buffer);
    rillet_status status = rillet_load_checkpoint(&model, firmware, &storage);
    CHECK(status == RILLET_OK || (model.learner && !memcmp(before, buffer, sizeof buffer)));
    return status;
}

static uint64_t rows_loaded(const rillet_config *firmware)
{
    CHECK(load(firmware) == RILLET_OK);
    return usage_of(&model).rows_learned;
}

static void deploy(const rillet_learner *learner, uint32_t count)
{
    do {
        start_stream(&rows, learner);
    } while (rows.config.budget > ROOMIEST);
    start_medium(&flash, MOST_SLOT_BYTES, RILLET_MAX_WRITE_UNIT);
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, count);
    CHECK(save(&rows.config) == RILLET_OK);
}

static void says_why_it_is_refused(const rillet_learner *learner)
{
    deploy(learner, 20);
    rillet_config other[5] = {rows.config, rows.config, rows.config, rows.config, rows.config};
    other[0].model_fingerprint++;
    other[1].names_fingerprint++;
    other[2].schema_fingerprint++;
    other[3].on_full = rows.config.on_full == RILLET_ADAPT ? RILLET_FREEZE : RILLET_ADAPT;
    other[4].learner = learner == &rillet_braid ? &rillet_naive_bayes : &rillet_braid;
    CHECK(load(other) == RILLET_OTHER_MODEL);
    CHECK(load(other + 1) == RILLET_OTHER_FEATURES && load(other + 2) == RILLET_OTHER_FEATURES);
    CHECK(load(other + 3) == RILLET_OTHER_CONFIG && load(other + 4) == RILLET_OTHER_CONFIG);
    CHECK(load(&rows.config) == RILLET_OK);
}

static void other_features_are_refused_without_any_fingerprint(const rillet_learner *learner)
{
    const uint16_t kinds[][3] = {{2, 0, 0}, {0, 2, 0}, {0, 0, 0}, {2, 2, 0}};
    rillet_config config = {learner,
                            ROOMIEST,
                            .features = 2,
                            .classes = 2,
                            .closed_classes = true,
                            .categories = kinds[0],
                            .options = HASTY};
    start_medium(&flash, MOST_SLOT_BYTES, RILLET_MAX_WRITE_UNIT);
    CHECK(rillet_init(&model, &config) == RILLET_OK && save(&config) == RILLET_OK);
    for (size_t change = 0; change < 7; change++) {
        rillet_config other = config;
        other.categories = change < 3 ? kinds[change + 1u] : change == 6 ? NULL : kinds[0];
        other.features = change == 3 ? 3 : change == 6 ? 9 : 2;
        other.classes = change == 4 ? 3 : 2;
        if (change == 4 && !has_classes(learner)) {
            continue;
        }
        other.closed_classes = change != 5;
        CHECK(load(&other) == RILLET_OTHER_FEATURES);
    }
}

static void a_rollback_keeps_its_own_slot(void)
{
    deploy(&rillet_braid, 0);
    learn_rows(&model, &rows, 1);
    CHECK(save(&rows.config) == RILLET_OK);
    rillet_config retrained = rows.config;
    retrained.model_fingerprint++;
    CHECK(rillet_init(&model, &retrained) == RILLET_OK && save(&retrained) == RILLET_OK);
    CHECK(rows_loaded(&retrained) == 0 && rows_loaded(&rows.config) == 1);

    learn_rows(&model, &rows, 1);
    flash.bytes_left = MOST_SLOT_BYTES + 100L;
    CHECK(save(&rows.config) == RILLET_STORAGE_FAILED && rows_loaded(&rows.config) == 1);
    flash.bytes_left = NEVER;
    for (uint64_t learned = 2; learned < 5; learned++) {
        learn_rows(&model, &rows, 1);
        CHECK(save(&rows.config) == RILLET_OK && rows_loaded(&rows.config) == learned);
    }
}

static void a_successor_goes_on_with_more_classes_and_categories(const rillet_learner *learner)
{
    deploy(learner, below(3) ? below(600) : 0u);
    rillet_usage saved = usage_of(&model);
    rillet_predecessor earlier[] = {{9, 9, 0}, {0, 0, saved.classes}};
    rillet_config *later = &rows.config, first = rows.config;
    later->model_fingerprint = later->names_fingerprint = later->schema_fingerprint = 1;
    bool grows = has_classes(learner);
    later->classes = (uint16_t)(grows ? saved.classes + 1u + below(6) : 0u);
    later->closed_classes = grows && below(2);
    for (size_t j = 0; j < later->features; j++) {
        rows.categories[j] = (uint16_t)(rows.categories[j] ? 1u + below(40) : 0u);
    }
    CHECK(load(later) == RILLET_OTHER_FEATURES);
    later->predecessors = earlier;
    later->predecessor_count = 2;
    uint32_t least = (uint32_t)rillet_minimum_bytes(later);
    if (least > CAPACITY) {
        return;
    }
    later->budget = least - 1u;
    CHECK(load(later) == RILLET_BUDGET_TOO_SMALL);
    later->budget = first.budget > least && below(2) ? first.budget : least;
    if (saved.classes) {
        earlier[1].most_classes--;
        CHECK(load(later) == RILLET_OTHER_FEATURES);
        earlier[1].most_classes++;
    }

    CHECK(rows_loaded(later) == saved.rows_learned);
    rillet_usage usage = usage_of(&model);
    CHECK(usage.classes == later->classes && usage.budget_bytes == later->budget);
    CHECK(usage.frozen == saved.frozen);
    CHECK(rillet_validate(later, buffer, usage.used_bytes, NULL, 0) == RILLET_OK);
    answer made;
    CHECK(rillet_predict(&model, rows.values, later->features,
                         blank(&made, &model, later->features)) >= 0);
    rows.label = grows ? (uint16_t)(later->classes - 1u) : 0u;
    rows.target = 1;
    CHECK(teach(&model, &rows, 1, NULL) == (saved.frozen ? RILLET_FROZEN : RILLET_OK));
    rows.classes = grows ? later->classes : rows.classes;
    learn_rows(&model, &rows, 60);
    uint64_t learned = usage_of(&model).rows_learned;
    CHECK(save(later) == RILLET_OK && rows_loaded(later) == learned);
    CHECK(rows_loaded(&first) == saved.rows_learned);
}

/* Braid's tables shrink the most then, and their old extent lies past the buffer's end. */
static void many_classes_at_once_stay_in_the_buffer(void)
{
    rillet_config config = {&rillet_braid, 4096, .features = 20};
    rillet_model tight = {.buffer = malloc(config.budget), .capacity = config.budget};
    start_medium(&flash, MOST_SLOT_BYTES, RILLET_MAX_WRITE_UNIT);
    CHECK(rillet_init(&model, &config) == RILLET_OK && save(&config) == RILLET_OK);
    rillet_storage storage = storage_on(&flash);
    rillet_predecessor earlier = {0};
    config.model_fingerprint = 1;
    config.predecessors = &earlier;
    config.predecessor_count = 1;
    for (config.classes = 3; config.classes < MOST_ANSWERS; config.classes++) {
        CHECK(rillet_load_checkpoint(&tight, &config, &storage) == RILLET_OK);
        CHECK(usage_of(&tight).classes == config.classes);
    }
    free(tight.buffer);
}

int main(void)
{
    rl_random_seed(&generator, 1);
    for (int i = 0; i < LEARNER_COUNT; i++) {
        says_why_it_is_refused(LEARNERS[i]);
        other_features_are_refused_without_any_fingerprint(LEARNERS[i]);
        for (int round = 0; round < ROUNDS; round++) {
            a_successor_goes_on_with_more_classes_and_categories(LEARNERS[i]);
        }
    }
    a_rollback_keeps_its_own_slot();
    many_classes_at_once_stay_in_the_buffer();
    return 0;
}
