/* Weights are 16-bit, in rows of one for each logit. A row of a knot or a category starts with
 * the sum of its squared errors, which sets its own step. New classes are added at the end. */
#include "../numeric/vector.h"
#include "effort.h"
#include "experts.h"
#include "mixer.h"

#define WEIGHT_UNIT 4096.0f
#define SQUARE_UNIT 32.0f
#define LINEAR_STEP 0.15f
#define ROW_STEP 0.125f
#define FEW_FEATURES 32.0f
#define FORGETTING 0.0015f
#define NEGLIGIBLE_SQUARE 0.001f
#define HURRY_DIVISOR 10
#define HANDICAP 3.0f /* In log-odds. */

/* The knots are spread evenly over all the codes. */
#define KNOT_SPAN 256u

typedef struct {
    float *restrict values; /* The opinion so far, or the errors. */
    size_t logits, lanes;   /* The latter to step through: from the logits up to whole groups. */
    float square, linear_step, row_step, weight;
} tally;

static inline void add(const tally *sum, const int16_t *row, float share)
{
    RL_EACH_WIDE (c, sum->lanes) {
        rl_store(sum->values + c, rl_load(sum->values + c) + rl_load_shorts(row + c) * share);
    }
}

/* Truncating a positive number rounds the same way on both sides of 0. */
static inline rl_wide_int rounded(rl_wide weights)
{
    rl_wide raised = rl_wide_max(weights + 32768.5f, rl_splat(0.0f));
    return rl_truncate(rl_wide_min(raised, rl_splat(65535.0f))) - 32768;
}

/* Lanes past the last logit have no error, so what lies there is written back as it was. */
static inline void descend(const tally *errors, int16_t *row, float step)
{
    RL_EACH_WIDE (c, errors->lanes) {
        rl_store_shorts(row + c,
                        rounded(rl_load_shorts(row + c) + rl_load(errors->values + c) * step));
    }
}

RL_INLINE void use_linear(const tally *sum, int16_t *row, float value, bool learns)
{
    if (learns) {
        descend(sum, row, sum->linear_step * value);
    } else {
        add(sum, row, value);
    }
}

RL_INLINE void use_row(const tally *sum, int16_t *stored, float share, bool learns)
{
    int16_t *row = stored + 1;
    if (!learns) {
        add(sum, row, share);
        return;
    }
    float square = rl_abs((float)*stored);
    square += share * (share * sum->square * SQUARE_UNIT - FORGETTING * square);
    float step = sum->row_step * rl_rough_inverse_root(square * (1.0f / SQUARE_UNIT) + 1.0f);
    descend(sum, row, step * share);
    *stored = (int16_t)rl_min(square + 0.5f, (float)INT16_MAX);
}

/* Add up the rows that the codes pick, or else step them. */
RL_INLINE void visit(const rl_braid *braid, const tally *sum, bool learns)
{
    const rl_braid_plan *plan = braid->plan;
    size_t logits = sum->logits, width = logits + 1u, knots = plan->knots;
    size_t nominal = braid->call->header->nominal_features,
           plane = (braid->features - nominal) * width;
    int16_t *linear = braid->tables[RL_LINEAR_TABLE], *curve = braid->tables[RL_KNOTS_TABLE];
    uint32_t nominal_before = 0;
    use_linear(sum, linear, 1.0f, learns);
    for (size_t j = 0; j < braid->features; j++) {
        uint8_t code = braid->codes[j];
        linear += logits;
        if (rl_is_nominal(&braid->frames[j])) {
            uint32_t category = rl_category_of(code);
            if (braid->frames[j].origin > (float)UINT8_MAX) {
                /* A stored row has only the code, which several categories share. */
                if (braid->replays) {
                    nominal_before++;
                    continue;
                }
                float whole = rl_read_value(braid->call, j, 0.0f);
                category = rl_is_category(whole) ? (uint16_t)whole : category;
            }
            uint32_t row = nominal_before++ + (uint32_t)nominal * category;
            if (plan->category_rows && braid->frames[j].origin > 1.0f) {
                int16_t *rows = braid->tables[RL_CATEGORY_TABLE];
                use_row(sum, rows + (size_t)(row % plan->category_rows) * width, 1.0f, learns);
                continue;
            }
        } else if (knots) {
            uint32_t along = code * (uint32_t)(knots - 1u);
            float share = (float)(along % KNOT_SPAN) * (1.0f / KNOT_SPAN);
            int16_t *below = curve + (size_t)(along / KNOT_SPAN) * plane;
            use_row(sum, below, 1.0f - share, learns);
            use_row(sum, below + plane, share, learns);
            curve += width;
        }
        use_linear(sum, linear, rl_code_value(code), learns);
    }
}

/* The steps of all the features add up, so each must be smaller where there are many. */
static float crowding(const rl_braid *braid)
{
    return FEW_FEATURES / rl_max((float)braid->features, FEW_FEATURES);
}

/* With a constant number of lanes, and a copy of the values, those stay in registers. */
RL_INLINE void visit_few(const rl_braid *braid, const tally *sum, size_t lanes, bool learns)
{
    float values[2u * RL_LANES];
    tally few = *sum;
    few.values = values;
    few.lanes = lanes;
    rl_copy_lanes(values, sum->values, lanes);
    visit(braid, &few, learns);
    rl_copy_lanes(sum->values, values, lanes);
}

