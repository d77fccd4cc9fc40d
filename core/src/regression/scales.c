/* The scales of the features and of the target, which are fitted to a sample of the whole window.
 * A value that repeats counts once, so neither a flag's zeros nor an error code can take one over.
 */
#include "../braid/scale.h"
#include "parts.h"

#define SAMPLE 48u

/* One scale is reviewed in so many rows, and all of them at the first milestones. */
#define REVIEW_ROWS 8u
#define YOUNG_ROWS 8u
#define LAST_MILESTONE 128u

/* One in so many distinct values lies beyond each end of a spread. */
#define TAIL_PARTS 6u

/* Recoding upsets the experts, so a scale must be this far out of date. */
#define STALE_RATIO 1.6f
#define STALE_SPREADS 1.0f

/* After a change by more than this, what was learned cannot be converted. */
#define WILD_RATIO 256.0f

/* Where most values lie, in codes. With `gap_end`, the ends are alike and that is the next code. */
typedef struct {
    uint16_t codes[SAMPLE];
    size_t count;
} sample;

static void add(sample *of, uint16_t code)
{
    size_t k = of->count++;
    for (; k > 0 && of->codes[k - 1u] > code; k--) {
        of->codes[k] = of->codes[k - 1u];
    }
    of->codes[k] = code;
}

/* The lowest and highest row are left out, since one may be absurd. */
static void take_sample(sample *of, const rl_regressor *model, size_t column, uint16_t own)
{
    const rl_braid *braid = &model->braid;
    uint32_t held = model->state->held, rows = rl_lesser(held, SAMPLE - 1u);
    of->count = 0;
    add(of, own);
    for (uint32_t i = 0; i < rows; i++) {
        size_t slot = rl_slot(braid, (i * held + model->state->rows % held) / rows % held);
        if (column == braid->features) {
            add(of, rl_label_in(braid, slot));
        } else if (rl_column(braid, column)[slot] != RL_MISSING_CODE) {
            add(of, (uint16_t)rl_level_of_code(rl_column(braid, column)[slot]));
        }
    }
    size_t trimmed = of->count > 3u, end = of->count - trimmed;
    of->count = 0;
    for (size_t k = trimmed; k < end; k++) {
        if (!of->count || of->codes[k] != of->codes[of->count - 1u]) {
            of->codes[of->count++] = of->codes[k];
        }
    }
}

/* A scale's change. The lesson's value is `own`, and all are in the old scale's spreads. */
typedef struct {
    float centre, spread;
    bool is_on_value; /* The centre is to be the lesson's very value. */
} change;

/* False if the scale may stay. */
static bool fit(change *to, float low, float high, float own, bool is_among)
{
    to->centre = 0.5f * (low + high);
    to->spread = 0.5f * (high - low);
    to->is_on_value = is_among && to->spread * WILD_RATIO < 4.0f;
    if (to->is_on_value) {
        /* The codes cannot tell the values apart, but one value and the next can. */
        bool is_close = rl_abs(own) * WILD_RATIO < 4.0f;
        to->centre = own;
        to->spread = is_close ? rl_abs(own) : 1.0f;
        return own != 0.0f;
    }
    return to->spread > 0.0f && (to->spread > STALE_RATIO || to->spread * STALE_RATIO < 1.0f ||
                                 rl_abs(to->centre) > STALE_SPREADS);
}

static void ends_of(const sample *of, uint16_t *low, uint16_t *high)
{
    size_t tail = (of->count + 2u) / TAIL_PARTS;
    *low = of->codes[tail];
    *high = of->codes[of->count - 1u - tail];
}

