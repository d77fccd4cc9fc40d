/* Finding the parts of an image for one call. */
#include "../numeric/vector.h"
#include "model.h"

void rl_call_begin(rl_call *call, rillet_model *model)
{
    call->model = model;
    call->moves = 0;
    call->patch = 0;
    call->given = NULL;
    call->failure = RILLET_OK;
    rl_call_refresh(call);
}

void rl_call_begin_reading(rl_call *call, rillet_model *stand_in, const rillet_learner *learner,
                           const void *image)
{
    stand_in->learner = learner;
    stand_in->buffer = (void *)(uintptr_t)image;
    stand_in->capacity = 0;
    stand_in->enlarge = NULL;
    rl_call_begin(call, stand_in);
}

void rl_call_refresh(rl_call *call)
{
    rl_header *header = call->model->buffer;
    call->header = header;
    call->arena = &header->arena;
    call->screen = rl_at(call->arena, header->screen);

    uint16_t features = call->screen->features;
    const rillet_learner *learner = call->model->learner;
    call->state = rl_at(call->arena, rl_state_offset(learner));
    bool compressed = learner->compresses && header->options.n_components < features;
    call->features = compressed ? header->options.n_components : features;
    call->nominal_features = compressed ? 0u : header->nominal_features;
    call->row = rl_at(call->arena, header->screen + rl_screen_bytes(learner, features));
    call->picked = (uint8_t *)call->row + rl_pad_to_lanes(features) * learner->intake->value_bytes;
    call->scores = rl_at(call->arena, header->class_scratch + (uint32_t)sizeof(rl_block));
    call->spare = call->scores + rl_class_scratch_floats(header->classes) / 2u;
}

bool rl_call_borrow_scratch(rl_call *call, void *scratch, size_t bytes)
{
    uint16_t features = call->screen->features, classes = call->header->classes;
    if (bytes < RILLET_SCRATCH_BYTES(features, classes)) {
        return false;
    }
    call->row = scratch;
    call->picked = call->row + rl_pad_to_lanes(features);
    call->scores = call->row + rl_row_scratch_bytes(call->model->learner, features) / sizeof(float);
    call->spare = call->scores + rl_class_scratch_floats(classes) / 2u;
    rl_clear_scratch(call);
    return true;
}

void rl_clear_scratch(const rl_call *call)
{
    rl_zero(call->row, rl_row_scratch_bytes(call->model->learner, call->screen->features));
    rl_fill_lanes(call->scores, (size_t)rl_class_scratch_floats(call->header->classes), 0.0f);
}
