/* The course of a row through the anomaly detector. */
#include "../braid/scale.h"
#include "../braid/window.h"
#include "parts.h"
#include "plan.h"

/* The window is a sample of this many times the rows that the statistics remember. */
#define SAMPLED_MEMORIES 2.0f
#define WEIGHT_ROWS 16384u
#define MOST_LIGHTER_OCTAVES 20.0f

static void init(rl_call *call)
{
    rl_scorer_replan(call, 0);
}

static void score(rl_scorer *scorer, const rl_call *call)
{
    rl_scorer_open(scorer, call);
    rl_read_features(scorer);
    rl_judge_row(scorer);
    rl_sound_alarm(scorer);
}

static void predict(const rl_call *call)
{
    rl_scorer scorer;
    score(&scorer, call);
}

/* A row of the usual weight or more counts as one. The usual is a geometric mean, which one huge
 * weight hardly moves. */
static float relative_weight(const rl_scorer *scorer, float weight)
{
    float *usual = &scorer->state->log_weight, octaves = rl_log2(weight);
    rl_blend(usual, octaves, rl_rate(rl_rows_so_far(&scorer->braid), WEIGHT_ROWS));
    return rl_exp2(rl_max(rl_min(octaves - *usual, 0.0f), -MOST_LIGHTER_OCTAVES));
}

static void remember(rl_scorer *scorer, float weight)
{
    const rl_braid *braid = &scorer->braid;
    float share = (float)braid->plan->window / (SAMPLED_MEMORIES * scorer->state->rows + 1.0f);
    if (rl_by_chance(braid, weight * rl_min(share, 1.0f))) {
        rl_code_row(braid); /* A frame may have moved. */
        rl_window_add(braid);
        scorer->state->head = scorer->window.head;
        scorer->state->held = scorer->window.held;
    }
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_scorer scorer;
    score(&scorer, call);
    weight = relative_weight(&scorer, weight);
    bool is_normal = target->label == RILLET_NORMAL;
    if (scorer.present > 0.0f) {
        weight = rl_follow_alarm(&scorer, weight, is_normal);
        rl_follow_parts(&scorer, weight);
    }
    rl_follow_features(&scorer, weight, is_normal);
    remember(&scorer, weight);
    if (scorer.state->plan.budget != call->header->budget) {
        rl_scorer_replan(call, 0);
    }
}

static void shed(rl_call *call, uint32_t bytes)
{
    (void)bytes;
    rl_scorer_replan(call, 0);
}

const rillet_learner rillet_anomaly_detector = {
    .id = 16,
    .layout_version = 1,
    .state_bytes = sizeof(rl_scorer_state),
    .further_option_bytes = RL_FURTHER_OPTIONS_UP_TO(false_alarm_rate),
    .task = &rl_anomaly,
    .intake = &rl_roomy_coding,
    .minimum = rl_scorer_minimum,
    .init = init,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .divide = rl_scorer_replan,
    .validate = rl_scorer_is_valid,
};
