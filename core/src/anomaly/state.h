/* The anomaly detector: a few views of how strange a row is, and the odds that they are chance.
 *
 * Three parts judge the row alone: its tails, its neighbours in Braid's window, and its
 * correlations. A histogram of what they gave earlier rows turns that into a sudden alarm. The
 * features' levels, and the run of recent rows, tell of a lasting shift. That too needs the row
 * itself to be far out, so a model that has stopped learning cannot stay stuck in an alarm.
 */
#ifndef RL_ANOMALY_STATE_H
#define RL_ANOMALY_STATE_H

#include "../braid/state.h"

/* Rows that are learned before the first alarm. */
#define RL_WARM_ROWS 64u

/* Of the statistics, in rows. */
#define RL_MEMORY_ROWS 8192.0f

/* A column is young until its value has changed this often. */
#define RL_YOUNG_CHANGES 8.0f

#define RL_HISTOGRAM_BINS 64u

/* No deviation is larger, nor a part's strangeness. */
#define RL_WIDEST_DEVIATION 20.0f

/* Of the covariance. */
#define RL_LARGEST_FACTOR 1024.0f

typedef enum {
    RL_TAILS,
    RL_NEIGHBOURS,
    RL_CORRELATIONS,
    RL_LEVELS_PART,
    RL_SCORER_PARTS
} rl_part;

typedef struct {
    float mean, variance;
    float rows; /* By weight, up to the memory. */
} rl_moments;

/* What is usual of a feature. Its deviation is in spreads from the mean, with far ones squeezed. */
typedef struct {
    /* From the origin of its frame. A nominal one has its usual category's share, and its code. */
    float mean, previous;
    float spread;
    float changes;         /* As `rows`, but a value that repeats the last counts for nothing. */
    float usual_deviation; /* Not 0 where values repeat or are skewed. */
    float level, level_square; /* The deviations of late, and its variance about the usual one. */
    /* Rows since it last went further than ever, or had a new category. */
    float stall;
    /* How far it is behind that furthest value. If it has no spread, the rows for which it has been
     * away from its flat value, or has kept its category. */
    float lag;
} rl_profile;

typedef struct {
    uint32_t budget; /* That was divided. */
    uint16_t window;
    uint16_t has_covariance;
} rl_scorer_plan;

typedef struct {
    rl_scorer_plan plan;
    uint16_t head, held; /* Of the window. */
    float rows;          /* By weight, up to the memory. A shift that is accepted lowers them. */
    float shifted_rows;  /* For which learning has been held back. */
    float restless_rows; /* Counts down from the latest shift to be accepted. */
    float log_weight;    /* The mean of the rows' weights, in octaves. */
    float square;        /* The features' variances, added up. */
    float run;           /* How strange the rows have been of late. */
    rl_moments usual_run, parts[RL_SCORER_PARTS];
    float histogram[RL_HISTOGRAM_BINS];
} rl_scorer_state;

/* What one call sees of a model, and what it finds of the row. */
typedef struct {
    /* Braid's coding, window and search know a model by these two. */
    rl_braid braid;
    rl_braid_state window;

    rl_scorer_state *state;
    rl_profile *profiles;
    float *covariance; /* Or NULL. */
    /* For each feature. A deviation is RL_MISSING where a feature has nothing to tell. */
    uint8_t *steps;
    float *deviations, *scratch;

    float present;    /* How many features have a deviation. */
    float activity;   /* That of the most active of them. */
    float timeliness; /* From 0 to 1: how far rows follow on from one another. */
    float logs[RL_SCORER_PARTS];
    float sudden, overall; /* The row's strangeness, without the levels and with them. */
    float chance;          /* Of a normal row being as strange, by all the evidence. */
    bool is_shifted;       /* The stream, whether or not the row shows it. */
} rl_scorer;

RL_TINY_INLINE bool rl_has_deviation(const rl_scorer *scorer, size_t feature)
{
    return scorer->deviations[feature] < RL_MISSING;
}

/* The level, once it has followed the row. */
RL_TINY_INLINE float rl_next_level(const rl_scorer *scorer, size_t feature)
{
    float level = scorer->profiles[feature].level;
    return level + 0.05f * (scorer->deviations[feature] - level);
}

/* From 0 to 1: in what share of the rows a feature has changed. A low one is late or hardly moves,
 * so the statistics of all the rows say little of it. */
static inline float rl_activity(const rl_scorer *scorer, size_t feature)
{
    return rl_min(scorer->profiles[feature].changes / (scorer->state->rows + RL_TINY), 1.0f);
}

/* From 0 to 1, and 0 from an activity of a half. */
static inline float rl_idleness(float activity)
{
    return rl_max(1.0f - 2.0f * activity, 0.0f);
}

#endif
