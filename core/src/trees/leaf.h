/* Predicting and learning in one leaf. */
#ifndef RL_TREES_LEAF_H
#define RL_TREES_LEAF_H

#include "tree_state.h"

uint32_t rl_leaf_bytes(uint16_t classes);

/* Take an empty leaf; 0 if there is no room. */
rl_ref rl_leaf_take(rl_call *call);

/* The weight of all its classes, inherited weight included. */
float rl_leaf_weight(const rl_leaf *leaf);

/* The entropy of its class weights, in bits. */
float rl_leaf_entropy(const rl_leaf *leaf);

/* The Hoeffding bound for gains measured in this leaf or record on `weight` rows. */
float rl_leaf_bound(const rl_call *call, const rl_leaf *leaf, float weight);

/* Whether naive Bayes is so far ahead that the leaf's misses say little about its errors. */
bool rl_leaf_owes_much_to_bayes(const rl_call *call, const rl_leaf *leaf);

/* Fill `scores` for all the model's classes, by naive Bayes or by the class weights. */
void rl_leaf_scores(const rl_call *call, const rl_leaf *leaf, rl_sample *sample, bool bayes,
                    float *scores);

/* Fill `scores` in the way that the leaf trusts, and return the predicted class. */
uint16_t rl_leaf_predict(const rl_call *call, const rl_leaf *leaf, rl_sample *sample,
                         float *scores);

/* Count the row in the leaf's traffic, and return the leaf's majority class. */
uint16_t rl_leaf_visit(const rl_call *call, rl_leaf *leaf, uint16_t label);

/* As rl_leaf_predict, and also note how the leaf did on this label. */
uint16_t rl_leaf_test(const rl_call *call, rl_leaf *leaf, rl_sample *sample, uint16_t label,
                      float weight, float *scores);

/* Replace the pinned leaf with one that has room for all the model's classes. */
bool rl_leaf_enlarge(rl_call *call);

/* Add the row to the pinned leaf or record. */
void rl_leaf_learn(rl_call *call, rl_sample *sample, uint16_t label, float weight);

#endif
