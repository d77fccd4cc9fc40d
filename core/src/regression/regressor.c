/* The course of a row through the regressor. */
#include "../braid/scale.h"
#include "../braid/weights.h"
#include "parts.h"
#include "plan.h"

/* Until then the interval is infinite. */
#define FIRST_INTERVAL_ROW 4u

#define SETTLED_ROWS 16u
#define TREND_RATE 0.2f

/* An error is believed once such errors keep coming, since rare events make up a mean too. */
#define TAIL_GROWTH 2.0f
#define TAIL_ROWS 1024u

#define HEAVIEST 4.0f

#define WIDEST_OFFSET 0x1p120f

static void init(rl_call *call)
{
    if (rl_regressor_replan(call, 0)) {
        rl_regressor model;
        rl_regressor_open(&model, call);
        model.state->usual_weight = 1.0f;
        rl_start_afresh(&model);
    }
}

static float offset_of(const rl_regressor_state *state, float target)
{
    return rl_clamp(state->centre + target * state->unit, WIDEST_OFFSET);
}

static void answer(rl_regressor *model, const rl_call *call, bool learns)
{
    rl_regressor_open(model, call);
    const rl_regressor_state *state = model->state;
    rl_code_row(&model->braid);

    if (state->held) {
        rl_consult_strands(model, learns);
    } else {
        rl_zero(model->answers, sizeof *model - offsetof(rl_regressor, answers));
    }
    /* One target off a constant may be absurd. */
    bool has_interval = state->rows >= FIRST_INTERVAL_ROW,
         is_flat = state->odd_targets < (state->rows < SETTLED_ROWS ? 1u : 2u);
    float value = is_flat ? 0.0f : model->value;
    float half_width = is_flat ? 0.0f : model->half_width * state->stretch;
    float *scores = call->scores, infinity = rl_from_bits(0x7F800000u);
    scores[RL_ORIGIN] = state->origin;
    scores[RL_VALUE] = offset_of(state, value);
    scores[RL_LOW] = has_interval ? offset_of(state, value - half_width) : -infinity;
    scores[RL_HIGH] = has_interval ? offset_of(state, value + half_width) : infinity;
    scores[RL_HAS_VALUE] = state->held ? 1.0f : 0.0f;
}

static void predict(const rl_call *call)
{
    rl_regressor model;
    answer(&model, call, false);
}

static void follow_history(rl_regressor *model, float target)
{
    rl_regressor_state *state = model->state;
    rl_history *history = &state->history;
    float late = model->answers[RL_LATE_STRAND].value,
          recent = model->answers[RL_RECENT_STRAND].value;
    float usual = rl_max(state->strands[RL_RECENT_STRAND].errors.fresh,
                         state->strands[RL_LATE_STRAND].errors.usual);
    history->last_target =
        rl_clamp(recent + rl_believed(model, RL_RECENT_STRAND, target, recent, 2.0f * usual),
                 RL_FARTHEST_TARGET);
    float tail = history->tail * (1.0f - rl_rate(state->rows / 8u, TAIL_ROWS)),
          size = rl_min(rl_abs(target - late), RL_NETWORK_REACH);
    history->tail = rl_flush(rl_max(tail, rl_min(size, TAIL_GROWTH * rl_max(tail, usual))));
    float error = history->last_target - late;
    state->last_error =
        rl_flush(rl_clamp(error / model->answers[RL_LATE_STRAND].foreseen, RL_WIDEST_ERROR));
    rl_blend(&state->error_trend, state->last_error, TREND_RATE);
}

static void learn_row(rl_regressor *model, const rl_target *lesson, float weight)
{
    const rl_row *value = lesson->value;
    rl_regressor_state *state = model->state;
    if (rl_examine_surprise(model, value)) {
        return;
    }
    if (state->held && state->unit > 0.0f) {
        float target = rl_in_units(state, value);
        rl_stretch_learn(model, lesson);
        follow_history(model, target);
        rl_strand_learn(model, RL_LATE_STRAND, target, weight);
        rl_strand_learn(model, RL_RECENT_STRAND, target, weight);
        rl_watch_for_drift(model, target);
    }
    rl_gate_learn(model);
    rl_follow_scales(model);
    float target = rl_follow_target(model, value);
    /* It must not stand still, since chores take their turns by it. */
    state->rows = (state->rows < RL_MOST_ROWS ? state->rows : RL_MOST_ROWS / 2u) + 1u;
    rl_linear_learn(model, target, weight);
    rl_keep_row(model, target);
    rl_network_learn(model);
    if (state->rows % RL_REHEARSAL_ROWS == 0) {
        rl_rehearse(model);
    }
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_regressor model;
    answer(&model, call, true);
    rl_regressor_state *state = model.state;
    model.window.usual_weight = state->usual_weight;
    model.window.weight_square = state->weight_square;
    rl_weigh_lesson(&model.braid, weight);
    state->usual_weight = model.window.usual_weight;
    state->weight_square = model.window.weight_square;

    /* A light row is learned by chance, and then as one of the rows that matter. */
    weight = rl_max(model.braid.weight / state->weight_square, RL_ADMITTED_SHARE);
    model.braid.weight = 1.0f;
    if (model.braid.admitted && !rl_is_missing(target->value)) {
        learn_row(&model, target, rl_min(weight, HEAVIEST));
    }
    rl_follow_categories(&model.braid);
    if (state->plan.budget != call->header->budget ||
        (call->header->nominal_features &&
         rl_most_categories(call->screen) >= state->plan.categories)) {
        rl_regressor_replan(call, 0);
    }
}

static void shed(rl_call *call, uint32_t bytes)
{
    (void)bytes;
    rl_regressor_replan(call, 0);
}

const rillet_learner rillet_braid_regressor = {
    .id = 17,
    .layout_version = 1,
    .state_bytes = sizeof(rl_regressor_state),
    .further_option_bytes = RL_FURTHER_OPTIONS_UP_TO(coverage),
    .task = &rl_regression,
    .intake = &rl_roomy_coding,
    .minimum = rl_regressor_minimum,
    .init = init,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .divide = rl_regressor_replan,
    .validate = rl_regressor_is_valid,
};
