/* The way from a row to a learner that takes screened floats. */
#include "model.h"

static void pass_on_reframe(void *context, const rl_reframe *reframe)
{
    const rl_call *call = context;
    call->model->learner->reframe(call, reframe);
}

static bool read_row(rl_call *call, const rl_row *row)
{
    call->complete = rl_screen_apply(call->screen, row, call->picked, call->row);
    return !call->complete && rl_screen_must_open(call->screen, row, call->row);
}

static void teach(rl_call *call, const rl_row *row, uint16_t label, float weight, bool changed)
{
    const rl_reframe_listener listener = {pass_on_reframe, call};
    if (changed) {
        rl_screen_open(call->screen, row, call->row, &listener);
        read_row(call, row);
    }
    rl_screen_note(call->screen, call->picked, call->row);
    call->model->learner->learn(call, label, weight);
    rl_screen_follow(call->screen, row, call->complete, &listener);
}

static void read_again_and_teach(rl_call *call, const rl_row *row, uint16_t label, float weight,
                                 bool changed)
{
    /* Only then may a prediction have come between. */
    if (changed) {
        read_row(call, row);
    }
    teach(call, row, label, weight, changed);
}

#define SCREENING(picked_words, teach_with)                                                        \
    {.frame_bytes = RL_FRAME_BYTES,                                                                \
     .value_bytes = sizeof(float),                                                                 \
     .picked_bytes = (picked_words) * sizeof(float),                                               \
     .categories = rl_screen_categories,                                                           \
     .is_valid = rl_screen_is_valid,                                                               \
     .read = read_row,                                                                             \
     .teach = (teach_with)}

const rl_intake rl_screening = SCREENING(1u, teach);
const rl_intake rl_roomy_screening = SCREENING(2u, read_again_and_teach);
