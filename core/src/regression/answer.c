/* Which strands answer a row, and in what shares. */
#include "parts.h"

/* In octaves of odds: a row continues the newest from the first, and wholly after the second. Below
 * the third it is surely from later on. */
#define LEAST_ODDS -1.0f
#define SURE_ODDS 1.0f
#define STALE_ODDS -4.0f

/* Its interval is then at least so many of the late one, and of the long-run one. */
#define STALE_STRETCH 1.4f
#define CALM_STRETCH 1.1f

/* The lasting strand may answer below the first odds, and alone below the second. */
#define UNEVEN_ODDS -0.6f /* Where the features show no change. */
#define DOUBTFUL_ODDS 0.8f
#define UNLIKELY_ODDS 0.3f

/* The strands may be so many of the lasting one's errors apart, or of their usual distances. */
#define USUAL_ERRORS 2.0f
#define USUAL_STRAYINGS 1.8f

static float part_of_way(float value, float from, float to)
{
    return rl_unit_clamp((value - from) / (to - from));
}

static void lean(rl_regressor *model, float share, float value, float half_width)
{
    model->value += share * (value - model->value);
    model->half_width += share * (half_width - model->half_width);
}

static void consult_models(rl_regressor *model)
{
    float *opinions = model->answers[RL_LASTING_STRAND].opinions;
    rl_fit fit;
    rl_linear_open(&fit, model);
    opinions[RL_BY_LINEAR] = rl_linear_opinion(model);
    opinions[RL_BY_NETWORK] = rl_network_opinion(model, model->braid.codes, RL_MISSING);
    opinions[RL_BY_ANCHOR] = rl_clamp(fit.means[fit.inputs], RL_FARTHEST_TARGET);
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
    float calm =
        state->history.error.usual * CALM_STRETCH * state->strands[RL_LATE_STRAND].quantile;
    lean(model, part_of_way(odds, LEAST_ODDS, STALE_ODDS), late->value,
         rl_max(STALE_STRETCH * late->half_width, calm));
}

static void consult_recent(rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    const rl_history *history = &state->history;
    const rl_answer *late = &model->answers[RL_LATE_STRAND];
    rl_answer *recent = &model->answers[RL_RECENT_STRAND];
    float *opinions = recent->opinions,
          foreseen = rl_min(late->foreseen, RL_FARTHEST_TARGET / RL_WIDEST_ERROR);
    opinions[RL_BY_LINEAR] = late->opinions[RL_BY_LINEAR];
    opinions[RL_BY_NETWORK] = rl_network_opinion(model, model->braid.codes, history->last_target);
    opinions[RL_BY_ANCHOR] = late->value;
    opinions[RL_BY_LAST_TARGET] = history->last_target;
    opinions[RL_BY_LAST_ERROR] = late->value + foreseen * state->last_error;
    opinions[RL_BY_ERROR_TREND] = late->value + foreseen * state->error_trend;
    rl_strand_answer(model, RL_RECENT_STRAND);
    lean(model, model->continuity, recent->value, recent->half_width);
}

/* A row is from a part of the stream that has stopped coming if it does not continue the newest,
 * and its neighbours are older and the strands further apart than they are for new rows. */
static void fall_back(rl_regressor *model, float doubt, bool is_unlike)
{
    const rl_regressor_state *state = model->state;
    const rl_answer *lasting = &model->answers[RL_LASTING_STRAND];
    float usual =
        rl_max(USUAL_ERRORS * lasting->foreseen, USUAL_STRAYINGS * state->history.usual_straying);
    float straying = rl_abs(model->value - lasting->value) / usual;
    float oldness = rl_oldness(model) / (state->usual_oldness + 0.01f);
    float share = doubt * part_of_way(oldness, 1.1f, 1.6f) *
                  (is_unlike ? 1.0f : part_of_way(straying, 1.0f, 1.5f));
    lean(model, share, lasting->value, rl_max(lasting->half_width, model->half_width));
}

void rl_consult_strands(rl_regressor *model, bool learns)
{
    const rl_regressor_state *state = model->state;
    float odds = rl_odds_of_continuing(model);
    model->continuity = part_of_way(odds, LEAST_ODDS, SURE_ODDS);
    consult_models(model);
    consult_late(model, odds);
    if (learns || model->continuity > 0.0f) {
        consult_recent(model);
    }
    /* Where new rows' neighbours are of any age, few rows are worth the lasting strand's search. */
    bool is_even = state->usual_oldness > RL_EVEN_OLDNESS && odds > UNEVEN_ODDS;
    bool is_unlike = odds < SURE_ODDS && rl_is_unlike_the_latest(model);
    float doubt = is_unlike ? 1.0f
                  : is_even ? 0.0f
                            : part_of_way(odds, DOUBTFUL_ODDS, UNLIKELY_ODDS);
    if (doubt > 0.0f || (learns && rl_is_watched(state))) {
        rl_strand_answer(model, RL_LASTING_STRAND);
        fall_back(model, doubt, is_unlike);
    }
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
    consult_models(model);
    rl_strand_answer(model, RL_LASTING_STRAND);
    if (model->answers[RL_LASTING_STRAND].near.count) {
        rl_strand_learn(model, RL_LASTING_STRAND, rl_target_in(braid, slot), 1.0f);
    }
}
