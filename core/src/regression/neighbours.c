/* The nearest rows of the window, by a metric that each strand learns for itself. The recent one
 * searches the newest rows. The lasting one passes over the very newest, as if they had not come.
 */
#include "../braid/search.h"
#include "parts.h"

#define NEIGHBOURS 12u
#define RECENT_ROWS 256u
#define SEARCHED_ROWS 4096u
#define HIDDEN_ROWS 64u
#define ROWS_PER_HIDDEN 8u

/* A neighbour's target counts as within so many units of the median of the nearest three. */
#define FARTHEST 8.0f

/* Have Braid's parts see the strand's rows and metric. */
static void enter(rl_regressor *model, size_t span)
{
    const rl_regressor_state *state = model->state;
    const rl_strand *strand = &state->strands[span];
    rl_braid_state *window = &model->window;
    uint32_t hidden =
        rl_lesser(rl_lesser(state->rows / ROWS_PER_HIDDEN, state->held / 4u), HIDDEN_ROWS);
    hidden = span == RL_LASTING ? hidden : 0u;
    window->head = (uint16_t)rl_slot(&model->braid, hidden);
    window->held =
        (uint16_t)rl_lesser(state->held - hidden, span == RL_LASTING ? SEARCHED_ROWS : RECENT_ROWS);
    window->age_penalty = strand->age_penalty;
    window->metric_scale = strand->metric_scale;
    window->age_square = strand->age_square;
    window->metric_square = strand->metric_square;
    window->calm_rows = (uint32_t)(state->rows * 1.0f);
    model->braid.tables[RL_RECENT_METRIC_TABLE] = model->tables[RL_METRICS + span];
}

static void leave(rl_regressor *model)
{
    model->window.head = model->state->head;
    model->window.held = model->state->held;
}

static void keep_metric(rl_regressor *model, size_t span)
{
    rl_strand *strand = &model->state->strands[span];
    strand->age_penalty = model->window.age_penalty;
    strand->metric_scale = model->window.metric_scale;
    strand->age_square = model->window.age_square;
    strand->metric_square = model->window.metric_square;
    leave(model);
}

void rl_strand_metric_start(rl_regressor *model, size_t span)
{
    enter(model, span);
    model->window.age_penalty = span == RL_RECENT ? 1.0f : 0.2f;
    rl_metric_start(&model->braid, RL_RECENT);
    keep_metric(model, span);
}

static size_t slot_of(const rl_braid *braid, const rl_neighbours *near, size_t k)
{
    return rl_slot(braid, near->keys[k] & UINT16_MAX);
}

/* Gives their weighted mean. One absurd target among them is then harmless. */
static float read_targets(const rl_braid *braid, const rl_neighbours *near, float *targets)
{
    for (size_t k = 0; k < near->count; k++) {
        targets[k] = rl_target_in(braid, slot_of(braid, near, k));
    }
    float median = near->count ? targets[0] : 0.0f, mean = 0.0f;
    if (near->count > 2u) {
        median = rl_max(rl_min(median, targets[1]), rl_min(rl_max(median, targets[1]), targets[2]));
    }
    float widest = FARTHEST + rl_abs(median);
    for (size_t k = 0; k < near->count; k++) {
        if (rl_abs(targets[k] - median) > widest) {
            targets[k] = median + rl_clamp(targets[k] - median, widest);
        }
        mean += near->shares[k] * targets[k];
    }
    return rl_flush(mean);
}

/* The network's inputs for the neighbours' mean row. Its categories are the row's own. */
static void read_mean_row(const rl_regressor *model, const rl_neighbours *near)
{
    const rl_braid *braid = &model->braid;
    uint16_t slots[RL_MOST_NEIGHBOURS], shares[RL_MOST_NEIGHBOURS];
    for (size_t k = 0; k < near->count; k++) {
        slots[k] = (uint16_t)slot_of(braid, near, k);
        shares[k] = (uint16_t)(near->shares[k] * 32768.0f);
    }
    uint8_t *codes = braid->codes + braid->features;
    for (size_t j = 0; j < braid->features; j++) {
        const uint8_t *column = rl_column(braid, j);
        uint32_t sum = 16384u;
        for (size_t k = 0; k < near->count; k++) {
            sum += (uint32_t)shares[k] * column[slots[k]];
        }
        codes[j] = rl_is_nominal(&braid->frames[j]) ? braid->codes[j] : (uint8_t)(sum >> 15);
    }
    rl_network_read(model, codes, 1, model->scratch);
}

/* By how much the neighbours' targets differed from those of the rows before them. */
static float usual_step(const rl_regressor *model, const rl_neighbours *near, const float *targets)
{
    const rl_braid *braid = &model->braid;
    uint32_t ordered = rl_lesser(rl_ordered_rows(model), model->state->held);
    float step = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        uint32_t age = (near->keys[k] & UINT16_MAX) + 1u;
        if (age < ordered) {
            float before = rl_target_in(braid, rl_slot(braid, age));
            step += near->shares[k] * rl_clamp(targets[k] - before, FARTHEST);
        }
    }
    return step;
}

void rl_consult_rows(rl_regressor *model, size_t span)
{
    const rl_braid *braid = &model->braid;
    rl_answer *answer = &model->answers[span];
    rl_neighbours *near = &answer->near;
    enter(model, span);
    rl_tile tile;
    tile.table = model->tables[RL_ROWS];
    tile.stride = braid->plan->window;
    tile.head = model->window.head;
    tile.steps = rl_metric_steps(braid, RL_RECENT);
    tile.per_age = model->window.age_penalty * model->window.metric_scale;
    rl_search(braid, &tile, model->window.held, span == RL_RECENT ? 8u : NEIGHBOURS, near);
    rl_share_out(braid, near);

    float targets[RL_MOST_NEIGHBOURS], mean = read_targets(braid, near, targets), scatter = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        scatter += near->shares[k] * rl_abs(targets[k] - mean);
    }
    answer->signs[RL_SCATTER] = scatter;
    answer->signs[RL_REMOTENESS] = (float)(near->keys[0] >> 16) / model->window.metric_scale;
    read_mean_row(model, near);
    bool recent = span == RL_RECENT;
    float *opinions = model->opinions;
    opinions[recent ? RL_NEW_NEIGHBOURS : RL_OLD_NEIGHBOURS] = mean;
    opinions[recent ? RL_NEW_CORRECTED : RL_OLD_CORRECTED] =
        mean + opinions[recent ? RL_QUICK_NETWORK : RL_SLOW_NETWORK] -
        rl_network_opinion(model, span, model->scratch);
    if (recent) {
        opinions[RL_USUAL_STEP] =
            model->state->last_target + 1.0f * usual_step(model, near, targets);
    }
    leave(model);
}

void rl_strand_metric_learn(rl_regressor *model, size_t span, float target)
{
    rl_neighbours *near = &model->answers[span].near;
    enter(model, span);
    float targets[RL_MOST_NEIGHBOURS], mean = read_targets(&model->braid, near, targets);
    float usual = 3.0f * model->state->expert_errors[RL_OLD_NEIGHBOURS] + 0x1p-10f;
    float error = rl_clamp((target - mean) / usual, 1.0f);
    for (size_t k = 0; k < near->count; k++) {
        near->shares[k] *= -error * rl_clamp((targets[k] - mean) / (2.0f * usual), 1.0f);
    }
    if (near->count > 2u && error != 0.0f) {
        rl_metric_pull(&model->braid, near);
    }
    keep_metric(model, span);
}
