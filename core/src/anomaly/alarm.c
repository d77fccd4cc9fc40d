/* From a row's strangeness to the chance of it, and to how much the row may teach. */
#include "../numeric/vector.h"
#include "parts.h"

#define USUAL_RATE 0.01f

/* The histogram is of strangeness from the first of these on. It remembers enough rows to have
 * this many above the threshold. */
#define LEAST_STRANGENESS -3.0f
#define BINS_PER_UNIT 4.0f
#define COUNTED_ALARMS 40.0f
#define LEAST_COUNTED_ROWS 4096.0f
#define KEPT_SHARE 0.75f
#define LEAST_COUNT 0.1f
#define UNSETTLED_ROWS 32u

/* The chance falls faster beyond a histogram of fewer rows than the first of these, which could
 * otherwise miss even a huge spike. The second bounds that, most of all for timely rows. */
#define SHORT_ROWS 500.0f
#define SHORTEST_ROWS 16.0f

/* Where rows follow on from one another, alarms come in bursts that outrun the histogram. */
#define TIMELY_CAUTION 0.3f

/* So many such rows tell no more than one. */
#define TIMELY_ROWS 6.0f

#define RUN_RATE 0.015f
#define WIDEST_RUN_STEP 6.0f
#define RUN_DEVIATIONS 2.5f /* No wider one teaches more. */
#define LEAST_RUN_VARIANCE 0.005f
#define YOUNG_RUN_VARIANCE 50.0f
#define OCTAVES_PER_DEVIATION 2.45f

/* Of the chance, the run has the first share, and the second more if rows are timely. */
#define RUN_SHARE 0.1f
#define TIMELY_RUN_SHARE 0.5f

/* The edges of a shift at a rate of 1%. A level's is the further, the more it usually wanders. */
#define NEAREST_SHIFT 0.5f
#define SHIFT_PER_VARIANCE 20.0f
#define FURTHEST_SHIFT 3.6f
#define SHIFTED_RUN 6.7f
#define TIMELY_RUN 3.0f

/* The row itself must be this far out, in that feature or in all. */
#define OWN_DEVIATION 2.67f
#define OWN_STRANGENESS 2.5f

/* The chance of a shift falls as a Gaussian's tail does, and is 1% at the edge. */
#define EDGE_OCTAVES 11.55f
#define CHANCE_OF_NO_SHIFT 30.0f

/* A row of less chance than this teaches only so much. */
#define SUSPECT_CHANCE 0.07f
#define SUSPECT_WEIGHT 0.2f

/* A shift is taken for the new normal after this many rows. The model then learns as if it had had
 * only so many. */
#define PATIENCE 2048.0f
#define ROWS_AFTER_SHIFT 256.0f
#define ADJUSTING_ROWS 128.0f

/* The patience with a feature that wanders is the square of the rows over the first of these. After
 * a shift has been accepted it is over the second, for as many rows as the third. */
#define WANDERING_ROWS 9000.0f
#define RESTLESS_WANDERING_ROWS 0x1p20f
#define RESTLESS_ROWS 32768.0f

/* A feature whose level has moved this far starts again. But a model that had yet to settle may
 * see the old level again, so it learns some rows on top instead, unless the level is lost. */
#define MOVED_LEVEL 2.0f
#define LOST_LEVEL 8.0f

/* About so many rows were counted as normal before a shift showed. As many like them go again. */
#define ONSET_ROWS 24.0f

float rl_false_alarm_rate(const rillet_options *options)
{
    return options->false_alarm_rate == 0.0f ? USUAL_RATE : options->false_alarm_rate;
}

bool rl_is_adjusting(const rl_scorer *scorer)
{
    return scorer->state->restless_rows > RESTLESS_ROWS - ADJUSTING_ROWS;
}

static float falling(float octaves)
{
    return rl_exp2(-rl_min(octaves, 40.0f));
}

static float place_of(float strangeness)
{
    return rl_max((strangeness - LEAST_STRANGENESS) * BINS_PER_UNIT, 0.0f);
}

static size_t bin_of(float place)
{
    return (size_t)rl_lesser((uint32_t)(int32_t)place, RL_HISTOGRAM_BINS - 2u);
}

/* Half of a value's own rows count as above it, so one that keeps coming cannot stay rare. Beyond
 * all that was counted, the chance halves with each unit. */
