/* The task of classification: checking labels, adding classes, and reporting probabilities. */
#include "../numeric/vector.h"
#include "budget.h"

/* This much probability is spread over all classes, so that none is ever impossible. */
#define DOUBT 0x1p-13f

static rillet_status check(rl_call *call, const rl_target *target,
                           const rillet_prediction *prediction)
{
    const rl_header *header = call->header;
    if (prediction && prediction->probabilities) {
        if (!rl_is_aligned(prediction->probabilities)) {
            return RILLET_BAD_ARGUMENT;
        }
        if (prediction->capacity < header->classes) {
            return RILLET_NO_MEMORY;
        }
    }
    call->must_admit = target && target->label >= header->classes;
    /* A stray label would otherwise add all the classes below it, for good. */
    if (call->must_admit && (target->label > header->classes || header->closed_classes ||
                             target->label >= RILLET_MAX_CLASSES)) {
        return RILLET_BAD_LABEL;
    }
    return RILLET_OK;
}

/* Make room for `classes` classes in all. If there is none, record that and return false. */
static bool make_room_for(rl_call *call, uint16_t classes)
{
    rl_shape shape;
    rl_current_shape(call, &shape);
    shape.classes = classes;
    uint64_t minimum = rl_minimum_bytes(call->model->learner, &call->header->options, &shape);
    if (minimum > rl_limit(call->header)) {
        uint64_t lacking = minimum - call->header->minimum_bytes;
        uint32_t wanted = lacking > UINT32_MAX ? UINT32_MAX : (uint32_t)lacking;
        if (rl_may_shed(call, wanted)) {
            rl_record_event(call->header, RILLET_EVENT_CLASS_REFUSED, wanted, 0);
        }
        return false;
    }
    if (!rl_ensure_bytes(call, (uint32_t)minimum)) {
        return false;
    }

    const rillet_learner *learner = call->model->learner;
    if (!(learner->divide ? learner->divide : learner->intake->widen_scratch)(call, classes)) {
        return false;
    }
    uint32_t used = rl_used_bytes(call->header);
    if ((uint32_t)minimum > used) {
        rl_zero(rl_at(call->arena, used), (uint32_t)minimum - used);
    }
    call->header->classes = classes;
    call->header->minimum_bytes = (uint32_t)minimum;
    rl_note_peak(call->header);
    rl_call_refresh(call);
    return true;
}

static rillet_status admit(rl_call *call, const rl_target *target)
{
    return make_room_for(call, (uint16_t)(target->label + 1u)) ? RILLET_OK : RILLET_CLASS_REFUSED;
}

static rillet_status report(const rl_call *call, rillet_prediction *prediction)
{
    size_t classes = call->header->classes;
    float total = rl_sum(call->scores, classes);
    bool knows = total > RL_LEAST_TOTAL;
    prediction->label = knows ? rl_argmax(call->scores, classes) : RILLET_NO_LABEL;
    if (prediction->probabilities) {
        float share = knows ? (1.0f - DOUBT) / total : 0.0f;
        float least = knows ? DOUBT / (float)classes : 0.0f;
        for (size_t c = 0; c < classes; c++) {
            prediction->probabilities[c] = call->scores[c] * share + least;
        }
    }
    return knows ? RILLET_OK : RILLET_UNTRAINED;
}

const rl_task rl_classification = {.check = check, .admit = admit, .report = report};
