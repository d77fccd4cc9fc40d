/* The alarm: when errors jump, the concept may have changed, and learning must hurry. If they
 * stay up, it has, and stale rows must not linger. A burst of bad labels passes sooner. */
#include "experts.h"
#include "grove.h"

#define RECENT_ROWS 64u
#define USUAL_ROWS 2048u

/* After an alarm, the errors between these two rows show whether it was true. */
#define DOUBTFUL_ROWS 64u
#define VERDICT_ROW 128u
#define LEAST_CALM_ROWS 160u

/* In standard deviations of the recent errors, which have at least this variance. */
#define ALARMING 5.0f
#define CONFIRMING 3.0f
#define LEAST_VARIANCE 0.01f

static bool have_risen(const rl_braid_state *state, float deviations)
{
    float usual = state->usual_errors, rise = state->recent_errors - usual;
    float variance = (usual * (1.0f - usual) + LEAST_VARIANCE) / (2.0f * RECENT_ROWS);
    return rise > 0.0f && rise * rise > deviations * deviations * variance;
}

static void weigh_alarm(const rl_braid *braid, bool wrong)
{
    rl_braid_state *state = braid->state;
    uint32_t rows = rl_greater(state->calm_rows, DOUBTFUL_ROWS) - DOUBTFUL_ROWS;
    rl_blend(&state->recent_errors, (float)wrong, rl_rate(rows, RECENT_ROWS));
    if (state->calm_rows < VERDICT_ROW) {
        return;
    }
    if (have_risen(state, CONFIRMING) && state->held > LEAST_CALM_ROWS) {
        state->held = LEAST_CALM_ROWS;
        rl_grove_remember(braid, RL_LARGE_GROVE);
        rl_fitting_abandon(braid);
    }
    state->usual_errors = state->recent_errors;
}

void rl_watch_errors(const rl_braid *braid, bool wrong)
{
    rl_braid_state *state = braid->state;
    state->calm_rows += state->calm_rows < UINT32_MAX;
    if (state->calm_rows <= VERDICT_ROW) {
        weigh_alarm(braid, wrong);
        return;
    }
    rl_blend(&state->recent_errors, (float)wrong, 1.0f / RECENT_ROWS);
    rl_blend(&state->usual_errors, (float)wrong, rl_rate(state->calm_rows, USUAL_ROWS));
    if (RL_HAS(RL_ALARM) && state->calm_rows > LEAST_CALM_ROWS && have_risen(state, ALARMING)) {
        state->calm_rows = 1;
        rl_additive_reset_steps(braid);
    }
}
