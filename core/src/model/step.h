/* The calls that take a row, whatever the type of its values. */
#ifndef RL_STEP_H
#define RL_STEP_H

#include "model.h"

rillet_status rl_predict_image(const rillet_learner *learner, const void *image, const rl_row *row,
                               rillet_prediction *prediction, void *scratch, size_t scratch_bytes);
rillet_status rl_predict(rillet_model *model, const rl_row *row, rillet_prediction *prediction);
rillet_status rl_learn(rillet_model *model, const rl_row *row, const rl_target *target,
                       float weight, rillet_prediction *prediction);
rillet_status rl_learn_value(rillet_model *model, const rl_row *row, const rl_row *value,
                             float weight, rillet_prediction *prediction);

#endif
