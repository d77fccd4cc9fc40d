/* Targets that are doubles, apart so that firmware with floats links no double arithmetic. */
#include "step.h"

rillet_status rillet_learn_value_doubles(rillet_model *model, const double *values, size_t features,
                                         double target, float weight, rillet_prediction *prediction)
{
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features), value = RL_DOUBLES(&target, 1);
    return rl_learn_value(model, &row, &value, weight, prediction);
}

rillet_status rillet_learn_late_doubles(rillet_model *model, const double *values, size_t features,
                                        double target, float weight, double low, double high)
{
    double numbers[] = {target, low, high};
    rl_row row = RL_DOUBLES(rl_if_aligned(values), features), value = RL_DOUBLES(numbers, 3);
    return rl_learn_value(model, &row, &value, weight, NULL);
}
