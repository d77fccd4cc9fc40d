#include "alternates.h"

#include "../model/budget.h"
#include "../stats/merit.h"
#include "leaf.h"
#include "revising.h"
#include "single.h"
#include "surgery.h"

/* The rivals are compared every so many rows, once both windows are long enough. */
#define COMPARISON_ROWS 32u
#define LEAST_WINDOW 300u

/* ln(2 / 0.05): the comparison may be wrong one time in twenty. */
#define STRICTNESS 3.68887945f

uint64_t rl_alternates_minimum(const rillet_options *options, const rl_shape *shape)
{
    return rl_is_confidence(options->drift_confidence) ? rl_single_minimum(options, shape) : 0u;
}

static rl_watch *pinned_watch(const rl_call *call)
{
    return rl_at(call->arena, rl_pinned_split(call)->attachment);
}

static rl_watch *pinned_alternate(const rl_call *call)
{
    return rl_at(call->arena, pinned_watch(call)->held);
}

/* The old alternate goes first, so that its bytes can be used again. */
static void restart_alternate(rl_call *call)
{
    rl_arena_free(call->arena, &pinned_watch(call)->held);
    uint32_t leaf_bytes = rl_leaf_bytes(call->header->classes);
    if (rl_reserve(call, rl_round_to_grain(sizeof(rl_watch)) + leaf_bytes)) {
        rl_attach(call->arena, &pinned_watch(call)->held,
                  rl_take_reserved(call, RL_ALTERNATE, 1, sizeof(rl_watch)));
        rl_attach(call->arena, &pinned_alternate(call)->held,
                  rl_take_reserved(call, RL_LEAF, 1, leaf_bytes));
    }
}

/* Above 0 if the alternate is clearly better, below if it is clearly worse, else 0. */
static float clear_lead(const rl_watch *watch, const rl_watch *alternate)
{
    if (alternate->errors.inputs % COMPARISON_ROWS != 0) {
        return 0.0f;
    }
    rl_tally own = rl_adwin_window(&watch->errors), rival = rl_adwin_window(&alternate->errors);
    if (own.inputs <= LEAST_WINDOW || rival.inputs <= LEAST_WINDOW) {
        return 0.0f;
    }
    float rate = rl_error_rate(own), lead = rate - rl_error_rate(rival);
    float noise = 2.0f * rate * (1.0f - rate) * STRICTNESS *
                  (1.0f / (float)own.inputs + 1.0f / (float)rival.inputs);
    return lead * lead > noise ? lead : 0.0f;
}

/* The rival's errors so far go on being watched. */
static void promote_alternate(const rl_call *call)
{
    rl_watch *alternate = pinned_alternate(call);
    rl_attach(call->arena, &call->header->pending, rl_detach(&pinned_watch(call)->held));
    rl_ref heir = rl_tree_replace(call, call->arena->pins[RL_PIN_HOLDER], &alternate->held);
    if (rl_is_split(call, heir)) {
        rl_block_set_kind(&alternate->block, RL_WATCH);
        rl_attach(call->arena, &rl_pinned_split(call)->attachment,
                  rl_detach(&call->header->pending));
    }
    rl_arena_free(call->arena, &call->header->pending);
}

void rl_alternates_visit(rl_call *call, rl_lesson *lesson)
{
    rl_watch *watch = pinned_watch(call);
    if (!lesson->sampled) {
        if (watch->held) {
            rl_rival_learn(call, pinned_alternate(call)->held, lesson);
        }
        return;
    }
    if (rl_adwin_add(&watch->errors, lesson->wrong, call->header->options.drift_confidence)) {
        restart_alternate(call);
    } else if (watch->held) {
        float lead = clear_lead(watch, pinned_alternate(call));
        if (lead > 0.0f) {
            promote_alternate(call);
            return;
        }
        if (lead < 0.0f) {
            rl_arena_free(call->arena, &watch->held);
        }
    }
    if (pinned_watch(call)->held) {
        bool wrong = rl_rival_learn(call, pinned_alternate(call)->held, lesson);
        rl_adwin_add(&pinned_alternate(call)->errors, wrong,
                     call->header->options.drift_confidence);
    }
}

/* The tests of a rival subtree have no watches. */
bool rl_watch_is_valid(const rl_call *call, rl_ref ref)
{
    const rl_watch *watch = rl_at(call->arena, ref);
    return rl_has_shape(&watch->block, sizeof *watch, 1) && rl_adwin_is_valid(&watch->errors) &&
           (rl_block_kind(&watch->block) == RL_WATCH
                ? rl_is_none_or(call, watch->held, RL_ALTERNATE)
                : rl_rival_is_valid(call, watch->held, RL_WATCH));
}
