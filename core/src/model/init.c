/* From a configuration to an untrained model. */
#include "budget.h"

uint64_t rillet_minimum_bytes(const rillet_config *config)
{
    rl_shape shape;
    if (!config || !config->learner || !rl_config_shape(config, &shape)) {
        return 0;
    }
    return rl_minimum_bytes(config->learner, &config->options, &shape);
}

static rillet_status check(rillet_model *model, const rillet_config *config, uint64_t minimum)
{
    if (!rl_has_buffer(model) || minimum == 0 ||
        (config->on_full != RILLET_ADAPT && config->on_full != RILLET_FREEZE) ||
        (config->budget > RILLET_MAX_BUDGET && config->budget != RILLET_UNBOUNDED)) {
        return RILLET_BAD_ARGUMENT;
    }
    if (minimum > config->budget || minimum > RILLET_MAX_BUDGET) {
        return RILLET_BUDGET_TOO_SMALL;
    }
    if ((!model->enlarge && model->capacity < config->budget) ||
        !rl_ensure_capacity(model, (uint32_t)minimum)) {
        return RILLET_NO_MEMORY;
    }
    return RILLET_OK;
}

rillet_status rillet_init(rillet_model *model, const rillet_config *config)
{
    uint64_t minimum = rillet_minimum_bytes(config);
    rillet_status status = check(model, config, minimum);
    if (status != RILLET_OK) {
        return status;
    }
    const rillet_learner *learner = config->learner;
    rl_shape shape;
    rl_config_shape(config, &shape);
    model->learner = learner;

    rl_header *header = model->buffer;
    rl_zero(header, (uint32_t)minimum);
    header->learner_id = learner->id;
    header->layout_version = learner->layout_version;
    header->on_full = (uint8_t)config->on_full;
    header->classes = shape.classes;
    header->closed_classes = config->closed_classes;
    header->schema_fingerprint = config->schema_fingerprint;
    header->nominal_features = shape.nominal_features;
    header->budget = config->budget;
    header->minimum_bytes = (uint32_t)minimum;
    rl_copy_bytes(&header->options, &config->options, rl_option_bytes(learner));
    rl_random_seed(&header->random, config->seed);
    header->screen = (uint16_t)rl_screen_offset(learner);
    header->arena.start = header->arena.top = rl_fixed_bytes(learner, shape.features);
    (learner->intake->init ? learner->intake->init : rl_screen_init)(
        rl_at(&header->arena, header->screen), shape.features, config->categories);

    rl_call call;
    rl_call_begin(&call, model);
    rl_ref scratch = rl_take(&call, RL_SCRATCH, 0, rl_class_scratch_bytes(shape.classes));
    rl_attach(call.arena, &call.header->class_scratch, scratch);
    rl_call_refresh(&call);
    learner->init(&call);
    rl_clear_scratch(&call);
    call.header->initial_bytes = call.header->peak_bytes = rillet_used_bytes(model);
    model->learner = call.failure == RILLET_OK ? learner : NULL;
    return call.failure;
}