static float sudden_chance(const rl_scorer *scorer)
{
    const float *counts = scorer->state->histogram;
    float place = place_of(scorer->sudden);
    size_t bin = bin_of(place), top = RL_HISTOGRAM_BINS - 1u;
    float on = rl_min(place - (float)bin, 1.0f);
    float above = rl_sum(counts + bin + 1u, top - bin) +
                  0.5f * (counts[bin] * (1.0f - on) - counts[bin + 1u] * on);
    while (top > 0 && counts[top] < LEAST_COUNT) {
        top--;
    }
    float rows = 1.0f + TIMELY_ROWS * scorer->timeliness;
    float counted = rl_sum(counts, RL_HISTOGRAM_BINS) + rows;
    float beyond = rl_max(place - (float)top, 0.0f) / BINS_PER_UNIT;
    float haste = rl_max(SHORT_ROWS / (counted + SHORTEST_ROWS * rows), 1.0f);
    return (above + rows * falling(beyond * haste)) / counted;
}

static float next_run(const rl_scorer *scorer)
{
    float run = scorer->state->run;
    return run + RUN_RATE * (rl_clamp(scorer->overall, WIDEST_RUN_STEP) - run);
}

static float run_deviations(const rl_scorer *scorer)
{
    const rl_moments *usual = &scorer->state->usual_run;
    float doubt = LEAST_RUN_VARIANCE + YOUNG_RUN_VARIANCE / (usual->rows + UNSETTLED_ROWS);
    return (next_run(scorer) - usual->mean) * rl_inverse_root(usual->variance + doubt);
}

/* In edges: how far the stream has gone, and how far the row has gone with it. */
static float shift_of(const rl_scorer *scorer, float run, float *with_row)
{
    float furthest = run / (SHIFTED_RUN + TIMELY_RUN * scorer->timeliness);
    *with_row = rl_max(rl_min(furthest, scorer->sudden / OWN_STRANGENESS), 0.0f);
    for (size_t j = 0; j < scorer->braid.features; j++) {
        const rl_profile *profile = &scorer->profiles[j];
        if (rl_has_deviation(scorer, j)) {
            float gap = rl_next_level(scorer, j) - profile->usual_deviation;
            float variance = profile->level_square + rl_idleness(rl_activity(scorer, j));
            float far =
                rl_abs(gap) / rl_min(NEAREST_SHIFT + SHIFT_PER_VARIANCE * variance, FURTHEST_SHIFT);
            float own = scorer->deviations[j] / (gap < 0.0f ? -OWN_DEVIATION : OWN_DEVIATION);
            furthest = rl_max(far, furthest);
            *with_row = rl_max(rl_min(far, own), *with_row);
        }
    }
    return furthest;
}

/* The run ranks the rows, but only evidence that includes the row's own gives an alarm. */
void rl_sound_alarm(rl_scorer *scorer)
{
    const rl_call *call = scorer->braid.call;
    bool is_warm = rl_rows_so_far(&scorer->braid) > RL_WARM_ROWS;
    call->scores[RL_SCORE] = call->scores[RL_IS_ALARM] = 0.0f;
    call->scores[RL_IS_WARM] = is_warm ? 1.0f : 0.0f;
    scorer->chance = 1.0f;
    if (!is_warm || scorer->present == 0.0f) {
        return;
    }
    float rate = rl_false_alarm_rate(&call->header->options);
    float sudden = sudden_chance(scorer), run = run_deviations(scorer);
    float odds = falling(rl_abs(run) * OCTAVES_PER_DEVIATION);
    float lasting = (run > 0.0f ? odds : 1.0f) / (1.0f + odds);
    float share = RUN_SHARE + TIMELY_RUN_SHARE * scorer->timeliness;
    scorer->chance = rl_min(rl_min(sudden / (1.0f - share), lasting / share), 1.0f);

    float shift;
    scorer->is_shifted = shift_of(scorer, run, &shift) > 1.0f;
    shift =
        rl_is_adjusting(scorer) ? 1.0f : CHANCE_OF_NO_SHIFT * falling(EDGE_OCTAVES * shift * shift);
    float own = rl_min(sudden / (1.0f - TIMELY_CAUTION * scorer->timeliness), shift);
    float score =
        own < rate ? 1.0f - rl_min(own, scorer->chance) : (1.0f - rate) * (1.0f - scorer->chance);
    call->scores[RL_SCORE] = score;
    call->scores[RL_IS_ALARM] = score > 1.0f - rate ? 1.0f : 0.0f;
}

