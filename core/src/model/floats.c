/* Rows of floats. */
#include "step.h"

void rl_subtract_floats(const void *row, size_t first, size_t count, const float *origins,
                        float *offsets)
{
    const float *values = (const float *)row + first;
    for (size_t j = 0; j < count; j++) {
        offsets[j] = values[j] - origins[j];
    }
}

rillet_status rillet_predict_image(const rillet_learner *learner, const void *image,
                                   const float *values, size_t features,
                                   rillet_prediction *prediction, void *scratch,
                                   size_t scratch_bytes)
{
    rl_row row = RL_FLOATS(values, features);
    return rl_predict_image(learner, image, &row, prediction, scratch, scratch_bytes);
}

rillet_status rillet_predict(rillet_model *model, const float *values, size_t features,
                             rillet_prediction *prediction)
{
    rl_row row = RL_FLOATS(values, features);
    return rl_predict(model, &row, prediction);
}

rillet_status rillet_learn(rillet_model *model, const float *values, size_t features,
                           uint16_t label, float weight, rillet_prediction *prediction)
{
    rl_row row = RL_FLOATS(values, features);
    rl_target target = {label, NULL, NULL};
    return rl_learn(model, &row, &target, weight, prediction);
}

rillet_status rillet_learn_answered(rillet_model *model, const float *values, size_t features,
                                    uint16_t label, float weight, uint16_t answer,
                                    float probability)
{
    float overconfidence = rl_overconfidence(answer, probability, label);
    rl_row row = RL_FLOATS(values, features);
    rl_target target = {label, NULL, &overconfidence};
    return rl_learn(model, &row, &target, weight, NULL);
}