RL_INLINE void visit_any(const rl_braid *braid, const tally *sum, bool learns)
{
    if (RL_WIDTH > 1u && sum->logits <= RL_LANES) {
        visit_few(braid, sum, RL_LANES, learns);
    } else if (RL_WIDTH > 1u && sum->logits <= 2u * RL_LANES) {
        visit_few(braid, sum, 2u * RL_LANES, learns);
    } else {
        visit(braid, sum, learns);
    }
}

void rl_consult_additive(rl_braid *braid)
{
    tally sum;
    sum.values = braid->call->spare;
    sum.logits = sum.lanes = braid->logits;
    sum.square = sum.linear_step = sum.row_step = sum.weight = 0.0f;
    size_t lanes = (size_t)rl_pad_to_lanes((uint32_t)sum.logits);
    rl_fill_lanes(sum.values, lanes, 0.0f);
    visit_any(braid, &sum, false);
    rl_scale(sum.values, sum.logits, 1.0f / WEIGHT_UNIT);
    rl_fill(sum.values + sum.logits, lanes - sum.logits, 0.0f);
    rl_mixer_hear(braid, RL_ADDITIVE);
    if (!rl_is_learning(braid) || rl_is_easy(braid)) {
        return;
    }
    sum.weight = rl_descent_weight(braid);
    sum.square = rl_errors_for(braid, braid->label) * sum.weight * sum.weight;
    if (sum.square > NEGLIGIBLE_SQUARE) {
        float *square = &braid->state->linear_square;
        *square += sum.square - FORGETTING * *square;
        sum.linear_step = WEIGHT_UNIT * LINEAR_STEP * rl_inverse_root(*square + 1.0f) * sum.weight;
        sum.row_step = WEIGHT_UNIT * ROW_STEP * crowding(braid) * sum.weight;
        rl_fill(sum.values + sum.logits, lanes - sum.logits, 0.0f);
        visit_any(braid, &sum, true);
    }
}

/* Give each new knot of a weight's curve the old curve's value at one of these codes. */
static void resample(int16_t *curve, size_t plane, size_t old_knots, size_t new_knots,
                     const uint8_t *codes)
{
    int32_t old[RL_MOST_KNOTS];
    for (size_t k = 0; k < old_knots; k++) {
        old[k] = curve[k * plane];
    }
    for (size_t k = 0; k < new_knots; k++) {
        size_t along = codes[k] * (old_knots - 1u);
        const int32_t *below = old + along / KNOT_SPAN;
        curve[k * plane] =
            (int16_t)(below[0] +
                      (below[1] - below[0]) * (int32_t)(along % KNOT_SPAN) / (int32_t)KNOT_SPAN);
    }
}

static size_t plane_of(const rl_braid *braid)
{
    return (braid->features - braid->call->header->nominal_features) * (braid->logits + 1u);
}

void rl_additive_redraw(const rl_braid *braid, size_t old_knots, size_t new_knots)
{
    uint8_t codes[RL_MOST_KNOTS];
    for (size_t k = 0; k < new_knots; k++) {
        codes[k] = rl_knot_code(k, new_knots);
    }
    int16_t *curves = braid->tables[RL_KNOTS_TABLE];
    for (size_t i = 0, plane = plane_of(braid); old_knots && new_knots && i < plane; i++) {
        resample(curves + i, plane, old_knots, new_knots, codes);
    }
}

void rl_additive_recode(const rl_braid *braid, size_t feature, const uint8_t *old_codes)
{
    size_t knots = braid->plan->knots, plane = plane_of(braid), width = braid->logits + 1u;
    int16_t *curve = braid->tables[RL_KNOTS_TABLE];
    const int16_t *slopes =
        (int16_t *)braid->tables[RL_LINEAR_TABLE] + (feature + 1u) * braid->logits;
    for (size_t j = 0; j < feature; j++) {
        curve += rl_is_nominal(&braid->frames[j]) ? 0u : width;
    }
    for (size_t i = 0; i < width; i++) {
        resample(curve + i, plane, knots, knots, old_codes);
        /* The curve also makes up for what the slope now gives. */
        for (size_t k = 0; i && k < knots; k++) {
            float moved = rl_code_value(old_codes[k]) - rl_code_value(rl_knot_code(k, knots));
            curve[k * plane + i] = (int16_t)rl_clamp(
                (float)curve[k * plane + i] + (float)slopes[i - 1u] * moved, (float)INT16_MAX);
        }
    }
}

void rl_additive_handicap(const rl_braid *braid)
{
    int16_t *biases = braid->tables[RL_LINEAR_TABLE];
    for (size_t c = 2; braid->plan->linear && c < braid->logits; c++) {
        biases[c] = (int16_t)(-HANDICAP * WEIGHT_UNIT);
    }
}

static void reset_steps(int16_t *table, size_t rows, size_t logits)
{
    for (size_t row = 0; row < rows; row++) {
        table[row * (logits + 1u)] /= HURRY_DIVISOR;
    }
}

void rl_additive_reset_steps(const rl_braid *braid)
{
    size_t numeric = braid->features - braid->call->header->nominal_features;
    reset_steps(braid->tables[RL_KNOTS_TABLE], numeric * braid->plan->knots, braid->logits);
    reset_steps(braid->tables[RL_CATEGORY_TABLE], braid->plan->category_rows, braid->logits);
    braid->state->linear_square = rl_flush(braid->state->linear_square / HURRY_DIVISOR);
}
