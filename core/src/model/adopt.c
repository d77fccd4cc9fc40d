/* From a stored image, which may be anything, to a model. */
#include "../memory/soundness.h"
#include "budget.h"

#define OWN_MARKS_BYTES 128u

static bool has_same_options(const rillet_options *stored, const rillet_config *config)
{
    for (size_t i = 0; i < rl_option_bytes(config->learner); i++) {
        if (((const uint8_t *)stored)[i] != ((const uint8_t *)&config->options)[i]) {
            return false;
        }
    }
    return true;
}

static bool has_same_kinds(const uint8_t *image, const rillet_config *config)
{
    for (size_t j = 0; j < config->features; j++) {
        if (!rl_is_kind_of(config, j, image[rl_kind_offset(config, j)])) {
            return false;
        }
    }
    return true;
}

rillet_status rl_check_header(const rl_header *header, const rillet_config *config, uint32_t bytes)
{
    /* Every layout starts with the heap's two ends, which erased or stray bytes are not. */
    const rl_arena *arena = &header->arena;
    if (bytes < sizeof *header || arena->start < sizeof *header || arena->start > arena->top ||
        arena->top > bytes || (arena->start | arena->top) % RL_GRAIN != 0) {
        return RILLET_CORRUPT_IMAGE;
    }
    bool same_learner = header->learner_id == config->learner->id;
    if (same_learner && header->layout_version != config->learner->layout_version) {
        return RILLET_OTHER_LAYOUT;
    }
    if (header->schema_fingerprint != config->schema_fingerprint ||
        header->closed_classes != config->closed_classes ||
        (config->closed_classes && header->classes != config->classes)) {
        return RILLET_OTHER_FEATURES;
    }
    return same_learner && header->on_full == config->on_full &&
                   has_same_options(&header->options, config)
               ? RILLET_OK
               : RILLET_OTHER_CONFIG;
}

static rillet_status check_screen(const rl_header *header, const rillet_config *config)
{
    if (header->screen != rl_screen_offset(config->learner) ||
        header->arena.start < header->screen + sizeof(rl_screen)) {
        return RILLET_CORRUPT_IMAGE;
    }
    const rl_screen *screen = rl_at(&header->arena, header->screen);
    if (header->arena.start != rl_fixed_bytes(config->learner, screen->features) ||
        !config->learner->intake->is_valid(screen)) {
        return RILLET_CORRUPT_IMAGE;
    }
    bool same =
        screen->features == config->features && has_same_kinds((const uint8_t *)header, config);
    return same ? RILLET_OK : RILLET_OTHER_FEATURES;
}

static bool sizes_are_valid(const rl_header *header, const rillet_config *config, uint32_t bytes)
{
    rl_shape shape;
    rl_config_shape(config, &shape);
    shape.classes = header->classes;
    uint32_t used = rl_used_bytes(header);
    return header->nominal_features == shape.nominal_features &&
           shape.classes <= RILLET_MAX_CLASSES &&
           header->minimum_bytes == rl_minimum_bytes(config->learner, &config->options, &shape) &&
           used <= bytes && used <= header->peak_bytes && header->peak_bytes <= rl_limit(header) &&
           rl_limit(header) <= RILLET_MAX_BUDGET;
}

static bool history_is_valid(const rl_header *header)
{
    for (size_t i = 0; i < RL_EVENTS_KEPT; i++) {
        if (header->events[i].kind > RILLET_EVENT_CLASS_REFUSED) {
            return false;
        }
    }
    return header->events_kept <= RL_EVENTS_KEPT &&
           header->frozen <= (header->on_full == RILLET_FREEZE);
}

bool rl_heap_is_valid(const rl_header *header, bool has_store, uint8_t *scratch,
                      size_t scratch_bytes)
{
    const rl_ref *roots[] = {&header->class_scratch, &header->root,
                             (const rl_ref *)rl_at(&header->arena, header->screen) - 1};
    uint8_t own[OWN_MARKS_BYTES];
    bool given = scratch && scratch_bytes > sizeof own;
    if (!header->class_scratch ||
        !rl_arena_is_sound(&header->arena, roots, 2u + has_store, given ? scratch : own,
                           given ? scratch_bytes : sizeof own)) {
        return false;
    }
    const rl_block *block = rl_at(&header->arena, header->class_scratch);
    return rl_block_kind(block) == RL_SCRATCH &&
           rl_has_shape(block, rl_class_scratch_bytes(header->classes), 0);
}

rillet_status rillet_validate(const rillet_config *config, const void *image, uint32_t bytes,
                              uint8_t *scratch, size_t scratch_bytes)
{
    if (!rl_is_aligned(image) || rillet_minimum_bytes(config) == 0) {
        return RILLET_BAD_ARGUMENT;
    }
    const rl_header *header = image;
    rillet_status status = rl_check_header(header, config, bytes);
    status = status == RILLET_OK ? check_screen(header, config) : status;
    if (status != RILLET_OK) {
        return status;
    }
    const rl_intake *intake = config->learner->intake;
    if (!sizes_are_valid(header, config, bytes) || !history_is_valid(header) || header->pending ||
        (intake->heap_is_valid &&
         !intake->heap_is_valid(header, config->learner->has_store, scratch, scratch_bytes))) {
        return RILLET_CORRUPT_IMAGE;
    }
    rl_call call;
    rillet_model stand_in;
    rl_call_begin_reading(&call, &stand_in, config->learner, image);
    return config->learner->validate(&call) ? RILLET_OK : RILLET_CORRUPT_IMAGE;
}

rillet_status rillet_adopt(rillet_model *model, const rillet_config *config, uint32_t bytes,
                           uint8_t *scratch, size_t scratch_bytes)
{
    if (!model || !rl_is_aligned(model->buffer)) {
        return RILLET_BAD_ARGUMENT;
    }
    rillet_status status = bytes > model->capacity ? RILLET_NO_MEMORY
                                                   : rillet_validate(config, model->buffer, bytes,
                                                                     scratch, scratch_bytes);
    if (status == RILLET_OK && !model->enlarge &&
        model->capacity < ((const rl_header *)model->buffer)->budget) {
        status = RILLET_NO_MEMORY;
    }
    if (status != RILLET_BAD_ARGUMENT) {
        model->learner = status == RILLET_OK ? config->learner : NULL;
    }
    return status;
}
