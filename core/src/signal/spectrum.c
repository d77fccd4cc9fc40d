/* A real FFT in place, with no table that grows with the window. */
#include "spectrum.h"

#include "../numeric/wide.h"

/* The sine of pi over each power of two. */
static const float SINES[] = {0.0f,           1.0f,           0.707106781f,   0.382683432f,
                              0.195090322f,   0.0980171403f,  0.0490676743f,  0.0245412285f,
                              0.0122715383f,  0.00613588465f, 0.00306795676f, 0.00153398019f,
                              0.000766990319f};

typedef struct {
    float re, im;
} point;

/* What a point on the unit circle gains, relative to itself, when it turns clockwise by a whole
 * turn over 2^bits. Adding that loses far less to rounding than multiplying by the turn would. */
static inline point turn_of(unsigned bits)
{
    return (point){-2.0f * SINES[bits] * SINES[bits], -SINES[bits - 1u]};
}

RL_TINY_INLINE point times(point a, point b)
{
    return (point){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

RL_TINY_INLINE point plus(point a, point b)
{
    return (point){a.re + b.re, a.im + b.im};
}

RL_TINY_INLINE point minus(point a, point b)
{
    return (point){a.re - b.re, a.im - b.im};
}

RL_TINY_INLINE point load(const float *from)
{
    return (point){from[0], from[1]};
}

RL_TINY_INLINE void store(float *to, point value)
{
    to[0] = value.re;
    to[1] = value.im;
}

/* By twice the Hann window. Each cosine serves the four samples that lie alike about the middle. */
static void taper(float *samples, size_t count, unsigned bits)
{
    point turn = turn_of(bits), at = {1.0f, 0.0f};
    float *first = samples, *last = samples + count, *before = samples + count / 2u;
    float *after = before;
    *first = 0.0f;
    *after += *after;
    while (++first != --before) {
        at = plus(at, times(at, turn));
        float outer = 1.0f - at.re, inner = 1.0f + at.re;
        *first *= outer;
        *--last *= outer;
        *before *= inner;
        *++after *= inner;
    }
}

/* Two stages at once, of four points. The last three still lack their turns. */
RL_TINY_INLINE void butterfly(const float *a, const float *b, const float *c, const float *d,
                              point *out)
{
    point even = plus(load(a), load(c)), odd = plus(load(b), load(d));
    point ahead = minus(load(a), load(c)), aside = {b[1] - d[1], d[0] - b[0]};
    out[0] = plus(even, odd);
    out[1] = minus(even, odd);
    out[2] = plus(ahead, aside);
    out[3] = minus(ahead, aside);
}

/* Of 2^bits complex points. The result's order is bit-reversed. */
RL_SHARED static void transform(float *points, unsigned bits)
{
    float *end = points + ((size_t)2 << bits);
    point out[4];
    for (; bits > 2u; bits -= 2u) {
        size_t quarter = (size_t)1 << (bits - 1u);
        point turn = turn_of(bits), once = {1.0f, 0.0f};
        for (size_t j = 0; j < quarter; j += 2u) {
            point twice = times(once, once), thrice = times(twice, once);
            float *start = points;
            do {
                float *a = start + j, *b = a + quarter, *c = b + quarter, *d = c + quarter;
                butterfly(a, b, c, d, out);
                store(a, out[0]);
                store(b, times(out[1], twice));
                store(c, times(out[2], once));
                store(d, times(out[3], thrice));
            } while ((start += 4u * quarter) != end);
            once = plus(once, times(once, turn));
        }
    }
    /* The last stages need no turns. */
    float *a = points;
    do {
        if (bits == 2u) {
            butterfly(a, a + 2, a + 4, a + 6, out);
        } else {
            out[0] = plus(load(a), load(a + 2));
            out[1] = minus(load(a), load(a + 2));
            out[2] = plus(load(a + 4), load(a + 6));
            out[3] = minus(load(a + 4), load(a + 6));
        }
        store(a, out[0]);
        store(a + 2, out[1]);
        store(a + 4, out[2]);
        store(a + 6, out[3]);
    } while ((a += 8) != end);
}

RL_TINY_INLINE float energy_of(point value)
{
    return value.re * value.re + value.im * value.im;
}

/* The samples were transformed in pairs, as complex points. Bins k and half - k of their own
 * spectrum both come from points k and half - k, so the bands fill from both ends. */
RL_SHARED static void sum_bands(const float *points, unsigned bits, const size_t *starts,
                                float *energies)
{
    size_t half = (size_t)1 << (bits - 1u), reversed = 0;
    const float *last = points + 2u * (half - 1u);
    const size_t *next_low = starts + 1, *own_high = starts + RL_BANDS - 1u;
    float *low = energies, *high = energies + RL_BANDS - 1u;
    point turn = turn_of(bits), at = {1.0f, 0.0f};
    float nyquist = 2.0f * (points[0] - points[1]);
    *high = nyquist * nyquist;
    for (size_t k = 1;; k++) {
        point mirror = load(last - reversed);
        size_t bit = half;
        while (!((reversed ^= bit) & bit)) {
            bit >>= 1;
        }
        point own = load(points + reversed);
        at = plus(at, times(at, turn));
        point even = {own.re + mirror.re, own.im - mirror.im};
        point odd = times((point){own.im + mirror.im, mirror.re - own.re}, at);
        if (k == *next_low) {
            next_low++;
            low++;
        }
        *low += energy_of(plus(even, odd));
        if (half - k == k) {
            return;
        }
        if (half - k < *own_high) {
            own_high--;
            high--;
        }
        *high += energy_of(minus(even, odd));
    }
}

void rl_band_energies(float *samples, size_t count, float *energies)
{
    /* The bands widen with the square of their number, and each has a bin at least. */
    size_t starts[RL_BANDS];
    for (uint32_t band = 0; band < RL_BANDS; band++) {
        uint32_t start = ((uint32_t)count * band * band + 192u) / 128u;
        starts[band] = (size_t)(start > band ? start : band + 1u);
        energies[band] = 0.0f;
    }
    unsigned bits = 4;
    while ((size_t)1 << bits < count) {
        bits++;
    }
    taper(samples, count, bits);
    transform(samples, bits - 1u);
    sum_bands(samples, bits, starts, energies);
}
