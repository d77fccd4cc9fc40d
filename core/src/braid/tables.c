#include "tables.h"

#include "../model/budget.h"

static uint32_t bytes_of(const rl_table_size *table)
{
    return (table->rows * table->row_bytes + 3u) & ~(uint32_t)3;
}

static uint32_t total_bytes(const rl_table_size *tables, size_t count)
{
    uint32_t bytes = 0;
    for (size_t t = 0; t < count; t++) {
        bytes =
            rl_lesser(bytes + rl_lesser(bytes_of(&tables[t]), RL_LARGEST_BLOCK), RL_LARGEST_BLOCK);
    }
    return bytes;
}

uint32_t rl_heap_bytes(const rl_table_size *tables, size_t count)
{
    return rl_round_to_grain(total_bytes(tables, count));
}

void rl_find_tables(const rl_call *call, const rl_table_size *tables, size_t count, void **found)
{
    rl_ref at = call->arena->start;
    for (size_t t = 0; t < count; at += bytes_of(&tables[t++])) {
        found[t] = rl_at(call->arena, at);
    }
}

/* Drop what the new plan has no room for, and move the rest to the start of the heap. */
static void pack(uint8_t *heap, rl_table_size *tables, const rl_table_size *wanted, size_t count)
{
    const uint8_t *from = heap;
    for (size_t t = 0; t < count; t++) {
        uint32_t old_bytes = bytes_of(&tables[t]), old_width = tables[t].row_bytes;
        rl_size_table(&tables[t], rl_lesser(tables[t].rows, wanted[t].rows),
                      rl_lesser(old_width, wanted[t].row_bytes));
        size_t width = (size_t)tables[t].row_bytes;
        for (size_t row = 0; row < tables[t].rows; row++) {
            const uint8_t *old = from + row * (size_t)old_width;
            for (size_t i = 0; old != heap + row * width && i < width; i++) {
                heap[row * width + i] = old[i];
            }
        }
        from += old_bytes;
        heap += bytes_of(&tables[t]);
    }
}

/* From the end backwards, so that nothing is overwritten before it has moved. */
static void unpack(uint8_t *heap, const rl_table_size *tables, const rl_table_size *wanted,
                   size_t count)
{
    const uint8_t *from = heap + total_bytes(tables, count);
    uint8_t *end = heap + total_bytes(wanted, count);
    for (size_t t = count; t-- > 0;) {
        from -= bytes_of(&tables[t]);
        uint8_t *table = end - bytes_of(&wanted[t]);
        size_t width = (size_t)tables[t].row_bytes;
        for (size_t row = (size_t)tables[t].rows; row-- > 0;) {
            uint8_t *to = table + row * (size_t)wanted[t].row_bytes;
            while (end > to + width) {
                *--end = 0;
            }
            for (size_t i = width; to != from + row * width && i-- > 0;) {
                to[i] = from[row * width + i];
            }
            end = to;
        }
        while (end > table) {
            *--end = 0;
        }
    }
}

void rl_move_tables(rl_call *call, rl_table_size *tables, const rl_table_size *wanted, size_t count)
{
    rl_arena *arena = call->arena;
    /* The tables' block starts after the scratch, which may grow over it. */
    if (call->header->root) {
        rl_zero(rl_at(arena, call->header->root), sizeof(rl_block));
    } else {
        rl_zero(tables, (uint32_t)(count * sizeof *tables));
        rl_size_table(tables, 1, sizeof(rl_block));
    }
    uint8_t *heap = rl_at(arena, arena->start);
    pack(heap, tables, wanted, count);
    unpack(heap, tables, wanted, count);
    uint32_t filled = total_bytes(wanted, count), bytes = rl_round_to_grain(filled);
    rl_zero(heap + filled, rl_greater(bytes, arena->top - arena->start) - filled);

    uint32_t scratch_bytes = wanted->row_bytes - (uint32_t)sizeof(rl_block);
    rl_block_shape(rl_at(arena, arena->start), scratch_bytes, RL_SCRATCH, 0);
    rl_block_shape(rl_at(arena, arena->start + scratch_bytes), bytes - scratch_bytes, RL_BRAID, 0);
    rl_attach(arena, &call->header->root, arena->start + scratch_bytes);
    arena->top = arena->start + bytes;
    rl_note_peak(call->header);
}

static bool is_block(const rl_arena *arena, const rl_ref *link, uint32_t bytes, rl_kind kind)
{
    const rl_block *block = rl_at(arena, *link);
    rl_block wanted;
    rl_block_shape(&wanted, bytes, kind, 0);
    return block->shape == wanted.shape && block->owner == rl_ref_of(arena, link);
}

/* The core's check of a heap is left out of such a learner's firmware, so this must be whole. */
bool rl_heap_is_tables(const rl_call *call, uint32_t bytes)
{
    const rl_header *header = call->header;
    const rl_arena *arena = call->arena;
    uint32_t scratch_bytes = rl_class_scratch_bytes(header->classes);
    return bytes < RL_LARGEST_BLOCK &&
           rl_is_zero(&arena->hole_bytes, sizeof *arena - offsetof(rl_arena, hole_bytes)) &&
           arena->top - arena->start == bytes && header->class_scratch == arena->start &&
           header->root == arena->start + scratch_bytes &&
           is_block(arena, &header->class_scratch, scratch_bytes, RL_SCRATCH) &&
           is_block(arena, &header->root, bytes - scratch_bytes, RL_BRAID);
}
