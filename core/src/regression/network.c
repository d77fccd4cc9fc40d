/* One hidden layer of rectified units, which learns by replaying the window. It is trained both
 * with and without the target of the row before, so it can answer either way. */
#include "parts.h"

/* The table's rows. Those of the features follow, and then those of the categories. */
enum {
    OUTPUT_ROW,
    BIAS_ROW,
    LAG_BIAS_ROW,
    LAG_ROW
};

#define LAG_INPUTS 2u

#define EACH_PART(k) RL_UNROLLED for (size_t k = 0; k < RL_PARTS; k++)

#define FIRST_STEP 0.006f
#define LEAST_STEP 0.001f
#define STEP_ROWS 1000.0f
#define USUAL_UNITS 24.0f
#define SQUARE_ROWS 512u

#define FEATURES_PER_REPLAY 3u /* In a small budget. */
#define FEW_REPLAYS 3u
#define MANY_REPLAYS 12u
#define LAG_CHANCE 0.66f

#define LARGEST_ERROR 1.0f
#define EASY_ERRORS 0.5f /* A row that is missed by fewer of the usual ones teaches nothing. */
#define LEAST_ERROR 0x1p-20f
#define LARGEST_INPUT 4.0f

/* The square of a layer that has run away. */
#define WILD_SQUARE 0x1p30f

/* Until then, the weights are still the random ones. */
#define YOUNG_ROWS 16u

/* After the first, one unit in turn is tried every so many rows, on so many of the window's. */
#define UNWORN_ROWS 16384u
#define INSPECTION_ROWS 64u
#define INSPECTED_ROWS 256u

static float *row_of(const rl_regressor *model, size_t row)
{
    return (float *)model->tables[RL_NETWORK] + row * model->state->plan.units;
}

/* Fill the scratch with an input for each row from LAG_BIAS_ROW on. */
static void read_inputs(const rl_regressor *model, const uint8_t *codes, size_t stride, float lag)
{
    float *inputs = model->scratch;
    bool lags = lag < RL_MISSING, embeds = model->state->plan.category_rows;
    *inputs++ = lags ? 1.0f : 0.0f;
    *inputs++ = lags ? rl_clamp(lag, LARGEST_INPUT) : 0.0f;
    for (size_t j = 0; j < model->braid.features; j++, codes += stride) {
        inputs[j] = embeds && rl_is_nominal(&model->braid.frames[j]) ? 0.0f : rl_code_value(*codes);
    }
}

static void add_row(float *restrict to, const float *restrict from, float factor, size_t units)
{
    for (const float *end = to + units; to != end; to += RL_LANES, from += RL_LANES) {
        RL_UNROLLED
        RL_EACH_WIDE (k, RL_LANES) {
            rl_store(to + k, rl_load(to + k) + rl_load(from + k) * factor);
        }
    }
}

/* Add the categories' rows to `hidden`, or with a step, so much of `hidden` to those. */
static void visit_categories(const rl_regressor *model, const uint8_t *codes, size_t stride,
                             float *hidden, float step)
{
    const rl_regressor_plan *plan = &model->state->plan;
    size_t features = model->braid.features;
    for (size_t j = 0, nominal = 0; plan->category_rows && j < features; j++) {
        if (rl_is_nominal(&model->braid.frames[j])) {
            size_t slot = rl_category_slot(model, nominal++, rl_category_of(codes[j * stride]),
                                           plan->category_rows);
            float *row = row_of(model, RL_NETWORK_ROWS + features + slot);
            if (step != 0.0f) {
                add_row(row, hidden, step, plan->units);
            } else {
                add_row(hidden, row, 1.0f, plan->units);
            }
        }
    }
}

/* Gives the output, and leaves the inputs in the scratch. One group of lanes is taken at a time, so
 * that its sums stay in registers. The first unit is always 1: its weight is the output's bias. */
static float forward(const rl_regressor *model, const uint8_t *codes, size_t stride, float lag,
                     float *hidden)
{
    size_t units = model->state->plan.units;
    const float *end = model->scratch + model->braid.features + LAG_INPUTS,
                *table = row_of(model, 0);
    size_t skipped = lag < RL_MISSING ? 0u : LAG_INPUTS;
    read_inputs(model, codes, stride, lag);
    rl_copy_lanes(hidden, table + BIAS_ROW * units, units);
    visit_categories(model, codes, stride, hidden, 0.0f);
    rl_wide output[RL_PARTS], sums[RL_PARTS];
    rl_fill_parts(output, 0.0f);
    for (size_t first = 0; first < units; first += RL_LANES) {
        const float *row = table + (LAG_BIAS_ROW + skipped) * units + first,
                    *input = model->scratch + skipped;
        EACH_PART(k)
        {
            sums[k] = rl_load(hidden + first + k);
        }
        do {
            EACH_PART(k)
            {
                sums[k] += rl_load(row + k) * *input;
            }
            row += units;
        } while (++input != end);
        EACH_PART(k)
        {
            rl_store(hidden + first + k, rl_wide_max(sums[k], rl_splat(0.0f)));
        }
        hidden[0] = 1.0f;
        EACH_PART(k)
        {
            output[k] += rl_load(hidden + first + k) * rl_load(table + first + k);
        }
    }
    return rl_sum_lanes(output);
}

