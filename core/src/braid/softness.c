/* The mixers are calibrated on rows that follow the latest label. Where labels come late, answers
 * are staler than that, and too sure. So their log-odds shrink, which changes no choice, until
 * the answers that were given are right as often as they said.
 */
#include "../numeric/vector.h"
#include "classes.h"
#include "mixer.h"

/* Softness is the part of the log-odds that is taken away, in these units. */
#define WHOLE 65536.0f
#define SOFTEST (0.75f * WHOLE)
#define STEP (0.001f * WHOLE)

void rl_soften(const rl_braid *braid, const rl_target *lesson)
{
    if (!braid->plan->store) {
        return;
    }
    uint16_t *softness = &rl_memory_of(braid)->softness;
    float *scores = braid->call->scores, overconfidence = 0.0f;
    if (*softness) {
        for (size_t c = 0; c < braid->classes; c++) {
            scores[c] = rl_ln(scores[c] + RL_TINY) * (1.0f - (float)*softness / WHOLE);
        }
        rl_softmax(scores, braid->classes);
        uint16_t answer = rl_argmax(scores, braid->classes);
        overconfidence = rl_overconfidence(answer, scores[answer], braid->label);
    }
    if (lesson && (*softness || lesson->overconfidence)) {
        float step = STEP * rl_presence(braid) *
                     (lesson->overconfidence ? *lesson->overconfidence : overconfidence);
        *softness = (uint16_t)rl_min(rl_max((float)*softness + step + 0.5f, 0.0f), SOFTEST);
    }
}
