/* Predicting a row with a memo, so that its lesson need not search again. See braid/memo.h. */
#ifndef RILLET_MEMO_H
#define RILLET_MEMO_H

#include <stdlib.h>
#include <string.h>

#include "braid/memo.h"
#include "model/step.h"

/* Starts as zeros. `values` has the features of the latest row, and `core` follows them. */
typedef struct {
    double *values;
    rl_memo *core;
    bool is_fresh;
} memo;

static inline rillet_status predict_noting(rillet_model *model, memo *own, size_t features,
                                           const double *values, size_t length,
                                           rillet_prediction *prediction)
{
    const rl_intake *intake = model->learner->intake;
    if (!own->values && (intake == &rl_coding || intake == &rl_roomy_coding)) {
        own->values = malloc(features * sizeof(double) + sizeof(rl_memo) + features);
        own->core = own->values ? (rl_memo *)(own->values + features) : NULL;
    }
    rl_row row = RL_DOUBLES(values, length);
    own->is_fresh = own->core && length >= features;
    if (own->is_fresh) {
        memcpy(own->values, values, features * sizeof(double));
        row.memo = own->core;
        row.memo->is_noting = true;
        row.memo->has_codes = false;
        row.memo->searches = 0;
        row.memo->classes = ((const rl_header *)model->buffer)->classes;
    }
    return rl_predict(model, &row, prediction);
}

/* A lesson's row, with the memo if that is of the same values. Either way it is spent. */
static inline rl_row recalling(memo *own, size_t features, const double *values, size_t length)
{
    rl_row row = RL_DOUBLES(values, length);
    if (own->is_fresh && length >= features &&
        memcmp(own->values, values, features * sizeof(double)) == 0) {
        row.memo = own->core;
        row.memo->is_noting = false;
    }
    own->is_fresh = false;
    return row;
}

static inline rillet_status learn_recalling(rillet_model *model, memo *own, size_t features,
                                            const double *values, size_t length, uint16_t label,
                                            float weight, rillet_prediction *prediction)
{
    rl_row row = recalling(own, features, values, length);
    rl_target target = {label, NULL, NULL};
    return rl_learn(model, &row, &target, weight, prediction);
}

static inline rillet_status learn_value_recalling(rillet_model *model, memo *own, size_t features,
                                                  const double *values, double target, float weight,
                                                  rillet_prediction *prediction)
{
    rl_row row = recalling(own, features, values, features), value = RL_DOUBLES(&target, 1);
    return rl_learn_value(model, &row, &value, weight, prediction);
}

#endif
