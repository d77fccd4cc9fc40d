# Which row each label of a feed belongs to. `rillet.running.joining` has the meaning of all this.

cdef enum:
    HASH_BITS = 32
    # What becomes of an event, as in Mishap.
    UNKNOWN_LABEL = 0
    REPEATED_LABEL
    LATE_LABEL
    REPEATED_ROW
    EXPIRED_ROW
    ROW_WITHOUT_ID


def match_events(store, list ids, const uint8_t[::1] has_label, const int64_t[::1] values,
                 double few_values, const uint32_t[::1] hashes, bint needs_labels, found):
    """Bring the store up to date, and fill the Matches. A row of no values has -1."""
    cdef dict done = store.done
    cdef list free = store.free_slots(len(ids)), mishaps = found.mishaps, freed = found.freed
    cdef uint32_t[::1] row_hashes = store.hashes
    cdef Py_ssize_t[::1] answered = found.slot_of_answer, learned = found.slot_of_lesson
    cdef Py_ssize_t row, slot, most = store.most
    cdef uint64_t earlier, hashed
    cdef bint is_repeat
    waiting = store.slots
    for row in range(len(ids)):
        key, hashed = ids[row], hashes[row]
        slot = waiting.pop(key, -1) if has_label[row] else waiting.get(key, -1)
        earlier = <uint64_t>row_hashes[slot] << HASH_BITS if slot >= 0 else done.get(key, 0)
        if has_label[row] and slot >= 0:
            done[key], learned[row] = earlier | hashed, slot
            freed.append(slot)
            continue
        is_repeat = hashed == earlier >> HASH_BITS or hashed == <uint32_t>earlier
        if is_repeat or (values[row] <= few_values and (has_label[row] or earlier)):
            mishaps[REPEATED_ROW if not (has_label[row] and needs_labels)
                    else UNKNOWN_LABEL if not earlier
                    else REPEATED_LABEL if <uint32_t>earlier else LATE_LABEL].append(row)
            continue
        if slot >= 0:  # The row has changed, and its label is for the later one.
            freed.append(waiting.pop(key))
        elif earlier:
            del done[key]
        answered[row] = slot = free.pop()
        row_hashes[slot] = hashed
        if has_label[row] or not key or values[row] < 0:
            freed.append(slot)
            if has_label[row]:
                learned[row] = slot
                if key:
                    done[key] = hashed << HASH_BITS | hashed
            elif not key:
                mishaps[ROW_WITHOUT_ID].append(row)
            continue
        waiting[key] = slot
        while len(waiting) > most:
            key, slot = waiting.popitem(False)
            done[key] = <uint64_t>row_hashes[slot] << HASH_BITS
            mishaps[EXPIRED_ROW].append(row)
            freed.append(slot)
