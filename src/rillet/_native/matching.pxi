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


def match_events(store, list ids, const uint8_t[::1] has_label, const uint8_t[::1] is_thin,
                 const uint32_t[::1] shapes, const uint32_t[::1] hashes, bint needs_labels,
                 Py_ssize_t most_shapes, found):
    """Bring the store up to date, and fill the Matches."""
    cdef set row_shapes = store.events.row_shapes, label_shapes = store.events.label_shapes
    cdef dict done = store.done
    cdef list free = store.free_slots(len(ids)), mishaps = found.mishaps, freed = found.freed
    cdef uint32_t[::1] row_hashes = store.hashes
    cdef Py_ssize_t[::1] answered = found.slot_of_answer, learned = found.slot_of_lesson
    cdef Py_ssize_t row, slot, most = store.most
    cdef uint64_t earlier, hashed
    cdef bint teaches, is_repeat, is_sparse, is_no_row
    cdef bint has_whole_lessons = store.events.has_whole_lessons
    waiting = store.slots
    for row in range(len(ids)):
        key, hashed, shape = ids[row], hashes[row], shapes[row]
        teaches = has_label[row] or not needs_labels
        slot = waiting.pop(key, -1) if teaches else waiting.get(key, -1)
        earlier = <uint64_t>row_hashes[slot] << HASH_BITS if slot >= 0 else done.get(key, 0)
        # The first label of a row is that, whatever it has beside.
        if has_label[row] and earlier and not <uint32_t>earlier:
            if len(label_shapes) < most_shapes and (
                    is_thin[row] or (shape not in row_shapes and len(row_shapes) < most_shapes)):
                label_shapes.add(shape)
            if slot >= 0:
                done[key], learned[row] = earlier | hashed, slot
                freed.append(slot)
            elif needs_labels:
                mishaps[LATE_LABEL].append(row)
            continue
        is_repeat = hashed == earlier >> HASH_BITS or hashed == <uint32_t>earlier
        # A whole row may have few values too. It is like other rows, or unlike the known labels.
        is_sparse = is_thin[row] and has_label[row] and shape and has_whole_lessons and (
            shape in row_shapes or len(label_shapes))
        is_no_row = (is_thin[row] and not is_sparse) or shape in label_shapes
        if is_repeat or (is_no_row and (has_label[row] or earlier)):
            if needs_labels or not (is_no_row and has_label[row]):
                mishaps[REPEATED_ROW if not (has_label[row] and needs_labels)
                        else REPEATED_LABEL if earlier else UNKNOWN_LABEL].append(row)
            continue
        if slot >= 0:  # The row has changed, and its label is for the later one.
            freed.append(waiting.pop(key))
        elif earlier:
            del done[key]
        answered[row] = slot = free.pop()
        row_hashes[slot] = hashed
        if teaches or not key or not shapes[row]:
            freed.append(slot)
            if teaches:
                learned[row] = slot
                if key:
                    done[key] = hashed << HASH_BITS | hashed * has_label[row]
            elif not key:
                mishaps[ROW_WITHOUT_ID].append(row)
            continue
        waiting[key] = slot
        while len(waiting) > most:
            key, slot = waiting.popitem(False)
            done[key] = <uint64_t>row_hashes[slot] << HASH_BITS
            mishaps[EXPIRED_ROW].append(row)
            freed.append(slot)
