/* The linear expert: a term for each category, and a least-squares fit of the numbers to the rest.
 * It reads the values themselves, so it alone is as exact as a good sensor. */
#include "../braid/scale.h"
#include "parts.h"

#define MEMORY_ROWS 16000.0f
#define RIDGE 0.25f /* In rows, for each input. */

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
    return (size_t)((nominal_before + category * model->braid.call->header->nominal_features) %
                    slots);
}

/* A missing number counts as the mean. */
static void read_numbers(const rl_regressor *model, const rl_fit *fit)
{
    const rl_braid *braid = &model->braid;
    for (size_t j = 0, i = 0; i < fit->inputs; j++) {
        if (!rl_is_nominal(&braid->frames[j])) {
            rl_scale_view scale;
            rl_scale_open(&scale, braid, j);
            model->scratch[i] = fit->means[i];
            if (braid->codes[j] != RL_MISSING_CODE && scale.gain > 0.0f) {
                float offset = model->age == RL_NEW_ROW
                                   ? rl_read_value(braid->call, j, scale.origin)
                                   : rl_offset_of(&scale, rl_level_of_code(braid->codes[j]));
                model->scratch[i] =
                    rl_flush(rl_clamp((offset - scale.only_offset) * scale.gain, RL_LARGEST_TERM));
            }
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
        /* A stored row has only the code, which several categories may share. */
        float category = model->age == RL_NEW_ROW ? rl_read_value(braid->call, j, 0.0f)
                         : braid->codes[j] == RL_MISSING_CODE
                             ? -1.0f
                             : (float)rl_category_of(braid->codes[j]);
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
    float opinion = effects + rl_fit_predict(&fit, model->scratch);
    const rl_errors *errors = &model->state->strands[RL_LATE_STRAND].errors;
    float error = rl_believed(model, RL_LATE_STRAND, target, opinion,
                              rl_max(errors->experts[RL_BY_LINEAR], errors->fresh));
    float credence = (rl_abs(error) + RL_TINY) / (rl_abs(target - opinion) + RL_TINY);
    visit_effects(model, error * rl_min(weight, 1.0f));
    model->scratch[fit.inputs] = target - effects;
    float memory = rl_fit_memory(model, MEMORY_ROWS);
    rl_fit_learn(&fit, model->scratch, weight * credence * credence, memory,
                 RIDGE * (float)fit.inputs);
}
