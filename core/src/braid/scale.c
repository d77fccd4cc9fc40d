#include "scale.h"

#include "memo.h"

/* A value this many spreads away counts as missing, until one has been learned. */
#define STRAY 1024.0f

/* What a constant feature's other values count as. */
#define UNKNOWN_SQUEEZE 0.5f

#define ROUNDING_SPREADS 0.01f

/* Nearer to the origin than this, the logarithm gives way to a straight line. */
#define KNEE_SPREADS 0.5f

#define MOST_OCTAVES 100.0f
#define OCTAVE 0x1p23f

#define VALUES_AT_ONCE 16u

/* The bits of a float are its logarithm, linear within each octave. */
float rl_squeeze(float distance, float gain)
{
    float halves = rl_min(0.5f * distance * gain, 0x1p100f);
    float octaves = (float)(int32_t)(rl_bits(1.0f + halves) - rl_bits(1.0f));
    return octaves / (octaves + OCTAVE);
}

static float unsqueeze(float share, float gain)
{
    float octaves = rl_min(share / (1.0f - share), MOST_OCTAVES);
    float halves = rl_from_bits(rl_bits(1.0f) + (uint32_t)(int32_t)(octaves * OCTAVE)) - 1.0f;
    return rl_min(2.0f * halves / gain, RL_LARGEST_VALUE);
}

/* Timestamps need more digits than a float has, so a lone anchor is stored as 256ths of its
 * origin's last digit. */
static float rest_unit(float origin)
{
    uint32_t exponent = rl_greater(rl_bits(origin) & 0x7F800000u, rl_bits(0x1p-90f));
    return rl_from_bits(exponent - ((uint32_t)31 << 23));
}

static int8_t *rest_of(const rl_braid *braid, size_t feature)
{
    return (int8_t *)(braid->frames + rl_pad_to_lanes((uint32_t)braid->features)) + feature;
}

static int8_t rest_for(const rl_scale_view *scale)
{
    float units = rl_clamp(scale->offsets[0] / rest_unit(scale->origin), 127.0f);
    return (int8_t)((int)(units + 128.5f) - 128);
}

static void point_at_tables(rl_scale_view *scale, const rl_braid *braid, size_t feature)
{
    size_t first = feature * braid->plan->quantiles;
    scale->offsets = (float *)braid->tables[RL_QUANTILE_TABLE] + first;
    scale->levels = (uint8_t *)braid->tables[RL_LEVEL_TABLE] + first;
}

void rl_scale_open(rl_scale_view *scale, const rl_braid *braid, size_t feature)
{
    const rl_code_frame *frame = &braid->frames[feature];
    scale->origin = frame->origin;
    scale->gain = rl_frame_gain(frame);
    scale->anchors = frame->anchors;
    if (frame->anchors > 1u) {
        point_at_tables(scale, braid, feature);
    } else {
        scale->only_offset = (float)*rest_of(braid, feature) * rest_unit(frame->origin);
        scale->only_level = RL_MIDDLE_LEVEL;
        scale->offsets = &scale->only_offset;
        scale->levels = &scale->only_level;
    }
}

void rl_scale_round(rl_scale_view *scale)
{
    if (scale->gain > 0.0f) {
        float gain = rl_max(rl_min(scale->gain, RL_MOST_GAIN), RL_LEAST_GAIN);
        scale->gain = rl_from_bits(rl_bits(gain) & 0xFFFF0000u);
    }
    if (scale->anchors == 1u) {
        scale->levels[0] = RL_MIDDLE_LEVEL;
        scale->offsets[0] = (float)rest_for(scale) * rest_unit(scale->origin);
    }
}

