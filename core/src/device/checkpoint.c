/* Checkpoints in two slots. Each is a head and then the image, padded to whole units.
 * The head is written last, and never to the slot of the latest whole checkpoint. */
#include "../model/budget.h"

#define MAGIC 0x43524C89ul
#define UNIT RILLET_STORAGE_UNIT

typedef struct {
    uint32_t magic;
    uint32_t sequence; /* Wraps. */
    uint32_t image_bytes, image_crc;
    uint32_t names_fingerprint;
    uint32_t zeros[2];
    uint32_t crc; /* Of all the above. */
} slot_head;

_Static_assert(sizeof(slot_head) == UNIT, "a head is one unit");

typedef struct {
    slot_head heads[2];
    unsigned latest;
} survey;

static bool is_usable(const rillet_storage *storage)
{
    return storage && storage->read && storage->write && storage->slot_bytes >= UNIT;
}

static bool fits(const rillet_storage *storage, uint32_t image_bytes)
{
    return image_bytes <= (storage->slot_bytes - UNIT) / UNIT * UNIT;
}

static uint32_t crc_of_head(const slot_head *head)
{
    return rillet_crc32(0, head, offsetof(slot_head, crc));
}

static size_t part_of_unit(uint32_t offset, uint32_t end)
{
    return end - offset < UNIT ? (size_t)(end - offset) : UNIT;
}

static void copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        to[i] = from[i];
    }
}

/* Read the first `bytes` of a slot's image into `to`, into `crc`, or both. */
static bool read_image(const rillet_storage *storage, unsigned slot, uint32_t bytes, void *to,
                       uint32_t *crc)
{
    for (uint32_t offset = 0; offset < bytes; offset += UNIT) {
        uint32_t unit[UNIT / 4u];
        if (!storage->read(storage->context, slot, UNIT + offset, unit, UNIT)) {
            return false;
        }
        if (to) {
            copy((uint8_t *)to + offset, (const uint8_t *)unit, part_of_unit(offset, bytes));
        }
        if (crc) {
            *crc = rillet_crc32(*crc, unit, part_of_unit(offset, bytes));
        }
    }
    return true;
}

static bool write_image(const rillet_storage *storage, unsigned slot, const uint8_t *image,
                        uint32_t bytes)
{
    uint32_t whole = bytes / UNIT * UNIT, tail[UNIT / 4u];
    rl_zero(tail, UNIT);
    copy((uint8_t *)tail, image + whole, (size_t)(bytes - whole));
    return storage->write(storage->context, slot, UNIT, image, whole) &&
           (whole == bytes || storage->write(storage->context, slot, UNIT + whole, tail, UNIT));
}

/* A torn head is no checkpoint, since one is written only over an image that is whole. */
static rillet_status check_slot(const rillet_storage *storage, unsigned slot, slot_head *head)
{
    if (!storage->read(storage->context, slot, 0, head, UNIT)) {
        return RILLET_STORAGE_FAILED;
    }
    if (head->magic != MAGIC || head->crc != crc_of_head(head)) {
        return RILLET_NO_CHECKPOINT;
    }
    if (head->image_bytes < sizeof(rl_header)) {
        return RILLET_CORRUPT_IMAGE;
    }
    if (!fits(storage, head->image_bytes)) {
        return RILLET_NO_MEMORY;
    }
    uint32_t crc = 0;
    if (!read_image(storage, slot, head->image_bytes, NULL, &crc)) {
        return RILLET_STORAGE_FAILED;
    }
    return crc == head->image_crc ? RILLET_OK : RILLET_CORRUPT_IMAGE;
}

