/* Simulated flash and EEPROM, which hold their user to the rules and can lose power. */
#ifndef FLASH_H
#define FLASH_H

#include "streams.h"

#define MOST_SLOT_BYTES 32768u
#define NEVER (-1L)

enum {
    ERASED,
    WRITTEN,
    TORN
};

typedef struct {
    uint32_t slot_bytes, unit;
    bool needs_erasing;
    bool refuses_torn, refuses_erased; /* As ECC does when such a unit is read. */
    long bytes_left;                   /* Until the power fails, leaving that unit torn. */
    bool unreadable[2];
    uint32_t reads, glitch_every; /* Two reads in a row fail that often, unless it is 0. */
    uint8_t states[2][MOST_SLOT_BYTES / RILLET_STORAGE_UNIT];
    uint8_t slots[2][MOST_SLOT_BYTES];
} medium;

static inline void start_medium(medium *m, uint32_t slot_bytes, uint32_t unit)
{
    memset(m, 0, sizeof *m);
    memset(m->slots, 0xFF, sizeof m->slots);
    m->slot_bytes = slot_bytes;
    m->unit = unit;
    m->needs_erasing = true;
    m->bytes_left = NEVER;
}

static inline void copy_medium(medium *to, const medium *from)
{
    memcpy(to, from, offsetof(medium, slots));
    memcpy(to->slots[0], from->slots[0], from->slot_bytes);
    memcpy(to->slots[1], from->slots[1], from->slot_bytes);
}

static inline bool read_slot(void *context, unsigned slot, uint32_t offset, void *to,
                             uint32_t bytes)
{
    medium *m = context;
    CHECK(slot < 2 && offset + bytes <= m->slot_bytes &&
          (offset | bytes) % RILLET_STORAGE_UNIT == 0);
    if (m->glitch_every && m->reads++ % m->glitch_every < 2u) {
        return false;
    }
    for (uint32_t at = offset; at < offset + bytes; at += RILLET_STORAGE_UNIT) {
        uint8_t state = m->states[slot][at / m->unit];
        if (m->unreadable[slot] || (state == TORN && m->refuses_torn) ||
            (state == ERASED && m->refuses_erased)) {
            return false;
        }
    }
    memcpy(to, m->slots[slot] + offset, bytes);
    return true;
}

/* `from` is NULL to erase. */
static inline bool set_unit(medium *m, unsigned slot, uint32_t offset, const uint8_t *from)
{
    bool powered = m->bytes_left < 0 || m->bytes_left >= (long)m->unit;
    uint32_t bytes = powered ? m->unit : (uint32_t)m->bytes_left;
    uint8_t *to = m->slots[slot] + offset;
    from ? memcpy(to, from, bytes) : memset(to, 0xFF, bytes);
    if (!powered) {
        to[bytes] = (uint8_t)below(256);
    }
    m->states[slot][offset / m->unit] = !powered ? TORN : from ? WRITTEN : ERASED;
    m->bytes_left -= m->bytes_left < 0 ? 0 : (long)bytes;
    return powered;
}

static inline bool write_slot(void *context, unsigned slot, uint32_t offset, const void *from,
                              uint32_t bytes)
{
    medium *m = context;
    CHECK(slot < 2 && offset + bytes <= m->slot_bytes && (uintptr_t)from % 4u == 0);
    CHECK(bytes > 0 && offset % m->unit == 0 && bytes % m->unit == 0);
    for (uint32_t done = 0; done < bytes; done += m->unit) {
        CHECK(!m->needs_erasing || m->states[slot][(offset + done) / m->unit] == ERASED);
        if (!set_unit(m, slot, offset + done, (const uint8_t *)from + done)) {
            return false;
        }
    }
    return true;
}

/* Backwards, so that the old head outlasts its image. */
static inline bool erase_slot(void *context, unsigned slot)
{
    medium *m = context;
    m->unreadable[slot] = false;
    for (uint32_t end = m->slot_bytes; end > 0; end -= m->unit) {
        if (!set_unit(m, slot, end - m->unit, NULL)) {
            return false;
        }
    }
    return true;
}

static inline rillet_storage storage_on(medium *m)
{
    return (rillet_storage){read_slot, write_slot, m->needs_erasing ? erase_slot : NULL, m,
                            m->slot_bytes};
}

#endif
