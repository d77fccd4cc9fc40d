#include "plan.h"

#include "../braid/scale.h"
#include "../braid/tables.h"
#include "../braid/window.h"
#include "../model/budget.h"
#include "../numeric/vector.h"
#include "parts.h"

#define LEAST_WINDOW 16u
#define MOST_WINDOW 2048u

/* A few features are covered by a few rows. With more, faults would find neighbours too. */
#define ROWS_PER_FEATURE 256u

/* For the same reason, the search reads only this many codes, or this many rows. */
#define SEARCHED_CODES 2048u
#define LEAST_SEARCHED_ROWS 200u

/* The covariance may take this share of the free bytes. Its work grows with the features' square.
 */
#define COVARIANCE_PERCENT 60u
#define MOST_CORRELATED 256u

/* The window's own rows that show what a shorter one does to the neighbours' part. */
#define SAMPLED_ROWS 64u

/* Far more than learning can reach, and far less than can overflow. */
#define LARGEST_STATISTIC 0x1p24f

enum {
    HEAD_TABLE,
    PROFILE_TABLE,
    COVARIANCE_TABLE,
    WINDOW_TABLE,
    TABLES
};

static uint32_t covariance_floats(uint32_t features)
{
    return features * (features + 1u) / 2u;
}

/* The window has Braid's column of labels too, into which the search may read. */
static uint32_t measure(rl_table_size *tables, const rl_scorer_plan *plan, uint32_t features)
{
    rl_measure_head(&tables[HEAD_TABLE], 0);
    rl_size_table(&tables[PROFILE_TABLE], features, sizeof(rl_profile));
    rl_size_table(&tables[COVARIANCE_TABLE], plan->has_covariance,
                  covariance_floats(features) * (uint32_t)sizeof(float));
    rl_size_table(&tables[WINDOW_TABLE], features + 1u, plan->window);
    return rl_heap_bytes(tables, TABLES);
}

static uint32_t plan_least(rl_scorer_plan *plan, uint32_t features)
{
    rl_table_size tables[TABLES];
    plan->window = LEAST_WINDOW;
    plan->has_covariance = 0;
    return measure(tables, plan, features);
}

uint64_t rl_scorer_minimum(const rillet_options *options, const rl_shape *shape)
{
    rl_scorer_plan plan;
    float rate = rl_false_alarm_rate(options);
    bool valid = rate >= RL_LEAST_FALSE_ALARM_RATE && rate <= RL_MOST_FALSE_ALARM_RATE &&
                 shape->classes <= 2u;
    return valid ? plan_least(&plan, shape->features) - rl_class_scratch_bytes(0) : 0u;
}

static void divide(rl_scorer_plan *plan, const rl_call *call)
{
    uint32_t features = call->screen->features, heap = rl_limit(call->header) - call->arena->start;
    uint32_t free = heap / RL_GRAIN * RL_GRAIN - plan_least(plan, features);
    uint32_t covariance_bytes = rl_round_to_grain(covariance_floats(features) * 4u);
    plan->budget = call->header->budget;
    if (features > 1u && features <= MOST_CORRELATED &&
        covariance_bytes <= free / 100u * COVARIANCE_PERCENT) {
        plan->has_covariance = 1;
        free -= covariance_bytes;
    }
    uint32_t searched = rl_greater(SEARCHED_CODES / (features + 1u), LEAST_SEARCHED_ROWS);
    searched = rl_lesser(searched, ROWS_PER_FEATURE * features);
    plan->window = (uint16_t)rl_lesser(LEAST_WINDOW + free / (features + 1u), searched);
}

void rl_scorer_open(rl_scorer *scorer, const rl_call *call)
{
    rl_scorer_state *state = rl_state(call);
    size_t features = call->screen->features;
    rl_table_size extents[TABLES];
    void *tables[TABLES];
    measure(extents, &state->plan, (uint32_t)features);
    rl_find_tables(call, extents, TABLES, tables);

    rl_zero(scorer, sizeof *scorer);
    scorer->window.plan.window = state->plan.window;
    scorer->window.head = state->head;
    scorer->window.held = state->held;
    rl_braid *braid = &scorer->braid;
    braid->call = call;
    braid->state = &scorer->window;
    braid->plan = &scorer->window.plan;
    braid->frames = rl_code_frames(call->screen);
    braid->codes = (uint8_t *)call->row;
    braid->features = features;
    braid->tables[RL_WINDOW_TABLE] = tables[WINDOW_TABLE];
    braid->tables[RL_QUANTILE_TABLE] = braid->tables[RL_LEVEL_TABLE] = tables[WINDOW_TABLE];

    scorer->state = state;
    scorer->profiles = tables[PROFILE_TABLE];
    scorer->covariance = state->plan.has_covariance ? tables[COVARIANCE_TABLE] : NULL;
    scorer->steps = braid->codes + features;
    scorer->deviations = call->picked;
    scorer->scratch = scorer->deviations + features;
}

/* What the neighbours' part gives the window's newest rows, among its newest `held`. */
static void sample_neighbours(rl_scorer *scorer, uint16_t held, rl_moments *found)
{
    const rl_braid *braid = &scorer->braid;
    uint32_t rows = rl_lesser(rl_lesser(held, scorer->window.held), SAMPLED_ROWS);
    scorer->window.held = held;
    rl_zero(found, sizeof *found);
    for (uint32_t age = 0; age < rows; age++) {
        for (size_t j = 0; j < braid->features; j++) {
            braid->codes[j] = rl_column(braid, j)[rl_slot(braid, age)];
            scorer->steps[j] = rl_step_for(scorer, j);
        }
        float log = rl_neighbours_part(scorer, true), gap = log - found->mean;
        float rate = rl_count_in(&found->rows, 1.0f);
        rl_blend(&found->mean, log, rate);
        rl_blend(&found->variance, (1.0f - rate) * gap * gap, rate);
    }
}