static rillet_status find_latest(const rillet_storage *storage, survey *slots)
{
    rillet_status first = check_slot(storage, 0, slots->heads);
    rillet_status second = check_slot(storage, 1, slots->heads + 1);
    if (first == RILLET_STORAGE_FAILED || second == RILLET_STORAGE_FAILED) {
        return RILLET_STORAGE_FAILED;
    }
    if (first != RILLET_OK && second != RILLET_OK) {
        return first == RILLET_NO_CHECKPOINT ? second : first;
    }
    slots->latest =
        second == RILLET_OK &&
        (first != RILLET_OK || slots->heads[1].sequence - slots->heads[0].sequence < 0x80000000ul);
    return RILLET_OK;
}

rillet_status rillet_save_checkpoint(const rillet_model *model, const rillet_config *config,
                                     const rillet_storage *storage)
{
    if (!rl_is_started(model) || !config || !config->learner || !is_usable(storage)) {
        return RILLET_BAD_ARGUMENT;
    }
    uint32_t bytes = rillet_used_bytes(model);
    rillet_status status = rl_check_header(model->buffer, config, bytes);
    if (status != RILLET_OK || !fits(storage, bytes)) {
        return status != RILLET_OK ? status : RILLET_NO_MEMORY;
    }
    survey slots;
    status = find_latest(storage, &slots);
    if (status == RILLET_STORAGE_FAILED) {
        return status;
    }
    unsigned slot = status == RILLET_OK ? 1u - slots.latest : 0u;
    slot_head head;
    rl_zero(&head, sizeof head);
    head.magic = MAGIC;
    head.sequence = status == RILLET_OK ? slots.heads[slots.latest].sequence + 1u : 1u;
    head.image_bytes = bytes;
    head.image_crc = rillet_crc32(0, model->buffer, (size_t)bytes);
    head.names_fingerprint = config->names_fingerprint;
    head.crc = crc_of_head(&head);
    bool saved = (!storage->erase || storage->erase(storage->context, slot)) &&
                 write_image(storage, slot, model->buffer, bytes) &&
                 storage->write(storage->context, slot, 0, &head, UNIT) &&
                 check_slot(storage, slot, slots.heads) == RILLET_OK &&
                 slots.heads->crc == head.crc;
    return saved ? RILLET_OK : RILLET_STORAGE_FAILED;
}

/* Whether the firmware can use a checkpoint, judged before the model's buffer is touched. */
static rillet_status check_origin(const rillet_config *config, const rillet_storage *storage,
                                  const survey *slots)
{
    const slot_head *head = slots->heads + slots->latest;
    rl_header header;
    if (head->names_fingerprint != config->names_fingerprint) {
        return RILLET_OTHER_FEATURES;
    }
    if (!read_image(storage, slots->latest, sizeof header, &header, NULL)) {
        return RILLET_STORAGE_FAILED;
    }
    return rl_check_header(&header, config, head->image_bytes);
}

rillet_status rillet_load_checkpoint(rillet_model *model, const rillet_config *config,
                                     const rillet_storage *storage)
{
    if (!rl_has_buffer(model) || rillet_minimum_bytes(config) == 0 || !is_usable(storage)) {
        return RILLET_BAD_ARGUMENT;
    }
    survey slots;
    rillet_status status = find_latest(storage, &slots);
    status = status == RILLET_OK ? check_origin(config, storage, &slots) : status;
    if (status != RILLET_OK) {
        return status;
    }
    uint32_t bytes = slots.heads[slots.latest].image_bytes, crc = 0;
    if (!rl_ensure_capacity(model, bytes)) {
        return RILLET_NO_MEMORY;
    }
    model->learner = NULL;
    if (!read_image(storage, slots.latest, bytes, model->buffer, &crc) ||
        crc != slots.heads[slots.latest].image_crc) {
        return RILLET_STORAGE_FAILED;
    }
    status = rillet_validate(config, model->buffer, bytes, NULL, 0);
    if (status != RILLET_OK) {
        return status;
    }
    model->learner = config->learner;
    bool has_shed = !model->enlarge && model->capacity < ((const rl_header *)model->buffer)->budget;
    return has_shed ? rillet_set_budget(model, model->capacity) : RILLET_OK;
}
