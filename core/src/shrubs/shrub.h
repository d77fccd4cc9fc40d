/* One small tree in one block, with a record of how it does on the window's rows. */
#ifndef RL_SHRUB_H
#define RL_SHRUB_H

#include "shrub_window.h"

/* The parts of a node's link. */
#define RL_TWIG_TESTS 0x8000u
#define RL_TWIG_MISSING_GOES_LEFT 0x4000u
#define RL_TWIG_NEXT 0x1FFFu

/* The threshold of a test that parts present values from missing ones. */
#define RL_ANY_VALUE 0x1p50f

/* The slots that share one word of misses. */
#define RL_SLOTS_PER_WORD 32u

/* A test leads to the nodes at `next` and `next + 1`. A leaf is a chain with a node for
 * each class in it, so its size does not depend on the classes that the model knows. */
typedef struct {
    union {
        float threshold;
        float share;
    };
    union {
        uint16_t feature;
        uint16_t label;
    };
    uint16_t link;
} rl_twig;

/* Then come a bit for each slot, set if the tree is less than sure of that row's label;
 * unless the tree is lean, the leaf of each such row; and the nodes. */
typedef struct {
    rl_block block;
    rl_ref next;
    float weight;
    float slope; /* Of the loss; 0 between rows. */
    uint16_t twigs;
    uint8_t words; /* Of bits. */
    uint8_t lean;
} rl_shrub;

static inline uint8_t rl_words_for(uint32_t slots)
{
    return (uint8_t)((slots + RL_SLOTS_PER_WORD - 1u) / RL_SLOTS_PER_WORD);
}

static inline uint32_t rl_record_words(uint32_t words, bool lean)
{
    return lean ? words : words + words * RL_SLOTS_PER_WORD / 2u;
}

static inline uint32_t rl_shrub_bytes(uint32_t slots, uint32_t twigs, bool lean)
{
    return rl_round_to_grain((uint32_t)sizeof(rl_shrub) +
                             4u * rl_record_words(rl_words_for(slots), lean) +
                             twigs * (uint32_t)sizeof(rl_twig));
}

static inline uint32_t rl_bytes_of_shrub(const rl_shrub *shrub)
{
    return rl_shrub_bytes(shrub->words * RL_SLOTS_PER_WORD, shrub->twigs, shrub->lean);
}

/* No tree that is fitted to this many rows has more nodes. */
static inline uint32_t rl_most_twigs(uint32_t rows)
{
    return 2u * rows - 1u;
}

static inline uint32_t *rl_misses(const rl_shrub *shrub)
{
    return (uint32_t *)(shrub + 1);
}

static inline uint16_t *rl_missed_leaves(const rl_shrub *shrub)
{
    return (uint16_t *)(rl_misses(shrub) + shrub->words);
}

static inline rl_twig *rl_twigs(const rl_shrub *shrub)
{
    return (rl_twig *)(rl_misses(shrub) + rl_record_words(shrub->words, shrub->lean));
}

static inline rl_shrub *rl_shrub_at(const rl_call *call, rl_ref ref)
{
    return ref ? rl_at(call->arena, ref) : NULL;
}

#define RL_EACH_SHRUB(call, shrub, first)                                                          \
    for (rl_shrub *shrub = rl_shrub_at(call, first); shrub; shrub = rl_shrub_at(call, shrub->next))

#define RL_EACH_SHARE(twigs, part, leaf)                                                           \
    for (const rl_twig *part = (twigs) + (leaf); part;                                             \
         part = part->link ? (twigs) + part->link : NULL)

/* The first node of the row's leaf. */
uint16_t rl_shrub_descend(const rl_shrub *shrub, const float *row);

/* Record that the row in `slot` reaches `leaf`. */
void rl_shrub_note(rl_shrub *shrub, size_t slot, uint16_t leaf, uint32_t label);

/* Fill a zeroed block with a tree and its weight, for a window that may have changed. */
void rl_shrub_copy(rl_shrub *to, const rl_shrub *from, const rl_window *window, bool lean);

/* The same for a tree whose record is that of the window as it is. */
void rl_shrub_clone(rl_shrub *to, const rl_shrub *from);

/* Expects the window to have been converted already. */
void rl_shrub_reframe(rl_shrub *shrub, const rl_window *window, const rl_reframe *reframe);

bool rl_shrub_is_valid(const rl_shrub *shrub, const rl_window *window, uint16_t classes);

#endif
