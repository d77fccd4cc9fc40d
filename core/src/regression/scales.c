/* The scales of the features and of the target, which are fitted to a sample of the whole window.
 * A value that repeats counts once, so neither a flag's zeros nor an error code can take one over.
 */
#include "../braid/scale.h"
#include "parts.h"

#define SAMPLE 48u
#define LEAST_TRIMMED 4u

/* One scale is reviewed in so many rows, and all of them at the first milestones. */
#define REVIEW_ROWS 8u
#define YOUNG_ROWS 8u
#define LAST_MILESTONE 128u

/* One in so many values lies beyond each end of the usual ones. */
#define TAIL_PARTS 6u

/* Half of those values' range, in a feature's spreads. */
#define HALF_RANGE (1.0f / 1.4f)

/* Recoding upsets the experts, so a scale must be this far out of date. */
#define STALE_RATIO 1.8f
#define STALE_SHIFT 1.5f

/* In half ranges: a value that is far out, one that its code tells little of, and a step that
 * shows a scale to be absurd. */
#define FAR 8.0f
#define CLOSE 0x1p-6f
#define MINUTE 0x1p-30f
#define FEW_CODES 4u
#define SETTLED_ROWS 1024u

/* After a change by more than this, what was learned cannot be converted. */
#define WILD_RATIO 256.0f

#define ROWS_PER_LOST 256u

/* In the first rows, so many close steps in turn show that the target's unit is absurd. */
#define CLOSE_STEPS 3u
#define TRUSTING_ROWS 6u

/* What a review sees of a column. Values are in half ranges from its centre. */
typedef struct {
    uint16_t codes[SAMPLE];
    size_t count;
    uint16_t own, ends[2], row_ends[2]; /* Of the distinct values, and of the rows. */
    float value, earlier, step;         /* The lesson's, the last review's, and their difference. */
    float low, high, row_low, row_high;
    /* The new scale. */
    float centre, spread;
    bool is_on_value; /* The centre is to be the lesson's very value. */
} review;

static void add(review *of, uint16_t code)
{
    size_t k = of->count++;
    for (; k > 0 && of->codes[k - 1u] > code; k--) {
        of->codes[k] = of->codes[k - 1u];
    }
    of->codes[k] = code;
}

static void find_ends(const review *of, uint16_t *ends)
{
    size_t tail = (of->count + 2u) / TAIL_PARTS;
    ends[0] = of->codes[tail];
    ends[1] = of->codes[of->count - 1u - tail];
}

/* The lowest and the highest row are left out, since one may be absurd. */
static void take_sample(review *of, const rl_regressor *model, size_t column)
{
    const rl_braid *braid = &model->braid;
    uint32_t held = model->state->held, rows = rl_lesser(held, SAMPLE - 1u);
    of->count = 0;
    add(of, of->own);
    for (uint32_t i = 0; i < rows; i++) {
        size_t slot = rl_slot(braid, (i * held + model->state->rows % held) / rows % held);
        if (column == braid->features) {
            add(of, rl_label_in(braid, slot));
        } else if (rl_column(braid, column)[slot] != RL_MISSING_CODE) {
            add(of, (uint16_t)rl_level_of_code(rl_column(braid, column)[slot]));
        }
    }
    find_ends(of, of->row_ends);
    size_t trimmed = of->count >= LEAST_TRIMMED, end = of->count - trimmed;
    of->count = 0;
    for (size_t k = trimmed; k < end; k++) {
        if (!of->count || of->codes[k] != of->codes[of->count - 1u]) {
            of->codes[of->count++] = of->codes[k];
        }
    }
    find_ends(of, of->ends);
}

