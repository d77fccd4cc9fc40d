/* Revising a tree by growing a rival beside a subtree whose errors have risen. */
#ifndef RL_ALTERNATES_H
#define RL_ALTERNATES_H

#include "tree_state.h"

/* The functions of a tree whose attachments are watches. */
uint64_t rl_alternates_minimum(const rillet_options *options, const rl_shape *shape);
void rl_alternates_visit(rl_call *call, rl_lesson *lesson);
bool rl_watch_is_valid(const rl_call *call, rl_ref ref);

/* Its rl_tree_rules. */
#define RL_WITH_ALTERNATES(split_rule)                                                             \
    {.split = (split_rule),                                                                        \
     .attachment = RL_WATCH,                                                                       \
     .visit = rl_alternates_visit,                                                                 \
     .attachment_is_valid = rl_watch_is_valid,                                                     \
     .detects_drift = true}

#endif
