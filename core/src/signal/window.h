/* A window's row of features. */
#ifndef RL_SIGNAL_FEATURES_H
#define RL_SIGNAL_FEATURES_H

#include "rillet.h"
#include "spectrum.h"

/* A channel's features, in their order. */
enum {
    RL_LOG_STD,
    RL_MINIMUM,
    RL_MAXIMUM,
    RL_SKEW,
    RL_LOG_KURTOSIS,
    RL_FIRST_BAND,
    RL_CHANNEL_FEATURES = RL_FIRST_BAND + RL_BANDS
};

/* With more, the pairs would crowd out the channels' own features. */
#define RL_MOST_CORRELATED 4u

/* Fill the row that follows the scratch. */
void rl_window_features(const rillet_signal *signal);

#endif
