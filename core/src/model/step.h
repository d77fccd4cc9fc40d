/* The calls that take a row, whatever the type of its values. */
#ifndef RL_STEP_H
#define RL_STEP_H

#include "model.h"

/* The two kinds of a row's `subtract`. */
void rl_subtract_floats(const void *row, size_t first, size_t count, const float *origins,
                        float *offsets);
void rl_subtract_doubles(const void *row, size_t first, size_t count, const float *origins,
                         float *offsets);

#define RL_FLOATS(values, count) {values, count, rl_subtract_floats, NULL}
#define RL_DOUBLES(values, count) {values, count, rl_subtract_doubles, NULL}

static inline const double *rl_if_aligned(const double *values)
{
    return (uintptr_t)values % _Alignof(double) == 0 ? values : NULL;
}

rillet_status rl_predict_image(const rillet_learner *learner, const void *image, const rl_row *row,
                               rillet_prediction *prediction, void *scratch, size_t scratch_bytes);
rillet_status rl_predict(rillet_model *model, const rl_row *row, rillet_prediction *prediction);
rillet_status rl_learn(rillet_model *model, const rl_row *row, const rl_target *target,
                       float weight, rillet_prediction *prediction);
rillet_status rl_learn_value(rillet_model *model, const rl_row *row, const rl_row *value,
                             float weight, rillet_prediction *prediction);

#endif
