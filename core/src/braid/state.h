/* Braid: a few small experts over two tables of rows, and two mixers that weigh them.
 *
 * The window has the recent rows, and the store a sample of each class that lasts. One mixer
 * follows the stream with all the experts. The other hears only those that do not depend on the
 * order of the rows. A gate decides, class by class, which of them answers.
 *
 * The heap is the class scratch and one block of tables, whose sizes a plan takes from the
 * budget. An expert writes its opinion, as log-odds, to the call's `spare`, and has the
 * mixers hear it. If there is a lesson, it then learns.
 */
#ifndef RL_BRAID_STATE_H
#define RL_BRAID_STATE_H

#include "../numeric/functions.h"
#include "frame.h"

#define RL_BRAID_ID 9u

#define RL_MOST_NEIGHBOURS 16u
#define RL_MOST_KNOTS 12u

/* More evidence for teaching in turn than a mixed stream's first rows give. */
#define RL_DECISIVE_TURNS 24

/* Which of two mixers, tables of rows or metrics. */
enum {
    RL_RECENT,
    RL_LASTING,
    RL_SPANS
};

typedef enum {
    RL_NEAREST,
    RL_PRIOR,
    RL_ADDITIVE,
    RL_STORED,
    RL_SMALL_TREES,
    RL_LARGE_TREES,
    RL_EXPERTS
} rl_expert;

/* Numbered on from those: the experts whose weights lie with their table, and parts that are none.
 */
#define RL_TERM_EXPERTS 2u
enum {
    RL_TERM_COUNTS = RL_EXPERTS,
    RL_TERM_WEIGHTS,
    RL_METRIC,
    RL_ALARM,
    RL_ROW_SKIPPING,
    RL_GATE,
    RL_QUANTILES,
    RL_SLEEP
};

/* Only for measuring what the parts are worth: a bit for each that is to be left out. */
#ifndef RL_BRAID_WITHOUT
#define RL_BRAID_WITHOUT 0u
#endif
#define RL_HAS(part) (!(RL_BRAID_WITHOUT >> (part) & 1u))

enum {
    RL_SMALL_GROVE,
    RL_LARGE_GROVE,
    RL_GROVES
};

typedef struct {
    uint16_t trees, nodes;
    uint16_t rows; /* The most that a tree is fitted to. */
    uint16_t work; /* Steps of fitting for each row learned. */
} rl_grove_plan;

/* The size of every part. A part that is left out has 0. */
typedef struct {
    uint32_t budget; /* That was divided. */
    uint16_t classes;
    uint8_t category_bits;  /* That any feature's categories take. */
    uint8_t terms;          /* The size of their table, as in terms.h. */
    uint16_t window, reach; /* Rows that are kept, and the newest of them that are searched. */
    uint16_t store;
    uint16_t category_rows;
    uint16_t sample; /* Rows of a node that are searched for a test. */
    uint8_t knots, quantiles;
    uint8_t linear, metric; /* 1 or 0. */
    int16_t turns;          /* The evidence that classes are taught in turn. */
    rl_grove_plan groves[RL_GROVES];
} rl_braid_plan;

typedef struct {
    float weight, usual_square; /* The latter of the weight's gradient. */
} rl_expert_weight;

typedef struct {
    rl_braid_plan plan;
    uint16_t head, held; /* The window's newest slot, and its rows. */
    uint32_t calm_rows;  /* Since the latest alarm. */
    float recent_errors, usual_errors;
    float usual_weight, age_penalty, metric_scale;
    float weight_square, age_square, metric_square, linear_square;
    rl_expert_weight expert_weights[RL_EXPERTS];
} rl_braid_state;

/* In the order that they lie in. Each is a rectangle, of which a new plan keeps the corner. */
typedef enum {
    RL_HEAD_TABLE,
    RL_SCORES_TABLE, /* More scratch, for the lasting mixer. */
    RL_LINEAR_TABLE,
    RL_KNOTS_TABLE,
    RL_CATEGORY_TABLE,
    RL_OPINIONS_TABLE, /* These two take what whole lanes read past the end of those three. */
    RL_PRIOR_TABLE,
    RL_MEMORY_TABLE, /* An rl_memory. */
    RL_QUANTILE_TABLE,
    RL_LEVEL_TABLE,
    RL_RECENT_METRIC_TABLE,
    RL_LASTING_METRIC_TABLE,
    RL_STORE_TABLE,
    RL_COUNT_TABLE,
    RL_TERM_HEAD_TABLE,
    RL_TERM_TABLE,
    RL_WINDOW_TABLE,
    RL_WORKSPACE_TABLE,
    RL_GROVE_TABLE,
    RL_NODE_TABLE = RL_GROVE_TABLE + RL_GROVES,
    RL_ORDER_TABLE = RL_NODE_TABLE + RL_GROVES,
    RL_TABLES = RL_ORDER_TABLE + RL_GROVES
} rl_braid_table;

/* What one call sees of a model. rl_zero takes whole words, which an 8-bit compiler would not pad
 * this to. */
typedef struct {
    _Alignas(void *) _Alignas(4) const rl_call *call;
    rl_braid_state *state;
    const rl_braid_plan *plan;
    rl_code_frame *frames;
    uint8_t *codes; /* Of the row. */
    size_t features, classes;
    size_t logits; /* One for each class, but one in all for two. */
    void *tables[RL_TABLES];
    size_t terms;       /* Of the row, once their experts are heard. */
    float continuity;   /* From 0 to 1: how far the row continues the newest one. */
    float variety;      /* The share of all that was taught whose classes are still coming. */
    float usual_weight; /* Of the rows before this one. */
    bool calm;          /* As in effort.h. */
    bool lacks_class;   /* Some class is absent, if only in part. */
    /* The lesson. Its weight is relative to the usual one, and 0 when only predicting. */
    float weight;
    uint16_t label;
    bool replays;  /* It is a stored row, on which no opinion is wanted. */
    bool admitted; /* Where only whole rows count, a light one does so by chance. */
    /* The experts that have been heard, in order. */
    uint8_t heard[RL_EXPERTS + RL_TERM_EXPERTS], heard_count;
} rl_braid;

static inline uint32_t rl_logits(uint32_t classes)
{
    return classes > 2u ? classes : 1u;
}

/* Whether classes come one at a time, in runs. The store then answers nearly alone. */
static inline bool rl_is_taught_in_turn(const rl_braid *braid)
{
    return braid->plan->turns > RL_DECISIVE_TURNS;
}

static inline bool rl_is_learning(const rl_braid *braid)
{
    return braid->weight > 0.0f;
}

/* A light row counts as this part of a usual one. If it counted as a whole row with small
 * gradients, step sizes would adapt to a run of them. */
static inline float rl_presence(const rl_braid *braid)
{
    return rl_min(braid->weight, 1.0f);
}

float rl_root(float value);

float rl_unit_clamp(float value);

/* Move a running mean towards a value. */
void rl_blend(float *mean, float value, float rate);

/* 1 / count at first, so that a running mean starts as a plain one. */
float rl_rate(uint32_t count, uint32_t longest);

uint32_t rl_draw_below(const rl_braid *braid, uint32_t bound);

bool rl_by_chance(const rl_braid *braid, float chance);

/* A factor for steps, which falls from 1 for as long as there is no alarm. */
float rl_step_factor(const rl_braid *braid);

uint32_t rl_rows_so_far(const rl_braid *braid);

#endif