void rl_scale_save(const rl_scale_view *scale, const rl_braid *braid, size_t feature)
{
    rl_code_frame *frame = &braid->frames[feature];
    frame->origin = scale->origin;
    frame->gain = (uint16_t)(rl_bits(scale->gain) >> 16);
    frame->anchors = (uint8_t)scale->anchors;
    *rest_of(braid, feature) = rest_for(scale);
    rl_scale_view stored;
    point_at_tables(&stored, braid, feature);
    for (size_t k = 0; scale->anchors > 1u && k < scale->anchors; k++) {
        stored.offsets[k] = scale->offsets[k];
        stored.levels[k] = scale->levels[k];
    }
}

/* Between anchors, levels go by the logarithm of the offset. No two have the origin between them.
 */
static int32_t octaves_of(float offset, float knee)
{
    return (int32_t)rl_bits(rl_abs(offset) + knee);
}

static uint32_t level_between(const rl_scale_view *scale, size_t below, float offset)
{
    float knee = KNEE_SPREADS / scale->gain;
    int32_t low = octaves_of(scale->offsets[below], knee);
    float part = (float)(octaves_of(offset, knee) - low) /
                 ((float)(octaves_of(scale->offsets[below + 1u], knee) - low) + 0.5f);
    int32_t level = scale->levels[below], count = scale->levels[below + 1u] - level - 1;
    return (uint32_t)(level + 1 + (int32_t)rl_min(rl_abs(part) * (float)count, (float)(count - 1)));
}

static float offset_between(const rl_scale_view *scale, size_t below, uint32_t level)
{
    const float *ends = scale->offsets + below;
    uint32_t first = scale->levels[below];
    float part = ((float)(level - first) - 0.5f) / (float)(scale->levels[below + 1u] - first - 1u);
    float knee = KNEE_SPREADS / scale->gain;
    int32_t low = octaves_of(ends[0], knee);
    int32_t octaves = low + (int32_t)(part * (float)(octaves_of(ends[1], knee) - low));
    float size = rl_from_bits((uint32_t)octaves) - knee;
    return rl_min(rl_max(ends[0] + ends[1] < 0.0f ? -size : size, ends[0]), ends[1]);
}

/* The levels beyond an outermost anchor. Without a branch, which no processor could predict. */
static float levels_beyond(uint32_t level, uint32_t up)
{
    return (float)(int32_t)(level + up * (RL_LEVELS - 1u - 2u * level));
}

RL_INLINE uint32_t level_of(const rl_scale_view *scale, float offset, float *spreads)
{
    const float *nearest = scale->offsets;
    for (size_t left = scale->anchors, half; left > 1u; left -= half) {
        half = left / 2u;
        nearest += half * (offset + offset > nearest[half - 1u] + nearest[half]);
    }
    size_t anchor = (size_t)(nearest - scale->offsets);
    float gap = offset - *nearest, distance = rl_abs(gap);
    uint32_t level = scale->levels[anchor], up = gap > 0.0f;
    *spreads = distance * scale->gain;
    /* Anchors are stored rounded. */
    if (*spreads < ROUNDING_SPREADS &&
        distance <= 0.5f * rest_unit(scale->origin) + rl_abs(offset) * 0x1p-22f) {
        *spreads = 0.0f;
        return level;
    }
    if (anchor + up - 1u < scale->anchors - 1u) {
        return level_between(scale, (size_t)(anchor + up - 1u), offset);
    }
    float share = scale->gain > 0.0f ? rl_squeeze(distance, scale->gain) : UNKNOWN_SQUEEZE;
    uint32_t steps = 1u + (uint32_t)(int32_t)(share * levels_beyond(level, up));
    return level + (2u * up - 1u) * steps;
}

uint32_t rl_level_of(const rl_scale_view *scale, float offset, float *spreads)
{
    return level_of(scale, offset, spreads);
}

float rl_offset_of(const rl_scale_view *scale, uint32_t level)
{
    size_t anchor = 0;
    while (anchor + 1u < scale->anchors && scale->levels[anchor + 1u] <= level) {
        anchor++;
    }
    uint32_t own = scale->levels[anchor];
    bool up = level > own;
    if (level == own) {
        return scale->offsets[anchor];
    }
    if (up && anchor + 1u < scale->anchors) {
        return offset_between(scale, anchor, level);
    }
    float steps = (float)(up ? level - own : own - level) - 0.5f;
    float distance = unsqueeze(steps / levels_beyond(own, up), scale->gain);
    return scale->offsets[anchor] + (up ? distance : -distance);
}

