/* The regressor: a linear fit, a small network and neighbours in Braid's window, in two strands.
 *
 * The lasting strand hears only what does not hang on the latest targets, so its errors are those
 * of a model whose labels are late. The recent strand adds those targets. It answers only as far as
 * a row's features show that it continues the newest one. Each strand has its own interval.
 *
 * Inside, a target is in units from a centre, which follow the window's targets.
 */
#ifndef RL_REGRESSION_STATE_H
#define RL_REGRESSION_STATE_H

#include "../braid/metric.h"
#include "least_squares.h"

#define RL_MOST_UNITS 128u

/* No coded target is larger. */
#define RL_FARTHEST_TARGET 0x1p16f

/* What the mixers hear. The lasting one has those before RL_QUICK_NETWORK. */
enum {
    RL_LINEAR,
    RL_SLOW_NETWORK,
    RL_OLD_NEIGHBOURS,
    RL_PLAIN_EXPERTS,
    RL_OLD_CORRECTED = RL_PLAIN_EXPERTS,
    RL_QUICK_NETWORK,
    RL_NEW_NEIGHBOURS,
    RL_NEW_CORRECTED,
    RL_LAST_TARGET,
    RL_LAST_ERROR,
    RL_ERROR_TREND,
    RL_USUAL_STEP,
    RL_OPINIONS
};

/* What the size of an error is foreseen from. */
enum {
    RL_USUAL_ERROR,
    RL_FRESH_ERROR,
    RL_SCATTER,
    RL_DISCORD,
    RL_REMOTENESS,
    RL_SIGNS
};

typedef struct {
    float age_penalty, metric_scale, age_square, metric_square; /* As in Braid's state. */
    float usual_distance;
    float usual_error, fresh_error;
    float sign_weights[RL_SIGNS];
    float quantile; /* The interval's half, in foreseen errors. */
} rl_strand;

typedef struct {
    uint32_t budget; /* That was divided. */
    uint16_t window;
    uint16_t units, category_rows; /* Of the network. */
    uint16_t effects;              /* Categories that have a term in the linear expert. */
    uint16_t has_linear, has_metrics;
} rl_regressor_plan;

typedef struct {
    rl_regressor_plan plan;
    uint16_t head, held;  /* Of the window. */
    uint32_t rows;        /* Since the model last started afresh. */
    uint32_t odd_targets; /* Those off the centre, counted up to 2. */
    float usual_weight, weight_square;
    float origin, centre, unit; /* The centre is from the origin. The unit is 0 at first. */
    float last_target, last_error, error_trend;
    float expert_errors[RL_PLAIN_EXPERTS];
    float hidden_square, output_square; /* Of the network's gradients. */
    float gate_bias;
    float alarm, calm_error;
    rl_strand strands[RL_SPANS];
    float recent_mixer[RL_FIT_FLOATS(RL_OPINIONS)], lasting_mixer[RL_FIT_FLOATS(RL_QUICK_NETWORK)];
} rl_regressor_state;

typedef enum {
    RL_GATE_WEIGHTS = 1, /* After the head. */
    RL_METRICS,
    RL_FIT = RL_METRICS + RL_SPANS,
    RL_EFFECTS,
    RL_EFFECT_COUNTS,
    RL_NETWORKS,
    RL_ROWS = RL_NETWORKS + RL_SPANS,
    RL_REGRESSOR_TABLES
} rl_regressor_table;

/* What a strand makes of a row. */
typedef struct {
    rl_neighbours near;
    float base, value, half_width;
    float signs[RL_SIGNS];
} rl_answer;

/* What one call sees of a model, and what it finds of the row. */
typedef struct {
    /* Braid's coding, window, metric and search know a model by these two. */
    rl_braid braid;
    rl_braid_state window;

    rl_regressor_state *state;
    void *tables[RL_REGRESSOR_TABLES];
    float *inputs, *scratch; /* Each has a float for each feature, and one more. */

    float opinions[RL_OPINIONS];
    rl_answer answers[RL_SPANS];
    float continuity; /* From 0 to 1: the recent strand's share of the answer. */
    float value, half_width;
} rl_regressor;

#endif
