/* What each lesson tells of the features: their categories, their scales, whether they are clocks,
 * and what they are worth in the store. */
#include "metric.h"
#include "scale.h"
#include "store.h"

/* One feature is reviewed in this many rows. */
#define REVIEW_ROWS 64u
#define HURRIED_ROWS 3u

/* A class may be taught in a few rows, and not come again. So all features are reviewed at its
 * first, second, fourth... row, up to this one. */
#define LAST_MILESTONE 512u
#define FEW_CLASSES 64u

#define JITTER_CODES 4

static bool is_power_of_two(uint32_t count)
{
    return (count & (count - 1u)) == 0;
}

/* Under a cap on the work there are no milestones, so turns come faster at first. A feature's
 * weight in the store is then reviewed a row after its scale. */
static size_t whose_turn(const rl_braid *braid, uint32_t rows_ago)
{
    bool capped = braid->call->header->options.max_work;
    uint32_t beat = braid->call->screen->rows - capped * rows_ago,
             features = (uint32_t)braid->features;
    uint32_t rows = capped && beat < REVIEW_ROWS * features ? HURRIED_ROWS : REVIEW_ROWS;
    return (size_t)(beat % rows ? features : beat / rows % features);
}

bool rl_review_takes_row(const rl_braid *braid)
{
    return braid->call->header->options.max_work && whose_turn(braid, 0) < braid->features;
}

static bool is_milestone(const rl_braid *braid, uint32_t row)
{
    return !braid->call->header->options.max_work && row <= LAST_MILESTONE && is_power_of_two(row);
}

/* A little jitter costs a clock some rises, but is no fall. */
static void watch_for_clock(const rl_braid *braid, size_t feature)
{
    uint8_t *history = &braid->frames[feature].history;
    uint32_t rises = 0, stored = rl_stored_rows(braid);
    if (stored && (*history & RL_FALLS) != RL_FALLS) {
        int code = braid->codes[feature], before = rl_column(braid, feature)[braid->state->head];
        int earlier =
            rl_store_column(braid, feature)[braid->call->screen->rows * RL_GOLDEN_RATIO % stored];
        rises = *history & RL_RISES;
        if (earlier != RL_MISSING_CODE && code + JITTER_CODES < earlier) {
            *history = (uint8_t)(*history + RL_FALL);
        }
        /* A step that comes with another label may be that class's level. */
        if (code != before && rl_label_in(braid, braid->state->head) == braid->label) {
            rises = code > before ? rl_lesser(rises + 1u, RL_RISES) : rl_greater(rises, 2u) - 2u;
        }
    }
    *history = (uint8_t)((*history & ~RL_RISES) | rises);
}

static void follow_number(const rl_braid *braid, size_t feature, bool young)
{
    rl_code_frame *frame = &braid->frames[feature];
    bool stray = braid->codes[feature] == RL_MISSING_CODE,
         due = young || whose_turn(braid, 0) == feature;
    if (stray && frame->gain && !rl_is_clock(frame)) {
        frame->history |= RL_HAS_STRAYED;
    }
    if (!frame->gain) {
        rl_scale_start(braid, feature);
        due = true;
    } else if (due) {
        rl_review_scale(braid, feature, braid->plan->quantiles, young);
    }
    if (due || stray) {
        braid->codes[feature] = rl_code_feature(braid, feature);
    }
    if (braid->codes[feature] != RL_MISSING_CODE) {
        watch_for_clock(braid, feature);
    }
}

void rl_follow_row(const rl_braid *braid)
{
    bool young = is_milestone(braid, braid->plan->store
                                         ? rl_class_of(braid, braid->label)->taught + (uint32_t)1
                                         : rl_rows_so_far(braid));
    for (size_t j = 0; j < braid->features; j++) {
        rl_code_frame *frame = &braid->frames[j];
        bool nominal = rl_is_nominal(frame);
        /* Most rows need not be read again. */
        float value = nominal || braid->codes[j] == RL_MISSING_CODE
                          ? rl_read_value(braid->call, j, 0.0f)
                          : 0.0f;
        if (nominal && rl_is_category(value)) {
            frame->origin = rl_max(frame->origin, (float)(uint16_t)value);
        } else if (!nominal && rl_abs(value) <= RL_LARGEST_VALUE) {
            follow_number(braid, j, young);
        }
    }
}

void rl_follow_store(const rl_braid *braid)
{
    bool all = braid->classes <= FEW_CLASSES &&
               is_milestone(braid, rl_class_of(braid, braid->label)->taught);
    bool any = false;
    for (size_t j = 0; j < braid->features; j++) {
        if (all || whose_turn(braid, 1) == j) {
            rl_metric_weigh(braid, j);
            any = true;
        }
    }
    if (any) {
        rl_metric_round(braid, RL_LASTING);
    }
}
