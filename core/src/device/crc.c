#include "rillet.h"

#define POLYNOMIAL 0xEDB88320ul

/* Bit by bit, as a table would cost an 8-bit processor RAM. */
uint32_t rillet_crc32(uint32_t crc, const void *bytes, size_t length)
{
    crc = ~crc;
    for (size_t i = 0; bytes && i < length; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (unsigned bit = 0; bit < 8u; bit++) {
            crc = crc >> 1 ^ ((uint32_t)POLYNOMIAL & (0u - (crc & 1u)));
        }
    }
    return ~crc;
}
