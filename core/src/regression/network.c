/* One hidden layer of rectified units, which learns by replaying the window.
 *
 * A table has a row for the output's weights, one for the biases, one for each feature, and then
 * those of the categories. The slow network's weights are a running mean of the quick one's.
 */
#include "parts.h"

enum {
    OUTPUT_ROW,
    BIAS_ROW,
    FIRST_FEATURE_ROW
};

#define FIRST_STEP 0.006f
#define LEAST_STEP 0.001f
#define USUAL_UNITS 24.0f
#define SQUARE_ROWS 512u
#define LARGEST_ERROR 1.0f
#define LARGEST_WEIGHT 1024.0f

/* The slow network follows in one row of so many. */
#define BLEND_ROWS 8u
#define SLOW_ROWS 128u

/* Until then, the weights are still the random ones. */
#define YOUNG_ROWS 16u

static float *row_of(const rl_regressor *model, size_t span, size_t row)
{
    return (float *)model->tables[RL_NETWORKS + span] + row * model->state->plan.units;
}

static size_t rows_in(const rl_regressor *model)
{
    return FIRST_FEATURE_ROW + model->braid.features + model->state->plan.category_rows;
}

static bool has_own_rows(const rl_regressor *model, size_t feature)
{
    return rl_is_nominal(&model->braid.frames[feature]) && model->state->plan.category_rows;
}

void rl_network_read(const rl_regressor *model, const uint8_t *codes, size_t stride, float *inputs)
{
    for (size_t j = 0, nominal = 0; j < model->braid.features; j++, codes += stride) {
        inputs[j] = has_own_rows(model, j)
                        ? (float)rl_category_slot(model, nominal++, rl_category_of(*codes),
                                                  model->state->plan.category_rows)
                        : rl_code_value(*codes);
    }
}

RL_TINY_INLINE void add_row(float *to, const float *from, float factor, size_t units)
{
    for (const float *end = to + units; to != end; to += RL_LANES, from += RL_LANES) {
        RL_UNROLLED
        RL_EACH_WIDE (k, RL_LANES) {
            rl_store(to + k, rl_load(to + k) + rl_load(from + k) * factor);
        }
    }
}

static float dot(const float *a, const float *b, size_t units)
{
    rl_wide parts[RL_PARTS];
    rl_fill_parts(parts, 0.0f);
    RL_UNROLLED
    RL_EACH_WIDE (k, units) {
        rl_add_in_turn(parts, false, rl_load(a + k) * rl_load(b + k));
    }
    return rl_sum_lanes(parts);
}

/* Add the inputs' rows to `hidden`, or else so much of `hidden` to those rows. */
static void visit(const rl_regressor *model, size_t span, const float *inputs, float *hidden,
                  float step)
{
    size_t units = model->state->plan.units, features = model->braid.features;
    float *first = row_of(model, span, FIRST_FEATURE_ROW);
    for (size_t j = 0; j < features; j++) {
        bool is_category = has_own_rows(model, j);
        float *row = first + (is_category ? features + (size_t)inputs[j] : j) * units;
        float input = is_category ? 1.0f : inputs[j];
        if (step != 0.0f) {
            add_row(row, hidden, input * step, units);
        } else {
            add_row(hidden, row, input, units);
        }
    }
}

/* The first unit is always 1, so that its weight is the output's bias. */
static float forward(const rl_regressor *model, size_t span, const float *inputs, float *hidden)
{
    size_t units = model->state->plan.units;
    rl_copy_lanes(hidden, row_of(model, span, BIAS_ROW), units);
    visit(model, span, inputs, hidden, 0.0f);
    RL_EACH_WIDE (k, units) {
        rl_store(hidden + k, rl_wide_max(rl_load(hidden + k), rl_splat(0.0f)));
    }
    hidden[0] = 1.0f;
    return dot(hidden, row_of(model, span, OUTPUT_ROW), units);
}

float rl_network_opinion(const rl_regressor *model, size_t span, const float *inputs)
{
    float hidden[RL_MOST_UNITS];
    return model->state->plan.units
               ? rl_flush(rl_clamp(forward(model, span, inputs, hidden), RL_FARTHEST_TARGET))
               : 0.0f;
}

void rl_network_start(const rl_regressor *model, size_t first_unit)
{
    size_t units = model->state->plan.units;
    for (size_t row = 0; row < rows_in(model); row++) {
        float bound = rl_inverse_root((float)(row == OUTPUT_ROW ? units : model->braid.features));
        bound *= row != OUTPUT_ROW ? 1.0f : first_unit ? 0.0f : 1.0f;
        for (size_t k = first_unit; k < units; k++) {
            float draw = (float)rl_draw_below(&model->braid, 65536u) * 0x1p-15f - 1.0f;
            row_of(model, RL_RECENT, row)[k] = row_of(model, RL_LASTING, row)[k] = draw * bound;
        }
    }
}

