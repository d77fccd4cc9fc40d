/* The course of a row through Braid. */
#include "../numeric/vector.h"
#include "effort.h"
#include "experts.h"
#include "grove.h"
#include "layout.h"
#include "metric.h"
#include "mixer.h"
#include "plan.h"
#include "scale.h"
#include "store.h"
#include "terms.h"
#include "weights.h"

#define FIRST_AGE_PENALTY 0.2f

#define REPLAYED_ROWS 3u
/* Stored rows are few, so their errors are smaller than a new row's. */
#define REPLAY_WEIGHT 1.2f
/* A lighter replay is given this weight or left out, by chance. */
#define CALM_REPLAY_WEIGHT 3.0f

/* The probability of its label from which a row is merged, or on a steady stream left out. */
#define MERGED_SHARE 0.4f
#define SKIPPED_SHARE 0.9f
#define STEADY_AGE_PENALTY 0.1f

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    (void)options;
    rl_braid_plan plan;
    rl_plan_least(&plan, shape->classes);
    return rl_plan_bytes(&plan, shape) - rl_class_scratch_bytes(shape->classes);
}

static void init(rl_call *call)
{
    rl_braid_state *state = rl_state(call);
    state->age_penalty = FIRST_AGE_PENALTY;
    state->usual_weight = 1.0f;
    rl_mixer_init(state);
    rl_braid_replan(call, call->header->classes);
}

/* The experts that learn from the rows in their order, the cheapest first. */
static void consult_recent(rl_braid *braid, rl_findings *found)
{
    rl_consult_window(braid, found);
    rl_consult_prior(braid);
    if (braid->plan->linear) {
        rl_consult_additive(braid);
    }
    if (rl_has_terms(braid->plan)) {
        rl_consult_terms(braid);
    }
    for (size_t g = 0; g < RL_GROVES; g++) {
        rl_expert expert = (rl_expert)(RL_SMALL_TREES + g);
        if (!braid->plan->groves[g].trees) {
            continue;
        }
        if (rl_may_sleep(braid, expert)) {
            rl_let_sleep(braid, expert);
        } else {
            rl_consult_grove(braid, g);
        }
    }
}

/* Returns whether the store was heard. It is searched in any case if it `studies` the row. */
static bool consult_store_last(rl_braid *braid, rl_findings *found, bool studies)
{
    bool sleeps = rl_may_sleep(braid, RL_STORED) && rl_is_familiar(braid, found);
    if (studies || !sleeps) {
        rl_search_store(braid, found);
    }
    if (sleeps) {
        rl_let_sleep(braid, RL_STORED);
    } else {
        rl_hear_store(braid, found);
    }
    return !sleeps;
}

static void consult(rl_braid *braid, rl_findings *found, bool has_lesson)
{
    braid->calm = rl_is_calm(braid);
    found->has_news = rl_code_row(braid);
    found->has_news |= rl_hide_clocks(braid);
    found->count = 0;
    rl_fill_lanes(braid->call->scores, (size_t)rl_class_scratch_floats(braid->plan->classes), 0.0f);
    rl_mixer_clear(braid);
    bool studies = has_lesson && rl_is_due(braid, RL_STORE_CHORE);
    bool store_waits = rl_stored_rows(braid) && rl_gate_begin(braid);
    bool store_heard = rl_stored_rows(braid) && !store_waits;
    if (store_heard) {
        rl_search_store(braid, found);
        braid->continuity = rl_continuity(braid, found->close);
        rl_hear_store(braid, found);
    }
    consult_recent(braid, found);
    if (store_waits) {
        store_heard = consult_store_last(braid, found, studies);
    }
    rl_mixer_conclude(braid);
    if (rl_has_terms(braid->plan) && rl_is_learning(braid)) {
        rl_learn_terms(braid);
    }
    if (RL_HAS(RL_GATE) && store_heard && found->count) {
        rl_gate(braid, found);
    }
    if (studies && found->count && rl_is_learning(braid)) {
        rl_note_strangeness(braid, found);
    }
    /* The store must not learn from the hard rows alone. */
    found->count = store_waits && !studies ? 0u : found->count;
    rl_mixer_clear(braid);
}

static void predict(const rl_call *call)
{
    rl_braid braid;
    rl_findings found;
    rl_braid_open(&braid, call);
    if (braid.state->held) {
        consult(&braid, &found, false);
        rl_soften(&braid, NULL);
    } else {
        rl_fill(call->scores, braid.classes, 0.0f);
    }
}

/* Stored rows stand in for the absent classes, and for what rl_descent_weight takes from the
 * others: the latest rows of a long run need not be like its earlier ones. */
