/* What is usual of each feature, and how far a row's values are from that. */
#include "../braid/scale.h"
#include "../braid/search.h"
#include "../braid/window.h"
#include "parts.h"

/* Beyond this many spreads a deviation grows with the logarithm, and teaches no more. */
#define LINEAR_SPREADS 3.0f
#define MOST_SPREADS 0x1p20f
#define LEAST_SPREAD 0x1p-100f
#define LEAST_NORMAL 0x1p-126f

/* Makes the mean absolute deviation of a Gaussian its standard deviation. */
#define SPREAD_PER_DISTANCE 1.25f

/* A feature that has been constant is taken to have this share of its value as its spread. */
#define CONSTANT_SPREAD 0x1p-8f

/* A young feature starts again at a step this much less than its spread: a value was wild. */
#define WILD_STEPS 64.0f

/* The codes are squeezed over this many spreads, and renewed once they are this far out of date. */
#define CODED_SPREADS 1.25f
#define STALE_RATIO 1.3f
#define STALE_SPREADS 0.5f

/* A category is as far out as this for each factor of e by which it is rarer than the usual one. */
#define RARITY_SPREADS 0.8f
#define UNSEEN_ROWS 0.25f

/* A level that creeps away must not teach that it usually wanders so far. */
#define LEVEL_DEVIATIONS 1.25f
#define TIMELY_DEVIATIONS 3.0f
#define YOUNG_LEVEL 20.0f

/* A feature is flat after so many rows of one value. A glitch divides its rows by the second. */
#define FLAT_ROWS 64.0f
#define GLITCH_COST 16.0f

/* A step of 1, or of less than this share of its value, shows only that a flat sensor is coarse. */
#define COARSE_STEP 0.125f

/* The categories are all known if none has been new in this share of the rows. */
#define SETTLED_SHARE 0.67f
/* A float counts only one further. */
#define MOST_SETTLING_ROWS (0x1p24f - 1.0f)

/* A little over a year, in seconds. */
#define LONGEST_DATE_STEP 0x1p25f

static float squeezed(float spreads)
{
    float size = rl_abs(spreads);
    if (size <= LINEAR_SPREADS) {
        return spreads;
    }
    size = LINEAR_SPREADS + rl_ln(rl_min(size, MOST_SPREADS) - (LINEAR_SPREADS - 1.0f));
    return spreads < 0.0f ? -size : size;
}

static float unsqueezed_size(float deviation)
{
    float excess = rl_max(rl_abs(deviation) - LINEAR_SPREADS, 0.0f);
    return (LINEAR_SPREADS - 1.0f) + 1.0f / rl_exp2(-excess / RL_LN_2);
}

static uint32_t count_of(uint8_t code, const uint8_t *codes, uint32_t count)
{
    const uint8_t *end = codes + count;
    uint32_t found = 0;
#ifdef RL_DSP
    found = rl_count_code_dsp(code, codes, count / 4u);
    codes = end - count % 4u;
#endif
    for (; codes != end; codes++) {
        found += *codes == code;
    }
    return found;
}

static uint32_t rows_with_code(const rl_braid *braid, size_t feature)
{
    const uint8_t *column = rl_column(braid, feature), code = braid->codes[feature];
    uint32_t head = braid->state->head, held = braid->state->held;
    uint32_t unwrapped = rl_lesser(held, braid->plan->window - head);
    return count_of(code, column + head, unwrapped) + count_of(code, column, held - unwrapped);
}

static float category_share(const rl_braid *braid, uint32_t rows)
{
    return ((float)rows + UNSEEN_ROWS) / ((float)braid->state->held + 1.0f);
}

static bool has_settled(const rl_braid *braid, const rl_profile *profile)
{
    float rows = rl_min(SETTLED_SHARE * (float)rl_rows_so_far(braid), MOST_SETTLING_ROWS);
    return profile->stall > rl_max(rows, FLAT_ROWS);
}

/* Where new categories keep coming, as months' names do, one that goes on is no news. */
static float category_deviation(const rl_scorer *scorer, size_t feature)
{
    const rl_braid *braid = &scorer->braid;
    const rl_profile *profile = &scorer->profiles[feature];
    float value = rl_read_value(braid->call, feature, 0.0f);
    if (!rl_is_category(value) || profile->changes == 0.0f) {
        return RL_MISSING;
    }
    uint32_t rows = rows_with_code(braid, feature);
    if (value == profile->previous && profile->lag > 0.0f && !has_settled(braid, profile)) {
        scorer->steps[feature] = rows ? scorer->steps[feature] : 0u;
        return 0.0f;
    }
    float rarity = profile->mean / category_share(braid, rows);
    return RARITY_SPREADS * rl_ln(rl_max(rarity, 1.0f));
}

/* Until it changes, a flat sensor with the size of a date passes for one. */
static bool is_too_far_for_a_date(const rl_profile *profile, float distance)
{
    return profile->spread == 0.0f && profile->stall >= FLAT_ROWS && distance > LONGEST_DATE_STEP;
}

