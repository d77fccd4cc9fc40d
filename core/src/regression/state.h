/* The regressor: a linear fit, a small network and neighbours in Braid's window, in three strands.
 *
 * The late strand hears only what does not hang on the very latest targets. The recent strand adds
 * those, and answers as far as a row's features show that it continues the newest one. The lasting
 * strand learns from stored rows of any age, and answers for a row from a part of the stream that
 * has stopped coming.
 *
 * Each strand has its own metric, weights and interval. Inside, a target is in units from a centre.
 */
#ifndef RL_REGRESSION_STATE_H
#define RL_REGRESSION_STATE_H

#include "../braid/metric.h"
#include "least_squares.h"

#define RL_MOST_UNITS 64u

/* A model with no more bytes than this is for a device, and saves work too. */
#define RL_SMALL_BUDGET 16384u

/* The lasting strand learns from one stored row for so many new ones. */
#define RL_REHEARSAL_ROWS 8u

/* The rows of the network that are not a feature's or a category's. */
#define RL_NETWORK_ROWS 4u

/* No target or answer is larger, and no opinion or error is larger than the second. */
#define RL_FARTHEST_TARGET 0x1p16f
#define RL_FARTHEST_OPINION 0x1p19f

/* The network learns too slowly to reach further. */
#define RL_NETWORK_REACH 16.0f

/* Neighbours of any age have an oldness of a half, so the features then show no change. */
#define RL_EVEN_OLDNESS 0.44f

#define RL_WIDEST_ERROR 8.0f /* In foreseen ones. */
#define RL_LEAST_UNIT 0x1p-112f
#define RL_MOST_STRETCH 256.0f
#define RL_MOST_ROWS 0x1000000ul

typedef enum {
    RL_LASTING_STRAND,
    RL_LATE_STRAND,
    RL_RECENT_STRAND,
    RL_STRANDS
} rl_strand_kind;

/* Each strand weighs the plain experts. The recent one has a mixer too, which hears them all. */
enum {
    RL_BY_LINEAR,
    RL_BY_NETWORK,
    RL_BY_NEIGHBOURS,
    RL_BY_CORRECTION, /* The neighbours', moved along the network's slope. */
    RL_BY_ANCHOR,     /* The mean, or for the recent strand the late answer. */
    RL_PLAIN_EXPERTS,
    RL_BY_LAST_TARGET = RL_PLAIN_EXPERTS,
    RL_BY_LAST_ERROR,
    RL_BY_ERROR_TREND,
    RL_BY_USUAL_STEP,
    RL_OPINIONS
};

/* What the size of an error is foreseen from. */
enum {
    RL_USUAL_ERROR,
    RL_FRESH_ERROR,
    RL_SCATTER,
    RL_DISCORD,
    RL_REMOTENESS,
    RL_GAPS,
    RL_SIGNS
};

/* The mean sizes of errors. */
typedef struct {
    float usual, fresh;
    float experts[RL_PLAIN_EXPERTS];
} rl_errors;

typedef struct {
    float age_penalty, metric_scale, age_square, metric_square; /* As in Braid's state. */
    float usual_distance;
    rl_errors errors;
    float sign_weights[RL_SIGNS];
    float quantile; /* Half of the interval, in foreseen errors. */
} rl_strand;

typedef struct {
    uint32_t budget; /* That was divided. */
    uint16_t window;
    uint16_t units, category_rows; /* Of the network. */
    uint16_t effects;              /* Categories that have a term in the linear expert. */
    uint16_t categories;           /* The most that any feature may have under this plan. */
    uint16_t has_linear, has_metrics, padding;
} rl_regressor_plan;

typedef struct {
    float recent, usual;
} rl_level;

/* All of these are in the target's units, so that they are converted and forgotten together. */
typedef struct {
    float last_target;
    float tail;               /* The size of the largest errors that keep coming. */
    float usual_straying;     /* Of the late strand's answers from the lasting strand's. */
    rl_level error, conflict; /* For drifts. The latter is with the targets of old neighbours. */
} rl_history;

typedef struct {
    rl_regressor_plan plan;
    uint16_t head, held;                /* Of the window. */
    uint32_t rows;                      /* Since the model started, or last met a drift. */
    uint16_t was_surprised;             /* By the last target. */
    uint16_t code_rows;                 /* For which an error code has been passed over. */
    uint16_t odd_targets;               /* Those off the centre, counted up to 2. */
    uint16_t close_steps;               /* From one target to the next, in turn. */
    float usual_weight, weight_square;  /* As in Braid's state. */
    float origin, centre, unit;         /* The centre is from the origin. The unit is 0 at first. */
    float previous, previous_rest;      /* The last target, and what a float lacks of it. */
    float hidden_square, output_square; /* Of the network's gradients. */
    float gate_bias, usual_odds;        /* The latter are a new row's, of continuing the newest. */
    float last_error, error_trend; /* Of the late strand, with their signs and in foreseen ones. */
    float usual_oldness;           /* Of a new row's lasting neighbours. */
    float stretch;                 /* Of every interval, for as long as targets come late. */
    rl_history history;
    rl_strand strands[RL_STRANDS];
    float mixer[RL_FIT_FLOATS(RL_OPINIONS)];
} rl_regressor_state;

typedef enum {
    RL_GATE_WEIGHTS = 1, /* After the head. */
    RL_REVIEWED,         /* Each feature's value when its scale was last reviewed. */
    RL_METRICS,
    RL_FIT = RL_METRICS + RL_STRANDS,
    RL_EFFECTS,
    RL_EFFECT_COUNTS,
    RL_NETWORK,
    RL_ROWS,
    RL_REGRESSOR_TABLES
} rl_regressor_table;

/* What a strand makes of a row. */
typedef struct {
    rl_neighbours near;
    float opinions[RL_OPINIONS], signs[RL_SIGNS];

    float base, value, foreseen, half_width; /* The third is the size of its error. */
} rl_answer;

#define RL_NEW_ROW UINT32_MAX

/* What one call sees of a model, and what it finds of the row. */
typedef struct {
    /* Braid's coding, window, metric and search know a model by these two. */
    rl_braid braid;
    rl_braid_state window;

    rl_regressor_state *state;
    void *tables[RL_REGRESSOR_TABLES];
    float *scratch; /* A float for each feature, and two more. */

    uint32_t age; /* Of the row, if it is a stored one that is rehearsed; or RL_NEW_ROW. */
    rl_answer answers[RL_STRANDS];
    float continuity; /* From 0 to 1: the recent strand's share of the answer. */
    float value, half_width;
} rl_regressor;

#endif
