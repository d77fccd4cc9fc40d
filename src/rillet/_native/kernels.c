/* What the binding calls in one copy of the core. The build compiles this once for each. */
#include "kernels.h"

static const named_learner LEARNERS[] = {
    {"naive-bayes", &rillet_naive_bayes},
    {"ht", &rillet_hoeffding_tree},
    {"hat", &rillet_hoeffding_adaptive_tree},
    {"efdt", &rillet_extremely_fast_tree},
    {"plastic", &rillet_plastic_tree},
    {"arf", &rillet_adaptive_random_forest},
    {"srp", &rillet_streaming_random_patches},
    {"svfdt", &rillet_strict_hoeffding_tree},
    {"gaht", &rillet_green_hoeffding_tree},
    {"efhat", &rillet_extremely_fast_adaptive_tree},
    {"cvfdt", &rillet_concept_adapting_tree},
    {"cs-arf", &rillet_compressed_random_forest},
    {"sgbt", &rillet_streaming_boosted_trees},
    {"shrubs", &rillet_shrub_ensemble},
    {"braid", &rillet_braid},
    {NULL, NULL},
};

const kernels RL_KERNELS = {LEARNERS, rillet_predict_doubles, rillet_learn_doubles};
