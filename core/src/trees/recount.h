/* Counting a tree's statistics afresh from stored rows, while its shape stays as it is. */
#ifndef RL_RECOUNT_H
#define RL_RECOUNT_H

#include "tree_state.h"

/* Empty all the observers. They keep their blocks, which a model that freezes on the way could
 * not take again. A leaf keeps its class weights unless a row reaches it. */
void rl_recount_begin(const rl_call *call);

/* Add the current row to a leaf or record, and bring its next try no nearer. */
void rl_recount_row(rl_call *call, rl_ref node, uint16_t label, float weight);

/* Free what belonged to classes that a node has not met again. */
void rl_recount_end(const rl_call *call);

#endif
