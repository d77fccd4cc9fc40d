/* CS-ARF (Bahri, Gomes, Bifet and Maniu 2020): an adaptive random forest in which each tree sees
 * its own random projection of the row. A tree's patch is the seed of its matrix. */
#include "../trees/tree.h"
#include "forest.h"
#include "projection.h"

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    if (options->n_components >= shape->features) {
        return rl_forest_minimum(options, shape);
    }
    rl_shape compressed;
    compressed.features = options->n_components;
    compressed.nominal_features = 0;
    compressed.classes = shape->classes;
    uint64_t trees = options->n_components ? rl_forest_minimum(options, &compressed) : 0u;
    return trees ? trees + rl_scales_bytes(shape->features) : 0u;
}

static void init(rl_call *call)
{
    if (rl_is_compressed(call)) {
        rl_scales_init(call);
    }
    rl_forest_init(call);
}

static uint32_t new_patch(const rl_call *call)
{
    return rl_is_compressed(call) ? rl_random_next(&call->header->random) : 0u;
}

static void show(const rl_call *call, uint32_t patch)
{
    if (rl_is_compressed(call)) {
        rl_project(call, patch);
    }
}

static void predict(const rl_call *call)
{
    if (rl_is_compressed(call)) {
        rl_standardise(call);
    }
    rl_forest_predict(call);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    if (rl_is_compressed(call)) {
        rl_standardise(call);
        rl_scales_learn(call);
    }
    rl_forest_learn(call, target, weight);
}

static void reframe(const rl_call *call, const rl_reframe *move)
{
    (rl_is_compressed(call) ? rl_scales_reframe : rl_trees_reframe)(call, move);
}

static bool validate(const rl_call *call)
{
    return (rl_is_compressed(call) ? rl_scales_are_valid(call) : !*rl_store_link(call)) &&
           rl_forest_validate(call);
}

static const rl_forest_rules RULES = {
    .trees = {.split = rl_forest_split_rule, .detects_drift = true},
    .new_patch = new_patch,
    .show = show,
    .most_chosen_trees = 10,
};

const rillet_learner rillet_compressed_random_forest = {
    .id = 14,
    .layout_version = 1,
    .state_bytes = sizeof(rl_forest),
    .further_option_bytes = RL_FURTHER_OPTIONS_UP_TO(n_components),
    .has_store = true,
    .compresses = true,
    .task = &rl_classification,
    .intake = &rl_roomy_screening,
    .minimum = minimum,
    .init = init,
    .predict = predict,
    .learn = learn,
    .shed = rl_forest_shed,
    .reframe = reframe,
    .rebudget = rl_forest_rebudget,
    .validate = validate,
    .rules = &RULES,
};
