/* A regression tree after FIMT-DD (Ikonomovska, Gama and Dzeroski 2011), made of the shared
 * tree's nodes. A leaf has a tally in place of class weights, and histograms as its observers. */
#ifndef RL_REGRESSION_H
#define RL_REGRESSION_H

#include "../trees/leaf.h"
#include "histograms.h"

/* A test with the Page-Hinkley statistic of the errors below it. */
typedef struct {
    rl_split split;
    float usual_error, excess;
} rl_watched_split;

static inline uint32_t rl_stump_bytes(uint16_t classes)
{
    return (uint32_t)sizeof(rl_watched_split) + 2u * rl_leaf_bytes(classes);
}

/* Add the leaf's mean targets, times `factor`, to one value for each output. */
void rl_regression_add(const rl_call *call, const rl_leaf *leaf, float factor, float *to);

/* Teach the row to the leaf that it has reached, in a tree that hangs from the second link of the
 * pinned holder. Returns the leaf that the row reaches afterwards. */
rl_ref rl_regression_learn(rl_call *call, rl_ref reached, uint32_t patch,
                           const rl_targets *targets);

/* The `merging_loss` of such trees. */
float rl_regression_loss(const rl_call *call, const rl_leaf *leaf, const rl_leaf *sibling);

bool rl_regression_is_valid(const rl_call *call, rl_ref root);

#endif