/* Split a centre into a float, and what that lacks. */
static float origin_near(float centre)
{
    return rl_abs(centre) < 1.0f / RL_LARGEST_VALUE ? 0.0f : rl_clamp(centre, RL_LARGEST_VALUE);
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

static void review_feature(const rl_regressor *model, size_t feature)
{
    const rl_braid *braid = &model->braid;
    rl_scale_view old, new;
    rl_scale_open(&old, braid, feature);
    sample of;
    uint16_t own = (uint16_t)rl_level_of_code(braid->codes[feature]), low, high;
    take_sample(&of, model, feature, own);
    ends_of(&of, &low, &high);
    float offset = rl_read_value(braid->call, feature, old.origin) - old.only_offset;
    float gain = old.gain * 1.4f;
    change to;
    if (!fit(&to, (rl_offset_of(&old, low) - old.only_offset) * gain,
             (rl_offset_of(&old, high) - old.only_offset) * gain,
             own == RL_MIDDLE_LEVEL ? 0.0f : offset * gain, low <= own && own <= high)) {
        return;
    }
    float centre = old.only_offset + to.centre / gain;
    float origin = origin_near(to.is_on_value ? rl_read_value(braid->call, feature, 0.0f)
                                              : old.origin + centre);
    centre = to.is_on_value ? rl_read_value(braid->call, feature, origin)
                            : centre + (old.origin - origin);
    rl_move_scale(braid, feature, origin, centre, old.gain / rl_max(to.spread, RL_LEAST_UNIT));
    rl_scale_open(&new, braid, feature);
    float shift = (new.origin - old.origin) + (new.only_offset - old.only_offset);
    convert_feature(model, feature, shift * old.gain, new.gain / old.gain);
}

static bool is_due(const rl_regressor *model, size_t column)
{
    uint32_t rows = model->state->rows, beat = model->braid.call->screen->rows;
    if (rows <= YOUNG_ROWS || (rows <= LAST_MILESTONE && !(rows & (rows - 1u)))) {
        return true;
    }
    return beat % REVIEW_ROWS == 0 && beat / REVIEW_ROWS % (model->braid.features + 1u) == column;
}

void rl_follow_scales(rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    for (size_t j = 0; j < braid->features; j++) {
        rl_code_frame *frame = &braid->frames[j];
        if (rl_is_nominal(frame)) {
            float value = rl_read_value(braid->call, j, 0.0f);
            if (rl_is_category(value)) {
                frame->origin = rl_max(frame->origin, (float)(uint16_t)value);
            }
        } else if ((!frame->gain || is_due(model, j)) &&
                   rl_abs(rl_read_value(braid->call, j, 0.0f)) <= RL_LARGEST_VALUE) {
            frame->history = RL_HAS_STRAYED;
            if (frame->gain) {
                review_feature(model, j);
            } else {
                rl_scale_start(braid, j);
                if (frame->gain) {
                    convert_feature(model, j, 0.0f, 0.0f);
                }
            }
            braid->codes[j] = rl_code_feature(braid, j);
        }
    }
}

static float offset_of(const rl_row *value, float origin)
{
    float offset;
    value->subtract(value->values, 0, 1, &origin, &offset);
    return offset;
}

float rl_in_units(const rl_regressor_state *state, const rl_row *value)
{
    float gap = offset_of(value, state->origin) - state->centre;
    return state->unit > 0.0f ? rl_flush(rl_clamp(gap / state->unit, RL_FARTHEST_TARGET)) : 0.0f;
}

static void centre_on(rl_regressor_state *state, const rl_row *value)
{
    state->origin = origin_near(offset_of(value, 0.0f));
    state->centre = offset_of(value, state->origin);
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
    rl_mixer_open(&fit, model);
    for (size_t k = 0; k <= fit.inputs; k++) {
        rl_fit_rescale(&fit, k, 0.0f, factor);
    }
}

static void review_target(rl_regressor *model, const rl_row *value)
{
    rl_regressor_state *state = model->state;
    float target = rl_in_units(state, value);
    sample of;
    uint16_t own = rl_target_code(target), low, high;
    take_sample(&of, model, model->braid.features, own);
    ends_of(&of, &low, &high);
    change to;
    if (!fit(&to, rl_target_of(low), rl_target_of(high), target, low <= own && own <= high)) {
        return;
    }
    float unit = rl_min(rl_max(state->unit * to.spread, RL_LEAST_UNIT), RL_LARGEST_VALUE);
    float centre = rl_clamp(state->centre + to.centre * state->unit, 2.0f * RL_LARGEST_VALUE);
    float origin = origin_near(state->origin + centre), factor = state->unit / unit;
    state->centre = centre + (state->origin - origin);
    state->origin = origin;
    state->unit = unit;
    if (to.is_on_value) {
        centre_on(state, value);
    }
    if (factor * rl_max(rl_abs(to.centre), 1.0f) > WILD_RATIO ||
        (to.is_on_value && state->rows == 2u)) {
        rl_start_afresh(model);
        centre_on(state, value);
    } else {
        convert_target(model, to.centre, factor);
    }
}

float rl_follow_target(rl_regressor *model, const rl_row *value)
{
    rl_regressor_state *state = model->state;
    if (!state->held) {
        centre_on(state, value);
    }
    float size = rl_abs(offset_of(value, state->origin) - state->centre);
    if (state->odd_targets < 2u) {
        /* Until a second target has left the centre, the first may have been absurd. */
        if (size >= RL_LEAST_UNIT && state->odd_targets && size * WILD_RATIO < state->unit) {
            rl_start_afresh(model);
            centre_on(state, value);
        } else if (size >= RL_LEAST_UNIT && !state->odd_targets++) {
            state->unit = size;
        }
    } else if (is_due(model, model->braid.features)) {
        review_target(model, value);
    }
    return rl_in_units(state, value);
}
