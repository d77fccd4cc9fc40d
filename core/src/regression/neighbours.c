/* The nearest rows of the window, by a metric that each strand learns for itself. The recent strand
 * searches the newest rows. The late one passes over the very newest, as if those had not come yet.
 */
#include "../braid/search.h"
#include "parts.h"

#define FEW_NEIGHBOURS 6u
#define RECENT_ROWS 100u
#define LATE_ROWS 320u
#define HIDDEN_ROWS 20u
#define ROWS_PER_HIDDEN 8u

/* A rehearsed row's neighbours in time would give it away. */
#define TWIN_ROWS 4u

#define HEEDED_ROOTS 2u
#define HEEDING_PARTS 4u

#define FIRST_AGE_PENALTY 0.25f
#define LEAST_EXPONENT -40.0f

/* A neighbour's target counts only within so many units of what the nearest three agree on. */
#define FARTHEST 8.0f

/* The errors that teach the metric the most, in the neighbours' usual ones. */
#define PULLING_ERRORS 2.5f

/* Have Braid's parts see the strand's rows and metric. */
static void enter(rl_regressor *model, rl_strand_kind kind)
{
    const rl_regressor_state *state = model->state;
    const rl_strand *strand = &state->strands[kind];
    rl_braid_state *window = &model->window;
    uint32_t hidden =
        kind == RL_LATE_STRAND ? rl_lesser(state->held / ROWS_PER_HIDDEN, HIDDEN_ROWS) : 0u;
    uint32_t reach = kind == RL_LASTING_STRAND ? state->held
                     : kind == RL_LATE_STRAND  ? rl_greater(state->plan.window / 3u, LATE_ROWS)
                                               : rl_greater(state->plan.window / 16u, RECENT_ROWS);
    window->head = (uint16_t)rl_slot(&model->braid, hidden);
    window->held = (uint16_t)rl_lesser(state->held - hidden, reach);
    window->age_penalty = strand->age_penalty;
    window->metric_scale = strand->metric_scale;
    window->age_square = strand->age_square;
    window->metric_square = strand->metric_square;
    window->calm_rows = state->rows;
    model->braid.tables[RL_RECENT_METRIC_TABLE] = model->tables[RL_METRICS + kind];
}

static void leave(rl_regressor *model)
{
    model->window.head = model->state->head;
    model->window.held = model->state->held;
}

static void keep_metric(rl_regressor *model, rl_strand_kind kind)
{
    rl_strand *strand = &model->state->strands[kind];
    strand->age_penalty =
        kind == RL_LASTING_STRAND ? RL_LEAST_AGE_PENALTY : model->window.age_penalty;
    strand->metric_scale = model->window.metric_scale;
    strand->age_square = model->window.age_square;
    strand->metric_square = model->window.metric_square;
    leave(model);
}

void rl_strand_metric_start(rl_regressor *model, rl_strand_kind kind)
{
    enter(model, kind);
    model->window.age_penalty = FIRST_AGE_PENALTY;
    rl_metric_start(&model->braid, RL_RECENT);
    keep_metric(model, kind);
}

static size_t slot_of(const rl_braid *braid, const rl_neighbours *near, size_t k)
{
    return rl_slot(braid, near->keys[k] & UINT16_MAX);
}

/* A softmax of the distances. */
static void share_out(const rl_braid *braid, rl_neighbours *near)
{
    float octaves_per_step = -1.0f / (RL_LN_2 * braid->state->metric_scale);
    for (size_t k = 0; k < RL_MOST_NEIGHBOURS; k++) {
        uint32_t behind = k < near->count ? (near->keys[k] >> 16) - (near->keys[0] >> 16) : 0u;
        near->shares[k] = rl_max((float)behind * octaves_per_step, LEAST_EXPONENT);
    }
    RL_EACH_WIDE (k, near->count) {
        rl_store(near->shares + k, rl_wide_exp2(rl_load(near->shares + k)));
    }
    if (near->count) {
        rl_scale(near->shares, near->count, 1.0f / rl_sum(near->shares, near->count));
    }
}

static void search(const rl_regressor *model, rl_strand_kind kind, rl_neighbours *near)
{
    const rl_braid *braid = &model->braid;
    rl_query query;
    rl_query_window(&query, braid,
                    model->state->plan.budget > RL_SMALL_BUDGET ? RL_MOST_NEIGHBOURS
                                                                : FEW_NEIGHBOURS);
    query.steps = rl_metric_steps(braid, RL_RECENT);
    query.per_age =
        kind == RL_LASTING_STRAND ? 0.0f : model->window.age_penalty * model->window.metric_scale;
    rl_search(braid, &query, near);
    size_t kept = 0;
    for (size_t k = 0; k < near->count; k++) {
        near->keys[kept] = near->keys[k];
        kept += model->age == RL_NEW_ROW ||
                (near->keys[k] & UINT16_MAX) + TWIN_ROWS - model->age > 2u * TWIN_ROWS;
    }
    near->count = kept;
    share_out(braid, near);
}

/* Gives their weighted mean. A far target counts only if the nearest three all have one. */
static float read_targets(const rl_braid *braid, const rl_neighbours *near, float *targets)
{
    float agreed = 0.0f, mean = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        targets[k] = rl_target_in(braid, slot_of(braid, near, k));
        agreed = k == 0 || (k < 3u && rl_abs(targets[k]) < rl_abs(agreed)) ? targets[k] : agreed;
    }
    float widest = FARTHEST + rl_abs(agreed);
    for (size_t k = 0; k < near->count; k++) {
        targets[k] = rl_abs(targets[k] - agreed) > widest ? agreed : targets[k];
        mean += near->shares[k] * targets[k];
    }
    return rl_flush(mean);
}

