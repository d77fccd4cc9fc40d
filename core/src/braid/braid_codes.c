#include "braid_codes.h"

#include "../numeric/vector.h"
#include "braid.h"

/* A larger value is absurd, and always missing. */
#define LARGEST_VALUE 0x1p110f
#define LEAST_GAIN 0x1p-112f
#define MOST_GAIN 0x1p112f

/* Distances from the centre, in spreads. */
#define STILL 0.125f  /* Nearer values move nothing, so a constant run keeps the spread. */
#define SQUEEZE 2.0f  /* Takes half of the codes. */
#define CLIPPED 4.0f  /* A value counts for no more in the centre and spread... */
#define FAR 16.0f     /* ...and a run beyond this is a lasting shift. */
#define STRAY 1024.0f /* Counts as missing. Strays that are common widen the frame to them. */
#define LASTING_RUN 8u

/* In a new frame, a gap between values this much below the spread shows it was an outlier's. */
#define NARROW_GAP 0.0625f

/* From this stage on, a frame follows only one row in four. */
#define SETTLED_STAGE 12u
#define SETTLED_ROWS 4u

#define VALUES_AT_ONCE 16u

/* From AVERAGING on, a stage follows at half the rate of the one before, for twice as long. */
enum {
    EMPTY,
    CONSTANT,
    PROBING,
    AVERAGING = PROBING + 2,
    LAST_STAGE = RL_NOMINAL_STAGE - 1u
};

#define FIRST_RATE_OCTAVES 3

/* The parts of a frame's word. */
#define STAGE_BITS 0x0000000Fu
#define RUN_BITS 0x00000070u
#define RUN_STEP 0x00000010u
#define GAIN_BITS 0x7FFFFF00u

/* Timestamps need more digits than a float has, so the centre has a rest in 256ths of its last. */
static int8_t *rests(const rl_screen *screen)
{
    return (int8_t *)(rl_code_frames(screen) + rl_pad_to_lanes(screen->features));
}

static float rest_unit(float centre)
{
    return rl_from_bits(rl_bits(rl_max(rl_abs(centre), 0x1p-90f)) & 0x7F800000u) * 0x1p-31f;
}

static uint32_t stage_of(const rl_code_frame *frame)
{
    return frame->word & STAGE_BITS;
}

static float gain_of(const rl_code_frame *frame)
{
    return rl_from_bits(frame->word & GAIN_BITS);
}

static void set_gain(rl_code_frame *frame, float gain)
{
    uint32_t rounded = rl_bits(rl_max(rl_min(gain, MOST_GAIN), LEAST_GAIN)) + 0x80u;
    frame->word = (frame->word & ~GAIN_BITS) | (rounded & GAIN_BITS);
}

/* One value of a row, as its frame sees it. */
typedef struct {
    rl_code_frame *frame;
    int8_t *rest;
    float offset; /* From the centre, without its rest. */
} reading;

static bool is_sane(const reading *value)
{
    return rl_abs(value->frame->centre + value->offset) <= LARGEST_VALUE;
}

static float gap_of(const reading *value)
{
    return value->offset - (float)*value->rest * rest_unit(value->frame->centre);
}

static bool is_category(float value)
{
    return value >= 0.0f && value < (float)RILLET_CATEGORY_CODES;
}

static bool is_at_centre(const reading *value)
{
    return rl_abs(gap_of(value)) <= 0.5f * rest_unit(value->frame->centre);
}

static uint8_t code_of(const reading *value)
{
    const rl_code_frame *frame = value->frame;
    if (rl_is_nominal(frame)) {
        return is_category(value->offset)
                   ? (uint8_t)(RL_FIRST_CATEGORY + (uint16_t)value->offset * RL_CATEGORY_STRIDE)
                   : RL_MISSING_CODE;
    }
    float spreads = gap_of(value) * gain_of(frame);
    if (stage_of(frame) < PROBING) {
        if (!is_sane(value) || stage_of(frame) == EMPTY) {
            return RL_MISSING_CODE;
        }
        spreads = is_at_centre(value) ? 0.0f : gap_of(value) > 0.0f ? CLIPPED : -CLIPPED;
    }
    float distance = rl_abs(spreads);
    /* True for NaN too. */
    if (!(distance <= STRAY)) {
        return RL_MISSING_CODE;
    }
    int steps = 1 + (int)(127.0f * distance / (distance + SQUEEZE));
    return (uint8_t)((int)RL_MISSING_CODE + (spreads < 0.0f ? -steps : steps));
}

