/* Checking a heap that comes from outside. */
#ifndef RL_SOUNDNESS_H
#define RL_SOUNDNESS_H

#include "arena.h"

/* Whether the blocks tile the heap, the bins list all the holes, and the other blocks
 * form trees that hang from the `root_count` links that `roots` point to.
 *
 * `start` and `top` must be whole grains, in order and inside the image. There is one pass
 * for every 64 times `marks_bytes` of heap.
 */
bool rl_arena_is_sound(const rl_arena *arena, const rl_ref *const *roots, size_t root_count,
                       uint8_t *marks, size_t marks_bytes);

#endif