/* The codes of the neighbours' mean row, in scratch. Its categories are the row's own. */
static const uint8_t *mean_row(const rl_regressor *model, const rl_neighbours *near)
{
    const rl_braid *braid = &model->braid;
    uint16_t slots[RL_MOST_NEIGHBOURS], shares[RL_MOST_NEIGHBOURS];
    for (size_t k = 0; k < near->count; k++) {
        slots[k] = (uint16_t)slot_of(braid, near, k);
        shares[k] = (uint16_t)(near->shares[k] * 0x1p15f);
    }
    uint8_t *codes = braid->codes + braid->features;
    for (size_t j = 0; j < braid->features; j++) {
        const uint8_t *column = rl_column(braid, j);
        uint32_t sum = 0x4000u;
        for (size_t k = 0; k < near->count; k++) {
            sum += (uint32_t)shares[k] * column[slots[k]];
        }
        codes[j] = rl_is_nominal(&braid->frames[j]) || !near->count ? braid->codes[j]
                                                                    : (uint8_t)(sum >> 15);
    }
    return codes;
}

/* By how much the neighbours' targets differed from those of the rows before them. */
static float usual_step(const rl_regressor *model, const rl_neighbours *near, const float *targets)
{
    const rl_braid *braid = &model->braid;
    uint32_t ordered = rl_ordered_rows(model);
    float step = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        uint32_t age = (near->keys[k] & UINT16_MAX) + 1u;
        if (age < ordered) {
            float own = targets[k] - rl_target_in(braid, rl_slot(braid, age));
            step += rl_abs(own) < FARTHEST ? near->shares[k] * own : 0.0f;
        }
    }
    return step;
}

/* The share of the metric's weight that falls on the row's missing values and new categories. */
static float share_missing(const rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    const uint8_t *steps = rl_metric_steps(braid, RL_RECENT);
    uint32_t missing = 0, total = 1;
    for (size_t j = 0; j < braid->features; j++) {
        uint32_t step = !braid->frames[j].anchors ? 0u : steps ? steps[j] : RL_HEAVIEST_STEP;
        total += step;
        bool is_new = rl_is_nominal(&braid->frames[j]) && model->age == RL_NEW_ROW &&
                      rl_read_value(braid->call, j, 0.0f) > braid->frames[j].origin;
        missing += is_new || braid->codes[j] == RL_MISSING_CODE ? step : 0u;
    }
    return missing ? rl_root((float)missing / (float)total) : 0.0f;
}

void rl_consult_rows(rl_regressor *model, rl_strand_kind kind)
{
    const rl_braid *braid = &model->braid;
    rl_answer *answer = &model->answers[kind];
    rl_neighbours *near = &answer->near;
    enter(model, kind);
    search(model, kind, near);
    float targets[RL_MOST_NEIGHBOURS], mean = read_targets(braid, near, targets), scatter = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        scatter += near->shares[k] * rl_abs(targets[k] - mean);
    }
    answer->signs[RL_SCATTER] = scatter;
    answer->signs[RL_GAPS] = share_missing(model);

    float *opinions = answer->opinions, lag = RL_MISSING;
    if (kind == RL_RECENT_STRAND) {
        float step = usual_step(model, near, targets);
        opinions[RL_BY_USUAL_STEP] = model->state->history.last_target + step;
        lag = mean - step;
    }
    opinions[RL_BY_NEIGHBOURS] = mean;
    opinions[RL_BY_CORRECTION] =
        mean + opinions[RL_BY_NETWORK] - rl_network_opinion(model, mean_row(model, near), lag);
    leave(model);
}

void rl_heed_feature(rl_regressor *model, size_t feature)
{
    for (rl_strand_kind kind = 0; model->state->plan.has_metrics && kind < RL_STRANDS; kind++) {
        uint16_t *roots = model->tables[RL_METRICS + kind];
        uint32_t heaviest = 0;
        for (size_t j = 0; j < model->braid.features; j++) {
            heaviest = rl_greater(heaviest, j == feature ? 0u : roots[j]);
        }
        heaviest = rl_within(HEEDED_ROOTS * heaviest, roots[feature], UINT16_MAX);
        roots[feature] = (uint16_t)(roots[feature] + (heaviest - roots[feature]) / HEEDING_PARTS);
        enter(model, kind);
        rl_metric_round(&model->braid, RL_RECENT);
        keep_metric(model, kind);
    }
}

float rl_oldness(const rl_regressor *model)
{
    const rl_neighbours *near = &model->answers[RL_LASTING_STRAND].near;
    uint32_t ages = 0;
    for (size_t k = 0; k < near->count; k++) {
        ages += near->keys[k] & UINT16_MAX;
    }
    return (float)ages / (float)(near->count * model->state->held + 1u);
}

void rl_strand_metric_learn(rl_regressor *model, rl_strand_kind kind, float target)
{
    rl_neighbours *near = &model->answers[kind].near;
    enter(model, kind);
    float targets[RL_MOST_NEIGHBOURS], mean = read_targets(&model->braid, near, targets);
    float usual = model->state->strands[kind].errors.experts[RL_BY_NEIGHBOURS];
    float per_error = 1.0f / (PULLING_ERRORS * usual + 0x1p-10f);
    float error = rl_clamp((target - mean) * per_error, 1.0f);
    for (size_t k = 0; k < near->count; k++) {
        /* Far targets count here, or no feature could come to explain them. */
        float own = rl_target_in(&model->braid, slot_of(&model->braid, near, k));
        near->shares[k] *= -error * rl_clamp(0.5f * (own - mean) * per_error, 1.0f);
    }
    if (near->count > 2u && error != 0.0f) {
        rl_metric_pull(&model->braid, near);
    }
    keep_metric(model, kind);
}
