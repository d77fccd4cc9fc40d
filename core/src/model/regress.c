/* The task of regression: a target is a number, and a prediction is one within an interval. */
#include "step.h"

#define LEAST_NORMAL 0x1p-126f

static rillet_status check(rl_call *call, const rl_target *target,
                           const rillet_prediction *prediction)
{
    (void)prediction;
    call->must_admit = false;
    return !target || target->value ? RILLET_OK : RILLET_BAD_LABEL;
}

/* A target that flushes denormals would give 0 for them. */
static float normal(float value)
{
    return rl_abs(value) < LEAST_NORMAL ? 0.0f : value;
}

/* Knuth's sum of two floats, which also gives its rounding error. */
static float add(float origin, float offset, float *rest)
{
    float sum = origin + offset, part = sum - origin;
    *rest = rl_is_finite(sum) ? normal((origin - (sum - part)) + (offset - part)) : 0.0f;
    return normal(sum);
}

static rillet_status report(const rl_call *call, rillet_prediction *prediction)
{
    const float *scores = call->scores;
    bool knows = scores[RL_HAS_VALUE] > 0.0f;
    prediction->label = knows ? 0u : RILLET_NO_LABEL;
    prediction->value = add(scores[RL_ORIGIN], scores[RL_VALUE], &prediction->rests[RL_VALUE]);
    prediction->low = add(scores[RL_ORIGIN], scores[RL_LOW], &prediction->rests[RL_LOW]);
    prediction->high = add(scores[RL_ORIGIN], scores[RL_HIGH], &prediction->rests[RL_HIGH]);
    return knows ? RILLET_OK : RILLET_UNTRAINED;
}

const rl_task rl_regression = {.check = check, .report = report};

bool rl_is_missing(const rl_row *value)
{
    return !(rl_abs(rl_row_offset(value, 0, 0.0f)) <= RL_LARGEST_VALUE); /* True for NaN too. */
}

rillet_status rl_learn_value(rillet_model *model, const rl_row *row, const rl_row *value,
                             float weight, rillet_prediction *prediction)
{
    rl_target target = {value->features > 1u ? RL_LATE_LABEL : RL_VALUE_LABEL, value, NULL};
    /* A bad weight stays bad. */
    if (rl_is_missing(value) && weight > 0.0f) {
        weight *= 0.0f;
    }
    return rl_learn(model, row, &target, weight, prediction);
}

rillet_status rillet_learn_value(rillet_model *model, const float *values, size_t features,
                                 float target, float weight, rillet_prediction *prediction)
{
    rl_row row = RL_FLOATS(values, features), value = RL_FLOATS(&target, 1);
    return rl_learn_value(model, &row, &value, weight, prediction);
}

rillet_status rillet_learn_late(rillet_model *model, const float *values, size_t features,
                                float target, float weight, float low, float high)
{
    float numbers[] = {target, low, high};
    rl_row row = RL_FLOATS(values, features), value = RL_FLOATS(numbers, 3);
    return rl_learn_value(model, &row, &value, weight, NULL);
}
