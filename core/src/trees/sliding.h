/* A window of the latest rows, which hangs from the learner's store and shares the heap with a
 * tree. It slides by a quarter at a time. */
#ifndef RL_SLIDING_H
#define RL_SLIDING_H

#include "tree_state.h"

/* The start of the learner's state. */
typedef struct {
    rl_tree_state shared;
    uint32_t rows; /* In the window. */
} rl_sliding;

/* The heap that the window needs; 0 if the options are invalid. */
uint64_t rl_sliding_minimum(const rillet_options *options, const rl_shape *shape);

/* Set the header's `window`: the option, or else what suits the budget. */
void rl_sliding_choose(const rl_call *call);

/* Keep the current row. True if that filled the window, and its oldest rows have been dropped. */
bool rl_sliding_keep(rl_call *call, uint16_t label, float weight);

/* Make each kept row the current one in turn, the newest first. `learn` may take blocks. */
void rl_sliding_replay(rl_call *call, void (*learn)(rl_call *call, uint16_t label, float weight));

/* Each of these does for the window, and then for the tree, what a learner's function does. */
void rl_sliding_shed(rl_call *call, uint32_t bytes);
void rl_sliding_reframe(const rl_call *call, const rl_reframe *reframe);
void rl_sliding_rebudget(rl_call *call);
bool rl_sliding_validate(const rl_call *call);

#endif
