/* How a scale follows its feature: it is fitted to the rows that are kept, and those are recoded.
 *
 * A level's rows are known only to lie in it. Those of the lesson's level are taken to have the
 * lesson's value, which is how a value that repeats comes to be an anchor.
 */
#include "experts.h"
#include "grove.h"
#include "scale.h"
#include "store.h"

/* The sample has as much of each class as it can, so that absent ones keep their levels. */
#define SAMPLED_ROWS 220u
#define LEAST_RECENT_ROWS 16u
#define STORED_ROWS 160u
#define MOST_TIMES 8u /* That a row of a small class counts. */

/* Spreads from the nearest anchor, beyond which a young class's value gets one of its own. */
#define FAR 10.0f

/* A level with one in this many of the rows is crowded. */
#define CROWDED_PARTS 12u

/* Recoding upsets the experts, so a new scale must move the rows by this many levels. */
#define LEAST_SHIFT 16u
#define PROBED_LEVELS 24u /* At most so many stand for the rest in that. */

/* The median distance from the median, in spreads. */
#define MEDIAN_SPREADS 0.5f

/* What earns a stretch its levels, beside its share of the rows. */
#define WIDTH_WORTH 1.75f
#define GAP_WORTH 3.0f
#define TAIL_WORTH 0.7f

typedef struct {
    const rl_braid *braid;
    size_t feature;
    rl_scale_view old, new;
    uint32_t own; /* The lesson's level. */
    uint32_t rows;
    float offsets[RL_MOST_QUANTILES];
    uint8_t levels[RL_MOST_QUANTILES];
    uint8_t counts[RL_LEVELS + 1u]; /* Of the sample by level, and then the new codes. */
} review;

static void count(review *of, uint8_t code, uint32_t times)
{
    if (code != RL_MISSING_CODE) {
        uint8_t *rows = &of->counts[rl_level_of_code(code)];
        *rows = (uint8_t)(*rows + times);
        of->rows += times;
    }
}

static void take_sample(review *of)
{
    const rl_braid *braid = of->braid;
    rl_zero(of->counts, sizeof of->counts);
    of->rows = 0;
    uint32_t held = rl_stored_rows(braid), quota = STORED_ROWS / (uint32_t)braid->classes + 1u;
    for (uint32_t slot = 0; slot < held && of->rows < STORED_ROWS; slot++) {
        uint32_t stored = rl_class_of(braid, rl_stored_label(braid, (size_t)slot))->stored;
        if (slot * stored < quota * held && rl_stored_counts(braid)[slot]) {
            count(of, rl_store_column(braid, of->feature)[slot],
                  rl_within(quota / stored, 1, MOST_TIMES));
        }
    }
    uint32_t recent = rl_lesser(held ? rl_greater(of->rows / 4u, LEAST_RECENT_ROWS) : SAMPLED_ROWS,
                                braid->state->held);
    for (uint32_t age = 0; age < recent; age++) {
        count(of, rl_column(braid, of->feature)[rl_slot(braid, age)], 1);
    }
}

/* From the new origin. */
static float value_of(const review *of, uint32_t level)
{
    if (level == of->own && of->braid->call->given) {
        return rl_read_value(of->braid->call, of->feature, of->new.origin);
    }
    return rl_clamp(rl_offset_of(&of->old, level) + (of->old.origin - of->new.origin),
                    RL_WIDEST_OFFSET);
}

static bool is_crowded(const review *of, uint32_t level)
{
    return of->counts[level] > 2u && (uint32_t)of->counts[level] * CROWDED_PARTS > of->rows;
}

/* For now `levels` are the old ones of the anchors. */
static void choose_anchors(review *of, uint32_t wanted)
{
    size_t anchors = 0;
    of->levels[0] = of->old.levels[of->old.anchors / 2u];
    for (uint32_t level = 0, rank = 0, passed = 0; level < RL_LEVELS; level++) {
        rank += of->counts[level];
        uint32_t due =
            of->counts[level] ? (2u * wanted * rank + of->rows) / (2u * of->rows) : passed;
        /* A value that repeats would miss a lone anchor that is only near it. */
        if (due > passed && (wanted > 1u || level == of->own || !is_crowded(of, level))) {
            of->levels[anchors++] = (uint8_t)level;
        }
        passed = due;
    }
    of->new.anchors = anchors ? anchors : 1u;
}