float rl_network_opinion(const rl_regressor *model, const uint8_t *codes, float lag)
{
    float hidden[RL_MOST_UNITS];
    return model->state->plan.units
               ? rl_flush(rl_clamp(forward(model, codes, 1, lag, hidden), RL_NETWORK_REACH))
               : 0.0f;
}

/* Units that join a trained network start silent. */
static void start_units(const rl_regressor *model, size_t first, size_t end)
{
    size_t units = model->state->plan.units, features = model->braid.features;
    for (size_t row = 0; row < RL_NETWORK_ROWS + features + model->state->plan.category_rows;
         row++) {
        bool is_silent = row == OUTPUT_ROW ? first > 0 : row == LAG_BIAS_ROW || row == LAG_ROW;
        float bound = rl_inverse_root((float)(row == OUTPUT_ROW ? units + 1u : features));
        for (size_t k = first; k < end; k++) {
            float draw = (float)rl_draw_below(&model->braid, UINT16_MAX) * 0x1p-15f - 1.0f;
            row_of(model, row)[k] = is_silent ? 0.0f : draw * bound;
        }
    }
}

void rl_network_start(const rl_regressor *model, size_t first_unit)
{
    start_units(model, first_unit, model->state->plan.units);
}

/* A unit that no row turns on gets no gradient, and each drift leaves more of those. */
static void revive(const rl_regressor *model, size_t unit)
{
    const rl_braid *braid = &model->braid;
    uint32_t held = model->state->held, rows = rl_lesser(held, INSPECTED_ROWS);
    float hidden[RL_MOST_UNITS];
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t age = i * held / rows;
        bool lags = i % 2u && age + 1u < rl_ordered_rows(model);
        float lag = lags ? rl_target_in(braid, rl_slot(braid, age + 1u)) : RL_MISSING;
        forward(model, rl_column(braid, 0) + rl_slot(braid, age), braid->plan->window, lag, hidden);
        if (hidden[unit] > 0.0f) {
            return;
        }
    }
    start_units(model, unit, unit + 1u);
}

/* Left to its steps, it would unlearn a shift or a wrong shape by silencing units for good. */
void rl_network_meet_drift(const rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    if (!state->plan.units) {
        return;
    }
    float hidden[RL_MOST_UNITS], share = 1.0f / (float)state->held;
    float mean_target = 0.0f, mean_output = 0.0f, mean_product = 0.0f;
    for (uint32_t age = 0; age < state->held; age++) {
        size_t slot = rl_slot(&model->braid, age);
        const uint8_t *codes = rl_column(&model->braid, 0) + slot;
        float target = rl_target_in(&model->braid, slot);
        float output = forward(model, codes, state->plan.window, RL_MISSING, hidden);
        output = rl_flush(rl_clamp(output, RL_NETWORK_REACH));
        mean_target += share * target;
        mean_output += share * output;
        mean_product += share * target * output;
    }
    if (rl_abs(mean_target) > RL_NETWORK_REACH) {
        return; /* It learns nothing until the target's scale has followed. */
    }
    float *bias = row_of(model, OUTPUT_ROW);
    if (mean_product < mean_target * mean_output) {
        rl_network_start(model, 0);
        *bias = rl_flush(mean_target);
    } else {
        *bias = rl_flush(*bias + (mean_target - mean_output));
    }
}

/* A step is relative to its layer's usual gradient. */
static float scaled(float *usual_square, float square, float rate)
{
    rl_blend(usual_square, square, rate);
    return rl_rough_inverse_root(*usual_square + 1e-9f);
}

/* Step the rows of the inputs, by gradients that are in `hidden`. */
static void descend(const rl_regressor *model, const float *hidden, float step)
{
    size_t units = model->state->plan.units;
    const float *end = model->scratch + model->braid.features + LAG_INPUTS;
    for (size_t first = 0; first < units; first += RL_LANES) {
        float *row = row_of(model, BIAS_ROW) + first;
        const float *input = model->scratch;
        rl_wide steps[RL_PARTS];
        EACH_PART(k)
        {
            steps[k] = rl_load(hidden + first + k) * step;
            rl_store(row + k, rl_load(row + k) + steps[k]);
        }
        do {
            float value = *input;
            row += units;
            EACH_PART(k)
            {
                rl_store(row + k, rl_load(row + k) + steps[k] * value);
            }
        } while (++input != end);
    }
}

