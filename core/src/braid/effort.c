#include "effort.h"

#include "../numeric/vector.h"
#include "classes.h"
#include "mixer.h"

#define CALM_ROWS 500u

/* In a long run of one class every row is easy, and yet the run may be all that is taught of it. */
#define RUN_REPEATS 0.98f

#define CHORE_ROWS 4u
#define YOUNG_METRIC_ROWS 6000u

/* With this weight the store hardly sleeps, and so may as well study every row. */
#define BUSY_STORE_WEIGHT 0.45f
/* Each row of a small store is the nearest to more of the lessons. */
#define SMALL_STORE 512u
#define SMALL_STORE_CHORE_ROWS 8u

/* In log-odds. Any expert is asked up to this lead, so that it can earn a weight. */
#define CLOSE_LEAD 0.3f
#define USUAL_AGREEMENT 2.0f
#define EASY_LEAD 2.5f

bool rl_is_calm(const rl_braid *braid)
{
    return RL_HAS(RL_SLEEP) && braid->state->calm_rows > CALM_ROWS && braid->plan->store &&
           !rl_is_taught_in_turn(braid) && rl_memory_of(braid)->repeats < RUN_REPEATS;
}

uint32_t rl_chore_rows(const rl_braid *braid, rl_chore chore)
{
    if (!braid->calm) {
        return 1;
    }
    if (chore == RL_STORE_CHORE) {
        return braid->state->expert_weights[RL_STORED].weight > BUSY_STORE_WEIGHT ? 1u
               : braid->plan->store <= SMALL_STORE ? SMALL_STORE_CHORE_ROWS
                                                   : CHORE_ROWS;
    }
    return chore == RL_METRIC_CHORE && rl_rows_so_far(braid) < YOUNG_METRIC_ROWS ? 1u : CHORE_ROWS;
}

/* By a hash of the row's number, so that no rhythm of the stream can fall in step with it. */
bool rl_is_due(const rl_braid *braid, rl_chore chore)
{
    uint32_t hash = rl_scramble(braid->call->header->rows_learned.low << 2 | (uint32_t)chore);
    return (hash >> 16) * rl_chore_rows(braid, chore) >> 16 == 0;
}

static float lead_of(const rl_braid *braid, size_t label)
{
    const float *scores = braid->call->scores;
    float rival = scores[label ? 0 : 1];
    for (size_t c = 1; c < braid->classes; c++) {
        rival = c == label ? rival : rl_max(scores[c], rival);
    }
    return scores[label] - rival;
}

bool rl_may_sleep(const rl_braid *braid, rl_expert expert)
{
    return braid->calm && lead_of(braid, rl_argmax(braid->call->scores, braid->classes)) >
                              CLOSE_LEAD + RL_DEEPEST * rl_abs(rl_weight_now(braid, expert));
}

void rl_let_sleep(const rl_braid *braid, rl_expert expert)
{
    float *scores = braid->call->scores;
    scores[rl_argmax(scores, braid->classes)] += USUAL_AGREEMENT * rl_weight_now(braid, expert);
}

bool rl_is_easy(const rl_braid *braid)
{
    return braid->calm && !braid->replays && lead_of(braid, braid->label) > EASY_LEAD;
}
