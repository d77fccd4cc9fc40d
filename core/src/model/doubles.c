/* Rows of doubles, apart so that firmware with floats links no double arithmetic. */
#include "../numeric/wide.h"
#include "step.h"

/* Subtracting before narrowing keeps the resolution of timestamps. On floats it agrees with
 * a float's subtraction, because a double has more than twice a float's digits. */
void rl_subtract_doubles(const void *row, size_t first, size_t count, const float *origins,
                         float *offsets)
{
    const double *values = (const double *)row + first;
    size_t j = 0;
    for (; j + RL_WIDTH <= count; j += RL_WIDTH) {
        rl_store(offsets + j, rl_subtract_in_double(values + j, rl_load(origins + j)));
    }
    for (; RL_WIDTH > 1u && j < count; j++) {
        offsets[j] = (float)(values[j] - (double)origins[j]);
    }
}

rillet_status rillet_predict_image_doubles(const rillet_learner *learner, const void *image,
                                           const double *values, size_t features,
                                           rillet_prediction *prediction, void *scratch,
                                           size_t scratch_bytes)
{
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features);
    return rl_predict_image(learner, image, &row, prediction, scratch, scratch_bytes);
}

rillet_status rillet_predict_doubles(rillet_model *model, const double *values, size_t features,
                                     rillet_prediction *prediction)
{
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features);
    return rl_predict(model, &row, prediction);
}

rillet_status rillet_learn_doubles(rillet_model *model, const double *values, size_t features,
                                   uint16_t label, float weight, rillet_prediction *prediction)
{
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features);
    rl_target target = {label, NULL, NULL};
    return rl_learn(model, &row, &target, weight, prediction);
}

rillet_status rillet_learn_answered_doubles(rillet_model *model, const double *values,
                                            size_t features, uint16_t label, float weight,
                                            uint16_t answer, float probability)
{
    float overconfidence = rl_overconfidence(answer, probability, label);
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features);
    rl_target target = {label, NULL, &overconfidence};
    return rl_learn(model, &row, &target, weight, NULL);
}
