/* The distance between a row and one in the window, which is learned:
 *
 *   the sum of weight * difference over the features, plus penalty * ln(1 + age / 32).
 *
 * The search takes it in whole steps, of which `metric_scale` make a unit. The store has weights
 * of its own, and no penalty.
 */
#ifndef RL_BRAID_METRIC_H
#define RL_BRAID_METRIC_H

#include "../numeric/vector.h"
#include "state.h"

/* The difference between unequal categories. */
#define RL_MISMATCH 48u

/* For each feature: its weight's root, then its weight in steps. */
#define RL_METRIC_BYTES (sizeof(uint16_t) + sizeof(uint8_t))

#define RL_HEAVIEST_STEP 63u

/* What the weights add up to at most, so that a usual distance fits in 16 bits. */
#define RL_STEPS_IN_ALL 1024u

#define RL_LEAST_AGE_PENALTY 0.02f
#define RL_MOST_AGE_PENALTY 20.0f

typedef struct {
    size_t count;
    uint32_t keys[RL_MOST_NEIGHBOURS]; /* Distance, then age, in 16 bits each; nearest first. */
    float shares[RL_MOST_NEIGHBOURS];  /* A softmax of the distances. */
} rl_neighbours;

static inline uint32_t rl_code_gap(const rl_code_frame *frame, uint8_t a, uint8_t b)
{
    int gap = a - b;
    return rl_is_nominal(frame) ? (gap != 0) * RL_MISMATCH : (uint32_t)(gap < 0 ? -gap : gap);
}

/* The store always has a metric. */
static inline bool rl_has_metric(const rl_braid_plan *plan, size_t span)
{
    return span == RL_RECENT ? plan->metric : plan->store;
}

/* NULL if there is no metric: the first features then weigh the same. */
static inline uint8_t *rl_metric_steps(const rl_braid *braid, size_t span)
{
    uint8_t *table = braid->tables[RL_RECENT_METRIC_TABLE + span];
    return rl_has_metric(braid->plan, span) ? table + braid->features * sizeof(uint16_t) : NULL;
}

static inline uint32_t rl_even_step(const rl_braid *braid)
{
    return rl_within(RL_STEPS_IN_ALL / (uint32_t)braid->features, 1, RL_HEAVIEST_STEP);
}

/* ln(1 + age / 32), linear within each octave. It never falls as the age grows. */
static inline float rl_age_term(uint32_t age)
{
    return (float)(int32_t)(rl_bits((float)(int32_t)(age + 32u)) - rl_bits(32.0f)) *
           (RL_LN_2 * 0x1p-23f);
}

/* Weigh all features the same. */
void rl_metric_start(const rl_braid *braid, size_t span);

/* Between two rows, each with its codes a stride apart, by the store's weights. */
uint32_t rl_lasting_distance(const rl_braid *braid, const uint8_t *a, size_t a_stride,
                             const uint8_t *b, size_t b_stride);

/* Weigh a feature in the store by how well it parts the classes. Then round the steps. */
void rl_metric_weigh(const rl_braid *braid, size_t feature);
void rl_metric_round(const rl_braid *braid, size_t span);

/* Bring the neighbours with the lesson's label nearer than the others. Spoils their shares. */
void rl_metric_learn(const rl_braid *braid, rl_neighbours *near);

/* The same step for any loss. In place of its share each neighbour has the loss's fall for a unit
 * more of its distance, within 1 either way. */
void rl_metric_pull(const rl_braid *braid, const rl_neighbours *near);

#endif
