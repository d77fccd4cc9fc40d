/* Float arithmetic for 32-bit processors that have none, in place of GCC's routines, which are
 * written for any format and are slower. Every result is the one that IEEE 754 prescribes, and so
 * the host's. */
#include "fp.h"

#ifdef RL_SOFT_FLOAT

#define SIGN 0x80000000u
#define INFINITE 0x7F800000u
#define HALF_DIGIT 0x80u /* Of the last, in digits with the leading one on top. */

RL_TINY_INLINE uint32_t exponent_of(uint32_t value)
{
    return value << 1 >> 24;
}

RL_TINY_INLINE bool is_normal(uint32_t exponent)
{
    return exponent - 1u < 254u;
}

RL_TINY_INLINE bool is_nan(uint32_t value)
{
    return value << 1 > INFINITE << 1;
}

/* Of a normal value, with its leading bit on top. */
RL_TINY_INLINE uint32_t digits_of(uint32_t value)
{
    return value << 8 | SIGN;
}

/* The lowest bit records whether any that were shifted out were set. */
RL_TINY_INLINE uint32_t shift_down(uint32_t digits, uint32_t places)
{
    uint32_t kept = digits >> places;
    return kept << places == digits ? kept : kept | 1u;
}

/* `head` is the sign and the exponent less one, to which the leading bit and any carry add.
 * `rest` is not 0 if more digits follow. */
RL_TINY_INLINE uint32_t rounded(uint32_t head, uint32_t digits, uint32_t rest)
{
    uint32_t value = (head << 23) + (digits >> 8);
    if (digits & HALF_DIGIT) {
        value += digits << 25 || rest ? 1u : value & 1u;
    }
    return value;
}

/* The same for any exponent. */
static __attribute__((noinline)) uint32_t rounded_far(uint32_t sign, int32_t exponent,
                                                      uint32_t digits, uint32_t rest)
{
    if (exponent > 254) {
        return sign | INFINITE;
    }
    if (exponent < 1) {
        digits = shift_down(digits, exponent > -30 ? (uint32_t)(1 - exponent) : 31u);
        exponent = 1;
    }
    return sign | rounded((uint32_t)exponent - 1u, digits, rest);
}

RL_TINY_INLINE uint32_t packed(uint32_t sign, uint32_t exponent, uint32_t digits, uint32_t rest)
{
    return is_normal(exponent) ? sign | rounded(exponent - 1u, digits, rest)
                               : rounded_far(sign, (int32_t)exponent, digits, rest);
}

/* Of any finite value but 0. Its exponent may wrap below 0. */
RL_TINY_INLINE uint32_t normalise(uint32_t value, uint32_t *exponent)
{
    uint32_t digits = value << 8 & ~SIGN;
    *exponent = exponent_of(value);
    if (*exponent) {
        return digits | SIGN;
    }
    for (*exponent = 1; !(digits & SIGN); digits <<= 1) {
        --*exponent;
    }
    return digits;
}

RL_TINY_INLINE uint32_t product(uint32_t sign, uint32_t exponents, uint32_t a, uint32_t b)
{
    a >>= 8;
    b >>= 8;
    uint32_t low = (a & 0xFFFFu) * (b & 0xFFFFu);
    uint32_t high = (a >> 16) * b + (a & 0xFFFFu) * (b >> 16) + (low >> 16);
    if (!(high & SIGN)) {
        high <<= 1;
        exponents--;
    }
    return packed(sign, exponents - 126u, high, low << 16);
}

static __attribute__((noinline)) uint32_t multiply_any(uint32_t a, uint32_t b)
{
    uint32_t sign = (a ^ b) & SIGN, first, second;
    bool has_zero = !(a << 1) || !(b << 1);
    if (exponent_of(a) == 255u || exponent_of(b) == 255u) {
        return has_zero || is_nan(a) || is_nan(b) ? RL_QUIET_NAN : sign | INFINITE;
    }
    if (has_zero) {
        return sign;
    }
    a = normalise(a, &first);
    b = normalise(b, &second);
    return product(sign, first + second, a, b);
}

static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t first = exponent_of(a), second = exponent_of(b);
    return is_normal(first) && is_normal(second)
               ? product((a ^ b) & SIGN, first + second, digits_of(a), digits_of(b))
               : multiply_any(a, b);
}

static uint32_t divide(uint32_t a, uint32_t b)
{
    uint32_t sign = (a ^ b) & SIGN, first, second;
    if (!(a << 1) || !(b << 1) || exponent_of(a) == 255u || exponent_of(b) == 255u) {
        return is_nan(a) || is_nan(b) || a << 1 == b << 1 ? RL_QUIET_NAN
               : a << 1 > b << 1                          ? sign | INFINITE
                                                          : sign;
    }
    uint32_t rest = normalise(a, &first) >> 8, divisor = normalise(b, &second) >> 8, quotient = 0;
    if (rest < divisor) {
        rest <<= 1;
        first--;
    }
    /* Newton's steps come from below, so no digit is too large, and the next makes up for it. */
    uint32_t top = (divisor >> 8) + 1u, inverse = 92521u - (top * 241u >> 8);
    inverse = inverse * ((0u - top * inverse) >> 16) >> 15;
    inverse = inverse * ((0u - top * inverse) >> 16) >> 15;
    for (int digits = 3; digits; digits--) {
        uint32_t digit = (rest >> 9) * inverse >> 21;
        rest = (rest << 9) - digit * divisor;
        quotient = (quotient << 9) + digit;
    }
    if (rest >= divisor) {
        rest -= divisor;
        quotient++;
    }
    return packed(sign, first - second + 127u, quotient << 4, rest);
}

