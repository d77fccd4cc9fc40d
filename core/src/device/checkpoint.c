/* Which slot a model is loaded from, and which it is saved to. */
#include "../model/budget.h"
#include "../model/extend.h"
#include "slots.h"

typedef struct {
    rl_slot_head heads[2];
    rillet_status conditions[2]; /* As rl_slot_check gives them. */
    unsigned newest;             /* A whole one, if there is any. */
} survey;

static void survey_slots(const rillet_storage *storage, survey *slots)
{
    for (unsigned slot = 0; slot < 2u; slot++) {
        slots->conditions[slot] = rl_slot_check(storage, slot, slots->heads + slot);
    }
    slots->newest = slots->conditions[1] == RILLET_OK &&
                    (slots->conditions[0] != RILLET_OK ||
                     slots->heads[1].sequence - slots->heads[0].sequence < 0x80000000ul);
}

static bool is_own(const rillet_config *config, const rl_slot_head *head)
{
    return head->model_fingerprint == config->model_fingerprint &&
           head->names_fingerprint == config->names_fingerprint;
}

/* NULL unless the checkpoint is a predecessor's. */
static const rillet_predecessor *predecessor_of(const rillet_config *config,
                                                const rl_slot_head *head)
{
    for (size_t i = 0; config->predecessors && i < config->predecessor_count; i++) {
        const rillet_predecessor *each = config->predecessors + i;
        if (head->model_fingerprint == each->model_fingerprint &&
            head->names_fingerprint == each->names_fingerprint) {
            return each;
        }
    }
    return NULL;
}

/* A configuration that was written by hand may have no fingerprints to tell this. */
static rillet_status check_features(const rillet_config *config, const rillet_storage *storage,
                                    unsigned slot, const rl_header *header)
{
    uint16_t features;
    if (header->arena.start != rl_fixed_bytes(config->learner, config->features)) {
        return RILLET_OTHER_FEATURES;
    }
    bool read =
        rl_slot_read(storage, slot, rl_screen_offset(config->learner), &features, sizeof features);
    bool same = read && features == config->features;
    for (size_t j = 0; same && j < features; j++) {
        uint8_t kind;
        read = rl_slot_read(storage, slot, rl_kind_offset(config, j), &kind, 1);
        same = read && rl_is_kind_of(config, j, kind);
    }
    return same ? RILLET_OK : read ? RILLET_OTHER_FEATURES : RILLET_STORAGE_FAILED;
}

/* Whether the model can take a whole checkpoint, judged without touching its buffer. */
RL_SHARED static rillet_status check_fit(const rillet_model *model, const rillet_config *config,
                                         const rillet_storage *storage, unsigned slot,
                                         const rl_slot_head *head)
{
    const rillet_predecessor *predecessor = predecessor_of(config, head);
    if (!predecessor && head->names_fingerprint != config->names_fingerprint) {
        return RILLET_OTHER_FEATURES;
    }
    rl_header header;
    if (!rl_slot_read(storage, slot, 0, &header, sizeof header)) {
        return RILLET_STORAGE_FAILED;
    }
    rillet_config stored;
    rl_config_as_stored(&stored, config, &header);
    rillet_status status =
        rl_check_header(&header, predecessor ? &stored : config, head->image_bytes);
    status = status == RILLET_OK ? check_features(config, storage, slot, &header) : status;
    if (status != RILLET_OK) {
        return status;
    }
    if (!predecessor && !is_own(config, head)) {
        return RILLET_OTHER_MODEL;
    }
    if (!model->enlarge && head->image_bytes > model->capacity) {
        return RILLET_NO_MEMORY;
    }
    if (predecessor) {
        return header.classes > predecessor->most_classes
                   ? RILLET_OTHER_FEATURES
                   : rl_check_extension(model, config, &header);
    }
    return RILLET_OK;
}

static bool fits(const rillet_model *model, const rillet_config *config,
                 const rillet_storage *storage, const survey *slots, unsigned slot)
{
    return slots->conditions[slot] == RILLET_OK &&
           check_fit(model, config, storage, slot, slots->heads + slot) == RILLET_OK;
}