/* Offsets from the anchor nearest to 0 lose no more digits than the values themselves. */
static void place_anchors(review *of)
{
    float origin = RL_LARGEST_VALUE, before = -RL_WIDEST_OFFSET;
    of->new.origin = 0.0f;
    for (size_t k = 0; k < of->new.anchors; k++) {
        float value = value_of(of, of->levels[k]);
        origin = rl_abs(value) < rl_abs(origin) ? value : origin;
    }
    of->new.origin = rl_origin_at(origin);
    for (size_t k = 0; k < of->new.anchors; k++) {
        of->offsets[k] = before = rl_max(value_of(of, of->levels[k]), before);
    }
}

/* Walk outwards from the middle anchor, past half of the other rows. 0 if there are none. */
static float median_distance(const review *of)
{
    size_t middle = of->new.anchors / 2u;
    uint32_t sides[2] = {of->levels[middle], of->levels[middle]};
    float distances[2] = {0.0f, 0.0f}, distance = 0.0f;
    int32_t left = (int32_t)(of->rows + 3u * of->counts[sides[0]]);
    while (left > 0) {
        size_t up = distances[1] < distances[0];
        distance = distances[up];
        left -= 2 * of->counts[sides[up]];
        do {
            sides[up] += up ? 1u : UINT32_MAX;
        } while (sides[up] < RL_LEVELS && !of->counts[sides[up]]);
        distances[up] = sides[up] < RL_LEVELS
                            ? rl_abs(value_of(of, sides[up]) - of->offsets[middle]) + RL_LEAST_GAIN
                            : 4.0f * RL_WIDEST_OFFSET;
    }
    return distance;
}

/* The worth of the stretch below an anchor, or above the last. */
static float worth_below(const review *of, size_t anchor)
{
    bool first = anchor == 0, last = anchor == of->new.anchors;
    uint32_t high = last ? RL_LEVELS : of->levels[anchor], rows = 0;
    for (uint32_t level = first ? 0u : of->levels[anchor - 1u]; level < high; level++) {
        rows += (uint32_t)of->counts[level] + of->counts[level + 1u];
    }
    float share = 0.5f * (float)rows / (float)of->rows;
    if (first || last) {
        return share + TAIL_WORTH;
    }
    float half = 0.5f * (of->offsets[anchor] - of->offsets[anchor - 1u]);
    /* Far from the origin, values lie further apart without meaning more. */
    float inner = rl_abs(rl_abs(of->offsets[anchor] - half) - half);
    float width = rl_squeeze(half, 1.0f / (1.0f / of->new.gain + inner));
    return share + width * (WIDTH_WORTH + GAP_WORTH * width);
}

static void share_levels(review *of)
{
    size_t anchors = (size_t)rl_lesser((uint32_t)of->new.anchors, RL_MOST_QUANTILES);
    float below[RL_MOST_QUANTILES + 1u], total = 0.0f;
    for (size_t k = 0; k <= anchors; k++) {
        below[k] = total += worth_below(of, k);
    }
    float spare = (float)(RL_LEVELS - 1u - RL_LEAST_LEVELS_APART * (anchors + 1u)) / total;
    for (size_t k = 0; k < anchors; k++) {
        of->levels[k] = (uint8_t)(RL_LEAST_LEVELS_APART * (k + 1u) + (size_t)(below[k] * spare));
    }
}

static void fit(review *of, uint32_t anchors)
{
    of->new.offsets = of->offsets;
    of->new.levels = of->levels;
    choose_anchors(of, anchors);
    place_anchors(of);
    float distance = median_distance(of);
    of->new.gain = distance > 0.0f ? MEDIAN_SPREADS / distance : of->old.gain;
    if (of->new.anchors > 1u) {
        share_levels(of);
    }
    rl_scale_round(&of->new);
}

static uint32_t new_level(const review *of, uint32_t level)
{
    float spreads;
    return rl_level_of(&of->new, value_of(of, level), &spreads);
}

