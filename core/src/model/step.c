/* Predicting and learning one row: all that is the same for every learner and every task. */
#include "step.h"

#include "../input/term_values.h"

static bool has_its_length(const rl_call *call, const rl_row *row)
{
    size_t length = call->screen->features;
    while (RL_CATEGORIES && call->model->learner->takes_terms && length < row->features &&
           rl_term_at(row, length) < RL_TERM_HASHES) {
        length++;
    }
    return length == row->features;
}

static rillet_status check(rl_call *call, const rl_row *row, const rl_target *target,
                           const rillet_prediction *prediction)
{
    if (!rl_is_aligned(row->values) || !has_its_length(call, row)) {
        return RILLET_BAD_ARGUMENT;
    }
    return call->model->learner->task->check(call, target, prediction);
}

/* Start a call on the caller's model, and check its arguments. */
static rillet_status begin(rl_call *call, rillet_model *model, const rl_row *row,
                           const rl_target *target, const rillet_prediction *prediction)
{
    if (!rl_is_started(model)) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_call_begin(call, model);
    return check(call, row, target, prediction);
}

static rillet_status predict_row(rl_call *call, const rl_row *row, rillet_prediction *prediction)
{
    const rillet_learner *learner = call->model->learner;
    learner->intake->read(call, row);
    learner->predict(call);
    return learner->task->report(call, prediction);
}

rillet_status rl_predict_image(const rillet_learner *learner, const void *image, const rl_row *row,
                               rillet_prediction *prediction, void *scratch, size_t scratch_bytes)
{
    if (!learner || !rl_is_aligned(image) || !prediction || !rl_is_aligned(scratch)) {
        return RILLET_BAD_ARGUMENT;
    }
    if (((const rl_header *)image)->learner_id != learner->id) {
        return RILLET_OTHER_CONFIG;
    }
    rl_call call;
    rillet_model stand_in;
    rl_call_begin_reading(&call, &stand_in, learner, image);
    rillet_status status = check(&call, row, NULL, prediction);
    if (status != RILLET_OK) {
        return status;
    }
    if (!rl_call_borrow_scratch(&call, scratch, scratch_bytes)) {
        return RILLET_NO_MEMORY;
    }
    return predict_row(&call, row, prediction);
}

rillet_status rl_predict(rillet_model *model, const rl_row *row, rillet_prediction *prediction)
{
    if (!prediction) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_call call;
    rillet_status status = begin(&call, model, row, NULL, prediction);
    if (status == RILLET_OK) {
        status = predict_row(&call, row, prediction);
        rl_clear_scratch(&call);
    }
    return status;
}

static rillet_status learn_row(rl_call *call, const rl_row *row, const rl_target *target,
                               float weight, rillet_prediction *prediction)
{
    const rillet_learner *learner = call->model->learner;
    bool changes = learner->intake->read(call, row) | call->must_admit;
    bool learns = weight > 0.0f && !call->header->frozen;

    /* These rows change the model before the learner sees them, so predict first. */
    if (prediction && (!learns || changes)) {
        learner->predict(call);
        learner->task->report(call, prediction);
        prediction = NULL;
    }
    if (!learns) {
        return call->header->frozen ? RILLET_FROZEN : RILLET_OK;
    }
    rillet_status status = call->must_admit ? learner->task->admit(call, target) : RILLET_OK;
    if (status != RILLET_OK) {
        return status;
    }

    weight = rl_min(rl_max(weight, RL_LIGHTEST_WEIGHT), RL_HEAVIEST_WEIGHT);
    learner->intake->teach(call, row, target, weight, changes);
    if (prediction) {
        learner->task->report(call, prediction);
    }
    rl_count *rows = &call->header->rows_learned;
    rows->high += (uint32_t)(++rows->low == 0);
    return RILLET_OK;
}

rillet_status rl_learn(rillet_model *model, const rl_row *row, const rl_target *target,
                       float weight, rillet_prediction *prediction)
{
    if (!rl_is_finite(weight) || weight < 0.0f) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_call call;
    rillet_status status = begin(&call, model, row, target, prediction);
    if (status != RILLET_OK) {
        return status;
    }
    status = learn_row(&call, row, target, weight, prediction);
    rl_clear_scratch(&call);
    return call.failure != RILLET_OK ? call.failure : status;
}
