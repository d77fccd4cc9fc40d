/* The shrub ensemble (Buschjäger, Hess and Morik 2022). Each row brings a tree fitted to
 * the window, and gradient steps on the trees' weights decide which of them stay. */
#include "../model/budget.h"
#include "../numeric/vector.h"
#include "shrub_fit.h"
#include "shrub_room.h"
#include "shrub_weights.h"

#define SMALLEST_STEP 0x1p-30f
#define LARGEST_STEP 0x1p10f

/* A stale tree gives the window's labels less than this share of its votes. */
#define STALE_SHARE 0.25f

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    bool valid = options->n_trees <= RILLET_MAX_TREES && options->window <= RL_MAX_WINDOW &&
                 options->loss <= RILLET_LOSS_SQUARED &&
                 (options->step_size == 0.0f ||
                  rl_all_within(&options->step_size, 1, SMALLEST_STEP, LARGEST_STEP));
    return valid ? rl_shrubs_minimum(options, shape) : 0u;
}

static void predict(const rl_call *call)
{
    /* A model can freeze before its first tree fits. */
    bool treeless = rl_window_of(call)->rows > 0 && !rl_window_of(call)->shrubs;
    rl_fill(call->scores, call->header->classes, treeless ? 1.0f : 0.0f);
    RL_EACH_SHRUB (call, shrub, rl_window_of(call)->shrubs) {
        RL_EACH_SHARE (rl_twigs(shrub), part, rl_shrub_descend(shrub, call->row)) {
            call->scores[part->label] += shrub->weight * part->share;
        }
    }
}

static void add_row(const rl_call *call, uint16_t label, float weight)
{
    rl_window *window = rl_window_of(call);
    uint16_t slot = rl_window_push(window, rl_orders(call), call->row, label, weight);
    RL_EACH_SHRUB (call, shrub, window->shrubs) {
        rl_shrub_note(shrub, slot, rl_shrub_descend(shrub, call->row), label);
    }
}

/* The first tree that does not fit makes the model run full. False if it cannot go on. */
static bool fit_new_shrub(rl_call *call)
{
    rl_shrub_fit(call, rl_shrubs_most_twigs(call), rl_is_crowded(call));
    uint32_t bytes = rl_new_shrub_bytes(call);
    if (rl_is_crowded(call) || bytes <= rl_free_bytes(call)) {
        return true;
    }
    rl_workspace_clear(call);
    rl_reserve(call, bytes);
    if (!rl_is_crowded(call)) {
        return false;
    }
    rl_shrub_fit(call, rl_shrubs_most_twigs(call), true);
    return true;
}

static void keep_heaviest(const rl_call *call, rl_ref first)
{
    uint32_t trees = 0, bytes = 0, allowance = rl_shrubs_allowance(call);
    RL_EACH_SHRUB (call, shrub, first) {
        if (shrub->weight != 0.0f) {
            trees++;
            bytes += rl_bytes_of_shrub(shrub);
        }
    }
    for (; trees > call->header->trees || bytes > allowance; trees--) {
        rl_shrub *lightest = rl_lightest_shrub(call, first);
        lightest->weight = 0.0f;
        bytes -= rl_bytes_of_shrub(lightest);
    }
}

static bool is_stale(const rl_window *window, const rl_shrub *shrub)
{
    float right = 0.0f;
    for (size_t slot = 0; slot < window->rows; slot++) {
        uint16_t leaf = rl_shrub_descend(shrub, rl_window_row(window, slot));
        RL_EACH_SHARE (rl_twigs(shrub), part, leaf) {
            right += part->label == rl_answers(window)[slot].label ? part->share : 0.0f;
        }
    }
    return right < STALE_SHARE * (float)window->rows;
}

/* Trees that are all equally wrong keep equal weights, which small steps never match. So
 * once in a window, the new tree takes the weight of the lightest, if that is stale. */
static void oust_if_stale(const rl_call *call, rl_shrub *new_shrub)
{
    rl_shrub *lightest = rl_lightest_shrub(call, new_shrub->next);
    if (rl_is_first_shrub_of_window(call) && lightest && new_shrub->weight > 0.0f &&
        new_shrub->weight < lightest->weight && is_stale(rl_window_of(call), lightest)) {
        new_shrub->weight = lightest->weight;
        lightest->weight = 0.0f;
    }
}

static void weigh(const rl_call *call, rl_ref first)
{
    const rillet_options *options = &call->header->options;
    float trees = 0.0f;
    RL_EACH_SHRUB (call, shrub, first) {
        trees += 1.0f;
    }
    float step_size = options->step_size > 0.0f ? options->step_size : 1.0f / (trees + 1.0f);
    /* The gradient shrinks with the classes, and a crowded model takes too few steps for that. */
    if (options->step_size == 0.0f && rl_is_crowded(call)) {
        step_size *= rl_max(0.5f * (float)call->header->classes - 1.0f, 1.0f);
    }
    for (uint32_t step = 0; step <= options->extra_steps; step++) {
        rl_shrubs_descend(call, first, step_size);
    }
    oust_if_stale(call, rl_shrub_at(call, first));
    keep_heaviest(call, first);
    rl_shrubs_project(call, first);
}

static void add_shrub(rl_call *call)
{
    rl_shrub *new_shrub = rl_shrub_at(call, rl_new_shrub(call));
    new_shrub->next = rl_window_of(call)->shrubs;
    if (call->header->trees > 1) {
        weigh(call, rl_new_shrub(call));
    } else {
        /* A lone tree has all the weight, so no step would ever replace it. */
        rl_arena_free(call->arena, &rl_window_of(call)->shrubs);
    }
    rl_shrubs_sweep(call);
    if (!rl_window_of(call)->shrubs) {
        new_shrub->weight = 1.0f;
    }
    if (new_shrub->weight > 0.0f) {
        rl_shrubs_plant(call);
    }
    rl_workspace_clear(call);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    predict(call);
    if (rl_shrubs_prepare(call)) {
        add_row(call, target->label, weight);
        if (rl_shrub_is_due(call) && fit_new_shrub(call)) {
            add_shrub(call);
        }
    }
}

static void reframe(const rl_call *call, const rl_reframe *move)
{
    rl_window_reframe(rl_window_of(call), rl_orders(call), move);
    RL_EACH_SHRUB (call, shrub, rl_window_of(call)->shrubs) {
        rl_shrub_reframe(shrub, rl_window_of(call), move);
    }
}

static bool validate(const rl_call *call)
{
    if (!rl_plan_is_valid(call) || !rl_window_and_workspace_are_valid(call)) {
        return false;
    }
    const rl_window *window = rl_window_of(call);
    uint16_t classes = (uint16_t)rl_workspace_of(call)->classes;
    uint32_t trees = 0;
    RL_EACH_SHRUB (call, shrub, window->shrubs) {
        if (!rl_shrub_is_valid(shrub, window, classes) || ++trees > RILLET_MAX_TREES) {
            return false;
        }
    }
    return (window->rows > 0 || trees == 0) && rl_window_is_valid(window, rl_orders(call), classes);
}

const rillet_learner rillet_shrub_ensemble = {
    .id = 8,
    .layout_version = 1,
    .state_bytes = sizeof(rl_shrub_plan),
    .task = &rl_classification,
    .intake = &rl_screening,
    .minimum = minimum,
    .init = rl_shrubs_init,
    .predict = predict,
    .learn = learn,
    .shed = rl_shrubs_shed,
    .reframe = reframe,
    .rebudget = rl_shrubs_replan,
    .validate = validate,
};