static void count_strangeness(const rl_scorer *scorer, float weight)
{
    float *counts = scorer->state->histogram, place = place_of(scorer->sudden);
    size_t bin = bin_of(place);
    if (scorer->is_shifted) {
        weight = scorer->state->shifted_rows < ONSET_ROWS && scorer->sudden > OWN_STRANGENESS
                     ? -weight
                     : 0.0f;
    }
    float on = rl_min(place - (float)bin, 1.0f);
    counts[bin] = rl_flush(rl_max(counts[bin] + weight * (1.0f - on), 0.0f));
    counts[bin + 1u] = rl_flush(rl_max(counts[bin + 1u] + weight * on, 0.0f));
    float rate = rl_false_alarm_rate(&scorer->braid.call->header->options);
    if (rl_sum(counts, RL_HISTOGRAM_BINS) > rl_max(COUNTED_ALARMS / rate, LEAST_COUNTED_ROWS)) {
        for (size_t b = 0; b < RL_HISTOGRAM_BINS; b++) {
            counts[b] = rl_flush(counts[b] * KEPT_SHARE);
        }
    }
}

static void follow_run(const rl_scorer *scorer, float weight)
{
    rl_scorer_state *state = scorer->state;
    rl_moments *usual = &state->usual_run;
    state->run = rl_flush(next_run(scorer));
    float widest = RUN_DEVIATIONS * rl_root(usual->variance + LEAST_RUN_VARIANCE);
    float gap = rl_clamp(state->run - usual->mean, widest),
          rate = rl_count_in(&usual->rows, weight);
    rl_blend(&usual->mean, usual->mean + gap, rate);
    rl_blend(&usual->variance, gap * gap, rate);
}

static bool has_moved(const rl_profile *profile, float distance)
{
    return rl_abs(profile->level - profile->usual_deviation) > distance;
}

/* A model holds out for no more rows than it has learned. Those of a feature that wanders or is
 * flat say less of where it may go, until they are many. */
static float patience_of(const rl_scorer *scorer)
{
    float rows = scorer->state->rows, wander = scorer->timeliness;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        const rl_profile *profile = &scorer->profiles[j];
        if (has_moved(profile, MOVED_LEVEL)) {
            wander = rl_max(rl_timeliness(profile->level_square), wander);
            wander = profile->spread > 0.0f ? wander : 1.0f;
        }
    }
    float known =
        rows / (scorer->state->restless_rows > 0.0f ? RESTLESS_WANDERING_ROWS : WANDERING_ROWS);
    return rl_min(rows * rl_min(1.0f - wander + known, 1.0f), PATIENCE);
}

static void accept_shift(const rl_scorer *scorer)
{
    rl_scorer_state *state = scorer->state;
    bool was_settled = state->rows >= PATIENCE;
    state->shifted_rows = 0.0f;
    state->restless_rows = RESTLESS_ROWS;
    state->run = state->usual_run.mean;
    float kept = rl_min(ROWS_AFTER_SHIFT / (state->rows + 1.0f), 1.0f);
    state->rows *= kept;
    for (size_t part = 0; part < RL_SCORER_PARTS; part++) {
        state->parts[part].rows = rl_min(state->parts[part].rows, ROWS_AFTER_SHIFT);
    }
    for (size_t j = 0; j < scorer->braid.features; j++) {
        rl_profile *profile = &scorer->profiles[j];
        profile->changes =
            rl_min(profile->changes, rl_max(profile->changes * kept, RL_YOUNG_CHANGES));
        bool has_spread = profile->spread > 0.0f;
        if (has_moved(profile, was_settled || !has_spread ? MOVED_LEVEL : LOST_LEVEL)) {
            profile->changes = has_spread ? 0.0f : profile->changes;
            profile->stall = 0.0f;
            profile->level = profile->usual_deviation;
            scorer->deviations[j] = RL_MISSING;
        }
    }
}

float rl_follow_alarm(const rl_scorer *scorer, float weight, bool is_normal)
{
    rl_scorer_state *state = scorer->state;
    state->restless_rows = rl_max(state->restless_rows - 1.0f, 0.0f);
    if (rl_is_adjusting(scorer)) {
        return weight;
    }
    if (rl_rows_so_far(&scorer->braid) > UNSETTLED_ROWS) {
        count_strangeness(scorer, weight);
        follow_run(scorer, weight);
    }
    float shifted_rows = state->shifted_rows + (scorer->is_shifted ? 1.0f : -1.0f);
    state->shifted_rows = rl_max(is_normal ? rl_min(shifted_rows, ONSET_ROWS) : shifted_rows, 0.0f);
    if (is_normal || !scorer->is_shifted) {
        return is_normal || scorer->chance >= SUSPECT_CHANCE ? weight : weight * SUSPECT_WEIGHT;
    }
    if (state->shifted_rows > patience_of(scorer)) {
        accept_shift(scorer);
    }
    return 0.0f;
}
