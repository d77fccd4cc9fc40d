/* A row is novel if it is far from every stored row, or if one of its values is far from all of its
 * column. The store's metric would overlook the latter in a feature that parts no classes.
 *
 * Each is measured so that 1 is the edge of what was taught. Their fourth powers add up to odds.
 */
#include "layout.h"
#include "scale.h"
#include "search.h"
#include "store.h"
#include "terms.h"

/* The edge is the further of these: in usual distances to the store, which know only recent rows,
 * and in distances between stored rows of one class. Means lie closer than their rows did. */
#define USUAL_DISTANCES 1.5f
#define CLASS_WIDTHS 0.75f
#define LOST_SCATTER 0.75f
#define SAMPLED_PAIRS 32u

/* With no store to tell, it is this many levels of each feature. */
#define STORELESS_LEVELS 72.0f

/* A value is at the edge if it is this share of the usual spacing from any other. */
#define EDGE_GAP 0.67f

#define FEW_TERMS 2.0f

/* With fewer kept rows than this and the number of features, wide gaps come by chance. */
#define FEW_ROWS 48.0f
#define WIDEST_GAP 0x1p100f

/* For a new category, or a change in a constant. */
#define UNHEARD_OF 2.5f

/* A listed category that no kept row has is at the edge, if there are this many rows for each. */
#define ROWS_PER_CATEGORY 16.0f

static size_t next_of_class(const rl_braid *braid, size_t slot, size_t label)
{
    do {
        slot = slot + 1u < rl_stored_rows(braid) ? slot + 1u : 0u;
    } while (rl_stored_label(braid, slot) != label);
    return slot;
}

/* The root mean square, over pairs of each class in turn. The store's order is random. */
static float class_width(const rl_braid *braid)
{
    const uint8_t *rows = rl_store_column(braid, 0);
    size_t slot = 0, stride = braid->plan->store;
    float squares = 0.0f, pairs = RL_TINY;
    for (size_t i = 0; i < SAMPLED_PAIRS; i++) {
        size_t label = i % braid->classes;
        if (rl_class_of(braid, label)->stored > 1u) {
            size_t first = next_of_class(braid, slot, label);
            slot = next_of_class(braid, first, label);
            float width =
                (float)rl_lasting_distance(braid, rows + first, stride, rows + slot, stride);
            float count = (float)rl_greater(rl_stored_counts(braid)[slot], 1u);
            width *= 1.0f + LOST_SCATTER * (1.0f - 1.0f / count);
            squares += width * width;
            pairs += 1.0f;
        }
    }
    return rl_root(squares / pairs);
}

static uint32_t kept_rows(const rl_braid *braid)
{
    return rl_stored_rows(braid) + rl_lesser(braid->state->held, braid->plan->reach);
}

/* The store's rows by slot, and then the window's by age. */
static uint8_t kept_code(const rl_braid *braid, size_t feature, uint32_t row)
{
    uint32_t stored = rl_stored_rows(braid);
    return row < stored ? rl_store_column(braid, feature)[row]
                        : rl_column(braid, feature)[rl_slot(braid, row - stored)];
}

/* The search takes a missing value for the middle one, so its finds are measured again without. */
static float row_strangeness(const rl_braid *braid)
{
    bool stored = rl_stored_rows(braid);
    rl_neighbours near;
    if (stored) {
        rl_find_stored(braid, braid->codes, 1, &near);
    } else {
        rl_find_recent(braid, &near);
    }
    const uint8_t *steps = rl_metric_steps(braid, RL_LASTING);
    uint32_t least = UINT32_MAX;
    /* It finds none if all are too far for its keys, so the first row is measured too. */
    for (size_t k = 0; k <= near.count; k++) {
        uint32_t row = k < near.count ? near.keys[k] & UINT16_MAX : 0u, sum = 0;
        for (size_t j = 0; j < braid->features; j++) {
            uint8_t code = braid->codes[j], kept = kept_code(braid, j, row);
            uint32_t step = code == RL_MISSING_CODE ? 0u : stored ? steps[j] : 1u;
            sum += step * rl_code_gap(&braid->frames[j], kept, code);
        }
        least = rl_lesser(least, sum);
    }
    if (!stored) {
        return (float)least / (STORELESS_LEVELS * (float)braid->features);
    }
    float usual = USUAL_DISTANCES * rl_memory_of(braid)->usual_distance;
    return (float)least / (rl_max(usual, CLASS_WIDTHS * class_width(braid)) + RL_BLUR);
}

/* Of a feature's codes in the store and the window; the missing one if it has no other. */
static uint8_t nearest_code(const rl_braid *braid, size_t feature, uint8_t code)
{
    uint32_t rows = kept_rows(braid), least = UINT32_MAX;
    uint8_t nearest = RL_MISSING_CODE;
    for (uint32_t i = 0; least && i < rows; i++) {
        uint8_t kept = kept_code(braid, feature, i);
        uint32_t gap = rl_code_gap(&braid->frames[feature], kept, code);
        if (gap < least && kept != RL_MISSING_CODE) {
            least = gap;
            nearest = kept;
        }
    }
    return nearest;
}