static void replay(rl_braid *braid, size_t twin)
{
    size_t rows = braid->call->header->options.max_work ? 1u : REPLAYED_ROWS;
    float per_row = REPLAY_WEIGHT / ((float)rows * rl_max(braid->variety, RL_LEAST_VARIETY));
    braid->replays = true;
    for (size_t i = 0; i < rows; i++) {
        size_t slot = (size_t)rl_draw_below(braid, rl_stored_rows(braid));
        braid->label = rl_stored_label(braid, slot);
        float weight = rl_max(rl_absence(braid, braid->label), 1.0f - braid->variety) *
                       rl_stored_weight(braid, slot) * per_row;
        float least = braid->calm ? CALM_REPLAY_WEIGHT : 1.0f;
        if (rl_by_chance(braid, weight / least)) {
            braid->weight = rl_max(weight, least);
            rl_store_recall(braid, slot, twin);
            rl_hide_clocks(braid);
            rl_consult_additive(braid);
        }
    }
}

/* A full window lasts longer if it spends no slot on a row that it already answers well. */
static void remember(const rl_braid *braid, uint16_t nearest)
{
    const rl_braid_state *state = braid->state;
    float share = braid->call->scores[braid->label];
    bool has_twin = RL_HAS(RL_ROW_SKIPPING) && state->held == braid->plan->window &&
                    nearest < state->held &&
                    rl_label_in(braid, rl_slot(braid, nearest)) == braid->label;
    /* Merging moves rows, which the fitting of trees cannot bear. */
    bool merges =
        !braid->plan->sample && rl_rows_are_scarce(braid->plan->window, braid->plan->classes);
    if (has_twin && merges && share > MERGED_SHARE) {
        rl_window_merge(braid, nearest);
    } else if (!has_twin || share <= SKIPPED_SHARE || state->age_penalty >= STEADY_AGE_PENALTY) {
        rl_window_add(braid);
    }
}

static bool has_outgrown_plan(const rl_braid *braid, bool has_news)
{
    const rl_header *header = braid->call->header;
    return braid->plan->budget != header->budget ||
           (header->nominal_features && (has_news || !braid->calm) &&
            rl_most_categories(braid->call->screen) > (uint32_t)1 << braid->plan->category_bits) ||
           (!braid->plan->terms && rl_given_terms(braid->call));
}

static void teach_first_terms(const rl_call *call, uint16_t label)
{
    rl_braid braid;
    rl_braid_open(&braid, call);
    braid.label = label;
    braid.weight = 1.0f;
    rl_code_row(&braid);
    rl_hide_clocks(&braid);
    rl_count_terms(&braid);
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    rl_braid braid;
    rl_braid_open(&braid, call);
    uint16_t held = braid.state->held;
    braid.label = target->label;
    rl_weigh_lesson(&braid, weight);
    rl_findings found;
    braid.weight = rl_review_takes_row(&braid) ? 0.0f : braid.weight;
    consult(&braid, &found, true);
    bool young = rl_is_milestone(&braid);
    rl_follow_row(&braid, young, found.has_news);
    uint16_t twin = RL_NO_SLOT;
    bool has_turned = false;
    if (braid.plan->store) {
        has_turned = rl_tally_turns(&braid);
        twin = rl_store_learn(&braid, weight, &found);
        rl_follow_store(&braid, young);
    }
    if (braid.admitted) {
        remember(&braid, found.age);
        rl_watch_errors(&braid, rl_argmax(call->scores, braid.classes) != target->label);
    }
    for (size_t g = 0; g < RL_GROVES; g++) {
        if (braid.plan->groves[g].trees) {
            rl_fitting_continue(&braid, g);
        }
    }
    if (rl_is_learning(&braid) && braid.variety < 1.0f && braid.plan->linear) {
        replay(&braid, twin);
    }
    rl_soften(&braid, target);
    if (!held) {
        rl_fill(call->scores, braid.classes, 0.0f);
    }
    bool has_filled = braid.state->held == braid.plan->window && held < braid.plan->window;
    if (((has_filled || has_turned) && !call->header->options.max_work) ||
        has_outgrown_plan(&braid, found.has_news)) {
        bool had_terms = rl_has_terms(braid.plan);
        rl_braid_replan(call, call->header->classes);
        if (!had_terms && rl_has_terms(&((rl_braid_state *)rl_state(call))->plan)) {
            teach_first_terms(call, target->label);
        }
    }
}

static void shed(rl_call *call, uint32_t bytes)
{
    (void)bytes;
    rl_braid_replan(call, call->header->classes);
}

const rillet_learner rillet_braid = {
    .id = RL_BRAID_ID,
    .layout_version = 2,
    .state_bytes = sizeof(rl_braid_state),
    .takes_terms = true,
    .task = &rl_classification,
    .intake = &rl_coding,
    .minimum = minimum,
    .init = init,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .divide = rl_braid_replan,
    .validate = rl_braid_is_valid,
};
