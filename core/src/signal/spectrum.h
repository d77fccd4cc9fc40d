/* How a window's energy is spread over frequency. */
#ifndef RL_SPECTRUM_H
#define RL_SPECTRUM_H

#include "../numeric/fp.h"

#define RL_BANDS 8u

/* The energy in each band of a Hann-tapered window, in units that are the same for all bands.
 * `count` is a power of two from 16 to 4,096. The samples are overwritten. */
void rl_band_energies(float *samples, size_t count, float *energies);

#endif
