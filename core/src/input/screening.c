/* The way from a row to a learner that takes screened floats. */
#include "../model/budget.h"
#include "frames.h"
#include "rescaling.h"

/* The screen's `lately` has a bit for each class that came in this stretch of rows, the same
 * for the last stretch, and then a byte for the weights. Later classes share the bits. */
#define CLASS_BITS 12u
#define THIS_STRETCH UINT32_C(0xFFF)
#define STRETCH_ROWS 32u
#define WEIGHT_SHIFT 24u

/* In the screen's `turn`, beside the latest label's tag. */
#define IN_TURN 0x80u

/* That byte is the exponent of the heaviest weight plus this, or 0 before the first. */
#define WEIGHT_BIAS 64

/* A weight that is more octaves above the heaviest is not believed until such weights recur. */
#define HEAVIER_OCTAVES 6

/* The heaviest weight is halved this often, so that lone ones do not add up to a habit. */
#define WEIGHT_ROWS 65536u

static bool read_row(rl_call *call, const rl_row *row)
{
    call->known_classes = call->header->classes;
    call->complete = rl_screen_apply(call->screen, row, call->picked, call->row);
    return !call->complete && rl_screen_restore_strays(call->screen, 0, call->picked, call->row);
}

static void note_label(rl_taught_row *taught, uint16_t label)
{
    rl_screen *screen = taught->screen;
    uint32_t lately = screen->lately, bit = (uint32_t)1 << label % CLASS_BITS;
    taught->tag = rl_label_tag(label);
    /* Without a label, no class arrives that could explain a stray. */
    taught->arrives = label != RILLET_NO_LABEL && (label >= taught->call->known_classes ||
                                                   !((lately | lately >> CLASS_BITS) & bit));
    if (screen->turn % IN_TURN != taught->tag) {
        screen->turn = (uint8_t)(taught->tag + (taught->arrives && screen->turn ? IN_TURN : 0u));
    }
    taught->in_turn = screen->turn >= IN_TURN;
    if (taught->number % STRETCH_ROWS == 0) {
        lately = lately >> WEIGHT_SHIFT << WEIGHT_SHIFT | (lately & THIS_STRETCH) << CLASS_BITS;
    }
    screen->lately = lately | bit;
}

/* A weight that is not believed counts as the heaviest before it. */
static float screen_weight(const rl_taught_row *taught, float weight)
{
    uint32_t *lately = &taught->screen->lately;
    int32_t before = (int32_t)(*lately >> WEIGHT_SHIFT), now = rl_exponent(weight) + WEIGHT_BIAS;
    int32_t heaviest = before ? before : WEIGHT_BIAS;
    if (now > heaviest + HEAVIER_OCTAVES) {
        weight = rl_max(rl_power_of_two(heaviest - WEIGHT_BIAS), RL_LIGHTEST_WEIGHT);
        now = heaviest + HEAVIER_OCTAVES;
    }
    heaviest = before - (taught->number % WEIGHT_ROWS == 0);
    *lately += (uint32_t)((now > heaviest ? now : heaviest) - before) << WEIGHT_SHIFT;
    return weight;
}

static void teach(rl_call *call, const rl_row *row, const rl_target *target, float weight,
                  bool changed)
{
    rl_taught_row taught;
    taught.screen = call->screen;
    taught.row = row;
    taught.number = call->header->rows_learned.low;
    taught.reframe = call->model->learner->reframe;
    taught.call = call;
    note_label(&taught, target->label);
    /* A prediction may have come between, which overwrites the scratch. */
    if (changed) {
        rl_screen_open(&taught);
        call->complete = rl_screen_apply(call->screen, row, call->picked, call->row);
    }
    rl_screen_note(call->screen, call->picked, call->row);
    if (changed) {
        rl_screen_restore_strays(call->screen, taught.tag, call->picked, call->row);
    }
    call->model->learner->learn(call, target, screen_weight(&taught, weight));
    taught.screen = call->screen;
    rl_screen_follow(&taught, call->complete);
}

#define SCREENING(picked_words)                                                                    \
    {.frame_bytes = RL_FRAME_BYTES,                                                                \
     .value_bytes = sizeof(float),                                                                 \
     .picked_bytes = (picked_words) * sizeof(float),                                               \
     .kind = {RL_STATUSES * sizeof(float), offsetof(rl_frame_status, stage),                       \
              sizeof(rl_frame_status)},                                                            \
     .highest_code = {RL_MOST * sizeof(float), 0, sizeof(float)},                                  \
     .nominal_kind = RL_NOMINAL,                                                                   \
     .is_valid = rl_screen_is_valid,                                                               \
     .read = read_row,                                                                             \
     .teach = teach,                                                                               \
     .widen_scratch = rl_widen_scratch,                                                            \
     .heap_is_valid = rl_heap_is_valid}

const rl_intake rl_screening = SCREENING(1u);
const rl_intake rl_roomy_screening = SCREENING(2u);
