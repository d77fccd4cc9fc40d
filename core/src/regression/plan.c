#include "plan.h"

#include "../braid/scale.h"
#include "../braid/tables.h"
#include "../model/budget.h"
#include "parts.h"

#define LEAST_WINDOW 16u
#define MOST_WINDOW 16384u

/* The shares of the bytes still free that each part may take, in the order that they take them. */
#define METRICS_PERCENT 25u
#define LINEAR_PERCENT 50u
#define NETWORK_PERCENT 20u /* Twice that where there is no linear fit. */
#define EFFECTS_PERCENT 35u

/* The linear fit's work grows with the square of its inputs. */
#define MOST_LINEAR 128u

#define MOST_EFFECTS 16384u
#define ROWS_PER_NOMINAL 32u
#define HEAP_PER_CATEGORY_ROW 400u
#define MOST_CATEGORY_ROWS 1024u

#define RELEARNED_ROWS 2048u

static uint32_t numbers_in(const rl_shape *shape)
{
    return (uint32_t)shape->features - shape->nominal_features;
}

static uint32_t measure(rl_table_size *tables, const rl_regressor_plan *plan, const rl_shape *shape)
{
    uint32_t features = shape->features, inputs = plan->has_linear ? numbers_in(shape) : 0u;
    rl_measure_head(tables, 0);
    rl_size_table(&tables[RL_GATE_WEIGHTS], features, sizeof(float));
    rl_size_table(&tables[RL_REVIEWED], features, sizeof(float));
    rl_size_table(&tables[RL_FIT], RL_FIT_FLOATS(inputs), sizeof(float));
    rl_size_table(&tables[RL_EFFECTS], plan->effects, sizeof(float));
    rl_size_table(&tables[RL_EFFECT_COUNTS], plan->effects, sizeof(uint8_t));
    for (size_t kind = 0; kind < RL_STRANDS; kind++) {
        rl_size_table(&tables[RL_METRICS + kind], plan->has_metrics, features * RL_METRIC_BYTES);
    }
    rl_size_table(&tables[RL_NETWORK], RL_NETWORK_ROWS + features + plan->category_rows,
                  plan->units * (uint32_t)sizeof(float));
    rl_size_table(&tables[RL_ROWS], features + 2u, plan->window);
    return rl_heap_bytes(tables, RL_REGRESSOR_TABLES);
}

static uint32_t bytes_of(const rl_regressor_plan *plan, const rl_shape *shape)
{
    rl_table_size tables[RL_REGRESSOR_TABLES];
    return measure(tables, plan, shape);
}

static void plan_least(rl_regressor_plan *plan)
{
    rl_zero(plan, sizeof *plan);
    plan->window = LEAST_WINDOW;
}

uint64_t rl_regressor_minimum(const rillet_options *options, const rl_shape *shape)
{
    rl_regressor_plan plan;
    plan_least(&plan);
    float coverage = rl_coverage(options);
    bool valid =
        coverage >= RL_LEAST_COVERAGE && coverage <= RL_MOST_COVERAGE && shape->classes <= 2u;
    return valid ? bytes_of(&plan, shape) - rl_class_scratch_bytes(0) : 0u;
}

/* Raise one of the plan's sizes in steps, for as long as that takes no more than a share. */
static void spend(rl_regressor_plan *plan, const rl_shape *shape, uint32_t heap, uint32_t percent,
                  uint16_t *size, uint32_t step, uint32_t most)
{
    uint32_t used = bytes_of(plan, shape), limit = heap - (heap - used) / 100u * (100u - percent);
    uint32_t least = *size / step, beyond = most / step + 1u;
    while (least + 1u < beyond) {
        uint32_t middle = (least + beyond) / 2u;
        *size = (uint16_t)(middle * step);
        *(bytes_of(plan, shape) <= limit ? &least : &beyond) = middle;
    }
    *size = (uint16_t)(least * step);
}

static void divide(rl_regressor_plan *plan, const rl_call *call, const rl_shape *shape)
{
    uint32_t budget = call->header->budget, nominal = shape->nominal_features;
    uint32_t heap = budget == RILLET_UNBOUNDED ? RL_UNBOUNDED_BRAID : budget;
    heap = rl_greater(heap, call->header->minimum_bytes) - call->arena->start;
    plan_least(plan);
    plan->budget = budget;
    spend(plan, shape, heap, METRICS_PERCENT, &plan->has_metrics, 1, 1);
    spend(plan, shape, heap, LINEAR_PERCENT, &plan->has_linear, 1,
          numbers_in(shape) <= MOST_LINEAR);
    uint32_t rows = rl_lesser(rl_lesser(nominal * ROWS_PER_NOMINAL, heap / HEAP_PER_CATEGORY_ROW),
                              MOST_CATEGORY_ROWS);
    plan->category_rows = (uint16_t)(rows >= 3u * nominal && nominal ? rows | 1u : 0u);
    spend(plan, shape, heap, NETWORK_PERCENT * (plan->has_linear ? 1u : 2u), &plan->units, RL_LANES,
          RL_MOST_UNITS);
    /* New categories then take their bytes from the window alone. */
    for (plan->categories = 8; plan->categories <= rl_most_categories(call->screen);) {
        plan->categories *= 2u;
    }
    spend(plan, shape, heap, EFFECTS_PERCENT, &plan->effects, 1,
          rl_lesser(nominal * plan->categories, MOST_EFFECTS));
    /* With an odd count, a feature that runs out of terms takes those of the others. */
    if (plan->effects && plan->effects < nominal * plan->categories) {
        plan->effects = (uint16_t)((plan->effects - 1u) | 1u);
    }
    spend(plan, shape, heap, 100, &plan->window, 1, MOST_WINDOW);
}

