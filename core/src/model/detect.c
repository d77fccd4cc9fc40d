/* The task of finding anomalies: rows have no target, and a prediction is a score and an alarm. */
#include "model.h"

static rillet_status check(rl_call *call, const rl_target *target,
                           const rillet_prediction *prediction)
{
    call->must_admit = false;
    call->shares = prediction ? prediction->shares : NULL;
    if (call->shares && !rl_is_aligned(call->shares)) {
        return RILLET_BAD_ARGUMENT;
    }
    if (call->shares && prediction->capacity < call->screen->features) {
        return RILLET_NO_MEMORY;
    }
    return !target || target->label == RILLET_NO_LABEL || target->label == RILLET_NORMAL
               ? RILLET_OK
               : RILLET_BAD_LABEL;
}

/* A detector that is warming up gives RILLET_NORMAL too, since firmware may just test the label. */
static rillet_status report(const rl_call *call, rillet_prediction *prediction)
{
    prediction->score = call->scores[RL_SCORE];
    prediction->label = call->scores[RL_IS_ALARM] > 0.0f ? RILLET_ALARM : RILLET_NORMAL;
    return call->scores[RL_IS_WARM] > 0.0f ? RILLET_OK : RILLET_UNTRAINED;
}

const rl_task rl_anomaly = {.check = check, .report = report};
