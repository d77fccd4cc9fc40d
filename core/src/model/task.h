/* A task: what a target means, and what a prediction says. */
#ifndef RL_TASK_H
#define RL_TASK_H

#include "../input/screen.h"
#include "rillet.h"

struct rl_call;

/* The labels of a number that is on time or late. No class has them, so other tasks refuse them. */
#define RL_VALUE_LABEL 0xFFFEu
#define RL_LATE_LABEL 0xFFFDu

/* What a row should have been answered with. A task refuses a target that lacks its field. */
typedef struct {
    uint16_t label;      /* A class, RILLET_NO_LABEL or one of those. */
    const rl_row *value; /* NULL, or a number. A late one is followed by its earlier interval. */
    const float *overconfidence; /* NULL, or for a late class: see rl_overconfidence. */
} rl_target;

/* An answer's probability, less 1 if it was right. The mean is 0 for a calibrated model. */
static inline float rl_overconfidence(uint16_t answer, float probability, uint16_t label)
{
    return probability >= 0.0f && probability <= 1.0f ? probability - (float)(answer == label)
                                                      : 0.0f;
}

/* No image holds a task, since the learner's ID implies it. */
typedef struct {
    /* Whether the target can be learned and the prediction filled. Either may be NULL.
     * Changes nothing in the model, but sets the call's `must_admit`. */
    rillet_status (*check)(struct rl_call *call, const rl_target *target,
                           const rillet_prediction *prediction);

    /* Enlarge the model for a target that it has no place for yet. After any other status than
     * RILLET_OK, the row is not learned. NULL if `check` never asks for this. */
    rillet_status (*admit)(struct rl_call *call, const rl_target *target);

    /* Fill the prediction from the call's `scores`. RILLET_UNTRAINED if they say nothing. */
    rillet_status (*report)(const struct rl_call *call, rillet_prediction *prediction);
} rl_task;

/* Targets are labels, and a learner's scores are in proportion to the classes' probabilities. */
extern const rl_task rl_classification;

/* There is no target. A learner's scores are these, and it fills the call's `shares`. */
extern const rl_task rl_anomaly;

enum {
    RL_SCORE,
    RL_IS_ALARM,
    RL_IS_WARM
};

/* Targets are numbers. A learner's scores are these, and the first three are from the origin. */
extern const rl_task rl_regression;

bool rl_is_missing(const rl_row *value);

enum {
    RL_VALUE,
    RL_LOW,
    RL_HIGH,
    RL_ORIGIN,
    RL_HAS_VALUE
};

#endif
