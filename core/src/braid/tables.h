/* A heap that is the class scratch and one block of tables. Each table is a rectangle, and the
 * first is the head: that scratch, between the starts of both blocks. */
#ifndef RL_BRAID_TABLES_H
#define RL_BRAID_TABLES_H

#include "../model/model.h"

typedef struct {
    uint32_t rows, row_bytes;
} rl_table_size;

static inline void rl_size_table(rl_table_size *table, uint32_t rows, uint32_t row_bytes)
{
    table->rows = rows;
    table->row_bytes = row_bytes;
}

static inline void rl_measure_head(rl_table_size *head, uint16_t classes)
{
    rl_size_table(head, 1, rl_class_scratch_bytes(classes) + (uint32_t)sizeof(rl_block));
}

/* The whole heap, or RL_LARGEST_BLOCK if it is at least that. */
uint32_t rl_heap_bytes(const rl_table_size *tables, size_t count);

void rl_find_tables(const rl_call *call, const rl_table_size *tables, size_t count, void **found);

/* Give the tables other sizes, keeping the first rows and columns of each and zeroing the rest.
 * The buffer must hold both. Spoils `tables`. */
void rl_move_tables(rl_call *call, rl_table_size *tables, const rl_table_size *wanted,
                    size_t count);

/* Whether a stored heap is just these two blocks, of so many bytes in all. */
bool rl_heap_is_tables(const rl_call *call, uint32_t bytes);

#endif
