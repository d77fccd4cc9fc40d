#include "slots.h"

#define MAGIC 0x43524C89ul
#define PIECE RILLET_STORAGE_UNIT
#define HEAD_BYTES RILLET_STORAGE_UNIT

/* A glitch on a bus must not pass for damage, since the next save would write over the slot. */
#define READ_TRIES 3u

static bool read_piece(const rillet_storage *storage, unsigned slot, uint32_t offset, void *to)
{
    bool read = false;
    for (unsigned tries = 0; !read && tries < READ_TRIES; tries++) {
        read = storage->read(storage->context, slot, offset, to, PIECE);
    }
    return read;
}

static uint32_t crc_of_head(const rl_slot_head *head)
{
    return rillet_crc32(0, head, offsetof(rl_slot_head, crc));
}

bool rl_slot_read(const rillet_storage *storage, unsigned slot, uint32_t offset, void *to,
                  uint32_t bytes)
{
    for (uint32_t done = 0; done < bytes;) {
        uint32_t piece[PIECE / 4u], skipped = (offset + done) % PIECE;
        uint32_t length = rl_lesser(PIECE - skipped, bytes - done);
        if (!read_piece(storage, slot, HEAD_BYTES + offset + done - skipped, piece)) {
            return false;
        }
        rl_copy_bytes((uint8_t *)to + done, (const uint8_t *)piece + skipped, (size_t)length);
        done += length;
    }
    return true;
}

rillet_status rl_slot_check(const rillet_storage *storage, unsigned slot, rl_slot_head *head)
{
    if (!read_piece(storage, slot, 0, head)) {
        return RILLET_STORAGE_FAILED;
    }
    if (head->magic != MAGIC || head->crc != crc_of_head(head)) {
        return RILLET_NO_CHECKPOINT;
    }
    if (head->image_bytes < sizeof(rl_header)) {
        return RILLET_CORRUPT_IMAGE;
    }
    if (!rl_slot_holds(storage, head->image_bytes)) {
        return RILLET_NO_MEMORY;
    }
    uint32_t crc = 0;
    for (uint32_t offset = 0; offset < head->image_bytes; offset += PIECE) {
        uint8_t piece[PIECE];
        uint32_t length = rl_lesser(PIECE, head->image_bytes - offset);
        if (!rl_slot_read(storage, slot, offset, piece, length)) {
            return RILLET_CORRUPT_IMAGE;
        }
        crc = rillet_crc32(crc, piece, (size_t)length);
    }
    return crc == head->image_crc ? RILLET_OK : RILLET_CORRUPT_IMAGE;
}

/* Erase sectors are whole write units, so this is a multiple of the flash's own. */
static uint32_t write_unit(const rillet_storage *storage)
{
    uint32_t unit = RILLET_MAX_WRITE_UNIT;
    while (unit > RILLET_STORAGE_UNIT && storage->slot_bytes & (unit - 1u)) {
        unit /= 2u;
    }
    return unit;
}

/* For a unit that does not lie wholly in the image. Apart, so that only it has this stack. */
RL_SHARED static bool write_edge(const rillet_storage *storage, unsigned slot,
                                 const rl_slot_head *head, const uint8_t *image, uint32_t offset)
{
    uint32_t unit = write_unit(storage), staged[RILLET_MAX_WRITE_UNIT / 4u];
    for (uint32_t i = 0, at = offset; i < unit; i++, at++) {
        ((uint8_t *)staged)[i] = at < HEAD_BYTES                       ? ((const uint8_t *)head)[at]
                                 : at - HEAD_BYTES < head->image_bytes ? image[at - HEAD_BYTES]
                                                                       : (uint8_t)0;
    }
    return storage->write(storage->context, slot, offset, staged, unit);
}

/* The head's unit comes last, so that a slot that was cut short looks blank. */
static bool write_units(const rillet_storage *storage, unsigned slot, const rl_slot_head *head,
                        const uint8_t *image)
{
    uint32_t unit = write_unit(storage), end = HEAD_BYTES + head->image_bytes;
    uint32_t last = end & ~(unit - 1u);
    return (last <= unit || storage->write(storage->context, slot, unit,
                                           image + (unit - HEAD_BYTES), last - unit)) &&
           (last == 0 || last == end || write_edge(storage, slot, head, image, last)) &&
           write_edge(storage, slot, head, image, 0);
}

bool rl_slot_write(const rillet_storage *storage, unsigned slot, rl_slot_head *head,
                   const void *image)
{
    head->magic = MAGIC;
    head->image_crc = rillet_crc32(0, image, (size_t)head->image_bytes);
    head->zero = 0;
    head->crc = crc_of_head(head);
    rl_slot_head found;
    return (!storage->erase || storage->erase(storage->context, slot)) &&
           write_units(storage, slot, head, image) &&
           rl_slot_check(storage, slot, &found) == RILLET_OK && found.crc == head->crc;
}