/* Put the centre at `offset` from its float part. */
static void move_centre(const reading *value, float offset)
{
    float old = value->frame->centre, centre = old + offset;
    centre = rl_abs(centre) < 1.0f / LARGEST_VALUE ? 0.0f : centre;
    float units = (offset - (centre - old)) / rest_unit(centre);
    value->frame->centre = centre;
    *value->rest = (int8_t)((int)(rl_clamp(units, 127.0f) + 128.5f) - 128);
}

/* From an old centre that is far away, the offset has lost digits. So read the value anew. */
static void centre_on(reading *value, const rl_row *row, size_t feature)
{
    float *centre = &value->frame->centre;
    *centre = 0.0f;
    row->subtract(row->values, feature, 1, centre, &value->offset);
    *centre = value->offset + 0.0f;
    row->subtract(row->values, feature, 1, centre, &value->offset);
    move_centre(value, value->offset);
}

/* A new frame takes its first spread from the gaps between values, which one outlier
 * cannot all widen. Returns whether the centre should move to this value. */
static bool probe(const reading *value)
{
    rl_code_frame *frame = value->frame;
    uint32_t stage = stage_of(frame);
    float gap = rl_abs(gap_of(value)), spreads = gap * gain_of(frame);
    if (stage == CONSTANT && is_at_centre(value)) {
        return false;
    }
    if (stage != EMPTY && !is_at_centre(value) && (stage == CONSTANT || spreads < NARROW_GAP)) {
        set_gain(frame, 1.0f / gap);
    }
    frame->word++;
    return stage < PROBING || spreads < FAR;
}

static int32_t octaves_of(uint32_t stage)
{
    return FIRST_RATE_OCTAVES + (int32_t)stage - AVERAGING;
}

static void average(const reading *value)
{
    rl_code_frame *frame = value->frame;
    uint32_t stage = stage_of(frame);
    float gap = gap_of(value), gain = gain_of(frame), distance = rl_abs(gap * gain);
    if (distance > FAR && (frame->word & RUN_BITS) == (LASTING_RUN - 1u) * RUN_STEP) {
        rl_forget_frame(frame);
        return;
    }
    if (distance > FAR || frame->word & RUN_BITS) {
        frame->word = distance > FAR ? frame->word + RUN_STEP : frame->word - RUN_STEP;
    }
    if (distance < STILL) {
        return;
    }
    float rate = rl_power_of_two(-octaves_of(stage));
    if (stage >= SETTLED_STAGE) {
        rate *= (float)SETTLED_ROWS;
    }
    if (distance > CLIPPED) {
        gap = (gap > 0.0f ? CLIPPED : -CLIPPED) / gain;
        distance = distance > STRAY && stage >= SETTLED_STAGE ? FAR : CLIPPED;
    }
    move_centre(value, (float)*value->rest * rest_unit(frame->centre) + rate * gap);
    set_gain(frame, gain / (1.0f + 0.5f * rate * (distance * distance - 1.0f)));
}

/* Stages end on the beat of the rows, so that no frame needs a count of its own. */
static void follow_number(reading *value, const rl_row *row, size_t feature, uint32_t rows,
                          bool settled_too)
{
    uint32_t stage = stage_of(value->frame);
    if (stage >= AVERAGING && stage < LAST_STAGE &&
        (rows & (((uint32_t)1 << octaves_of(stage)) - 1u)) == 0 && is_sane(value)) {
        value->frame->word++;
    }
    if ((stage >= SETTLED_STAGE && !settled_too) || !is_sane(value)) {
        return;
    }
    if (stage >= AVERAGING) {
        average(value);
    } else if (probe(value)) {
        centre_on(value, row, feature);
    }
}

