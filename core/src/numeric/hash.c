#include "rillet.h"

uint16_t rillet_category_bucket(const char *utf8, size_t length)
{
    uint32_t hash = 0x811C9DC5u;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)utf8[i]) * 0x01000193u;
    }
    return (uint16_t)(hash % RILLET_CATEGORY_BUCKETS);
}