rillet_status rillet_save_checkpoint(const rillet_model *model, const rillet_config *config,
                                     const rillet_storage *storage)
{
    if (!rl_is_started(model) || !config || !config->learner || !rl_storage_is_usable(storage)) {
        return RILLET_BAD_ARGUMENT;
    }
    rl_slot_head head;
    head.image_bytes = rillet_used_bytes(model);
    head.names_fingerprint = config->names_fingerprint;
    head.model_fingerprint = config->model_fingerprint;
    /* Or two saves from damaged RAM would leave nothing to load. */
    rillet_status status = head.image_bytes > model->capacity
                               ? RILLET_CORRUPT_IMAGE
                               : rillet_validate(config, model->buffer, head.image_bytes, NULL, 0);
    if (status != RILLET_OK || !rl_slot_holds(storage, head.image_bytes)) {
        return status != RILLET_OK ? status : RILLET_NO_MEMORY;
    }
    survey slots;
    survey_slots(storage, &slots);
    unsigned newest = slots.newest, other = 1u - newest;
    bool saved;
    if (slots.conditions[newest] == RILLET_OK) {
        /* After a rollback, the older slot is the one to keep. */
        bool keeps_older = !fits(model, config, storage, &slots, newest) &&
                           fits(model, config, storage, &slots, other);
        head.sequence = slots.heads[newest].sequence + 1u;
        saved = rl_slot_write(storage, keeps_older ? newest : other, &head, model->buffer);
    } else {
        /* If the other slot only seemed damaged, it would come back and outrank this one. */
        head.sequence = 1;
        saved = rl_slot_write(storage, 0, &head, model->buffer) &&
                (slots.conditions[1] == RILLET_NO_CHECKPOINT ||
                 rl_slot_write(storage, 1, &head, model->buffer));
    }
    return saved ? RILLET_OK : RILLET_STORAGE_FAILED;
}

static rillet_status load_slot(rillet_model *model, const rillet_config *config,
                               const rillet_storage *storage, unsigned slot,
                               const rl_slot_head *head)
{
    uint32_t bytes = head->image_bytes;
    rillet_status status = check_fit(model, config, storage, slot, head);
    if (status != RILLET_OK || !rl_ensure_capacity(model, bytes)) {
        return status != RILLET_OK ? status : RILLET_NO_MEMORY;
    }
    model->learner = NULL;
    if (!rl_slot_read(storage, slot, 0, model->buffer, bytes) ||
        rillet_crc32(0, model->buffer, (size_t)bytes) != head->image_crc) {
        return RILLET_STORAGE_FAILED;
    }
    if (predecessor_of(config, head)) {
        return rl_adopt_extending(model, config, bytes, NULL, 0);
    }
    status = rillet_validate(config, model->buffer, bytes, NULL, 0);
    if (status != RILLET_OK) {
        return status;
    }
    model->learner = config->learner;
    uint32_t stored = ((const rl_header *)model->buffer)->budget;
    uint32_t budget = rl_budget_in_buffer(model, stored);
    return budget < stored ? rillet_set_budget(model, budget) : RILLET_OK;
}

rillet_status rillet_load_checkpoint(rillet_model *model, const rillet_config *config,
                                     const rillet_storage *storage)
{
    if (!rl_has_buffer(model) || rillet_minimum_bytes(config) == 0 ||
        !rl_storage_is_usable(storage)) {
        return RILLET_BAD_ARGUMENT;
    }
    survey slots;
    survey_slots(storage, &slots);
    rillet_status reason = RILLET_NO_CHECKPOINT;
    for (unsigned age = 0; age < 2u; age++) {
        unsigned slot = slots.newest ^ age;
        rillet_status status = slots.conditions[slot];
        if (status == RILLET_STORAGE_FAILED) {
            continue; /* Some flash refuses to read erased words. */
        }
        status = status == RILLET_OK ? load_slot(model, config, storage, slot, slots.heads + slot)
                                     : status;
        if (status == RILLET_OK) {
            return status;
        }
        reason = reason == RILLET_NO_CHECKPOINT ? status : reason;
    }
    return reason;
}