/* Write the row's codes, or else let the frames follow it. */
RL_INLINE void visit(const rl_screen *screen, const rl_row *row, uint8_t *codes)
{
    rl_code_frame *frames = rl_code_frames(screen);
    float centres[VALUES_AT_ONCE], offsets[VALUES_AT_ONCE];
    /* A plain one in four would miss whole parts of a cycle, such as every other hour. */
    bool settled_too = screen->rows * UINT32_C(0x9E3779B9) <= UINT32_MAX / SETTLED_ROWS;
    for (size_t first = 0; first < screen->features; first += VALUES_AT_ONCE) {
        size_t count = (size_t)rl_least((uint32_t)(screen->features - first), VALUES_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            centres[i] = rl_is_nominal(&frames[first + i]) ? 0.0f : frames[first + i].centre;
        }
        row->subtract(row->values, first, count, centres, offsets);
        for (size_t j = first; j < first + count; j++) {
            reading value = {&frames[j], rests(screen) + j, offsets[j - first]};
            if (codes) {
                codes[j] = code_of(&value);
            } else if (rl_is_nominal(&frames[j])) {
                if (is_category(value.offset)) {
                    frames[j].centre = rl_max(frames[j].centre, (float)(uint16_t)value.offset);
                }
            } else {
                follow_number(&value, row, j, screen->rows, settled_too);
            }
        }
    }
}

static bool read_row(rl_call *call, const rl_row *row)
{
    visit(call->screen, row, (uint8_t *)call->row);
    return false;
}

static void teach(rl_call *call, const rl_row *row, uint16_t label, float weight, bool changed)
{
    (void)changed;
    call->model->learner->learn(call, label, weight);
    call->screen->rows++;
    visit(call->screen, row, NULL);
    rl_review_frames(call, row);
}

static void init(rl_screen *screen, uint16_t features, const uint16_t *categories)
{
    screen->features = features;
    for (size_t j = 0; categories && j < features; j++) {
        if (categories[j]) {
            rl_code_frames(screen)[j].word = RL_NOMINAL_STAGE;
            rl_code_frames(screen)[j].centre = rl_max((float)categories[j] - 1.0f, 1.0f);
        }
    }
}

static uint16_t categories_of(const rl_screen *screen, size_t feature)
{
    const rl_code_frame *frame = &rl_code_frames(screen)[feature];
    return rl_is_nominal(frame) ? (uint16_t)(frame->centre + 1.0f) : 0u;
}

static bool is_valid(const rl_screen *screen)
{
    bool valid = true;
    for (size_t j = 0; j < screen->features; j++) {
        const rl_code_frame *frame = &rl_code_frames(screen)[j];
        float gain = gain_of(frame);
        if (stage_of(frame) == RL_NOMINAL_STAGE) {
            valid &= rl_is_nominal(frame) && is_category(frame->centre);
        } else {
            valid &=
                rl_all_within(&frame->centre, 1, -4.0f * LARGEST_VALUE, 4.0f * LARGEST_VALUE) &&
                rl_all_within(&gain, 1, stage_of(frame) < PROBING ? 0.0f : LEAST_GAIN, MOST_GAIN);
        }
    }
    return valid;
}

uint16_t rl_most_categories(const rl_screen *screen)
{
    uint32_t most = 0;
    for (size_t j = 0; j < screen->features; j++) {
        most = rl_most(most, categories_of(screen, j));
    }
    return (uint16_t)most;
}

const rl_intake rl_coding = {
    .frame_bytes = sizeof(rl_code_frame) + sizeof(int8_t),
    .value_bytes = sizeof(uint8_t),
    .init = init,
    .categories = categories_of,
    .is_valid = is_valid,
    .read = read_row,
    .teach = teach,
};
