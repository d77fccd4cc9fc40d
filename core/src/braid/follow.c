/* What each lesson tells of the features: their categories, their scales, whether they are clocks,
 * and what they are worth in the store. */
#include "effort.h"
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

#define LEAST_SAMPLE 32u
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

bool rl_is_milestone(const rl_braid *braid)
{
    uint32_t row = braid->plan->store ? rl_class_of(braid, braid->label)->taught + (uint32_t)1
                                      : rl_rows_so_far(braid);
    return !braid->call->header->options.max_work && row <= LAST_MILESTONE && is_power_of_two(row);
}

/* A feature's code in a stored row, which changes with each lesson and each draw. */
static uint8_t stored_code(const rl_braid *braid, size_t feature, uint32_t draw)
{
    uint32_t hash = (braid->call->screen->rows + (draw << 12)) * RL_GOLDEN_RATIO;
    return rl_store_column(braid, feature)[(hash >> 16) * rl_stored_rows(braid) >> 16];
}

/* A value that shares its level with two rows at random, and has no anchor there, may need one.
 * So a scale that hides differences need not wait for its turn. */
static bool seems_crowded(const rl_braid *braid, size_t feature)
{
    uint8_t code = braid->codes[feature];
    if (!braid->plan->quantiles || braid->call->header->options.max_work ||
        rl_stored_rows(braid) < LEAST_SAMPLE || code == RL_MISSING_CODE ||
        code != stored_code(braid, feature, 1) || code != stored_code(braid, feature, 2)) {
        return false;
    }
    rl_scale_view scale;
    rl_scale_open(&scale, braid, feature);
    float spreads;
    rl_level_of(&scale, rl_read_value(braid->call, feature, scale.origin), &spreads);
    return spreads > 0.0f;
}

/* A little jitter costs a clock some rises, but is no fall. */
static void watch_for_clock(const rl_braid *braid, size_t feature)
{
    uint8_t *history = &braid->frames[feature].history;
    uint32_t rises = 0;
    if (rl_stored_rows(braid) && (*history & RL_FALLS) != RL_FALLS) {
        int code = braid->codes[feature], before = rl_column(braid, feature)[braid->state->head];
        int earlier = stored_code(braid, feature, 0);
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

static void follow_number(const rl_braid *braid, size_t feature, bool young, bool due, bool watches)
{
    rl_code_frame *frame = &braid->frames[feature];
    bool stray = braid->codes[feature] == RL_MISSING_CODE;
    if (stray && frame->gain && !rl_is_clock(frame)) {
        frame->history |= RL_HAS_STRAYED;
    }
    due = due || !frame->gain || (watches && seems_crowded(braid, feature));
    if (!frame->gain) {
        rl_scale_start(braid, feature);
    } else if (due) {
        rl_review_scale(braid, feature, braid->plan->quantiles, young);
    }
    if (due || stray) {
        braid->codes[feature] = rl_code_feature(braid, feature);
    }
    if (watches && braid->codes[feature] != RL_MISSING_CODE) {
        watch_for_clock(braid, feature);
    }
}

void rl_follow_row(const rl_braid *braid, bool young, bool has_news)
{
    size_t turn = whose_turn(braid, 0);
    bool watches = rl_is_due(braid, RL_WATCH_CHORE);
    if (!young && !has_news && !watches && turn == braid->features) {
        return;
    }
    for (size_t j = 0; j < braid->features; j++) {
        rl_code_frame *frame = &braid->frames[j];
        bool nominal = rl_is_nominal(frame);
        /* Most rows need not be read again. */
        float value = has_news && (nominal || braid->codes[j] == RL_MISSING_CODE)
                          ? rl_read_value(braid->call, j, 0.0f)
                          : 0.0f;
        if (nominal && rl_is_category(value)) {
            rl_note_category(frame, value);
        } else if (!nominal && rl_abs(value) <= RL_LARGEST_VALUE) {
            follow_number(braid, j, young, young || turn == j, watches);
        }
    }
}

void rl_follow_store(const rl_braid *braid, bool young)
{
    bool all = young && braid->classes <= FEW_CLASSES;
    size_t turn = whose_turn(braid, 1);
    if (all || turn < braid->features) {
        for (size_t j = all ? 0u : turn, end = all ? braid->features : turn + 1u; j < end; j++) {
            rl_metric_weigh(braid, j);
        }
        rl_metric_round(braid, RL_LASTING);
    }
}