/* A value too large to learn is still strange. Only NaN is missing. */
static float number_deviation(const rl_scorer *scorer, size_t feature)
{
    const rl_code_frame *frame = &scorer->braid.frames[feature];
    const rl_profile *profile = &scorer->profiles[feature];
    float gap = rl_read_value(scorer->braid.call, feature, frame->origin) - profile->mean;
    if (!(rl_abs(gap) >= 0.0f) || profile->changes == 0.0f ||
        (rl_is_clock(frame) && !is_too_far_for_a_date(profile, rl_abs(gap)))) {
        return RL_MISSING;
    }
    if (profile->spread > 0.0f) {
        float youth = rl_max(RL_YOUNG_CHANGES / profile->changes, 1.0f);
        return squeezed(rl_flush(gap / (profile->spread * youth)));
    }
    float spread = rl_abs(frame->origin) * CONSTANT_SPREAD + LEAST_SPREAD;
    return squeezed(rl_flush(gap / spread));
}

uint8_t rl_step_for(const rl_scorer *scorer, size_t feature)
{
    const rl_braid *braid = &scorer->braid;
    bool counts = braid->codes[feature] != RL_MISSING_CODE && feature < RL_STEPS_IN_ALL &&
                  !rl_is_clock(&braid->frames[feature]);
    float share = counts ? 1.0f - rl_idleness(rl_activity(scorer, feature)) : 0.0f;
    return (uint8_t)((float)rl_even_step(braid) * share + 0.5f);
}

void rl_read_features(rl_scorer *scorer)
{
    const rl_braid *braid = &scorer->braid;
    rl_code_row(braid);
    float level_squares = 0.0f;
    for (size_t j = 0; j < braid->features; j++) {
        scorer->steps[j] = rl_step_for(scorer, j);
        scorer->deviations[j] = rl_is_nominal(&braid->frames[j]) ? category_deviation(scorer, j)
                                                                 : number_deviation(scorer, j);
        if (rl_has_deviation(scorer, j)) {
            scorer->present += 1.0f;
            scorer->activity = rl_max(rl_activity(scorer, j), scorer->activity);
        }
        level_squares += scorer->profiles[j].level_square;
    }
    scorer->timeliness = rl_timeliness(level_squares / (scorer->state->square + RL_TINY));
}

static void follow_category(const rl_scorer *scorer, size_t feature, float weight, bool is_normal)
{
    const rl_braid *braid = &scorer->braid;
    rl_profile *profile = &scorer->profiles[feature];
    float value = rl_read_value(braid->call, feature, 0.0f);
    if (!rl_is_category(value)) {
        return;
    }
    rl_note_category(&braid->frames[feature], value);
    uint32_t rows = rows_with_code(braid, feature);
    rl_blend(&profile->mean, category_share(braid, rows),
             weight / rl_max(scorer->state->rows, 1.0f));
    bool is_news = rows == 0 && (is_normal || !has_settled(braid, profile));
    profile->stall = is_news ? 0.0f : profile->stall + 1.0f;
    profile->lag = value == profile->previous ? profile->lag + 1.0f : 0.0f;
    if (profile->changes == 0.0f || value != profile->previous) {
        rl_count_in(&profile->changes, profile->changes < RL_YOUNG_CHANGES ? 1.0f : weight);
    }
    profile->previous = value;
}

/* Take the row's value for the origin, so that its digits are kept however far the last one was. */
static void move_to_value(const rl_scorer *scorer, size_t feature, bool is_mean)
{
    const rl_braid *braid = &scorer->braid;
    rl_profile *profile = &scorer->profiles[feature];
    float origin = rl_origin_at(rl_read_value(braid->call, feature, 0.0f));
    profile->previous = rl_read_value(braid->call, feature, origin);
    profile->mean =
        is_mean ? profile->previous : profile->mean + (braid->frames[feature].origin - origin);
    float gain = profile->spread > 0.0f ? 1.0f / (CODED_SPREADS * profile->spread) : 0.0f;
    rl_move_scale(braid, feature, origin, profile->previous, gain);
}

static void renew_frame(const rl_scorer *scorer, size_t feature)
{
    const rl_code_frame *frame = &scorer->braid.frames[feature];
    rl_profile *profile = &scorer->profiles[feature];
    float width = CODED_SPREADS * profile->spread, ratio = width * rl_frame_gain(frame);
    float origin = rl_clamp(frame->origin + profile->mean, RL_LARGEST_VALUE);
    float moved = origin - frame->origin;
    if (ratio > STALE_RATIO || ratio * STALE_RATIO < 1.0f ||
        rl_abs(moved) > STALE_SPREADS * profile->spread) {
        profile->mean -= moved;
        profile->previous = rl_read_value(scorer->braid.call, feature, origin);
        rl_move_scale(&scorer->braid, feature, origin, profile->mean, 1.0f / width);
    }
}

