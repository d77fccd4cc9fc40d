/* Predicting and learning one row: all that is the same for every learner. */
#include "../numeric/vector.h"
#include "budget.h"

/* Weights are held within these, so that no sum of them overflows or vanishes. */
#define LIGHTEST_WEIGHT 0x1p-40f
#define HEAVIEST_WEIGHT 0x1p40f

/* This much probability is spread over all classes, so that none is ever impossible. */
#define DOUBT 0x1p-13f

static bool is_valid(const rillet_model *model, rillet_row row)
{
    return model && model->buffer && model->learner && !row.f32 != !row.f64;
}

static void pass_on_reframe(void *context, const rl_reframe *reframe)
{
    const rl_call *call = context;
    call->model->learner->reframe(call, reframe);
}

/* Scratch is stored as zeros, so an image does not show what was predicted. */
static void clear_scratch(const rl_call *call)
{
    rl_fill_lanes(call->row, (size_t)(2u * rl_pad_to_lanes(call->screen->features) + RL_LANES),
                  0.0f);
    rl_fill_lanes(call->scores, (size_t)(rl_class_scratch_floats(call->header->classes)), 0.0f);
}

static void report(const rl_call *call, rillet_prediction *prediction)
{
    size_t classes = call->header->classes;
    float total = rl_sum(call->scores, classes);
    prediction->label = total > 0.0f ? rl_argmax(call->scores, classes) : RILLET_NO_LABEL;
    if (prediction->probabilities) {
        float share = total > 0.0f ? (1.0f - DOUBT) / total : 0.0f;
        float least = total > 0.0f ? DOUBT / (float)classes : 0.0f;
        for (size_t c = 0; c < classes; c++) {
            prediction->probabilities[c] = call->scores[c] * share + least;
        }
    }
}

rillet_status rillet_predict(const rillet_model *model, rillet_row row,
                             rillet_prediction *prediction)
{
    if (!is_valid(model, row) || !prediction) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_call call;
    rl_call_begin(&call, model);
    call.complete = rl_screen_apply(call.screen, row, call.picked, call.row);
    model->learner->predict(&call);
    report(&call, prediction);
    clear_scratch(&call);
    return prediction->label == RILLET_NO_LABEL ? RILLET_UNTRAINED : RILLET_OK;
}

static rillet_status learn_row(rl_call *call, rillet_row row, uint16_t label, float weight,
                               rillet_prediction *prediction)
{
    const rl_reframe_listener listener = {pass_on_reframe, call};
    call->complete = rl_screen_apply(call->screen, row, call->picked, call->row);
    bool new_class = label >= call->header->classes;
    bool learns = weight > 0.0f && !call->header->frozen;

    /* These rows change the model before the learner sees them, so predict first. */
    if (!learns || new_class ||
        (!call->complete && rl_screen_must_open(call->screen, row, call->row))) {
        if (prediction) {
            call->model->learner->predict(call);
            report(call, prediction);
            prediction = NULL;
        }
        if (!learns) {
            return call->header->frozen ? RILLET_FROZEN : RILLET_OK;
        }
        if (new_class && !rl_admit_classes(call, (uint16_t)(label + 1u))) {
            return RILLET_CLASS_REFUSED;
        }
        rl_screen_open(call->screen, row, call->row, &listener);
        call->complete = rl_screen_apply(call->screen, row, call->picked, call->row);
    }

    weight = rl_min(rl_max(weight, LIGHTEST_WEIGHT), HEAVIEST_WEIGHT);
    rl_screen_note(call->screen, call->picked);
    call->model->learner->learn(call, label, weight);
    if (prediction) {
        report(call, prediction);
    }
    rl_screen_follow(call->screen, row, call->complete, &listener);
    rl_count *rows = &call->header->rows_learned;
    rows->high += (uint32_t)(++rows->low == 0);
    return RILLET_OK;
}

rillet_status rillet_learn(rillet_model *model, rillet_row row, uint16_t label, float weight,
                           rillet_prediction *prediction)
{
    bool finite = rl_exponent(rl_abs(weight)) < 128;
    if (!is_valid(model, row) || label >= RILLET_MAX_CLASSES || !finite || weight < 0.0f) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_call call;
    rl_call_begin(&call, model);
    rillet_status status = learn_row(&call, row, label, weight, prediction);
    clear_scratch(&call);
    return call.failure != RILLET_OK ? call.failure : status;
}