void rl_regressor_open(rl_regressor *model, const rl_call *call)
{
    rl_regressor_state *state = rl_state(call);
    rl_shape shape;
    rl_current_shape(call, &shape);
    rl_table_size extents[RL_REGRESSOR_TABLES];
    measure(extents, &state->plan, &shape);
    rl_zero(model, offsetof(rl_regressor, state));
    rl_find_tables(call, extents, RL_REGRESSOR_TABLES, model->tables);
    model->state = state;
    model->age = RL_NEW_ROW;
    model->scratch = call->picked;

    model->window.plan.window = state->plan.window;
    model->window.plan.metric = (uint8_t)state->plan.has_metrics;
    model->window.head = state->head;
    model->window.held = state->held;
    rl_braid *braid = &model->braid;
    braid->call = call;
    braid->state = &model->window;
    braid->plan = &model->window.plan;
    braid->frames = rl_code_frames(call->screen);
    braid->codes = (uint8_t *)call->row;
    braid->features = shape.features;
    braid->classes = UINT16_MAX; /* So that a label has two bytes. */
    braid->weight = 1.0f;
    braid->tables[RL_WINDOW_TABLE] = model->tables[RL_ROWS];
    braid->tables[RL_QUANTILE_TABLE] = braid->tables[RL_LEVEL_TABLE] = model->tables[RL_ROWS];
}

bool rl_regressor_replan(rl_call *call, uint16_t classes)
{
    (void)classes;
    rl_shape shape;
    rl_current_shape(call, &shape);
    rl_regressor_plan plan, old;
    rl_table_size tables[RL_REGRESSOR_TABLES], wanted[RL_REGRESSOR_TABLES];
    divide(&plan, call, &shape);
    if (!rl_ensure_bytes(call, call->arena->start + measure(wanted, &plan, &shape))) {
        return false;
    }
    rl_regressor model;
    rl_regressor_open(&model, call);
    rl_regressor_state *state = model.state;
    rl_copy_bytes(&old, &state->plan, sizeof old);
    rl_thin_rows(&model, plan.window);
    rl_window_straighten(&model.braid);
    measure(tables, &old, &shape);
    rl_move_tables(call, tables, wanted, RL_REGRESSOR_TABLES);
    rl_copy_bytes(&state->plan, &plan, sizeof plan);
    state->head = 0;

    rl_regressor_open(&model, call);
    if (plan.has_linear != old.has_linear) {
        rl_fill(model.tables[RL_FIT], (size_t)wanted[RL_FIT].rows, 0.0f);
    }
    for (rl_strand_kind kind = 0; kind < RL_STRANDS; kind++) {
        if (!old.window || plan.has_metrics != old.has_metrics) {
            rl_strand_metric_start(&model, kind);
        }
    }
    rl_network_start(&model, old.units);
    /* A model that has lost parts must answer soundly even if no more rows come. */
    bool has_lost = plan.units < old.units || plan.category_rows != old.category_rows ||
                    plan.window < old.window / 2u || plan.has_linear < old.has_linear;
    for (uint32_t i = 0; has_lost && state->held && i < RELEARNED_ROWS; i++) {
        rl_network_learn(&model);
        rl_rehearse(&model);
    }
    return true;
}

bool rl_regressor_is_valid(const rl_call *call)
{
    const rl_regressor_state *state = rl_state(call);
    const rl_regressor_plan *plan = &state->plan;
    rl_shape shape;
    rl_current_shape(call, &shape);
    if (plan->window < LEAST_WINDOW || plan->window > MOST_WINDOW || plan->units > RL_MOST_UNITS ||
        plan->units % RL_LANES || plan->has_metrics > 1u ||
        plan->has_linear > (numbers_in(&shape) <= MOST_LINEAR) || state->head >= plan->window ||
        state->held > plan->window || !rl_heap_is_tables(call, bytes_of(plan, &shape))) {
        return false;
    }
    rl_regressor model;
    rl_regressor_open(&model, call);
    return rl_regressor_is_sound(&model);
}
