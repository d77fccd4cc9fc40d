/* The course of a row through the regressor. */
#include "../braid/scale.h"
#include "../braid/weights.h"
#include "parts.h"
#include "plan.h"

/* Until then the interval is infinite. */
#define FIRST_INTERVAL_ROW 4u

/* In octaves of odds: a row continues the newest from the first, and wholly after the second. Below
 * the third it is surely from later on. */
#define LEAST_ODDS -1.0f
#define SURE_ODDS 1.0f
#define STALE_ODDS -4.0f
#define STALE_STRETCH 1.4f

/* The strands may be so many of the lasting one's errors apart, or of their usual distances. */
#define USUAL_ERRORS 1.5f
#define USUAL_STRAYINGS 1.8f
#define STRAYING_ROWS 256u

#define REHEARSAL_ROWS 4u
#define CALM_ROWS 1024u
#define TREND_RATE 0.2f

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

static float part_of_way(float value, float from, float to)
{
    return rl_unit_clamp((value - from) / (to - from));
}

static void lean(rl_regressor *model, float share, float value, float half_width)
{
    model->value += share * (value - model->value);
    model->half_width += share * (half_width - model->half_width);
}

static void consult_lasting(rl_regressor *model)
{
    float *opinions = model->answers[RL_LASTING_STRAND].opinions;
    rl_fit fit;
    rl_linear_open(&fit, model);
    rl_network_read(model, model->braid.codes, 1, model->inputs);
    opinions[RL_BY_LINEAR] = rl_linear_opinion(model);
    opinions[RL_BY_NETWORK] = rl_network_opinion(model, model->inputs, RL_MISSING);
    opinions[RL_BY_ANCHOR] = rl_clamp(fit.means[fit.inputs], RL_FARTHEST_TARGET);
    rl_strand_answer(model, RL_LASTING_STRAND);
}

static void consult_late(rl_regressor *model, float odds)
{
    const rl_regressor_state *state = model->state;
    rl_answer *late = &model->answers[RL_LATE_STRAND];
    rl_copy(late->opinions, model->answers[RL_LASTING_STRAND].opinions, RL_PLAIN_EXPERTS);
    rl_strand_answer(model, RL_LATE_STRAND);
    model->value = late->value;
    model->half_width = late->half_width;

    /* A row from much later need not share the calm of the latest ones. */
    float calm = state->history.calm_error * state->strands[RL_LATE_STRAND].quantile;
    lean(model, part_of_way(odds, LEAST_ODDS, STALE_ODDS), late->value,
         rl_max(STALE_STRETCH * late->half_width, calm));
}

static void consult_recent(rl_regressor *model)
{
    const rl_history *history = &model->state->history;
    const rl_answer *late = &model->answers[RL_LATE_STRAND];
    rl_answer *recent = &model->answers[RL_RECENT_STRAND];
    float *opinions = recent->opinions;
    opinions[RL_BY_LINEAR] = late->opinions[RL_BY_LINEAR];
    opinions[RL_BY_NETWORK] = rl_network_opinion(model, model->inputs, history->last_target);
    opinions[RL_BY_ANCHOR] = late->value;
    opinions[RL_BY_LAST_TARGET] = history->last_target;
    opinions[RL_BY_LAST_ERROR] = late->value + history->last_error;
    opinions[RL_BY_ERROR_TREND] = late->value + history->error_trend;
    rl_strand_answer(model, RL_RECENT_STRAND);
    lean(model, model->continuity, recent->value, recent->half_width);
}

/* A row is from a part of the stream that has stopped coming if it does not continue the newest,
 * and its neighbours are older and the strands further apart than they are for new rows. */
static void fall_back(rl_regressor *model, float odds)
{
    const rl_regressor_state *state = model->state;
    const rl_answer *lasting = &model->answers[RL_LASTING_STRAND];
    float usual =
        rl_max(USUAL_ERRORS * rl_foreseen_error(&state->strands[RL_LASTING_STRAND], lasting),
               USUAL_STRAYINGS * state->history.usual_straying);
    float straying = rl_abs(model->value - lasting->value) / usual;
    float oldness = rl_oldness(model) / (state->usual_oldness + 0.01f);
    float share = part_of_way(odds, 1.5f, 0.5f) * part_of_way(oldness, 1.1f, 1.6f) *
                  part_of_way(straying, 1.0f, 1.5f);
    lean(model, share, lasting->value, rl_max(lasting->half_width, model->half_width));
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
        float odds = rl_odds_of_continuing(model);
        model->continuity = part_of_way(odds, LEAST_ODDS, SURE_ODDS);
        consult_lasting(model);
        consult_late(model, odds);
        if (learns || model->continuity > 0.0f) {
            consult_recent(model);
        }
        fall_back(model, odds);
    }
    /* One target off a constant may be absurd. */
    bool has_interval = state->rows >= FIRST_INTERVAL_ROW,
         is_flat = has_interval && state->odd_targets < 2u;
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

void rl_rehearse(rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    /* Once there is a sample, it stands for most of the stream. */
    uint32_t held = model->state->held, ordered = rl_ordered_rows(model);
    uint32_t first =
        ordered < held && !rl_by_chance(braid, (float)ordered / (float)model->state->rows) ? ordered
                                                                                           : 0u;
    model->age = first + rl_draw_below(braid, held - first);
    size_t slot = rl_slot(braid, model->age);
    for (size_t j = 0; j < braid->features; j++) {
        braid->codes[j] = rl_column(braid, j)[slot];
    }
    consult_lasting(model);
    if (model->answers[RL_LASTING_STRAND].near.count) {
        rl_strand_learn(model, RL_LASTING_STRAND, rl_target_in(braid, slot), 1.0f);
    }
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
        recent + rl_believed(model, RL_RECENT_STRAND, target, recent, 2.0f * usual);
    history->last_error = history->last_target - late;
    rl_blend(&history->error_trend, history->last_error, TREND_RATE);
    rl_blend(&history->calm_error, rl_abs(history->last_error),
             rl_rate(state->rows / 2u, CALM_ROWS));
    rl_blend(&history->usual_straying, rl_abs(late - model->answers[RL_LASTING_STRAND].value),
             rl_rate(state->rows / 2u, STRAYING_ROWS));
}

static void learn_row(rl_regressor *model, const rl_row *value, float weight)
{
    rl_regressor_state *state = model->state;
    if (state->held && state->unit > 0.0f) {
        float target = rl_in_units(state, value);
        rl_stretch_learn(model, value);
        follow_history(model, target);
        rl_strand_learn(model, RL_LATE_STRAND, target, weight);
        rl_strand_learn(model, RL_RECENT_STRAND, target, weight);
        rl_watch_for_drift(model, target);
    }
    rl_gate_learn(model);
    rl_follow_scales(model);
    float target = rl_follow_target(model, value);
    state->rows += state->rows < RL_MOST_ROWS;
    rl_linear_learn(model, target, weight);
    rl_keep_row(model, target);
    rl_network_learn(model);
    if (state->rows % REHEARSAL_ROWS == 0) {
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
    if (model.braid.admitted) {
        learn_row(&model, target->value, rl_min(weight, 4.0f));
    }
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