/* False if the scale may stay. */
static bool fit(review *of)
{
    /* Far values that differ are data, however few codes they have. */
    if (rl_min(rl_abs(of->value), rl_abs(of->earlier)) > FAR && of->step != 0.0f) {
        of->low = rl_min(of->low, of->row_low);
        of->high = rl_max(of->high, of->row_high);
    }
    of->centre = 0.5f * (of->low + of->high);
    of->spread = 0.5f * (of->high - of->low);
    of->is_on_value = of->spread < CLOSE && of->ends[0] <= of->own && of->own <= of->ends[1];
    if (of->is_on_value) {
        /* The codes cannot tell the values apart, but one value and the next can. */
        of->centre = of->value;
        of->spread = rl_abs(of->value) < CLOSE ? rl_abs(of->value) : 1.0f;
        return of->value != 0.0f;
    }
    return of->spread > 0.0f && (of->spread > STALE_RATIO || of->spread * STALE_RATIO < 1.0f ||
                                 rl_abs(of->centre) > STALE_SHIFT);
}

static float origin_near(float centre)
{
    return rl_origin_at(rl_clamp(centre, RL_LARGEST_VALUE));
}

static void convert_feature(const rl_regressor *model, size_t feature, float shift, float factor)
{
    bool is_wild = !(factor < WILD_RATIO && factor * WILD_RATIO > 1.0f);
    shift = is_wild ? 0.0f : rl_clamp(shift, RL_LARGEST_TERM);
    factor = is_wild ? 0.0f : factor;
    rl_fit fit;
    rl_linear_open(&fit, model);
    size_t input = 0;
    for (size_t j = 0; j < feature; j++) {
        input += !rl_is_nominal(&model->braid.frames[j]);
    }
    if (input < fit.inputs) {
        rl_fit_rescale(&fit, input, shift, factor);
    }
    rl_network_rescale(model, feature, shift, factor);
}

static float half_ranges(const rl_scale_view *scale, float offset)
{
    return rl_clamp((offset - scale->only_offset) * scale->gain / HALF_RANGE, RL_LARGEST_VALUE);
}

static void review_feature(const rl_regressor *model, size_t feature, float value)
{
    const rl_braid *braid = &model->braid;
    float *reviewed = (float *)model->tables[RL_REVIEWED] + feature;
    rl_scale_view old, new;
    rl_scale_open(&old, braid, feature);
    review of;
    of.own = (uint16_t)rl_level_of_code(braid->codes[feature]);
    take_sample(&of, model, feature);
    float offset = rl_read_value(braid->call, feature, old.origin);
    of.value = of.own == RL_MIDDLE_LEVEL ? 0.0f : half_ranges(&old, offset);
    of.earlier = half_ranges(&old, *reviewed - old.origin);
    of.step = rl_abs(value - *reviewed);
    *reviewed = value;
    of.low = half_ranges(&old, rl_offset_of(&old, of.ends[0]));
    of.high = half_ranges(&old, rl_offset_of(&old, of.ends[1]));
    of.row_low = half_ranges(&old, rl_offset_of(&old, of.row_ends[0]));
    of.row_high = half_ranges(&old, rl_offset_of(&old, of.row_ends[1]));
    float gain;
    if (of.step >= RL_LEAST_UNIT && of.step * old.gain < MINUTE && of.count <= FEW_CODES &&
        model->state->rows < SETTLED_ROWS) {
        of.is_on_value = true;
        gain = 1.0f / of.step;
    } else if (fit(&of)) {
        gain = old.gain / rl_max(of.spread, RL_LEAST_UNIT);
    } else {
        return;
    }
    float centre = of.is_on_value ? 0.0f : old.only_offset + of.centre * HALF_RANGE / old.gain;
    float origin = origin_near(of.is_on_value ? value : old.origin + centre);
    centre = of.is_on_value ? rl_read_value(braid->call, feature, origin)
                            : centre + (old.origin - origin);
    rl_move_scale(braid, feature, origin, centre, rl_max(gain, RL_LEAST_GAIN));
    rl_scale_open(&new, braid, feature);
    float shift = (new.origin - old.origin) + (new.only_offset - old.only_offset);
    convert_feature(model, feature, shift * old.gain, new.gain / old.gain);
}

