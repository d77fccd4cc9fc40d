/* The store: a sample of each class's rows. Rows lie by columns, as in the window, and in random
 * order. Each has a count of the rows that it is the mean of, which is 0 while it is in doubt.
 *
 * A class gives up rows only to its own later ones, or so that a class with fewer has its share.
 */
#ifndef RL_BRAID_STORE_H
#define RL_BRAID_STORE_H

#include "classes.h"

#define RL_MOST_STORED_ROWS 8192u
#define RL_NO_SLOT UINT16_MAX

/* Added to distances in the store before they are compared: a level or two of one feature. */
#define RL_BLUR 100.0f

/* What the searches found for a row. */
typedef struct {
    float distances[RL_SPANS]; /* Of the nearest in the window, and in the store. */
    float close;               /* In the store: a distance that few of its rows are within. */
    bool has_news;             /* For the frames, as rl_code_row tells. */
    uint16_t age;              /* Of the former, or RL_NO_SLOT. */
    uint16_t count;            /* Of the keys: 0 if the store was not searched. */
    uint32_t keys[RL_MOST_NEIGHBOURS]; /* In the store: distance, then slot; nearest first. */
} rl_findings;

static inline uint32_t rl_stored_rows(const rl_braid *braid)
{
    return braid->plan->store ? rl_memory_of(braid)->held : 0u;
}

static inline uint8_t *rl_store_column(const rl_braid *braid, size_t feature)
{
    return (uint8_t *)braid->tables[RL_STORE_TABLE] + feature * braid->plan->store;
}

static inline uint8_t *rl_stored_counts(const rl_braid *braid)
{
    return braid->tables[RL_COUNT_TABLE];
}

RL_SHARED_INLINE uint16_t rl_stored_label(const rl_braid *braid, size_t slot)
{
    return rl_label_at(braid, rl_store_column(braid, braid->features) + slot, braid->plan->store);
}

/* How many times a stored row counts, for the store to stand for all that was taught. */
float rl_stored_weight(const rl_braid *braid, size_t slot);

/* Its factors: one for a class that has stored rows, and one more for a row in doubt. */
float rl_class_row_weight(const rl_braid *braid, size_t label);
float rl_doubted_weight(const rl_braid *braid);

/* Count the lesson's row, of this weight as given, and keep or merge it. Returns the slot of its
 * nearest of the same class, or RL_NO_SLOT. */
uint16_t rl_store_learn(const rl_braid *braid, float weight, const rl_findings *found);

/* Put a stored row's codes in `codes`. A mean of rows has lost their scatter, so it is lent the
 * newest row's, which is that row's offset from its `twin`. */
void rl_store_recall(const rl_braid *braid, size_t slot, size_t twin);

/* Merge rows of the largest classes until no more than this many are left. */
void rl_store_trim(const rl_braid *braid, uint32_t rows);

#endif