static float category_strangeness(const rl_braid *braid, size_t feature)
{
    float value = rl_read_value(braid->call, feature, 0.0f);
    float categories = braid->frames[feature].origin + 1.0f;
    uint8_t code = braid->codes[feature];
    if (rl_is_category(value) && value >= categories) {
        return UNHEARD_OF;
    }
    return code == RL_MISSING_CODE || nearest_code(braid, feature, code) == code
               ? 0.0f
               : rl_min((float)kept_rows(braid) / (ROWS_PER_CATEGORY * categories), UNHEARD_OF);
}

/* From the value itself, since its code is squeezed, and a stray has none. */
static float number_strangeness(const rl_braid *braid, size_t feature)
{
    rl_scale_view scale;
    rl_scale_open(&scale, braid, feature);
    float spreads, offset = rl_read_value(braid->call, feature, scale.origin);
    if (!scale.anchors || !(rl_abs(scale.origin + offset) <= RL_LARGEST_VALUE)) {
        return 0.0f;
    }
    uint32_t level = rl_level_of(&scale, offset, &spreads);
    if (scale.gain == 0.0f) {
        return level == RL_MIDDLE_LEVEL ? 0.0f : UNHEARD_OF;
    }
    uint8_t code = rl_code_of_level(level), kept = nearest_code(braid, feature, code);
    if (kept == code) {
        return 0.0f;
    }
    float middle = scale.offsets[scale.anchors / 2u];
    float nearest = kept == RL_MISSING_CODE ? middle : rl_offset_of(&scale, rl_level_of_code(kept));
    /* Values lie a spread apart in the middle, and further in the tails. */
    float gap = rl_abs(offset - nearest) / (1.0f / scale.gain + rl_abs(nearest - middle));
    float scarcity = (FEW_ROWS + (float)braid->features) / (float)kept_rows(braid);
    return rl_log2(1.0f + rl_min(gap, WIDEST_GAP) / EDGE_GAP / (1.0f + scarcity * scarcity));
}

/* It reaches 1 only for a row with several terms, nearly none of which has come before. */
static float term_strangeness(const rl_braid *braid)
{
    float usual = rl_term_head_of(braid)->unseen, terms = (float)rl_given_terms(braid->call);
    float excess = rl_max(rl_unseen_terms(braid) - usual, 0.0f);
    return UNHEARD_OF * excess * terms / (terms + FEW_TERMS);
}

static float novelty_of(const rl_call *call)
{
    rl_braid braid;
    rl_braid_open(&braid, call);
    if (!braid.state->held) {
        return 1.0f;
    }
    rl_code_row(&braid);
    rl_hide_clocks(&braid);
    float row = row_strangeness(&braid);
    float value = rl_has_terms(braid.plan) ? term_strangeness(&braid) : 0.0f;
    for (size_t j = 0; j < braid.features; j++) {
        if (rl_is_nominal(&braid.frames[j])) {
            value = rl_max(category_strangeness(&braid, j), value);
        } else if (!rl_is_clock(&braid.frames[j])) {
            value = rl_max(number_strangeness(&braid, j), value);
        }
    }
    float odds = (row * row) * (row * row) + (value * value) * (value * value);
    return odds / (1.0f + odds);
}

static void predict(const rl_call *call)
{
    call->scores[RL_SCORE] = novelty_of(call);
}

/* Braid's image, read as a detector would read it. */
static const rillet_learner as_detector = {
    .id = RL_BRAID_ID,
    .state_bytes = sizeof(rl_braid_state),
    .takes_terms = true,
    .task = &rl_anomaly,
    .intake = &rl_coding,
    .predict = predict,
};

typedef struct {
    rillet_model model;
    rillet_prediction prediction;
} question;

/* The model is only borrowed if it is a Braid. Any other then counts as not started. */
static void pose(question *asked, const rillet_model *model)
{
    rl_zero(asked, sizeof *asked);
    if (rl_is_started(model) && model->learner->id == RL_BRAID_ID) {
        asked->model.learner = &as_detector;
        asked->model.buffer = model->buffer;
    }
}

/* With no place for the answer, the call is refused before it has written to its scratch. */
static rillet_prediction *prediction_for(question *asked, const float *novelty)
{
    return rl_is_aligned(novelty) ? &asked->prediction : NULL;
}

static rillet_status answer(const question *asked, rillet_status status, float *novelty)
{
    if (status < 0) {
        return status;
    }
    *novelty = asked->prediction.score;
    return RILLET_OK;
}

rillet_status rillet_novelty_image(const void *image, const float *values, size_t features,
                                   float *novelty, void *scratch, size_t scratch_bytes)
{
    question asked;
    pose(&asked, NULL);
    rillet_status status =
        rillet_predict_image(&as_detector, image, values, features, prediction_for(&asked, novelty),
                             scratch, scratch_bytes);
    return answer(&asked, status, novelty);
}

rillet_status rillet_novelty(rillet_model *model, const float *values, size_t features,
                             float *novelty)
{
    question asked;
    pose(&asked, model);
    rillet_status status =
        rillet_predict(&asked.model, values, features, prediction_for(&asked, novelty));
    return answer(&asked, status, novelty);
}

rillet_status rillet_novelty_doubles(rillet_model *model, const double *values, size_t features,
                                     float *novelty)
{
    question asked;
    pose(&asked, model);
    rillet_status status =
        rillet_predict_doubles(&asked.model, values, features, prediction_for(&asked, novelty));
    return answer(&asked, status, novelty);
}
