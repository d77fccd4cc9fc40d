/* Where a plan puts the tables, and moving them in place to those of another. */
#ifndef RL_BRAID_LAYOUT_H
#define RL_BRAID_LAYOUT_H

#include "state.h"

/* The whole heap, or RL_LARGEST_BLOCK if it is at least that. */
uint32_t rl_plan_bytes(const rl_braid_plan *plan, const rl_shape *shape);

/* Find the tables, with no lesson. They stay where they are until the image or the plan changes. */
void rl_braid_open(rl_braid *braid, const rl_call *call);

/* Take on a plan, keeping the first rows and columns of each table and zeroing the rest.
 * The buffer must hold both. */
void rl_braid_lay_out(rl_call *call, const rl_braid_plan *plan);

#endif
