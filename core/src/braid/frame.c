#include "frame.h"

#include "../numeric/vector.h"
#include "scale.h"

/* The count of rows only times the reviews, and has room for a round of the most features. */
#define BEAT_ROWS 0x1000000ul

#if RL_WIDTH > 1
#define HELD(value) ((value) > 3.0f ? 3.0f : (value) < -3.0f ? -3.0f : (value))
#define VALUE(code) HELD(RL_UNSQUEEZED(RL_SQUEEZED(code)))
#define VALUES_4(code) VALUE(code), VALUE(code + 1), VALUE(code + 2), VALUE(code + 3)
#define VALUES_16(code) VALUES_4(code), VALUES_4(code + 4), VALUES_4(code + 8), VALUES_4(code + 12)
#define VALUES_64(code)                                                                            \
    VALUES_16(code), VALUES_16(code + 16), VALUES_16(code + 32), VALUES_16(code + 48)
const float rl_code_values[256] = {VALUES_64(0), VALUES_64(64), VALUES_64(128), VALUES_64(192)};
#endif

/* Codes depend on Braid's tables, so it makes them itself. */
static bool read_row(rl_call *call, const rl_row *row)
{
    call->given = row;
    return false;
}

static void teach(rl_call *call, const rl_row *row, const rl_target *target, float weight,
                  bool changed)
{
    (void)row;
    (void)changed;
    call->model->learner->learn(call, target, weight);
    call->screen->rows = (call->screen->rows + 1u) % BEAT_ROWS;
}

static void init(rl_screen *screen, uint16_t features, const uint16_t *categories)
{
    screen->features = features;
    for (size_t j = 0; categories && j < features; j++) {
        if (categories[j]) {
            rl_code_frames(screen)[j].anchors = RL_NOMINAL_FRAME;
            rl_code_frames(screen)[j].origin = rl_max((float)categories[j] - 1.0f, 1.0f);
        }
    }
}

static uint16_t categories_of(const rl_screen *screen, size_t feature)
{
    const rl_code_frame *frame = &rl_code_frames(screen)[feature];
    return rl_is_nominal(frame) ? (uint16_t)(frame->origin + 1.0f) : 0u;
}

static bool is_valid(const rl_screen *screen)
{
    bool valid = true;
    for (size_t j = 0; j < screen->features; j++) {
        const rl_code_frame *frame = &rl_code_frames(screen)[j];
        float gain = rl_frame_gain(frame);
        if (frame->anchors == RL_NOMINAL_FRAME) {
            valid &= rl_is_nominal(frame) && rl_is_category(frame->origin);
        } else {
            valid &= rl_all_within(&frame->origin, 1, -RL_WIDEST_OFFSET, RL_WIDEST_OFFSET) &&
                     (frame->gain
                          ? frame->anchors && rl_all_within(&gain, 1, RL_LEAST_GAIN, RL_MOST_GAIN)
                          : frame->anchors <= 1u);
        }
    }
    return valid;
}

float rl_read_value(const rl_call *call, size_t feature, float origin)
{
    return rl_row_offset(call->given, feature, origin);
}

uint16_t rl_most_categories(const rl_screen *screen)
{
    uint32_t most = 0;
    for (size_t j = 0; j < screen->features; j++) {
        most = rl_greater(most, categories_of(screen, j));
    }
    return (uint16_t)most;
}

#define CODING(row_bytes, further_bytes)                                                           \
    {.frame_bytes = sizeof(rl_code_frame) + sizeof(int8_t),                                        \
     .value_bytes = (row_bytes),                                                                   \
     .picked_bytes = (further_bytes),                                                              \
     .kind = {0, offsetof(rl_code_frame, anchors), sizeof(rl_code_frame)},                         \
     .highest_code = {0, offsetof(rl_code_frame, origin), sizeof(rl_code_frame)},                  \
     .nominal_kind = RL_NOMINAL_FRAME,                                                             \
     .init = init,                                                                                 \
     .is_valid = is_valid,                                                                         \
     .read = read_row,                                                                             \
     .teach = teach}

const rl_intake rl_coding = CODING(sizeof(uint8_t), 0);
const rl_intake rl_roomy_coding = CODING(sizeof(float), 2u * sizeof(float));
