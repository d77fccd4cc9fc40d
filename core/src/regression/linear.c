/* The linear expert: a term for each category, and a least-squares fit of the numbers to the rest.
 * It reads the values themselves, so it alone is as exact as a good sensor. */
#include "../braid/scale.h"
#include "parts.h"

#define MEMORY_ROWS 4000.0f
#define RIDGE 1.0f

/* A category's term is the mean of so many rows at most, and of this many more at 0. */
#define MOST_COUNTED 127u
#define PRIOR_ROWS 1.0f

void rl_linear_open(rl_fit *fit, const rl_regressor *model)
{
    const rl_braid *braid = &model->braid;
    size_t numbers = braid->features - braid->call->header->nominal_features;
    rl_fit_open(fit, model->tables[RL_FIT], model->state->plan.has_linear ? numbers : 0u);
}

size_t rl_category_slot(const rl_regressor *model, size_t nominal_before, uint32_t category,
                        uint32_t slots)
{
    uint32_t first = (uint32_t)nominal_before * slots / model->braid.call->header->nominal_features;
    return (size_t)((first + category) % slots);
}

/* A missing number counts as the mean. */
static void read_numbers(const rl_regressor *model, const rl_fit *fit)
{
    const rl_braid *braid = &model->braid;
    for (size_t j = 0, i = 0; i < fit->inputs; j++) {
        if (!rl_is_nominal(&braid->frames[j])) {
            rl_scale_view scale;
            rl_scale_open(&scale, braid, j);
            float gap = rl_read_value(braid->call, j, scale.origin) - scale.only_offset;
            model->scratch[i] = braid->codes[j] == RL_MISSING_CODE
                                    ? fit->means[i]
                                    : rl_flush(rl_clamp(gap * scale.gain, RL_LARGEST_TERM));
            i++;
        }
    }
}

/* Add up the row's terms, after moving each by its part of an error. */
static float visit_effects(const rl_regressor *model, float error)
{
    const rl_braid *braid = &model->braid;
    uint32_t slots = model->state->plan.effects;
    float sum = 0.0f;
    for (size_t j = 0, nominal = 0; RL_CATEGORIES && slots && j < braid->features; j++) {
        if (!rl_is_nominal(&braid->frames[j])) {
            continue;
        }
        float category = rl_read_value(braid->call, j, 0.0f);
        category = rl_is_category(category) ? category + 1.0f : 0.0f;
        size_t slot = rl_category_slot(model, nominal++, (uint32_t)category, slots);
        float *effect = (float *)model->tables[RL_EFFECTS] + slot;
        uint8_t *count = (uint8_t *)model->tables[RL_EFFECT_COUNTS] + slot;
        if (error != 0.0f) {
            *count = (uint8_t)rl_lesser(*count + 1u, MOST_COUNTED);
            float step = error / ((float)*count + PRIOR_ROWS);
            *effect = rl_flush(rl_clamp(*effect + step, RL_FARTHEST_TARGET));
            error -= step;
        }
        sum += *effect;
    }
    return rl_clamp(sum, RL_FARTHEST_TARGET);
}

float rl_linear_opinion(const rl_regressor *model)
{
    rl_fit fit;
    rl_linear_open(&fit, model);
    read_numbers(model, &fit);
    return rl_fit_predict(&fit, model->scratch) + visit_effects(model, 0.0f);
}

void rl_linear_learn(const rl_regressor *model, float target, float weight)
{
    rl_fit fit;
    rl_linear_open(&fit, model);
    read_numbers(model, &fit);
    float effects = visit_effects(model, 0.0f);
    float error = target - effects - rl_fit_predict(&fit, model->scratch);
    float usual = 6.0f * rl_max(model->state->expert_errors[RL_LINEAR],
                                model->state->strands[RL_LASTING].fresh_error);
    float credence =
        rl_abs(error) > usual && model->state->rows > 4u ? usual / rl_abs(error) : 1.0f;
    visit_effects(model, error * credence * rl_min(weight, 1.0f));
    model->scratch[fit.inputs] = target - effects;
    float memory = rl_min(MEMORY_ROWS, (float)model->state->rows * 1.0f + 8.0f);
    rl_fit_learn(&fit, model->scratch, weight * credence * credence, memory, RIDGE);
}
