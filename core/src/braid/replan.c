/* Carrying what a model has learned over to a new plan. */
#include "../model/budget.h"
#include "experts.h"
#include "grove.h"
#include "layout.h"
#include "metric.h"
#include "plan.h"
#include "scale.h"
#include "store.h"
#include "terms.h"

/* Before this, a new class is no surprise. */
#define SETTLED_ROWS 128u

static bool is_same(const rl_braid_plan *a, const rl_braid_plan *b)
{
    bool same = true;
    for (size_t i = 0; i < sizeof *a; i++) {
        same &= ((const uint8_t *)a)[i] == ((const uint8_t *)b)[i];
    }
    return same;
}

static void limit_anchors(const rl_braid *braid, rl_call *call, uint32_t quantiles)
{
    const rl_row *given = call->given;
    call->given = NULL;
    for (size_t j = 0; j < braid->features; j++) {
        if (!rl_is_nominal(&braid->frames[j]) &&
            braid->frames[j].anchors > rl_greater(quantiles, 1u)) {
            rl_review_scale(braid, j, quantiles, false);
        }
    }
    call->given = given;
}

bool rl_braid_replan(rl_call *call, uint16_t classes)
{
    rl_braid_plan plan;
    rl_plan_divide(&plan, call, classes);
    rl_shape shape;
    rl_current_shape(call, &shape);
    if (!rl_ensure_bytes(call, call->arena->start + rl_plan_bytes(&plan, &shape))) {
        return false;
    }
    rl_braid braid;
    rl_braid_open(&braid, call);
    rl_braid_state *state = braid.state;
    state->plan.budget = plan.budget;
    state->plan.category_bits = plan.category_bits;
    if (is_same(&state->plan, &plan)) {
        return true;
    }

    size_t knots = state->plan.knots;
    bool keeps_metric = state->plan.metric && plan.metric, had_store = state->plan.store;
    bool outgrows_two = state->plan.classes == 2u && rl_rows_so_far(&braid) > SETTLED_ROWS;
    limit_anchors(&braid, call, plan.quantiles);
    rl_store_trim(&braid, plan.store);
    rl_window_straighten(&braid);
    rl_additive_redraw(&braid, knots, plan.knots < knots ? plan.knots : 0u);
    uint32_t old_slots = rl_term_slots(state->plan.terms), slots = rl_term_slots(plan.terms);
    if (slots && slots < old_slots) {
        rl_rehash_terms(&braid, old_slots, slots);
    }
    rl_braid_lay_out(call, &plan);

    rl_braid_open(&braid, call);
    if (slots > old_slots) {
        rl_rehash_terms(&braid, old_slots, slots);
    }
    state->held = (uint16_t)rl_lesser(state->held, plan.window);
    rl_additive_redraw(&braid, knots, plan.knots > knots ? plan.knots : 0u);
    if (outgrows_two) {
        rl_additive_handicap(&braid);
    }
    if (!keeps_metric) {
        rl_metric_start(&braid, RL_RECENT);
    }
    if (!had_store) {
        rl_metric_start(&braid, RL_LASTING);
    }
    rl_fitting_abandon(&braid);
    for (size_t g = 0; g < RL_GROVES; g++) {
        rl_zero(rl_grove_order(&braid, g), (plan.groves[g].rows + (uint32_t)1) / 2u * 4u);
    }
    return true;
}
