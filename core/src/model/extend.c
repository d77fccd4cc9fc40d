#include "extend.h"

#include "budget.h"

void rl_config_as_stored(rillet_config *stored, const rillet_config *config,
                         const rl_header *header)
{
    rl_copy_bytes(stored, config, sizeof *stored);
    stored->schema_fingerprint = header->schema_fingerprint;
    stored->closed_classes = header->closed_classes != 0;
    stored->classes = header->classes;
}

rillet_status rl_check_extension(const rillet_model *model, const rillet_config *config,
                                 const rl_header *header)
{
    if ((config->closed_classes && header->classes > config->classes) ||
        (!config->learner->task->admit && config->classes > header->classes)) {
        return RILLET_OTHER_FEATURES;
    }
    uint32_t budget = rl_budget_in_buffer(model, config->budget);
    return rillet_minimum_bytes(config) <= budget && header->minimum_bytes <= budget
               ? RILLET_OK
               : RILLET_BUDGET_TOO_SMALL;
}

static void add_categories(const rl_call *call, const rillet_config *config)
{
    const rillet_learner *learner = config->learner;
    for (size_t j = 0; RL_CATEGORIES && config->categories && j < config->features; j++) {
        if (config->categories[j]) {
            float *highest =
                rl_at(call->arena, rl_frame_part_offset(learner, &learner->intake->highest_code,
                                                        config->features, j));
            *highest = rl_max(*highest, (float)config->categories[j] - 1.0f);
        }
    }
}

static rillet_status add_classes(rl_call *call, uint16_t classes)
{
    const rillet_learner *learner = call->model->learner;
    uint32_t scratch = rl_class_scratch_bytes(classes), limit = rl_limit(call->header);
    /* Like a lower budget, this was asked for, so even a model that freezes sheds for it. */
    if (!learner->divide && scratch > rl_class_scratch_bytes(call->header->classes) &&
        call->arena->top > limit - scratch) {
        uint32_t freed = rl_shed_to(call, limit - scratch);
        if (freed) {
            rl_record_event(call->header, RILLET_EVENT_SHRINK, scratch, freed);
        }
    }
    uint8_t frozen = call->header->frozen;
    call->header->frozen = 0;
    rl_target last;
    last.label = (uint16_t)(classes - 1u);
    rillet_status status = learner->task->admit(call, &last);
    call->header->frozen = frozen;
    rl_clear_scratch(call);
    if (call->failure != RILLET_OK) {
        return call->failure;
    }
    return status == RILLET_OK ? status : RILLET_BUDGET_TOO_SMALL;
}

static rillet_status extend(rillet_model *model, const rillet_config *config)
{
    rillet_status status = rillet_set_budget(model, rl_budget_in_buffer(model, config->budget));
    if (status != RILLET_OK) {
        return status;
    }
    rl_call call;
    rl_call_begin(&call, model);
    call.header->schema_fingerprint = config->schema_fingerprint;
    call.header->closed_classes = config->closed_classes;
    add_categories(&call, config);
    return config->classes > call.header->classes ? add_classes(&call, config->classes) : RILLET_OK;
}

rillet_status rl_adopt_extending(rillet_model *model, const rillet_config *config, uint32_t bytes,
                                 uint8_t *scratch, size_t scratch_bytes)
{
    model->learner = NULL;
    if (bytes < sizeof(rl_header)) {
        return RILLET_CORRUPT_IMAGE;
    }
    rillet_config stored;
    rl_config_as_stored(&stored, config, model->buffer);
    rillet_status status = rillet_validate(&stored, model->buffer, bytes, scratch, scratch_bytes);
    if (status != RILLET_OK) {
        /* The image's own count of classes may be what is out of range. */
        return status == RILLET_BAD_ARGUMENT ? RILLET_CORRUPT_IMAGE : status;
    }
    model->learner = config->learner;
    status = rl_check_extension(model, config, model->buffer);
    status = status == RILLET_OK ? extend(model, config) : status;
    model->learner = status == RILLET_OK ? config->learner : NULL;
    return status;
}
