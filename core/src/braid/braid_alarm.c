/* The alarm: when errors jump, the concept has changed, and what is stale must not linger. */
#include "braid_experts.h"
#include "braid_grove.h"

#define RECENT_ROWS 64u
#define USUAL_ROWS 2048u
#define LEAST_CALM_ROWS 128u

/* In standard deviations of the recent errors, which have at least this variance. */
#define THRESHOLD 5.0f
#define LEAST_VARIANCE 0.01f

static void start_over(const rl_braid *braid)
{
    rl_braid_state *state = braid->state;
    state->calm_rows = 1;
    state->recent_errors = state->usual_errors;
    state->held = (uint16_t)rl_least(state->held, RECENT_ROWS);
    rl_additive_hurry(braid);
    rl_grove_remember(braid, RL_LASTING_GROVE);
    rl_fitting_abandon(braid);
}

void rl_watch_errors(const rl_braid *braid, bool wrong)
{
    rl_braid_state *state = braid->state;
    state->calm_rows += state->calm_rows < UINT32_MAX;
    rl_blend(&state->recent_errors, (float)wrong, rl_rate(state->calm_rows, RECENT_ROWS));
    rl_blend(&state->usual_errors, (float)wrong, rl_rate(state->calm_rows, USUAL_ROWS));
    float usual = state->usual_errors, rise = state->recent_errors - usual;
    float variance = (usual * (1.0f - usual) + LEAST_VARIANCE) / (2.0f * RECENT_ROWS);
    if (RL_HAS(RL_ALARM) && state->calm_rows > LEAST_CALM_ROWS && rise > 0.0f &&
        rise * rise > THRESHOLD * THRESHOLD * variance) {
        start_over(braid);
    }
}
