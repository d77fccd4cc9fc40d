/* The gate: how far the recent mixer may speak for each class.
 *
 * Predicting changes nothing, so a model cannot know how old its latest label is. It can see which
 * classes have stopped coming, whether a row continues the newest one, and whether it is strange
 * to the recent rows but not to the stored ones.
 */
#include "../numeric/vector.h"
#include "effort.h"
#include "experts.h"
#include "metric.h"
#include "mixer.h"

/* As parts of the close distance: a row continues the newest from the first, and wholly from the
 * second. */
#define LONGEST_STEP 1.0f
#define SHORT_STEP 0.7f

/* Where classes came mixed and most have stopped, those that go on are likelier than their share.
 * They get at most these odds, and the others keep this part of theirs. */
#define FAVOURED_ODDS 1.4f
#define LEAST_DISCOUNT 0.2f

/* In standard deviations: from here on a row is strange, and after one more wholly. */
#define STRANGE 1.0f
#define MOST_STRANGENESS 0.7f
#define LEAST_DISTANCE 0.8f
#define LEAST_VARIANCE 0.001f
#define USUAL_ROWS 256u

/* A row whose nearest in the window is older may be from a part of the stream that has moved on,
 * though it is no further than usual. */
#define FAMILIAR_AGE 64u

/* After an alarm all rows are strange, and the store is out of date. */
#define UNSETTLED_ROWS 256u

float rl_continuity(const rl_braid *braid, float close)
{
    uint32_t step =
        rl_lasting_distance(braid, braid->codes, 1, rl_newest_row(braid), braid->plan->window);
    return rl_unit_clamp((LONGEST_STEP - ((float)step + RL_BLUR) / close) *
                         (1.0f / (LONGEST_STEP - SHORT_STEP)));
}

bool rl_gate_begin(rl_braid *braid)
{
    float variety = 1.0f;
    for (size_t c = 0; c < braid->classes; c++) {
        float absence = rl_absence(braid, c);
        if (absence > 0.0f) {
            variety -= absence * rl_share_of(braid, c);
            braid->lacks_class = true;
        }
    }
    braid->variety = rl_max(variety, 0.0f);
    if (!braid->calm) {
        return false;
    }
    braid->continuity = rl_continuity(braid, rl_memory_of(braid)->usual_close + 1.0f);
    return !braid->lacks_class || braid->continuity >= 1.0f;
}

/* How much further the row is from the window than from the store, beyond what is usual. */
static float excess_of(const rl_braid *braid, const rl_findings *found, float lasting)
{
    float recent = found->distances[RL_RECENT] + LEAST_DISTANCE;
    return rl_log2(recent * recent / lasting) - rl_memory_of(braid)->strangeness;
}

bool rl_is_familiar(const rl_braid *braid, const rl_findings *found)
{
    return braid->continuity >= 1.0f ||
           (found->age < FAMILIAR_AGE &&
            excess_of(braid, found, rl_memory_of(braid)->usual_distance + 1.0f) < 0.0f);
}

void rl_note_strangeness(const rl_braid *braid, const rl_findings *found)
{
    rl_memory *memory = rl_memory_of(braid);
    float excess = excess_of(braid, found, found->distances[RL_LASTING]);
    float rate =
        rl_rate(rl_rows_so_far(braid) - 1u, USUAL_ROWS / rl_chore_rows(braid, RL_STORE_CHORE));
    rl_blend(&memory->usual_distance, found->distances[RL_LASTING], rate);
    rl_blend(&memory->usual_close, found->close, rate);
    rl_blend(&memory->strangeness, excess + memory->strangeness, rate);
    rl_blend(&memory->strangeness_square, excess * excess, rate);
}

static float strangeness(const rl_braid *braid, const rl_findings *found)
{
    float excess = excess_of(braid, found, found->distances[RL_LASTING]);
    if (braid->state->calm_rows <= UNSETTLED_ROWS || excess <= 0.0f) {
        return 0.0f;
    }
    float square = rl_memory_of(braid)->strangeness_square + LEAST_VARIANCE;
    return MOST_STRANGENESS * rl_unit_clamp(excess * rl_inverse_root(square) - STRANGE);
}

void rl_gate(const rl_braid *braid, const rl_findings *found)
{
    float *scores = braid->call->scores, *trust = braid->call->spare;
    float *lasting = rl_lasting_scores(braid);
    float strange = strangeness(braid, found), left = 0.0f, recent = RL_TINY;
    if (braid->continuity >= 1.0f || (strange <= 0.0f && !braid->lacks_class)) {
        return;
    }
    rl_softmax(lasting, braid->classes);
    float odds = braid->variety / (1.0f - braid->variety + RL_TINY);
    float discount = 1.0f - rl_min(rl_max(odds * (1.0f / FAVOURED_ODDS), LEAST_DISCOUNT), 1.0f);
    for (size_t c = 0; c < braid->classes; c++) {
        float absence = rl_absence(braid, c), gap = rl_class_of(braid, c)->usual_gap;
        /* A class that came in runs has a usual gap of 1. */
        lasting[c] *=
            1.0f - discount * absence * (gap < RL_RARE_GAP ? rl_unit_clamp(gap - 1.0f) : 0.0f);
        trust[c] = 1.0f - rl_max(absence, strange) * (1.0f - braid->continuity);
        left += trust[c] * lasting[c];
        recent += trust[c] * scores[c];
    }
    /* What the lasting mixer gives the trusted classes, the recent one shares out among them. */
    for (size_t c = 0; c < braid->classes; c++) {
        scores[c] = (1.0f - trust[c]) * lasting[c] + trust[c] * scores[c] * (left / recent);
    }
    rl_scale(scores, braid->classes, 1.0f / (rl_sum(scores, braid->classes) + RL_TINY));
}
