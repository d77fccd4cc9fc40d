/* Two experts over one hashed table of terms: the words of a text, keys that are no features, and
 * the features' own values. One counts each term by class, as naive Bayes does, and so does not
 * depend on the order of the rows. The other has weights, which learn what all the rest get wrong.
 *
 * A model has the table from its first term on, or once a feature has many categories.
 */
#ifndef RL_BRAID_TERMS_H
#define RL_BRAID_TERMS_H

#include "state.h"

/* A plan's `terms` from which there is a table. Below it, one is wanted but does not fit. */
#define RL_LEAST_TERMS 32u
#define RL_MOST_TERMS 160u

/* With room for this many, a feature's categories are terms too. */
#define RL_MANY_CATEGORY_BITS 7u

typedef struct {
    float mass;      /* The terms that are counted for it. */
    uint32_t cursor; /* The slot whose count fades next. */
} rl_term_class;

typedef struct {
    rl_expert_weight weights[RL_TERM_EXPERTS];
    float unseen; /* The usual share of a row's terms that have no count. */
    rl_term_class classes[];
} rl_term_head;

/* Eight sizes to an octave. */
static inline uint32_t rl_term_slots(uint32_t terms)
{
    return RL_CATEGORIES && terms >= RL_LEAST_TERMS ? (8u + terms % 8u) << (terms / 8u - 3u) : 0u;
}

static inline bool rl_has_terms(const rl_braid_plan *plan)
{
    return RL_CATEGORIES && plan->terms >= RL_LEAST_TERMS;
}

/* A slot has a count and then a weight for each class, but the second of two has no weight. */
static inline uint32_t rl_term_cells(uint32_t classes)
{
    return rl_greater(classes, 2u) + rl_logits(classes);
}

static inline rl_term_head *rl_term_head_of(const rl_braid *braid)
{
    return braid->tables[RL_TERM_HEAD_TABLE];
}

/* How many follow the features in the call's row. */
static inline size_t rl_given_terms(const rl_call *call)
{
    return RL_CATEGORIES && call->given ? call->given->features - call->screen->features : 0u;
}

/* Give both opinions to the mixers. */
void rl_consult_terms(rl_braid *braid);

/* Once the recent mixer has concluded: learn the lesson. */
void rl_learn_terms(const rl_braid *braid);

/* Just the counts, for the row that has brought the table. */
void rl_count_terms(const rl_braid *braid);

/* The share of the row's terms that have no count. */
float rl_unseen_terms(const rl_braid *braid);

/* Before a plan with fewer slots is laid out, or after one with more: keep what each term has. */
void rl_rehash_terms(const rl_braid *braid, uint32_t old_slots, uint32_t new_slots);

#endif
