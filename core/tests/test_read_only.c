/* Validating and predicting from an image in memory that cannot be written, as flash cannot. */
#define _DEFAULT_SOURCE
#include <sys/mman.h>

#include "streams.h"

static void predict_from_flash(const rillet_learner *learner)
{
    stream rows;
    start_stream(&rows, learner);
    rillet_model model = {.enlarge = move_and_enlarge};
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, below(4) ? below(DRIFT_ROW) : 0u);
    rillet_usage usage = usage_of(&model);

    size_t bytes = usage.used_bytes, features = rows.config.features;
    void *flash = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(flash, model.buffer, bytes);
    CHECK(mprotect(flash, bytes, PROT_READ) == 0);
    CHECK(rillet_validate(&rows.config, flash, usage.used_bytes, NULL, 0) == RILLET_OK);

    size_t scratch_bytes = RILLET_SCRATCH_BYTES(features, usage.classes);
    void *scratch = malloc(scratch_bytes);
    for (int i = 0; i < 50; i++) {
        double doubles[MOST_FEATURES];
        answer made[3];
        for (size_t k = 0; k < 3; k++) {
            blank(made + k, &model, features);
        }
        next_row(&rows);
        for (size_t j = 0; j < features; j++) {
            doubles[j] = rows.values[j];
        }
        memset(scratch, 0xFF, scratch_bytes);
        rillet_status status = rillet_predict(&model, rows.values, features, &made[0].prediction);
        CHECK(status >= 0);
        CHECK(status == rillet_predict_image(learner, flash, rows.values, features,
                                             &made[1].prediction, scratch, scratch_bytes));
        CHECK(status == rillet_predict_image_doubles(learner, flash, doubles, features,
                                                     &made[2].prediction, scratch, scratch_bytes));
        CHECK(are_same(made, made + 1) && are_same(made, made + 2));
        if (learner == &rillet_braid) {
            float novelty[3];
            CHECK(rillet_novelty(&model, rows.values, features, novelty) == RILLET_OK);
            CHECK(rillet_novelty_doubles(&model, doubles, features, novelty + 1) == RILLET_OK);
            CHECK(rillet_novelty_image(flash, rows.values, features, novelty + 2, scratch,
                                       scratch_bytes) == RILLET_OK);
            CHECK(novelty[0] == novelty[1] && novelty[0] == novelty[2]);
        }
    }
    CHECK(!memcmp(flash, model.buffer, bytes));
    munmap(flash, bytes);
    free(scratch);
    free(model.buffer);
}

int main(void)
{
    for (int seed = 0; seed < 5 * LEARNER_COUNT; seed++) {
        rl_random_seed(&generator, (uint32_t)seed);
        predict_from_flash(LEARNERS[seed % LEARNER_COUNT]);
    }
    return 0;
}
