/* The copies of the core, each compiled for other instructions. All make the same images. */
#ifndef RILLET_KERNELS_H
#define RILLET_KERNELS_H

#include <string.h>

#include "rillet.h"

typedef struct {
    const char *name; /* As in the registry. */
    const rillet_learner *learner;
} named_learner;

typedef struct {
    const named_learner *learners;
    rillet_status (*predict)(rillet_model *, const double *, size_t, rillet_prediction *);
    rillet_status (*learn)(rillet_model *, const double *, size_t, uint16_t, float,
                           rillet_prediction *);
} kernels;

extern const kernels portable_kernels, baseline_kernels, avx2_kernels;

/* NULL unless the build has them and this processor can run them. */
static inline const kernels *find_kernels(const char *name)
{
#ifdef RL_WITH_AVX2
    if (strcmp(name, "avx2") == 0 && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
        return &avx2_kernels;
    }
#endif
    return strcmp(name, "baseline") == 0   ? &baseline_kernels
           : strcmp(name, "portable") == 0 ? &portable_kernels
                                           : NULL;
}

static inline const rillet_learner *find_learner(const kernels *among, const char *name)
{
    const named_learner *each = among->learners;
    while (each->name && strcmp(each->name, name) != 0) {
        each++;
    }
    return each->learner;
}

#endif
