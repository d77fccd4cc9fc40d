#include "review.h"

#include "leaf.h"
#include "single.h"

/* Once the bound is below the tie threshold, a lead of this share of the threshold will do. */
#define TIED_LEAD 0.5f

/* The tests of a path tend to fall due together. So that one row does not bear all their
 * searches, a review waits for a row of its own, for up to this share of the period. */
#define LONGEST_WAIT 0.125f

uint64_t rl_review_minimum(const rillet_options *options, const rl_shape *shape)
{
    bool valid = options->reevaluation_period > 0.0f && options->reevaluation_period < RL_MISSING;
    return valid ? rl_single_minimum(options, shape) : 0u;
}

rl_leaf *rl_record_learn(rl_call *call, rl_lesson *lesson)
{
    rl_sample sample;
    sample.observers = 0;
    call->arena->pins[RL_PIN_NODE] = rl_pinned_split(call)->attachment;
    rl_leaf_learn(call, &sample, lesson->label, lesson->weight);
    rl_leaf *record = rl_at(call->arena, rl_detach(&call->arena->pins[RL_PIN_NODE]));
    if (!record->observers) {
        rl_arena_free(call->arena, &rl_pinned_split(call)->attachment);
        return NULL;
    }
    record->visits += 1.0f;
    record->weight_of_test += lesson->weight;
    float period = call->header->options.reevaluation_period;
    bool can_wait = lesson->weight - record->weight_until_try <= LONGEST_WAIT * period;
    if (record->weight_until_try > 0.0f || (lesson->reviewed && can_wait)) {
        return NULL;
    }
    lesson->reviewed = true;
    record->weight_until_try = period;
    return record;
}

bool rl_review(const rl_call *call, float weight, bool any_threshold, rl_candidate *better)
{
    const rl_split *split = rl_pinned_split(call);
    const rl_leaf *record = rl_at(call->arena, split->attachment);
    const rl_observers *observers = rl_at(call->arena, record->observers);
    /* The observers forget, so more rows than they hold are no evidence. */
    float bound = rl_leaf_bound(call, record, rl_min(weight, rl_observed_weight(call, observers)));
    float tie = call->header->options.tie_threshold;
    float lead = bound < tie ? rl_min(bound, TIED_LEAD * tie) : bound;

    better->feature = split->feature;
    better->nominal = split->nominal;
    better->threshold = split->threshold;
    float needed = lead + rl_max(rl_gain_of(call, observers, better, any_threshold), 0.0f);
    if (rl_observed_entropy(call, observers) <= needed) {
        return false;
    }
    rl_best_candidate(call, observers, better);
    return better->gain > needed;
}