static bool moves_rows(const review *of)
{
    uint32_t shift = 0, rows = 0;
    for (uint32_t level = 0; level < RL_LEVELS; level++) {
        rows += of->counts[level];
        if (rows * PROBED_LEVELS >= of->rows) {
            uint32_t moved = new_level(of, level);
            shift += rows * (moved > level ? moved - level : level - moved);
            rows = 0;
        }
    }
    return shift > LEAST_SHIFT * of->rows;
}

/* Each new code is worked out when first needed. The missing code stands for "not yet". */
static void recode(review *of, uint8_t *codes, size_t count)
{
    for (; count--; codes++) {
        uint8_t *known = &of->counts[*codes];
        if (!*known && *codes != RL_MISSING_CODE) {
            *known = rl_code_of_level(new_level(of, rl_level_of_code(*codes))) ^ RL_MISSING_CODE;
        }
        *codes = *known ^ RL_MISSING_CODE;
    }
}

static void adopt(review *of)
{
    const rl_braid *braid = of->braid;
    rl_zero(of->counts, sizeof of->counts);
    recode(of, rl_column(braid, of->feature), braid->plan->window);
    recode(of, rl_store_column(braid, of->feature), (size_t)rl_stored_rows(braid));
    /* One grove's nodes follow the other's. */
    rl_grove_node *node = braid->tables[RL_NODE_TABLE], *end = braid->tables[RL_ORDER_TABLE];
    for (; node < end; node++) {
        if (node->kind == RL_BELOW_NODE && node->test.feature == of->feature) {
            node->code = (uint8_t)(node->code - (node->code == RL_MISSING_CODE));
            recode(of, &node->code, 1);
        }
    }
    size_t knots = braid->plan->knots;
    for (size_t k = 0; k < knots; k++) {
        float spreads, offset = rl_offset_of(&of->new, rl_level_of_code(rl_knot_code(k, knots)));
        offset += of->new.origin - of->old.origin;
        of->counts[k] = rl_code_of_level(rl_level_of(&of->old, offset, &spreads));
    }
    if (knots) {
        rl_additive_recode(braid, of->feature, of->counts);
    }
    rl_scale_save(&of->new, braid, of->feature);
}

void rl_review_scale(const rl_braid *braid, size_t feature, uint32_t quantiles, bool young)
{
    review of;
    of.braid = braid;
    of.feature = feature;
    rl_scale_open(&of.old, braid, feature);
    float spreads = 0.0f;
    of.own = of.old.levels[of.old.anchors / 2u];
    if (braid->call->given) {
        of.own = rl_level_of(&of.old, rl_read_value(braid->call, feature, of.old.origin), &spreads);
    }
    take_sample(&of);
    bool lacks_anchor =
        quantiles && ((spreads > FAR && young) || (spreads > 0.0f && is_crowded(&of, of.own)));
    uint32_t votes = lacks_anchor ? of.rows / (quantiles - 1u) + 1u : 1u;
    count(&of, rl_code_of_level(of.own), votes);
    /* Quantiles are rougher than a lone anchor's curve, so they are taken only at need. */
    fit(&of, quantiles && (lacks_anchor || of.old.anchors > 1u) ? quantiles : 1u);
    if (lacks_anchor || of.old.anchors > rl_greater(quantiles, 1u) || moves_rows(&of)) {
        adopt(&of);
    }
}

void rl_move_scale(const rl_braid *braid, size_t feature, float origin, float offset, float gain)
{
    review of;
    of.braid = braid;
    of.own = RL_LEVELS;
    rl_scale_open(&of.old, braid, feature);
    rl_scale_open(&of.new, braid, feature);
    of.new.origin = origin;
    of.new.gain = gain;
    of.new.anchors = 1;
    of.new.only_offset = offset;
    rl_scale_round(&of.new);
    rl_zero(of.counts, sizeof of.counts);
    /* All the levels of a feature that has been constant stand for its one value. */
    of.old.gain = of.old.gain > 0.0f ? of.old.gain : RL_MOST_GAIN;
    recode(&of, rl_column(braid, feature), braid->plan->window);
    rl_scale_save(&of.new, braid, feature);
}