/* Fewer rows lie further apart. The threshold must hold even if no more rows are learned. */
static void allow_for_fewer(rl_scorer *scorer, uint16_t held)
{
    rl_moments before, after, *usual = &scorer->state->parts[RL_NEIGHBOURS];
    sample_neighbours(scorer, scorer->window.held, &before);
    sample_neighbours(scorer, held, &after);
    usual->mean = rl_clamp(usual->mean + after.mean - before.mean, RL_WIDEST_DEVIATION);
    usual->variance += rl_max(after.variance - before.variance, 0.0f);
    scorer->window.held = scorer->state->held;
}

bool rl_scorer_replan(rl_call *call, uint16_t classes)
{
    (void)classes;
    rl_scorer_plan plan;
    rl_table_size tables[TABLES], wanted[TABLES];
    divide(&plan, call);
    if (!rl_ensure_bytes(call,
                         call->arena->start + measure(wanted, &plan, call->screen->features))) {
        return false;
    }
    call->shares = NULL;
    rl_scorer scorer;
    rl_scorer_open(&scorer, call);
    rl_scorer_state *state = scorer.state;
    if (plan.window < state->held) {
        allow_for_fewer(&scorer, plan.window);
    }
    rl_window_straighten(&scorer.braid);
    measure(tables, &state->plan, call->screen->features);
    rl_move_tables(call, tables, wanted, TABLES);
    if (!plan.has_covariance) {
        rl_zero(&state->parts[RL_CORRELATIONS], sizeof(rl_moments));
    }
    rl_copy_bytes(&state->plan, &plan, sizeof plan);
    state->head = 0;
    state->held = (uint16_t)rl_lesser(state->held, plan.window);
    return true;
}

static bool moments_are_valid(const rl_moments *moments)
{
    return rl_all_within(&moments->mean, 1, -LARGEST_STATISTIC, LARGEST_STATISTIC) &&
           rl_all_within(&moments->variance, 2, 0.0f, LARGEST_STATISTIC * LARGEST_STATISTIC) &&
           moments->rows <= RL_MEMORY_ROWS;
}

static bool state_is_valid(const rl_scorer_state *state)
{
    bool valid = state->head < state->plan.window && state->held <= state->plan.window &&
                 rl_all_within(&state->rows, 1, 0.0f, RL_MEMORY_ROWS) &&
                 rl_all_within(&state->shifted_rows, 2, 0.0f, LARGEST_STATISTIC) &&
                 rl_all_within(&state->log_weight, 1, -64.0f, 64.0f) &&
                 rl_all_within(&state->square, 1, 0.0f, LARGEST_STATISTIC * LARGEST_STATISTIC) &&
                 rl_all_within(&state->run, 1, -LARGEST_STATISTIC, LARGEST_STATISTIC) &&
                 moments_are_valid(&state->usual_run) &&
                 rl_all_within(state->histogram, RL_HISTOGRAM_BINS, 0.0f, LARGEST_STATISTIC);
    for (size_t part = 0; part < RL_SCORER_PARTS; part++) {
        valid &= moments_are_valid(&state->parts[part]);
    }
    return valid;
}

static bool feature_is_valid(const rl_scorer *scorer, size_t feature)
{
    const rl_profile *profile = &scorer->profiles[feature];
    const rl_code_frame *frame = &scorer->braid.frames[feature];
    const float *row =
        scorer->covariance ? scorer->covariance + covariance_floats((uint32_t)feature) : NULL;
    float widest = rl_is_nominal(frame) ? (float)RILLET_CATEGORY_CODES : 4.0f * RL_WIDEST_OFFSET;
    return (rl_is_nominal(frame) || frame->anchors <= 1u) &&
           rl_all_within(&profile->mean, 2, -widest, widest) &&
           rl_all_within(&profile->spread, 1, 0.0f, widest) &&
           rl_all_within(&profile->changes, 1, 0.0f, RL_MEMORY_ROWS) &&
           rl_all_within(&profile->usual_deviation, 2, -RL_WIDEST_DEVIATION, RL_WIDEST_DEVIATION) &&
           rl_all_within(&profile->level_square, 2, 0.0f, LARGEST_STATISTIC) &&
           rl_all_within(&profile->lag, 1, 0.0f, 4.0f * RL_WIDEST_OFFSET) &&
           (!row || (rl_all_within(row, feature, -RL_LARGEST_FACTOR, RL_LARGEST_FACTOR) &&
                     rl_all_within(row + feature, 1, 0.0f, LARGEST_STATISTIC)));
}

bool rl_scorer_is_valid(const rl_call *call)
{
    const rl_scorer_state *state = rl_state(call);
    const rl_scorer_plan *plan = &state->plan;
    uint32_t features = call->screen->features;
    rl_table_size tables[TABLES];
    if (plan->window < LEAST_WINDOW || plan->window > MOST_WINDOW ||
        plan->has_covariance > (features <= MOST_CORRELATED) ||
        !rl_heap_is_tables(call, measure(tables, plan, features)) || !state_is_valid(state)) {
        return false;
    }
    rl_scorer scorer;
    rl_scorer_open(&scorer, call);
    bool valid = true;
    for (size_t j = 0; j < features; j++) {
        valid &= feature_is_valid(&scorer, j);
    }
    return valid;
}