static float scaled(float *usual_square, float square, float rate)
{
    rl_blend(usual_square, square, rate);
    return rl_rough_inverse_root(*usual_square + 1e-9f);
}

static void train(const rl_regressor *model, uint32_t age, float step, float rate)
{
    const rl_braid *braid = &model->braid;
    rl_regressor_state *state = model->state;
    size_t units = state->plan.units, slot = rl_slot(braid, age);
    float hidden[RL_MOST_UNITS], *inputs = model->scratch;
    float *outputs = row_of(model, RL_RECENT, OUTPUT_ROW);
    rl_network_read(model, rl_column(braid, 0) + slot, state->plan.window, inputs);
    float error = rl_target_in(braid, slot) - forward(model, RL_RECENT, inputs, hidden);
    error = rl_clamp(error, LARGEST_ERROR);
    if (rl_abs(error) < 0x1p-20f) {
        return;
    }
    float square = error * error / (float)units;
    float output_step = 0.5f * step * error *
                        scaled(&state->output_square, square * dot(hidden, hidden, units), rate);
    RL_EACH_WIDE (k, units) {
        rl_wide unit = rl_load(hidden + k), weight = rl_load(outputs + k);
        rl_store(outputs + k, weight + unit * output_step);
        rl_store(hidden + k, rl_select(unit > 0.0f, weight, rl_splat(0.0f)));
    }
    hidden[0] = 0.0f;
    step *= error * scaled(&state->hidden_square, square * dot(hidden, hidden, units), rate);
    add_row(row_of(model, RL_RECENT, BIAS_ROW), hidden, step, units);
    visit(model, RL_RECENT, inputs, hidden, step);
}

static void follow_slowly(const rl_regressor *model, float rate)
{
    float *slow = row_of(model, RL_LASTING, 0), *quick = row_of(model, RL_RECENT, 0);
    RL_EACH_WIDE (k, rows_in(model) * model->state->plan.units) {
        rl_wide weight = rl_wide_min(rl_load(quick + k), rl_splat(LARGEST_WEIGHT));
        weight = rl_wide_flush(rl_wide_max(weight, rl_splat(-LARGEST_WEIGHT)));
        rl_store(quick + k, weight);
        rl_store(slow + k, rl_wide_flush(rl_load(slow + k) + (weight - rl_load(slow + k)) * rate));
    }
}

void rl_network_learn(const rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    if (!state->plan.units) {
        return;
    }
    float step = FIRST_STEP * rl_inverse_root(1.0f + (float)state->rows / 1000.0f);
    step = rl_max(step, LEAST_STEP) * rl_root(USUAL_UNITS / (float)state->plan.units);
    uint32_t replays = state->plan.units > 32u ? 16u : 7u;
    for (uint32_t i = 0; i <= replays; i++) {
        uint32_t age = rl_draw_below(&model->braid, state->held);
        age = i == replays ? 0u : i < replays * 0.5f ? age * age / state->held : age;
        train(model, age, step, rl_rate(state->rows * replays / 4u + i, SQUARE_ROWS));
    }
    uint32_t lag = rl_lesser(state->rows / 8u, SLOW_ROWS);
    if (lag < BLEND_ROWS || state->rows % BLEND_ROWS == 0) {
        follow_slowly(model, rl_rate(lag < BLEND_ROWS ? lag : lag / BLEND_ROWS, SLOW_ROWS));
    }
}

void rl_network_rescale(const rl_regressor *model, size_t which, float shift, float factor)
{
    size_t units = model->state->plan.units;
    for (size_t span = 0; units && model->state->rows > YOUNG_ROWS && span < RL_SPANS; span++) {
        bool is_target = which == model->braid.features;
        float *row = row_of(model, span, is_target ? OUTPUT_ROW : FIRST_FEATURE_ROW + which);
        if (is_target) {
            row[0] -= shift;
        } else {
            add_row(row_of(model, span, BIAS_ROW), row, rl_clamp(shift, 3.0f), units);
        }
        /* Inputs are held within 3 spreads, so no weight has learned of values much further out. */
        float change = is_target ? factor : factor > 0.0f ? 1.0f / factor : 0.0f;
        rl_scale(row, units, rl_min(change, 4.0f));
    }
}
