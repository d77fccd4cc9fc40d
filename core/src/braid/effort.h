/* How much work a row gets. While a stream is calm, an expert sleeps through the rows whose answer
 * it could not change, and only some rows do the chores. An alarm ends the calm.
 *
 * Sleep depends on the row and the model alone, so a row has one answer, learned or not. */
#ifndef RL_BRAID_EFFORT_H
#define RL_BRAID_EFFORT_H

#include "state.h"

typedef enum {
    RL_STORE_CHORE,  /* Search the store, and teach it what its nearest rows say. */
    RL_METRIC_CHORE, /* Step the weights of the window's metric. */
    RL_WATCH_CHORE   /* See whether a feature only rises, or is crowded. */
} rl_chore;

bool rl_is_calm(const rl_braid *braid);

/* A chore is done with one lesson in so many. */
uint32_t rl_chore_rows(const rl_braid *braid, rl_chore chore);

bool rl_is_due(const rl_braid *braid, rl_chore chore);

/* Whether the recent mixer's favourite so far leads by more than this expert could take away. */
bool rl_may_sleep(const rl_braid *braid, rl_expert expert);

/* In place of its opinion, take it to agree. */
void rl_let_sleep(const rl_braid *braid, rl_expert expert);

/* Whether the lesson's label so far leads by so much that it has little to teach. */
bool rl_is_easy(const rl_braid *braid);

#endif
