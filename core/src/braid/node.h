/* What the search for a node's test works on. */
#ifndef RL_BRAID_NODE_H
#define RL_BRAID_NODE_H

#include "grove.h"

#define RL_CODES 256u

typedef struct {
    uint32_t *keys; /* A code, then a label in 16 bits. */
    uint16_t *slots, *labels, *starts;
    uint16_t *totals, *firsts; /* Rows of each class: in all, and in the first child. */
    size_t rows;
    uint32_t square; /* The sum of the squares of the totals. */
    float best;      /* The purity that a test must pass. */
} rl_node_workspace;

/* Whether a test that sends `first` rows to its first child is the best so far, which is then
 * noted. Each square is the sum of the squares of a child's classes. */
static inline bool rl_is_purer(rl_node_workspace *on, uint32_t first, uint32_t first_square,
                               uint32_t second_square)
{
    uint32_t second = (uint32_t)on->rows - first;
    float purity = (float)(int32_t)(first_square * second + second_square * first);
    float sizes = (float)(int32_t)(first * second);
    if (purity > on->best * sizes) {
        on->best = purity / sizes;
        return true;
    }
    return false;
}

/* `next` is the least code above `code` that a row has. */
static inline void rl_set_test(rl_grove_node *node, size_t feature, bool nominal, uint32_t code,
                               uint32_t next)
{
    node->kind = nominal ? RL_EQUAL_NODE : RL_BELOW_NODE;
    node->code = (uint8_t)(nominal ? code : (code + next - 1u) / 2u);
    node->test.feature = (uint16_t)feature;
}

#ifdef RL_AVX2
#define RL_TALLIED_CLASSES 16u

/* The rows that have each code: of each class, and in all. Zeros between features. */
typedef struct {
    _Alignas(32) uint16_t of_class[RL_CODES][RL_TALLIED_CLASSES];
    uint16_t rows[RL_CODES], totals[RL_TALLIED_CLASSES];
} rl_code_tally;

void rl_tally_begin(rl_code_tally *tally, const rl_node_workspace *on, size_t classes);

/* Find the same test as sorting the rows would, where the classes fit in one vector. */
void rl_try_tallied(const rl_braid *braid, rl_code_tally *tally, rl_node_workspace *on,
                    rl_grove_node *node, size_t feature);
#endif

#endif
