#include "hash.h"

uint16_t rillet_category_bucket(const char *utf8, size_t length)
{
    return rl_bucket(rl_hash(RL_EMPTY_HASH, utf8, utf8 ? length : 0u));
}
