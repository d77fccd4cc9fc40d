/* The core's learners, by their names in Python. */
#ifndef RILLET_LEARNERS_H
#define RILLET_LEARNERS_H

#include <string.h>

#include "rillet.h"

static const struct {
    const char *name;
    const rillet_learner *learner;
} LEARNERS[] = {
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
    {"braid-regressor", &rillet_braid_regressor},
    {"anomaly-detector", &rillet_anomaly_detector},
};

/* NULL if no learner has this name. */
static inline const rillet_learner *find_learner(const char *name)
{
    for (size_t i = 0; i < sizeof LEARNERS / sizeof *LEARNERS; i++) {
        if (strcmp(LEARNERS[i].name, name) == 0) {
            return LEARNERS[i].learner;
        }
    }
    return NULL;
}

#endif
