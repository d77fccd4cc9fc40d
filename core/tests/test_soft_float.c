/* The routines for boards without floating point, against this processor's own. */
#define RL_SOFT_FLOAT
#include "../src/numeric/soft_float.c"

#include <math.h>

#include "check.h"

static rl_random generator;

static bool agree(uint32_t own, float expected)
{
    return isnan(expected) ? isnan(rl_from_bits(own)) : own == rl_bits(expected);
}

static void check_pair(uint32_t a, uint32_t b)
{
    float x = rl_from_bits(a), y = rl_from_bits(b);
    CHECK(agree(add(a, b), x + y));
    CHECK(agree(subtract(a, b), x - y));
    CHECK(agree(multiply(a, b), x * y));
    CHECK(agree(divide(a, b), x / y));
    CHECK(is_less(a, b) == (x < y) && is_equal(a, b) == (x == y));
    CHECK(agree(rl_bits(rl_min(x, y)), x < y ? x : y));
    CHECK(agree(rl_bits(rl_max(x, y)), x > y ? x : y));
    CHECK(agree(rl_bits(rl_flush(x)), fabsf(x) < RL_TINY ? 0.0f : x));
    CHECK(agree(from_unsigned(a >> b % 32u), (float)(a >> b % 32u)));
    CHECK(agree(from_signed(a), (float)(int32_t)a));
}

/* Runs of zeros and ones make the ties and carries that random digits never do. */
static uint32_t awkward_digits(void)
{
    uint32_t digits = rl_random_next(&generator), places = rl_random_below(&generator, 24);
    switch (rl_random_below(&generator, 4)) {
    case 0:
        digits <<= places;
        break;
    case 1:
        digits = ~(digits << places);
        break;
    case 2:
        digits = (1u << places) - digits % 3u;
        break;
    }
    return digits & 0x807FFFFFu;
}

/* The argument is the number of random pairs. */
int main(int count, char **arguments)
{
    static const uint32_t edges[] = {0,          1,          2,          0x007FFFFF,
                                     0x00800000, 0x00800001, 0x33800000, 0x3F000000,
                                     0x3F7FFFFF, 0x3F800000, 0x3F800001, 0x3FFFFFFF,
                                     0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000};
    for (size_t i = 0; i < 32u * 32u; i++) {
        check_pair(edges[i % 16u] | (i & 16u ? SIGN : 0u), edges[i / 64u] | (i & 32u ? SIGN : 0u));
    }
    for (long left = count > 1 ? atol(arguments[1]) : 2000000; left > 0; left--) {
        /* Exponents that are near each other, any two, or those whose result is near an edge. */
        uint32_t first = rl_random_below(&generator, 256), near = rl_random_below(&generator, 57);
        uint32_t seconds[] = {first + near - 28u, rl_random_below(&generator, 256),
                              99u - first + near, first + 99u + near};
        check_pair(first << 23 | awkward_digits(),
                   seconds[left % 4] % 256u << 23 | awkward_digits());
    }
    return 0;
}