static bool is_due(const rl_regressor *model, size_t column)
{
    uint32_t rows = model->state->rows, beat = model->braid.call->screen->rows;
    if (rows <= YOUNG_ROWS || (rows <= LAST_MILESTONE && !(rows & (rows - 1u)))) {
        return rows + 1u >= LEAST_TRIMMED;
    }
    return beat % REVIEW_ROWS == 0 && beat / REVIEW_ROWS % (model->braid.features + 1u) == column;
}

static void follow_number(const rl_regressor *model, size_t feature, float value)
{
    const rl_braid *braid = &model->braid;
    rl_code_frame *frame = &braid->frames[feature];
    frame->history = RL_HAS_STRAYED; /* So that no value is too far to have a code. */
    if (frame->gain) {
        review_feature(model, feature, value);
    } else {
        rl_scale_start(braid, feature);
        if (frame->gain) {
            convert_feature(model, feature, 0.0f, 0.0f);
        }
    }
    braid->codes[feature] = rl_code_feature(braid, feature);
}

void rl_follow_scales(rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    for (size_t j = 0; j < braid->features; j++) {
        if (!rl_is_nominal(&braid->frames[j]) && (!braid->frames[j].gain || is_due(model, j))) {
            float value = rl_read_value(braid->call, j, 0.0f);
            if (rl_abs(value) <= RL_LARGEST_VALUE) {
                follow_number(model, j, value);
            }
        }
    }
}

void rl_follow_categories(const rl_braid *braid)
{
    for (size_t j = 0; j < braid->features; j++) {
        float value =
            rl_is_nominal(&braid->frames[j]) ? rl_read_value(braid->call, j, 0.0f) : -1.0f;
        if (rl_is_category(value)) {
            rl_note_category(&braid->frames[j], value);
        }
    }
}

static float in_units(const rl_regressor_state *state, float offset)
{
    return state->unit > 0.0f
               ? rl_flush(rl_clamp((offset - state->centre) / state->unit, RL_FARTHEST_TARGET))
               : 0.0f;
}

float rl_in_units(const rl_regressor_state *state, const rl_row *value)
{
    return in_units(state, rl_row_offset(value, 0, state->origin));
}

float rl_target_step(const rl_regressor_state *state, const rl_row *value)
{
    return rl_abs(rl_row_offset(value, 0, state->previous) - state->previous_rest);
}

static void centre_on(rl_regressor_state *state, const rl_row *value)
{
    state->origin = origin_near(rl_row_offset(value, 0, 0.0f));
    state->centre = rl_row_offset(value, 0, state->origin);
}

void rl_convert(float *values, size_t count, float factor)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = rl_flush(rl_clamp(values[i] * factor, RL_FARTHEST_TARGET));
    }
}

static void convert_target(rl_regressor *model, float shift, float factor)
{
    const rl_braid *braid = &model->braid;
    rl_regressor_state *state = model->state;
    for (uint32_t age = 0; age < state->held; age++) {
        size_t slot = rl_slot(braid, age);
        uint16_t code = rl_target_code((rl_target_in(braid, slot) - shift) * factor);
        rl_column(braid, braid->features)[slot] = (uint8_t)code;
        rl_column(braid, braid->features + 1u)[slot] = (uint8_t)(code >> 8);
    }
    rl_fit fit;
    rl_linear_open(&fit, model);
    rl_fit_rescale(&fit, fit.inputs, shift, factor);
    rl_convert(model->tables[RL_EFFECTS], state->plan.effects, factor);
    rl_network_rescale(model, braid->features, shift, factor);
    state->history.last_target -= shift;
    rl_convert((float *)&state->history, sizeof(rl_history) / sizeof(float), factor);
    for (rl_strand_kind kind = 0; kind < RL_STRANDS; kind++) {
        rl_convert((float *)&state->strands[kind].errors, sizeof(rl_errors) / sizeof(float),
                   factor);
    }
}

