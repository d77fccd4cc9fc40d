/* A model learns as before when its counters pass 2^32, or 2^24 where they are floats. */
#include "../src/anomaly/plan.h"
#include "../src/braid/layout.h"
#include "../src/braid/terms.h"
#include "../src/input/term_values.h"
#include "../src/model/model.h"
#include "fuzz/fuzz.h"

#define FIRST_ROWS 600u
#define LAST_ROWS 1500u

/* Events come less often than rows. */
#define EVENTS_BEFORE_THE_END 4u

static void age(const rillet_model *model, uint32_t end)
{
    rl_header *header = model->buffer;
    rl_screen *screen = rl_at(&header->arena, header->screen);
    header->rows_learned.low = end - FIRST_ROWS;
    if (model->learner == &rillet_braid || has_values(model->learner)) {
        screen->rows = end - FIRST_ROWS;
    }
    header->event_count = end - EVENTS_BEFORE_THE_END + header->event_count % RL_EVENTS_KEPT;
}

static bool is_right(const rillet_prediction *prediction, const stream *rows)
{
    return has_values(rows->config.learner) ? fabsf(prediction->value - rows->target) < 0.5f
                                            : prediction->label == rows->label;
}

/* Its twin passes a lower power of two. True if the count of events has wrapped too. */
static bool pass_the_end(const rillet_learner *learner)
{
    stream rows;
    start_stream(&rows, learner);
    rows.config.on_full = RILLET_ADAPT;
    rows.classes = 3;
    rows.config.classes = has_classes(learner) ? 3 : 0;
    rows.config.budget = (uint32_t)rillet_minimum_bytes(&rows.config) + 4000u;
    rillet_model pair[2] = {{.enlarge = move_and_enlarge}, {.enlarge = move_and_enlarge}};
    int32_t hits[2] = {0, 0};
    CHECK(rillet_init(pair, &rows.config) == RILLET_OK);
    CHECK(rillet_init(pair + 1, &rows.config) == RILLET_OK);
    for (uint32_t i = 0; i < FIRST_ROWS + LAST_ROWS; i++) {
        next_row(&rows);
        rows.target = rows.label; /* Every row must count, so none is missing. */
        for (size_t k = 0; k < 2; k++) {
            if (i == FIRST_ROWS) {
                age(pair + k, k ? 0x40000000u : 0u);
            }
            rillet_prediction prediction = {0};
            CHECK(teach(pair + k, &rows, 1, &prediction) == RILLET_OK);
            hits[k] += i >= 2u * FIRST_ROWS && is_right(&prediction, &rows);
        }
    }
    check_model(pair, &rows.config);
    CHECK(usage_of(pair).rows_learned == (UINT64_C(1) << 32) + LAST_ROWS - FIRST_ROWS);
    CHECK(abs(hits[0] - hits[1]) <= (int32_t)(LAST_ROWS - FIRST_ROWS) / 50);
    rillet_event ours, twins;
    for (uint32_t back = 0; rillet_get_event(pair + 1, back, &twins); back++) {
        CHECK(rillet_get_event(pair, back, &ours));
        CHECK(twins.row <= 0x40000000u + FIRST_ROWS || ours.row > UINT32_MAX);
    }
    bool wrapped = rillet_event_count(pair) < 0x80000000u;
    free(pair[0].buffer);
    free(pair[1].buffer);
    return wrapped;
}

static int alarms_in(rillet_model *model, int rows, float first_category, uint32_t categories)
{
    int alarms = 0;
    for (int i = 0; i < rows; i++) {
        float row[] = {(float)uniform(&generator), (float)uniform(&generator),
                       first_category + (float)rl_random_below(&generator, categories)};
        rillet_prediction prediction = {0};
        CHECK(rillet_learn(model, row, 3, RILLET_NO_LABEL, 1, &prediction) == RILLET_OK);
        alarms += prediction.label == 1;
    }
    return alarms;
}

static void categories_stay_settled(void)
{
    const uint16_t categories[] = {0, 0, 4};
    rillet_config config = {&rillet_anomaly_detector, 8192, .features = 3,
                            .categories = categories};
    rillet_model model = {.enlarge = move_and_enlarge};
    CHECK(rillet_init(&model, &config) == RILLET_OK);
    alarms_in(&model, 5000, 0, 3);
    rl_call call;
    rl_scorer scorer;
    rl_call_begin(&call, &model);
    rl_scorer_open(&scorer, &call);
    call.header->rows_learned.low = 100000000;
    scorer.profiles[2].stall = 0x1p24f;
    CHECK(alarms_in(&model, 500, 3, 1) > 490);
    free(model.buffer);
}

static float *mass_of(rillet_model *model)
{
    rl_call call;
    rl_braid braid;
    rl_call_begin(&call, model);
    rl_braid_open(&braid, &call);
    return &rl_term_head_of(&braid)->classes[0].mass;
}

static void terms_go_on_being_counted(void)
{
    static float row[4001];
    for (uint32_t j = 1; j <= 4000; j++) {
        row[j] = rl_term_of(j);
    }
    rillet_config config = {&rillet_braid, 32768, .features = 1, .classes = 2};
    rillet_model model = {.enlarge = move_and_enlarge};
    CHECK(rillet_init(&model, &config) == RILLET_OK);
    CHECK(rillet_learn(&model, row, 4001, 0, 1, NULL) == RILLET_OK);
    *mass_of(&model) = 0x1p24f;
    for (int i = 0; i < 10; i++) {
        CHECK(rillet_learn(&model, row, 4001, 0, 1, NULL) == RILLET_OK);
    }
    /* About a thousand fade with each row. */
    CHECK(*mass_of(&model) > 0x1p24f + 10 * 2000);
    free(model.buffer);
}

int main(void)
{
    int wrapped = 0;
    for (int seed = 0; seed < 4 * LEARNER_COUNT; seed++) {
        rl_random_seed(&generator, (uint32_t)seed);
        wrapped += pass_the_end(LEARNERS[seed % LEARNER_COUNT]);
    }
    CHECK(wrapped >= LEARNER_COUNT);
    categories_stay_settled();
    terms_go_on_being_counted();
    return 0;
}
