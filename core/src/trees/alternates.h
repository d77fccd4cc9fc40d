/* Revising a tree by growing a rival beside a subtree whose errors have risen. */
#ifndef RL_ALTERNATES_H
#define RL_ALTERNATES_H

#include "tree.h"

/* The `visit` of a tree whose annexes are watches. */
void rl_alternates_visit(rl_call *call, const rl_lesson *lesson);

bool rl_watch_is_valid(const rl_call *call, rl_ref ref);

#endif
