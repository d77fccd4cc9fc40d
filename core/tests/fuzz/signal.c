/* Any front end, any samples and any stored ring, beside a plain copy of each channel's window. */
#include "fuzz.h"

#define MOST_CHANNELS 6u
#define MOST_SAMPLES 6000u
#define CHANNEL_FEATURES 13u

static struct {
    rillet_signal_config config;
    rillet_signal signal;
    float samples[MOST_CHANNELS][MOST_SAMPLES]; /* A missing one holds the last. */
    uint32_t count, run, last_real[MOST_CHANNELS], first_real[MOST_CHANNELS];
    uint16_t label, last_label;
    bool is_damaged;
} now;

static void start(void *buffer, uint32_t bytes)
{
    CHECK(rillet_signal_start(&now.signal, &now.config, buffer, bytes) == RILLET_OK);
    memset(now.last_real, 0, sizeof now.last_real);
    now.count = now.run = 0;
    now.is_damaged = false;
}

/* Its minimum and maximum. Packing rounds by a share of a block, which may start earlier. */
static void check_channel(size_t j, const float *features)
{
    uint32_t first = now.count - now.config.window;
    bool is_there = now.last_real[j] > first;
    for (size_t i = 0; i < CHANNEL_FEATURES; i++) {
        CHECK(is_there ? isfinite(features[i]) : isnan(features[i]));
    }
    if (!is_there) {
        return;
    }
    double least = INFINITY, most = -INFINITY, largest = 0;
    for (uint32_t i = first > 128u ? first - 128u : 0u; i < now.count; i++) {
        double value = now.samples[j][i < now.first_real[j] ? now.first_real[j] : i];
        largest = fmax(largest, fabs(value));
        least = i < first ? least : fmin(least, value);
        most = i < first ? most : fmax(most, value);
    }
    double slack = now.config.compact ? largest / 16384 + RL_TINY : RL_TINY;
    CHECK(fabs(features[1] - least) <= slack && fabs(features[2] - most) <= slack);
}

static void push(const float *sample)
{
    uint32_t window = now.config.window, channels = now.config.channels;
    for (size_t j = 0; j < channels; j++) {
        bool is_real = fabsf(sample[j]) < 0x1p80f;
        if (is_real && (!now.last_real[j] || now.count - now.last_real[j] >= window)) {
            now.first_real[j] = now.count;
        }
        now.last_real[j] = is_real ? now.count + 1u : now.last_real[j];
        now.samples[j][now.count] = is_real ? sample[j] : now.samples[j][now.count - !!now.count];
    }
    now.count++;
    now.run = now.label == now.last_label ? now.run + 1u : 1u;
    now.last_label = now.label;
    rillet_status status = rillet_signal_push(&now.signal, sample, channels, now.label);
    bool is_due = now.count >= window && (now.count - window) % now.config.hop == 0;
    CHECK(status == RILLET_OK || status == RILLET_WINDOW_READY);
    CHECK(now.is_damaged || is_due == (status == RILLET_WINDOW_READY));
    if (now.is_damaged || !is_due) {
        return;
    }
    CHECK(now.signal.label == (now.run >= window ? now.label : RILLET_NO_LABEL));
    for (size_t j = 0; j < channels; j++) {
        check_channel(j, now.signal.features + j * CHANNEL_FEATURES);
    }
    for (size_t i = channels * CHANNEL_FEATURES; i < rillet_signal_features(&now.config); i++) {
        CHECK(!(fabsf(now.signal.features[i]) > 1.01f)); /* A correlation. */
    }
}

/* Each channel has a level, and noise of some size about it. */
static void push_many(void)
{
    float levels[MOST_CHANNELS], noises[MOST_CHANNELS], sample[MOST_CHANNELS];
    for (size_t j = 0; j < now.config.channels; j++) {
        levels[j] = take(1) % 2u ? take_float() : 0.0f;
        noises[j] = take(1) % 2u ? take_float() : (float)take(1);
    }
    uint32_t left = 1u + take(1) * (1u + now.config.window / 128u);
    for (; left > 0 && now.count < MOST_SAMPLES; left--) {
        for (size_t j = 0; j < now.config.channels; j++) {
            sample[j] = levels[j] + noises[j] * (float)uniform(&generator);
        }
        push(sample);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    start_input(data, size);
    rl_random_seed(&generator, 1);
    uint16_t window = (uint16_t)(RILLET_SIGNAL_MIN_WINDOW << take(1) % 9u);
    /* A long window with a short hop would only take longer. */
    uint16_t hop = (uint16_t)(window - take(2) % (window - window / 32u));
    now.config =
        (rillet_signal_config){(uint16_t)(1u + take(1) % MOST_CHANNELS), window, hop, take(1) % 2u};
    uint32_t bytes = rillet_signal_bytes(&now.config);
    uint8_t *buffer = malloc(bytes);
    start(buffer, bytes);
    while (has_input()) {
        uint32_t call = take(1) % 16u;
        if (call == 15) {
            start(buffer, bytes);
        } else if (call == 14) {
            buffer[take(1) % 2u ? take(1) % 32u : take(2) % bytes] = (uint8_t)take(1);
            now.is_damaged = true;
        } else if (call == 13) {
            now.label = (uint16_t)(take(1) % 3u - 1u);
        } else {
            push_many();
        }
    }
    free(buffer);
    now.label = 0;
    return 0;
}
