/* Every learner on awkward random streams, with the image checked as it goes.
 *
 * Prints a hash of all the images, scores, values and novelties, which must not depend on how it
 * was compiled.
 */
#include "../src/anomaly/plan.h"
#include "../src/trees/tree_state.h"
#include "streams.h"

static uint32_t hash;

static void hash_bytes(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = hash * 31u + ((const uint8_t *)bytes)[i];
    }
}

static void check_finite(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(values[i] == 0 || isnormal(values[i]));
    }
}

static void check_statistics(const rl_call *call)
{
    rl_scorer scorer;
    rl_scorer_open(&scorer, call);
    size_t features = call->screen->features;
    check_finite(&scorer.state->rows,
                 (sizeof *scorer.state - offsetof(rl_scorer_state, rows)) / sizeof(float));
    check_finite((const float *)scorer.profiles, features * sizeof(rl_profile) / sizeof(float));
    check_finite(scorer.covariance, scorer.covariance ? features * (features + 1u) / 2u : 0u);
}

static void check_image(rillet_model *model, const rillet_config *config)
{
    CHECK(rillet_adopt(model, config, rillet_used_bytes(model), NULL, 0) == RILLET_OK);
    rl_call call;
    rl_call_begin(&call, model);
    rillet_usage usage = usage_of(model);
    CHECK(usage.used_bytes <= usage.peak_bytes && usage.peak_bytes <= usage.budget_bytes);
    CHECK(!call.header->pending && !call.arena->pins[0] && !call.arena->pins[1]);
    check_arena(call.arena);
    if (has_scores(model->learner)) {
        check_statistics(&call);
    }
    RL_EACH_BLOCK (call.arena, ref) {
        const rl_leaf *leaf = rl_at(call.arena, ref);
        if (rl_kind_at(call.arena, ref) != RL_LEAF && rl_kind_at(call.arena, ref) != RL_RECORD) {
            continue;
        }
        check_finite(rl_class_weights(leaf), rl_leaf_classes(leaf));
        /* Validation, above, has bounded every value of a regression leaf's histograms. */
        if (leaf->observers && rl_kind_at(call.arena, leaf->observers) == RL_OBSERVERS) {
            const rl_observers *observers = rl_at(call.arena, leaf->observers);
            RL_EACH_CLASS_ROW (&call, observers, row) {
                check_finite(rl_gaussians(row),
                             RL_GAUSSIAN_ARRAYS * rl_lanes(observers) + observers->slots);
            }
        }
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
static void learn_both(rillet_model *pair, const stream *rows)
{
    size_t features = rows->config.features + rows->terms;
    const float *values = rows->values;
    double truth = has_values(pair->learner) ? rows->target : label_for(pair, rows);
    double doubles[MOST_FEATURES + MOST_TERMS];
    answer apart, fused;
    for (size_t j = 0; j < features; j++) {
        doubles[j] = values[j];
    }
    float weight = below(50) ? (float)below(8) / 2 : (float)ldexp(1, (int)below(200) - 100);
    CHECK(rillet_predict(pair, values, features, blank(&apart, pair, features)) >= 0);
    if (pair->learner == &rillet_braid && below(4) == 0) {
        uint16_t label = (uint16_t)truth, given = (uint16_t)below(3);
        float sureness = below(20) ? (float)uniform(&generator) : odd_value();
        rillet_status status =
            rillet_learn_answered(pair, values, features, label, weight, given, sureness);
        CHECK(status >= 0 &&
              status == rillet_learn_answered_doubles(pair + 1, doubles, features, label, weight,
                                                      given, sureness));
        return;
    }
    rillet_status status = teach(pair, rows, weight, NULL);
    CHECK(status >= 0);
    CHECK(status == teach_doubles(pair + 1, doubles, features, truth, weight,
                                  blank(&fused, pair + 1, features)));
    CHECK(are_same(&apart, &fused));
    check_finite(apart.probabilities, MOST_CLASSES);
    check_finite(apart.shares, features);
    hash_bytes(&apart.prediction.score, sizeof(float));
    if (has_values(pair->learner)) {
        check_interval(&apart.prediction);
        hash_bytes(&apart.prediction.value, NUMBERS_BYTES);
    }
    hash_bytes(apart.shares, features * sizeof(float));
}

static void run_stream(const rillet_learner *learner)
{
    stream rows;
    start_stream(&rows, learner);
    rows.first_worded_row = learner == &rillet_braid && below(2) ? 1u + below(900) : 0u;
    rillet_model pair[2] = {{.enlarge = move_and_enlarge}, {.enlarge = move_and_enlarge}};
    CHECK(rillet_init(pair, &rows.config) == RILLET_OK);
    CHECK(rillet_init(pair + 1, &rows.config) == RILLET_OK);
    while (rows.rows < 2u * DRIFT_ROW) {
        next_row(&rows);
        learn_both(pair, &rows);
        if (below(600) == 0) {
            change_budget(pair);
        }
        if (rows.rows % 50 == 0) {
            float novelty = 0;
            next_row(&rows);
            rillet_novelty(pair, rows.values, rows.config.features + rows.terms, &novelty);
            check_finite(&novelty, 1);
            hash_bytes(&novelty, sizeof novelty);
            check_image(pair, &rows.config);
            CHECK(!memcmp(pair[0].buffer, pair[1].buffer, rillet_used_bytes(pair)));
        }
    }
    hash_bytes(pair->buffer, rillet_used_bytes(pair));
    free(pair[0].buffer);
    free(pair[1].buffer);
}

static void run_signals(void)
{
    static uint32_t buffer[1u << 15];
    float sample[3];
    for (uint16_t window = 16, i = 0; window <= RILLET_SIGNAL_MAX_WINDOW; window *= 2u, i++) {
        rillet_signal_config config = {3, window, window / 3u, i % 2u};
        rillet_signal signal;
        CHECK(rillet_signal_start(&signal, &config, buffer, sizeof buffer) == RILLET_OK);
        hash = hash * 31u + rillet_signal_known_answer(&signal, sample);
    }
}

int main(int count, char **arguments)
{
    run_signals();
    for (int seed = 0; seed < (count > 1 ? atoi(arguments[1]) : 20 * LEARNER_COUNT); seed++) {
        rl_random_seed(&generator, (uint32_t)seed);
        run_stream(LEARNERS[seed % LEARNER_COUNT]);
    }
    printf("%08x\n", (unsigned)hash);
    return 0;
}