void rl_scale_start(const rl_braid *braid, size_t feature)
{
    rl_scale_view scale;
    rl_scale_open(&scale, braid, feature);
    if (!scale.anchors) {
        scale.origin = rl_origin_at(rl_read_value(braid->call, feature, 0.0f));
        scale.only_offset = rl_read_value(braid->call, feature, scale.origin);
        scale.anchors = 1;
    } else if (braid->codes[feature] != rl_code_of_level(RL_MIDDLE_LEVEL)) {
        scale.gain =
            1.0f / (rl_abs(rl_read_value(braid->call, feature, scale.origin) - scale.only_offset) +
                    RL_LEAST_GAIN);
    } else {
        return;
    }
    rl_scale_round(&scale);
    rl_scale_save(&scale, braid, feature);
}

static float origin_of(const rl_code_frame *frame)
{
    return rl_is_nominal(frame) ? 0.0f : frame->origin;
}

static uint8_t code_of(const rl_braid *braid, size_t feature, float offset)
{
    const rl_code_frame *frame = &braid->frames[feature];
    if (rl_is_nominal(frame)) {
        return rl_is_category(offset)
                   ? (uint8_t)(RL_FIRST_CATEGORY + (uint16_t)offset * RL_CATEGORY_STRIDE)
                   : RL_MISSING_CODE;
    }
    /* True for NaN too. */
    if (!frame->anchors || !(rl_abs(frame->origin + offset) <= RL_LARGEST_VALUE)) {
        return RL_MISSING_CODE;
    }
    rl_scale_view scale;
    rl_scale_open(&scale, braid, feature);
    float spreads;
    uint32_t level =
        RL_WIDTH > 1u ? level_of(&scale, offset, &spreads) : rl_level_of(&scale, offset, &spreads);
    return spreads > STRAY && !(frame->history & RL_HAS_STRAYED) ? RL_MISSING_CODE
                                                                 : rl_code_of_level(level);
}

uint8_t rl_code_feature(const rl_braid *braid, size_t feature)
{
    float origin = origin_of(&braid->frames[feature]);
    return code_of(braid, feature, rl_read_value(braid->call, feature, origin));
}

bool rl_code_row(const rl_braid *braid)
{
    bool has_news = false;
    if (rl_recall_codes(braid, &has_news)) {
        return has_news;
    }
    const rl_row *row = braid->call->given;
    float origins[VALUES_AT_ONCE], offsets[VALUES_AT_ONCE];
    for (size_t first = 0; first < braid->features; first += VALUES_AT_ONCE) {
        size_t count = (size_t)rl_lesser((uint32_t)(braid->features - first), VALUES_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            origins[i] = origin_of(&braid->frames[first + i]);
        }
        row->subtract(row->values, first, count, origins, offsets);
        for (size_t i = 0; i < count; i++) {
            const rl_code_frame *frame = &braid->frames[first + i];
            uint8_t code = code_of(braid, first + i, offsets[i]);
            has_news |= rl_is_nominal(frame) ? offsets[i] > frame->origin
                        : frame->gain        ? code == RL_MISSING_CODE
                                             : code != rl_code_of_level(RL_MIDDLE_LEVEL);
            braid->codes[first + i] = code;
        }
    }
    rl_note_codes(braid, has_news);
    return has_news;
}

bool rl_hide_clocks(const rl_braid *braid)
{
    bool any = false;
    for (size_t j = 0; j < braid->features; j++) {
        if (rl_is_clock(&braid->frames[j])) {
            braid->codes[j] = RL_MISSING_CODE;
            any = true;
        }
    }
    return any;
}
