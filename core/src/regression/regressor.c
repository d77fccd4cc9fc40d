/* The course of a row through the regressor. */
#include "../braid/scale.h"
#include "parts.h"
#include "plan.h"

/* Until then the interval is infinite. */
#define FIRST_INTERVAL_ROW 4u

#define MOST_ROWS 0x1000000ul
#define WIDEST_OFFSET 0x1p120f

void rl_start_afresh(rl_regressor *model)
{
    rl_regressor_state *state = model->state;
    state->held = model->window.held = 0;
    state->rows = state->odd_targets = 0;
    state->unit = 0.0f;
    rl_fill(&state->last_target, 5u + RL_PLAIN_EXPERTS, 0.0f);
    rl_fit fit;
    rl_linear_open(&fit, model);
    rl_fill(fit.rows, RL_FIT_FLOATS(fit.inputs), 0.0f);
    rl_fill(model->tables[RL_EFFECTS], state->plan.effects, 0.0f);
    rl_network_start(model, 0);
    for (size_t span = 0; span < RL_SPANS; span++) {
        rl_strand_start(model, span);
    }
}

static void init(rl_call *call)
{
    if (rl_regressor_replan(call, 0)) {
        rl_regressor model;
        rl_regressor_open(&model, call);
        rl_start_afresh(&model);
    }
}

static float blended(const rl_regressor *model, float lasting, float recent)
{
    return lasting + model->continuity * (recent - lasting);
}

static void consult(rl_regressor *model, bool learns)
{
    float *opinions = model->opinions;
    const rl_answer *lasting = &model->answers[RL_LASTING], *recent = &model->answers[RL_RECENT];
    rl_network_read(model, model->braid.codes, 1, model->inputs);
    opinions[RL_LINEAR] = rl_linear_opinion(model);
    opinions[RL_SLOW_NETWORK] = rl_network_opinion(model, RL_LASTING, model->inputs);
    rl_consult_rows(model, RL_LASTING);
    rl_strand_answer(model, RL_LASTING);
    model->value = lasting->value;
    model->half_width = lasting->half_width;
    model->continuity = rl_continuation(model);
    if (learns || model->continuity > 0.0f) {
        opinions[RL_QUICK_NETWORK] = rl_network_opinion(model, RL_RECENT, model->inputs);
        rl_consult_rows(model, RL_RECENT);
        rl_strand_answer(model, RL_RECENT);
        model->value = blended(model, lasting->value, recent->value);
        model->half_width = blended(model, lasting->half_width, recent->half_width);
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
    float *scores = call->scores, infinity = rl_from_bits(0x7F800000u);
    rl_code_row(&model->braid);
    model->value = model->half_width = 0.0f;
    if (state->held) {
        consult(model, learns);
    }
    bool has_interval = state->rows >= FIRST_INTERVAL_ROW;
    bool is_flat = has_interval && state->odd_targets < 2u;
    float value = is_flat ? 0.0f : model->value, half_width = is_flat ? 0.0f : model->half_width;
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

static void learn(rl_call *call, const rl_target *lesson, float weight)
{
    rl_regressor model;
    answer(&model, call, true);
    rl_regressor_state *state = model.state;
    weight = 1.0f;
    if (state->held && state->unit > 0.0f) {
        float target = rl_in_units(state, lesson->value);
        rl_strands_learn(&model, target, weight);
        for (size_t span = 0; span < RL_SPANS; span++) {
            rl_strand_metric_learn(&model, span, target);
        }
    }
    rl_gate_learn(&model);
    rl_follow_scales(&model);
    float target = rl_follow_target(&model, lesson->value);
    state->rows += state->rows < MOST_ROWS;
    rl_linear_learn(&model, target, weight);
    rl_keep_row(&model, target);
    rl_network_learn(&model);
    if (state->plan.budget != call->header->budget) {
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
