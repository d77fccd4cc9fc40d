/* A term is a hash that travels in a row as a float, and so is one of the 2^26 from 2^112 on. No
 * feature's value is that large. */
#ifndef RL_INPUT_TERM_VALUES_H
#define RL_INPUT_TERM_VALUES_H

#include "../numeric/random.h"
#include "screen.h"

#define RL_FIRST_TERM_BITS 0x77800000u
#define RL_TERM_HASHES 0x4000000u

static inline float rl_term_of(uint32_t hash)
{
    return rl_from_bits(RL_FIRST_TERM_BITS + rl_scramble(hash) % RL_TERM_HASHES);
}

/* RL_TERM_HASHES or more if the value at this place is no term. */
static inline uint32_t rl_term_at(const rl_row *row, size_t place)
{
    return rl_bits(rl_row_offset(row, place, 0.0f)) - RL_FIRST_TERM_BITS;
}

#endif
