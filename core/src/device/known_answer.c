/* A short run whose every bit depends on how the core was compiled. */
#include "../model/step.h"

#define ROWS 96u
#define MOST_CLASSES 3u

/* One value in this many is missing or infinite, which fast math would mistake. */
#define ODD_VALUES 32u

/* Rows are heavy, so that so few of them reach a split search. */
#define WEIGHT 7.3f

/* Made from bits, so that the rows do not depend on the arithmetic under test. */
static float made_up_value(rl_random *random, uint16_t label, uint16_t categories)
{
    uint32_t word = rl_random_next(random);
    if (word % ODD_VALUES == 0) {
        return rl_from_bits(0x7F800000u | (word & 0x80400000u));
    }
    if (categories) {
        return (float)((label + (word >> 30 ? 0u : 1u)) % (categories < 2u ? 2u : categories));
    }
    return rl_from_bits(0x3F800000u + ((uint32_t)label << 22) + (word >> 8));
}

/* A model with one class, or only categories, may never round where builds differ, so each
 * liberty that a compiler can take is also tried directly. Volatile keeps it from folding. */
static uint32_t probe_arithmetic(void)
{
    volatile float near_one = 0x1.001p0f, large = 0x1p24f, five = 5.0f, minus_zero = -0.0f;
    volatile float missing = rl_from_bits(RL_QUIET_NAN);
    float absorbing = large, unordered = missing;
    float results[5];
    results[0] = near_one * near_one - 1.0f;           /* Fused, or in excess precision. */
    results[1] = (near_one + absorbing) - absorbing;   /* Regrouped. */
    results[2] = five / 3.0f;                          /* By a reciprocal. */
    results[3] = minus_zero + 0.0f;                    /* Without signed zeros. */
    results[4] = unordered <= unordered ? 1.0f : 0.0f; /* Without NaN. */
    return rillet_crc32(0, results, sizeof results);
}

rillet_status rillet_known_answer(rillet_model *model, const rillet_config *config, float *values,
                                  uint32_t *answer)
{
    rillet_status status =
        rl_is_aligned(values) && answer ? rillet_init(model, config) : RILLET_BAD_ARGUMENT;
    if (status != RILLET_OK) {
        return status;
    }
    uint32_t classes = rl_within(config->classes, config->closed_classes ? 1u : 2u, MOST_CLASSES);
    uint32_t crc = probe_arithmetic();
    rl_row row = RL_FLOATS(values, config->features);
    rl_random random;
    rl_random_seed(&random, 1);
    for (uint32_t i = 0; i < ROWS && status >= 0; i++) {
        uint16_t label = (uint16_t)(i < classes ? i : rl_random_below(&random, classes));
        for (size_t j = 0; j < row.features; j++) {
            values[j] =
                made_up_value(&random, label, config->categories ? config->categories[j] : 0);
        }
        float probabilities[MOST_CLASSES];
        rillet_prediction prediction;
        prediction.probabilities = config->classes <= MOST_CLASSES ? probabilities : NULL;
        prediction.capacity = MOST_CLASSES;
        prediction.label = 0;
        prediction.shares = NULL;
        rl_zero(probabilities, sizeof probabilities);
        /* Each task takes its own part of the target. A regressor's is the row's first value. */
        rl_target target = {config->learner->task->admit ? label : RILLET_NO_LABEL, &row, NULL};
        status = rl_learn(model, &row, &target, WEIGHT, &prediction);
        crc = rillet_crc32(crc ^ prediction.label, probabilities, sizeof probabilities);
    }
    *answer = rillet_crc32(crc, model->buffer, (size_t)rillet_used_bytes(model));
    return status < 0 ? status : RILLET_OK;
}