static float square_of(const float *values, size_t units)
{
    rl_wide sums[RL_PARTS];
    rl_fill_parts(sums, 0.0f);
    for (const float *end = values + units; values != end; values += RL_LANES) {
        EACH_PART(k)
        {
            sums[k] += rl_load(values + k) * rl_load(values + k);
        }
    }
    return rl_sum_lanes(sums);
}

static void train(const rl_regressor *model, uint32_t age, float step, float rate)
{
    const rl_braid *braid = &model->braid;
    rl_regressor_state *state = model->state;
    size_t units = state->plan.units, slot = rl_slot(braid, age);
    const uint8_t *codes = rl_column(braid, 0) + slot;
    float hidden[RL_MOST_UNITS], *outputs = row_of(model, OUTPUT_ROW);
    bool lags = age + 1u < rl_ordered_rows(model) && rl_by_chance(braid, LAG_CHANCE);
    float lag = lags ? rl_target_in(braid, rl_slot(braid, age + 1u)) : RL_MISSING;
    float error =
        rl_target_in(braid, slot) - forward(model, codes, state->plan.window, lag, hidden);
    float square = square_of(hidden, units), output_square = square_of(outputs, units);
    if (square + output_square > WILD_SQUARE) {
        rl_network_start(model, 0);
        return;
    }
    bool is_beyond_reach = rl_abs(error) > RL_NETWORK_REACH;
    error = rl_clamp(error, LARGEST_ERROR);
    if (is_beyond_reach ||
        rl_abs(error) < LEAST_ERROR + EASY_ERRORS * state->strands[RL_LATE_STRAND].errors.usual) {
        return;
    }
    float per_unit = error * error / (float)units;
    float output_step =
        0.5f * step * error * scaled(&state->output_square, per_unit * square, rate);
    RL_EACH_WIDE (k, units) {
        rl_wide unit = rl_load(hidden + k), weight = rl_load(outputs + k);
        rl_store(outputs + k, weight + unit * output_step);
        rl_store(hidden + k, rl_select(unit > 0.0f, weight, rl_splat(0.0f)));
    }
    hidden[0] = 0.0f;
    step *= error * scaled(&state->hidden_square, per_unit * 0.5f * output_square, rate);
    descend(model, hidden, step);
    visit_categories(model, codes, state->plan.window, hidden, step);
}

void rl_network_learn(const rl_regressor *model)
{
    const rl_regressor_state *state = model->state;
    if (!state->plan.units) {
        return;
    }
    float step = FIRST_STEP * rl_inverse_root(1.0f + (float)state->rows / STEP_ROWS);
    step = rl_max(step, LEAST_STEP) * rl_root(USUAL_UNITS / (float)state->plan.units);
    uint32_t replays = state->plan.budget > RL_SMALL_BUDGET
                           ? MANY_REPLAYS
                           : rl_within((uint32_t)model->braid.features / FEATURES_PER_REPLAY,
                                       FEW_REPLAYS, MANY_REPLAYS);
    for (uint32_t i = 0; i <= replays; i++) {
        /* Two in three are more often young. */
        uint32_t age = rl_draw_below(&model->braid, state->held);
        age = i == replays ? 0u : i >= replays / 3u ? age * age / state->held : age;
        train(model, age, step, rl_rate(state->rows + i, SQUARE_ROWS));
    }
    uint32_t beat = model->braid.call->screen->rows;
    if (beat % INSPECTION_ROWS == 0 && rl_rows_so_far(&model->braid) > UNWORN_ROWS) {
        revive(model, (size_t)(beat / INSPECTION_ROWS % state->plan.units));
    }
}

/* Inputs are held within a few spreads, so no weight may grow when those widen. */
static void shift_input(const rl_regressor *model, size_t bias_row, size_t row, float shift,
                        float factor)
{
    size_t units = model->state->plan.units;
    add_row(row_of(model, bias_row), row_of(model, row), rl_clamp(shift, LARGEST_INPUT), units);
    rl_convert(row_of(model, bias_row), units, 1.0f);
    rl_convert(row_of(model, row), units, factor > 0.0f ? rl_min(1.0f / factor, 1.0f) : 0.0f);
}

void rl_network_rescale(const rl_regressor *model, size_t which, float shift, float factor)
{
    if (!model->state->plan.units || model->state->rows <= YOUNG_ROWS) {
        return;
    }
    if (which < model->braid.features) {
        shift_input(model, BIAS_ROW, RL_NETWORK_ROWS + which, shift, factor);
        return;
    }
    shift_input(model, LAG_BIAS_ROW, LAG_ROW, shift, factor);
    *row_of(model, OUTPUT_ROW) -= rl_clamp(shift, LARGEST_INPUT);
    rl_convert(row_of(model, OUTPUT_ROW), model->state->plan.units, rl_min(factor, LARGEST_INPUT));
}
