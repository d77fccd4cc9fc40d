/* The input table has a row of weights for a constant and for each feature, and the output
 * table one for each logit. The first hidden unit is a constant, so logits need no bias. */
#define RL_TWO_GROUPS
#include "../numeric/vector.h"
#include "braid_experts.h"
#include "braid_mixer.h"
#include "braid_window.h"

#define INPUT_STEP 0.09f
#define OUTPUT_STEP 0.06f
#define LEAST_HASTE 0.133f
#define INPUT_SPREAD 1.7f
#define OUTPUT_SPREAD 0.1f

/* A step is halved where the squares of its inputs add up to this. */
#define HALVING_SQUARE 64.0f

/* These bound each step, so that no weight can grow out of range. */
#define LARGEST_ACTIVITY 64.0f
#define LARGEST_BLAME 16.0f
#define HEAVIEST_LESSON 8.0f

#define NEGLIGIBLE_SQUARE 0.0001f
#define LEAST_HELD 8u

/* A row's codes, in the window or not. */
typedef struct {
    const uint8_t *codes;
    size_t stride;
    float square;
    float activity[RL_MOST_UNITS];
} pass;

RL_INLINE void add_scaled(float *to, const float *from, float factor, size_t units)
{
#if RL_WIDTH == 1
    for (const float *end = to + units; to < end; to += RL_LANES, from += RL_LANES) {
        to[0] += from[0] * factor;
        to[1] += from[1] * factor;
        to[2] += from[2] * factor;
        to[3] += from[3] * factor;
    }
#else
    RL_EACH_SPAN (u, half, units) {
        rl_wide sum = rl_load_span(to + u, half) + rl_load_span(from + u, half) * factor;
        rl_store_span(to + u, half, sum);
    }
#endif
}

RL_INLINE float dot(const float *a, const float *b, size_t units)
{
    rl_wide parts[RL_PARTS];
    rl_fill_parts(parts, 0.0f);
    RL_EACH_SPAN (u, half, units) {
        rl_add_in_turn(parts, half, rl_load_span(a + u, half) * rl_load_span(b + u, half));
    }
    return rl_sum_lanes(parts);
}

RL_INLINE void forward(const rl_braid *braid, pass *row, size_t units)
{
    const float *inputs = braid->tables[RL_INPUT_TABLE], *outputs = braid->tables[RL_OUTPUT_TABLE];
    float sums[RL_MOST_UNITS], square = 0.0f;
    RL_EACH_SPAN (u, half, units) {
        rl_store_span(sums + u, half, rl_load_span(inputs + u, half));
    }
    for (size_t j = 0; j < braid->features; j++) {
        float value = rl_code_value(row->codes[j * row->stride]);
        add_scaled(sums, inputs + (j + 1u) * units, value, units);
        square += value * value;
    }
    RL_EACH_SPAN (u, half, units) {
        rl_wide active = rl_wide_max(rl_load_span(sums + u, half), rl_splat(0.0f));
        rl_store_span(row->activity + u, half, rl_wide_min(active, rl_splat(LARGEST_ACTIVITY)));
    }
    row->activity[0] = 1.0f;
    row->square = square;
    braid->call->spare[1] = 0.0f;
    for (size_t c = 0; c < braid->logits; c++) {
        braid->call->spare[c] = dot(outputs + c * units, row->activity, units);
    }
}

RL_INLINE void backward(const rl_braid *braid, const pass *row, uint16_t label, float weight,
                        size_t units)
{
    if (rl_errors_for(braid, label) * weight < NEGLIGIBLE_SQUARE) {
        return;
    }
    float *inputs = braid->tables[RL_INPUT_TABLE], *outputs = braid->tables[RL_OUTPUT_TABLE];
    const float *errors = braid->call->spare;
    weight *= HALVING_SQUARE * rl_max(rl_haste(braid), LEAST_HASTE);
    float input_step = weight * INPUT_STEP / (HALVING_SQUARE + row->square);
    float output_step =
        weight * OUTPUT_STEP / (HALVING_SQUARE + dot(row->activity, row->activity, units));
    float blame[RL_MOST_UNITS];
    RL_EACH_SPAN (u, half, units) {
        rl_store_span(blame + u, half, rl_splat(0.0f));
    }
    for (size_t c = 0; c < braid->logits; c++) {
        add_scaled(blame, outputs + c * units, errors[c], units);
        add_scaled(outputs + c * units, row->activity, errors[c] * output_step, units);
    }
    RL_EACH_SPAN (u, half, units) {
        rl_wide bounded =
            rl_wide_max(rl_wide_min(rl_load_span(blame + u, half), rl_splat(LARGEST_BLAME)),
                        rl_splat(-LARGEST_BLAME));
        rl_store_span(blame + u, half,
                      rl_select(rl_load_span(row->activity + u, half) > 0.0f,
                                rl_wide_flush(bounded * input_step), rl_splat(0.0f)));
    }
    blame[0] = 0.0f;
    add_scaled(inputs, blame, 1.0f, units);
    for (size_t j = 0; j < braid->features; j++) {
        add_scaled(inputs + (j + 1u) * units, blame, rl_code_value(row->codes[j * row->stride]),
                   units);
    }
}

RL_INLINE void consult(rl_braid *braid, size_t units)
{
    pass row;
    row.codes = braid->codes;
    row.stride = 1;
    forward(braid, &row, units);
    rl_mixer_hear(braid, RL_NETWORK);
    if (!rl_is_learning(braid)) {
        return;
    }
    backward(braid, &row, braid->label, rl_min(braid->weight, HEAVIEST_LESSON), units);
    uint32_t held = braid->state->held;
    for (size_t i = 0; held > LEAST_HELD && i < RL_REPLAYED_ROWS; i++) {
        size_t slot = rl_slot(braid, rl_random_below(&braid->call->header->random, held));
        row.codes = rl_column(braid, 0) + slot;
        row.stride = braid->plan->window;
        forward(braid, &row, units);
        backward(braid, &row, rl_label_in(braid, slot), 1.0f, units);
    }
}

void rl_consult_network(rl_braid *braid)
{
    /* With a constant width, the sums stay in vector registers. */
    if (RL_WIDTH > 1u && braid->plan->units == RL_MOST_UNITS) {
        consult(braid, RL_MOST_UNITS);
    } else {
        consult(braid, braid->plan->units);
    }
}

static void scatter(const rl_braid *braid, float *table, size_t rows, size_t first_unit,
                    float spread)
{
    size_t units = braid->plan->units;
    for (size_t row = 0; row < rows; row++) {
        for (size_t u = first_unit; u < units; u++) {
            float draw = (float)(rl_random_next(&braid->call->header->random) >> 16);
            table[row * units + u] = spread * (draw * 0x1p-15f - 1.0f);
        }
    }
}

void rl_network_start(const rl_braid *braid, size_t first_unit)
{
    float spread = INPUT_SPREAD * rl_inverse_root((float)braid->features);
    scatter(braid, braid->tables[RL_INPUT_TABLE], braid->features + 1u, first_unit, spread);
    scatter(braid, braid->tables[RL_OUTPUT_TABLE], braid->logits, first_unit, OUTPUT_SPREAD);
}

void rl_network_handicap(const rl_braid *braid)
{
    float *outputs = braid->tables[RL_OUTPUT_TABLE];
    for (size_t c = 2; braid->plan->units && c < braid->logits; c++) {
        outputs[c * braid->plan->units] = -RL_HANDICAP;
    }
}
