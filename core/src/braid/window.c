#include "window.h"

/* A merged row moves one part in this many of the way. */
#define MERGE_PARTS 3u

static uint8_t lesson_in(const rl_braid *braid, size_t column)
{
    if (column < braid->features) {
        return braid->codes[column];
    }
    return (uint8_t)(column == braid->features ? braid->label : braid->label >> 8);
}

void rl_write_lesson(const rl_braid *braid, uint8_t *first, size_t stride)
{
    for (size_t j = 0, count = rl_row_bytes(braid); j < count; j++) {
        first[j * stride] = lesson_in(braid, j);
    }
}

void rl_merge_codes(const rl_braid *braid, uint8_t *to, size_t to_stride, const uint8_t *from,
                    size_t from_stride, uint32_t part)
{
    /* Plain rounding would never move a mean of many rows. */
    uint32_t dither = rl_draw_below(braid, RL_WHOLE_PART);
    for (size_t j = 0; j < braid->features; j++, to += to_stride, from += from_stride) {
        if (rl_is_nominal(&braid->frames[j]) || *to == RL_MISSING_CODE ||
            *from == RL_MISSING_CODE) {
            *to = dither < part ? *from : *to;
        } else {
            uint32_t code = (*to * (RL_WHOLE_PART - part) + *from * part + dither) / RL_WHOLE_PART;
            *to = (uint8_t)(code + (code == RL_MISSING_CODE));
        }
    }
}

void rl_window_add(const rl_braid *braid)
{
    rl_braid_state *state = braid->state;
    state->head = (uint16_t)rl_slot(braid, braid->plan->window - 1u);
    state->held = (uint16_t)rl_lesser(state->held + (uint32_t)1, braid->plan->window);
    rl_write_lesson(braid, rl_newest_row(braid), braid->plan->window);
}

/* Move the codes from slot `first` up to `last` one slot on. */
static void shift(uint8_t *column, size_t first, size_t last)
{
    for (size_t slot = last; slot > first; slot--) {
        column[slot] = column[slot - 1u];
    }
}

void rl_window_merge(const rl_braid *braid, uint32_t age)
{
    size_t head = braid->state->head, slot = rl_slot(braid, age), end = braid->plan->window - 1u;
    rl_merge_codes(braid, rl_column(braid, 0) + slot, braid->plan->window, braid->codes, 1,
                   RL_WHOLE_PART / MERGE_PARTS);
    for (size_t j = 0; j < rl_row_bytes(braid); j++) {
        uint8_t *column = rl_column(braid, j);
        uint8_t code = column[slot];
        if (slot < head) {
            shift(column, 0, slot);
            column[0] = column[end];
        }
        shift(column, head, slot < head ? end : slot);
        column[head] = code;
    }
}

static void reverse(uint8_t *codes, size_t count)
{
    for (size_t i = 0; i < count / 2u; i++) {
        uint8_t code = codes[i];
        codes[i] = codes[count - 1u - i];
        codes[count - 1u - i] = code;
    }
}

void rl_window_straighten(const rl_braid *braid)
{
    size_t head = braid->state->head, slots = braid->plan->window;
    for (size_t j = 0; head && j < rl_row_bytes(braid); j++) {
        reverse(rl_column(braid, j), head);
        reverse(rl_column(braid, j) + head, slots - head);
        reverse(rl_column(braid, j), slots);
    }
    braid->state->head = 0;
}
