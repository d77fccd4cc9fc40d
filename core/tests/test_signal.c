/* The front end stays in its buffer on any samples, and from any stored state. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "rillet.h"

#define MOST_CHANNELS 5u

static rl_random generator;

static uint32_t below(uint32_t bound)
{
    return rl_random_below(&generator, bound);
}

static float any_value(uint32_t wildness)
{
    if (below(100) >= wildness) {
        return (float)below(4096);
    }
    uint32_t bits = rl_random_next(&generator);
    float value;
    memcpy(&value, &bits, sizeof value);
    return below(3) ? value : NAN;
}

static void run_signal(bool is_scrambled)
{
    uint16_t window = (uint16_t)(16u << below(7));
    rillet_signal_config config = {(uint16_t)(1u + below(MOST_CHANNELS)), window,
                                   (uint16_t)(window - below(window * 3u / 4u)), below(2)};
    uint32_t bytes = rillet_signal_bytes(&config), wildness = below(4) * below(33), run = 0;
    uint8_t *buffer = malloc(bytes);
    rillet_signal signal;
    CHECK(rillet_signal_start(&signal, &config, buffer, bytes - 1u) == RILLET_NO_MEMORY);
    CHECK(rillet_signal_start(&signal, &config, buffer, bytes) == RILLET_OK);
    for (uint32_t i = 0; is_scrambled && i < bytes; i++) {
        buffer[i] = (uint8_t)below(256);
    }
    uint16_t label = 0;
    for (uint32_t count = 1; count <= 3u * window; count++) {
        float sample[MOST_CHANNELS];
        for (size_t j = 0; j < config.channels; j++) {
            sample[j] = any_value(wildness);
        }
        if (below(2u * window) == 0) {
            label++;
            run = 0;
        }
        run++;
        rillet_status status = rillet_signal_push(&signal, sample, config.channels, label);
        if (is_scrambled) {
            continue;
        }
        bool is_due = count >= window && (count - window) % config.hop == 0;
        CHECK(status == (is_due ? RILLET_WINDOW_READY : RILLET_OK));
        CHECK(!is_due || signal.label == (run >= window ? label : RILLET_NO_LABEL));
        for (size_t j = 0; is_due && j < rillet_signal_features(&config); j++) {
            CHECK(isfinite(signal.features[j]));
        }
    }
    free(buffer);
}

static void refuse_bad_arguments(void)
{
    static uint32_t buffer[64];
    rillet_signal signal = {0};
    float sample[2] = {0};
    CHECK(rillet_signal_push(&signal, sample, 0, 0) == RILLET_BAD_ARGUMENT);
    const rillet_signal_config bad[] = {
        {0, 16, 8, false}, {257, 16, 8, false}, {1, 8, 4, false},    {1, 24, 8, false},
        {1, 16, 0, false}, {1, 16, 17, false},  {1, 8192, 8, false},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        CHECK(rillet_signal_bytes(bad + i) == 0);
        CHECK(rillet_signal_start(&signal, bad + i, buffer, sizeof buffer) == RILLET_BAD_ARGUMENT);
    }
    rillet_signal_config good = {1, 16, 8, false};
    CHECK(rillet_signal_start(&signal, &good, (char *)buffer + 1, 250) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_signal_start(&signal, &good, buffer, sizeof buffer) == RILLET_OK);
    CHECK(rillet_signal_push(&signal, sample, 2, 0) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_signal_push(&signal, NULL, 1, 0) == RILLET_BAD_ARGUMENT);
}

int main(void)
{
    refuse_bad_arguments();
    for (uint32_t seed = 0; seed < 600u; seed++) {
        rl_random_seed(&generator, seed);
        run_signal(seed % 3u == 0);
    }
    return 0;
}
