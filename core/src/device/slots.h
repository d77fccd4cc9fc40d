/* Two slots of storage. Each holds a head and then an image, padded to whole write units. */
#ifndef RL_SLOTS_H
#define RL_SLOTS_H

#include "../model/model.h"

typedef struct {
    uint32_t magic;
    uint32_t sequence; /* Wraps. */
    uint32_t image_bytes, image_crc;
    uint32_t names_fingerprint, model_fingerprint;
    uint32_t zero;
    uint32_t crc; /* Of all the above. */
} rl_slot_head;

_Static_assert(sizeof(rl_slot_head) == RILLET_STORAGE_UNIT, "a head is read in one piece");

static inline bool rl_storage_is_usable(const rillet_storage *storage)
{
    return storage && storage->read && storage->write && storage->slot_bytes >= RILLET_STORAGE_UNIT;
}

static inline bool rl_slot_holds(const rillet_storage *storage, uint32_t image_bytes)
{
    return image_bytes <= RILLET_BUDGET_FOR_SLOT(storage->slot_bytes);
}

/* Read a slot's head, and tell whether its image is whole. RILLET_STORAGE_FAILED stands for a
 * head that cannot be read, and RILLET_NO_CHECKPOINT for one that is blank or torn. */
rillet_status rl_slot_check(const rillet_storage *storage, unsigned slot, rl_slot_head *head);

/* Read any bytes of a slot's image. */
bool rl_slot_read(const rillet_storage *storage, unsigned slot, uint32_t offset, void *to,
                  uint32_t bytes);

/* Erase a slot, write it and read it back. This fills in the head's magic and checksums. */
bool rl_slot_write(const rillet_storage *storage, unsigned slot, rl_slot_head *head,
                   const void *image);

#endif