/* Whether a finer unit would put a part of the stream out of reach. */
static bool would_lose_rows(const rl_regressor *model, float shift, float factor)
{
    const rl_braid *braid = &model->braid;
    uint32_t held = model->state->held, lost = 0;
    for (uint32_t age = 0; factor > 1.0f && age < held; age++) {
        float target = rl_target_in(braid, rl_slot(braid, age));
        lost +=
            rl_abs(target) < RL_NETWORK_REACH && rl_abs(target - shift) * factor > RL_NETWORK_REACH;
    }
    return lost > held / ROWS_PER_LOST + 2u;
}

static void review_target(rl_regressor *model, const rl_row *value, float earlier, float step)
{
    rl_regressor_state *state = model->state;
    review of;
    of.value = rl_clamp((rl_row_offset(value, 0, state->origin) - state->centre) / state->unit,
                        RL_FARTHEST_TARGET);
    of.value = rl_abs(of.value) < RL_LEAST_UNIT ? 0.0f : of.value;
    of.earlier = earlier;
    of.step = step;
    of.own = rl_target_code(of.value);
    take_sample(&of, model, model->braid.features);
    of.low = rl_target_of(of.ends[0]);
    of.high = rl_target_of(of.ends[1]);
    of.row_low = rl_target_of(of.row_ends[0]);
    of.row_high = rl_target_of(of.row_ends[1]);
    if (!fit(&of)) {
        return;
    }
    float unit = rl_min(rl_max(state->unit * of.spread, RL_LEAST_UNIT), RL_LARGEST_VALUE);
    float centre = rl_clamp(state->centre + of.centre * state->unit, 2.0f * RL_LARGEST_VALUE);
    float origin = origin_near(state->origin + centre), factor = state->unit / unit;
    if (would_lose_rows(model, of.centre, factor)) {
        return;
    }
    state->centre = rl_clamp(centre + (state->origin - origin), 2.0f * RL_LARGEST_VALUE);
    state->origin = origin;
    state->unit = unit;
    if (of.is_on_value) {
        centre_on(state, value);
    }
    if (factor * rl_max(rl_abs(of.centre), 1.0f) > WILD_RATIO) {
        rl_start_afresh(model);
    } else {
        convert_target(model, of.centre, factor);
    }
}

/* Whether the unit came from an absurd target, as steps show that are far smaller. */
static bool has_absurd_unit(rl_regressor_state *state, float step)
{
    if (state->odd_targets < 2u && step > 0.0f && step < state->unit * MINUTE) {
        return true;
    }
    if (state->rows >= TRUSTING_ROWS) {
        return false;
    }
    if (step > 0.0f) {
        state->close_steps = step < state->unit * CLOSE ? (uint16_t)(state->close_steps + 1u) : 0u;
    }
    return state->close_steps >= CLOSE_STEPS ||
           (state->rows == 2u && state->odd_targets && step == 0.0f);
}

float rl_follow_target(rl_regressor *model, const rl_row *value)
{
    rl_regressor_state *state = model->state;
    float earlier = in_units(state, state->previous - state->origin);
    float step = rl_target_step(state, value);
    state->previous = origin_near(rl_row_offset(value, 0, 0.0f));
    state->previous_rest = rl_row_offset(value, 0, state->previous);
    if (has_absurd_unit(state, step)) {
        rl_start_afresh(model);
    } else if (state->odd_targets == 2u && is_due(model, model->braid.features)) {
        review_target(model, value, earlier, step);
    }
    if (!state->held) {
        centre_on(state, value);
    }
    float size = rl_abs(rl_row_offset(value, 0, state->origin) - state->centre);
    if (state->odd_targets < 2u && size >= RL_LEAST_UNIT && !state->odd_targets++) {
        state->unit = size;
    }
    return rl_in_units(state, value);
}