/* A flat sensor stays so through a glitch, and while it moves away or is far off: that is a shift.
 */
static bool stays_flat(const rl_code_frame *frame, rl_profile *profile, float gap, float step)
{
    if (profile->spread > 0.0f || profile->stall < FLAT_ROWS) {
        return false;
    }
    float size = rl_abs(gap), rows_away = profile->lag;
    profile->lag = size < LEAST_SPREAD ? 0.0f : rows_away + 1.0f;
    if (size < LEAST_SPREAD) {
        profile->stall /= rows_away > 0.0f ? GLITCH_COST * rows_away * rows_away : 1.0f;
        return profile->stall >= FLAT_ROWS;
    }
    return size > rl_abs(profile->previous - profile->mean) ||
           (size != 1.0f && size > rl_max(COARSE_STEP * rl_abs(frame->origin), rl_abs(step)));
}

static void start_again(const rl_scorer *scorer, size_t feature, float spread)
{
    rl_profile *profile = &scorer->profiles[feature];
    profile->changes = spread > 0.0f ? 2.0f : 1.0f;
    profile->spread = spread;
    profile->stall = profile->lag = 0.0f;
    move_to_value(scorer, feature, true);
}

/* Repeats are passed over, or a sensor that is flat or coarse would have no spread left. */
static void follow_number(const rl_scorer *scorer, size_t feature, float weight, bool is_normal)
{
    rl_code_frame *frame = &scorer->braid.frames[feature];
    rl_profile *profile = &scorer->profiles[feature];
    float offset = rl_read_value(scorer->braid.call, feature, frame->origin);
    float step = offset - profile->previous, gap = offset - profile->mean;
    if (!(rl_abs(frame->origin + offset) <= RL_LARGEST_VALUE)) {
        return;
    }
    if (profile->changes == 0.0f) {
        rl_start_clock(frame, frame->origin + offset);
        start_again(scorer, feature, 0.0f);
        return;
    }
    step = rl_abs(step) < LEAST_SPREAD ? 0.0f : step;
    profile->stall += 1.0f;
    if (profile->spread == 0.0f) {
        float spread = rl_max(rl_abs(gap), rl_abs(step));
        bool is_date = rl_is_clock(frame) && !is_too_far_for_a_date(profile, spread);
        if (!is_normal && !is_date && stays_flat(frame, profile, gap, step)) {
            profile->previous = offset;
        } else if (spread >= LEAST_SPREAD) {
            frame->history = is_date ? frame->history : 0u;
            start_again(scorer, feature, spread);
        }
        return;
    }
    rl_watch_for_clock(scorer, feature, step);
    if (step == 0.0f) {
        return;
    }
    profile->previous = offset;
    bool is_young = profile->changes < RL_YOUNG_CHANGES;
    if (is_young && rl_abs(step) * WILD_STEPS < profile->spread) {
        start_again(scorer, feature, rl_abs(step));
        return;
    }
    /* A value is believed as far out as the level has gone, which takes more than one. */
    float taught = rl_clamp(gap, profile->spread * unsqueezed_size(profile->level));
    float rate = rl_count_in(&profile->changes, is_young ? 1.0f : weight);
    profile->mean += rate * taught;
    profile->spread += rate * (SPREAD_PER_DISTANCE * rl_abs(taught) - profile->spread);
    profile->spread = rl_max(profile->spread, LEAST_SPREAD);
    if (is_young && taught == gap) {
        move_to_value(scorer, feature, false);
    } else {
        renew_frame(scorer, feature);
    }
}

/* An offset is in its feature's own unit, so rl_flush would lose those of a small one. */
static void drop_denormal(float *offset)
{
    *offset = rl_abs(*offset) < LEAST_NORMAL ? 0.0f : *offset;
}

void rl_follow_features(const rl_scorer *scorer, float weight, bool is_normal)
{
    rl_scorer_state *state = scorer->state;
    float rate = rl_count_in(&state->rows, weight), square = 0.0f;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        rl_profile *profile = &scorer->profiles[j];
        if (rl_has_deviation(scorer, j)) {
            float gap = scorer->deviations[j] - profile->usual_deviation;
            profile->level = rl_flush(rl_next_level(scorer, j));
            float widest = (LEVEL_DEVIATIONS + TIMELY_DEVIATIONS * scorer->timeliness) *
                           rl_root(profile->level_square + YOUNG_LEVEL * rate);
            float level_gap = rl_clamp(profile->level - profile->usual_deviation, widest);
            rl_blend(&profile->level_square, level_gap * level_gap, rate);
            rl_blend(&profile->usual_deviation, scorer->deviations[j], rate);
            square += gap * gap;
        }
        (rl_is_nominal(&scorer->braid.frames[j]) ? follow_category
                                                 : follow_number)(scorer, j, weight, is_normal);
        drop_denormal(&profile->mean);
        drop_denormal(&profile->previous);
        drop_denormal(&profile->lag);
    }
    rl_blend(&state->square, square, rate);
}