static uint32_t add(uint32_t first, uint32_t second)
{
    uint32_t a = first, b = second;
    if (a << 1 < b << 1) {
        a = second;
        b = first;
    }
    uint32_t exponent = exponent_of(a), places = exponent - exponent_of(b);
    if (exponent == 255u) {
        return is_nan(a) || (a ^ b) == SIGN ? RL_QUIET_NAN : a;
    }
    if (places > 26u) {
        return a;
    }
    /* With room for a carry. A denormal value is doubled, since its exponent of 1 reads as 0. */
    uint32_t sum = digits_of(a) >> 1, other = digits_of(b) >> 1;
    if (places == exponent) {
        sum = exponent ? sum : a << 9 >> 1;
        other = b << 9 >> 1;
    }
    other = shift_down(other, places);
    sum = (a ^ b) & SIGN ? sum - other : sum + other;
    if (!sum) {
        return a & b & SIGN;
    }
    for (exponent++; !(sum & SIGN); sum <<= 1) {
        exponent--;
    }
    return packed(a & SIGN, exponent, sum, 0);
}

static uint32_t subtract(uint32_t a, uint32_t b)
{
    return add(a, b ^ SIGN);
}

static uint32_t from_unsigned(uint32_t whole)
{
    if (!whole) {
        return 0;
    }
    uint32_t head = 127u + 30u;
#pragma GCC unroll 5
    for (uint32_t places = 16; places; places /= 2u) {
        if (!(whole >> (32u - places))) {
            whole <<= places;
            head -= places;
        }
    }
    return rounded(head, whole, 0);
}

static uint32_t from_signed(uint32_t whole)
{
    return whole & SIGN ? from_unsigned(0u - whole) | SIGN : from_unsigned(whole);
}

RL_TINY_INLINE bool is_less(uint32_t a, uint32_t b)
{
    if (!((a | b) & SIGN)) {
        return a < b && b <= INFINITE;
    }
    return a > b && (a | b) << 1 && !is_nan(a) && !is_nan(b);
}

RL_TINY_INLINE bool is_equal(uint32_t a, uint32_t b)
{
    return a == b ? !is_nan(a) : !((a | b) << 1);
}

float rl_min(float a, float b)
{
    return is_less(rl_bits(a), rl_bits(b)) ? a : b;
}

float rl_max(float a, float b)
{
    return is_less(rl_bits(b), rl_bits(a)) ? a : b;
}

/* The names that the compiler calls. They serve the whole program, unless an object has its own. */
#define HELPER __attribute__((weak, used))
#define ALIAS(name, own, ...) HELPER __attribute__((alias(#own))) uint32_t name(__VA_ARGS__)
#define COMPARISON(name, answer)                                                                   \
    HELPER int name(uint32_t a, uint32_t b);                                                       \
    int name(uint32_t a, uint32_t b)                                                               \
    {                                                                                              \
        return answer;                                                                             \
    }

#if defined(__ARM_EABI__)
ALIAS(__aeabi_fmul, multiply, uint32_t, uint32_t);
ALIAS(__aeabi_fdiv, divide, uint32_t, uint32_t);
ALIAS(__aeabi_fadd, add, uint32_t, uint32_t);
ALIAS(__aeabi_fsub, subtract, uint32_t, uint32_t);
ALIAS(__aeabi_ui2f, from_unsigned, uint32_t);
ALIAS(__aeabi_i2f, from_signed, uint32_t);
COMPARISON(__aeabi_fcmplt, is_less(a, b))
COMPARISON(__aeabi_fcmpgt, is_less(b, a))
COMPARISON(__aeabi_fcmple, is_less(a, b) || is_equal(a, b))
COMPARISON(__aeabi_fcmpge, is_less(b, a) || is_equal(a, b))
COMPARISON(__aeabi_fcmpeq, is_equal(a, b))
#elif defined(__riscv)
ALIAS(__mulsf3, multiply, uint32_t, uint32_t);
ALIAS(__divsf3, divide, uint32_t, uint32_t);
ALIAS(__addsf3, add, uint32_t, uint32_t);
ALIAS(__subsf3, subtract, uint32_t, uint32_t);
ALIAS(__floatunsisf, from_unsigned, uint32_t);
ALIAS(__floatsisf, from_signed, uint32_t);
/* These are compared with 0 as the floats are with each other. */
COMPARISON(__ltsf2, -is_less(a, b))
COMPARISON(__gtsf2, is_less(b, a))
COMPARISON(__lesf2, !is_less(a, b) && !is_equal(a, b))
COMPARISON(__gesf2, (is_less(b, a) || is_equal(a, b)) - 1)
#endif

#endif
