/* Two windows whose every bit depends on how the front end was compiled. */
#include "../numeric/fp.h"
#include "../numeric/random.h"
#include "window.h"

/* One value in this many is missing. */
#define ODD_VALUES 32u

uint32_t rillet_signal_known_answer(rillet_signal *signal, float *sample)
{
    if (!signal || !sample) {
        return 0;
    }
    rillet_signal_config config = {signal->channels, signal->window, signal->hop, false};
    size_t bytes = rillet_signal_features(&config) * sizeof(float);
    uint32_t crc = 0;
    rl_random random;
    rl_random_seed(&random, 1);
    for (size_t i = 0; i < (size_t)signal->window + signal->hop; i++) {
        for (size_t channel = 0; channel < signal->channels; channel++) {
            uint32_t word = rl_random_next(&random);
            sample[channel] =
                rl_from_bits(word % ODD_VALUES ? 0x3F800000u + (word >> 7) : RL_QUIET_NAN);
        }
        if (rillet_signal_push(signal, sample, signal->channels, 0) == RILLET_WINDOW_READY) {
            crc = rillet_crc32(crc, signal->features, bytes);
        }
    }
    return crc;
}
