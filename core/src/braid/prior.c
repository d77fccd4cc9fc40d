#include "experts.h"
#include "mixer.h"

#define PRIOR_ROWS 20.0f
#define DOUBT 0.02f
#define WHOLE 65535.0f

void rl_consult_prior(rl_braid *braid)
{
    uint16_t *shares = braid->tables[RL_PRIOR_TABLE];
    for (size_t c = 0; c < braid->classes; c++) {
        braid->call->spare[c] = (float)shares[c] * (1.0f / WHOLE);
    }
    rl_mixer_hear_shares(braid, RL_PRIOR, DOUBT);
    if (rl_is_learning(braid)) {
        float kept = (PRIOR_ROWS - 1.0f) / (PRIOR_ROWS - 1.0f + braid->weight);
        for (size_t c = 0; c < braid->classes; c++) {
            float added = c == braid->label ? WHOLE * (1.0f - kept) : 0.0f;
            shares[c] = (uint16_t)((float)shares[c] * kept + added);
        }
    }
}
