/* Whether a stored Braid is safe to use. */
#include "../numeric/vector.h"
#include "grove.h"
#include "layout.h"
#include "metric.h"
#include "mixer.h"
#include "plan.h"
#include "scale.h"
#include "store.h"
#include "tables.h"
#include "terms.h"

/* Far more than learning can reach, and far less than can overflow. */
#define LARGEST_SQUARE 0x1p80f
#define WIDEST_SCALE 0x1p18f
#define WIDEST_WEIGHT 0x1p41f

/* Four times what a class remembers. With any weights, the mass stays below LARGEST_SQUARE. */
#define MOST_CLASS_ROWS 0x1p16f

#define MOST_CATEGORY_BITS 10u

static bool plan_is_valid(const rl_braid_plan *plan, uint16_t classes)
{
    bool valid = plan->classes == classes && plan->reach >= RL_LEAST_WINDOW &&
                 plan->reach <= plan->window && plan->linear <= 1u && plan->metric <= 1u &&
                 (plan->knots == 0 || (plan->knots >= RL_LEAST_KNOTS && plan->linear)) &&
                 plan->knots <= RL_MOST_KNOTS && plan->quantiles <= RL_MOST_QUANTILES &&
                 plan->quantiles % RL_LEAST_QUANTILES == 0 && plan->store <= RL_MOST_STORED_ROWS &&
                 plan->sample <= RL_MOST_SAMPLE && plan->category_bits <= MOST_CATEGORY_BITS &&
                 plan->terms <= RL_CATEGORIES * RL_MOST_TERMS &&
                 rl_term_slots(plan->terms) <= RILLET_MAX_BUDGET / 2u / rl_term_cells(classes);
    for (size_t g = 0; g < RL_GROVES; g++) {
        const rl_grove_plan *grove = &plan->groves[g];
        valid &= grove->trees <= RL_MOST_GROVE_TREES &&
                 (!grove->trees || (grove->nodes && plan->sample));
    }
    return valid;
}

static bool is_within(float value, float least, float most)
{
    return rl_all_within(&value, 1, least, most);
}

static bool weights_are_valid(const rl_expert_weight *experts, size_t count)
{
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= is_within(experts[i].weight, -RL_MOST_EXPERT_WEIGHT, RL_MOST_EXPERT_WEIGHT) &&
                 is_within(experts[i].usual_square, 0.0f, LARGEST_SQUARE);
    }
    return valid;
}

static bool terms_are_valid(const rl_braid *braid)
{
    const rl_term_head *head = rl_term_head_of(braid);
    bool valid =
        weights_are_valid(head->weights, RL_TERM_EXPERTS) && is_within(head->unseen, 0.0f, 1.0f);
    for (size_t c = 0; c < rl_greater(braid->plan->classes, 2u); c++) {
        valid &= is_within(head->classes[c].mass, 0.0f, LARGEST_SQUARE);
    }
    return valid;
}

static bool state_is_valid(const rl_braid_state *state)
{
    bool valid = rl_all_within(&state->recent_errors, 2, 0.0f, 1.0f) &&
                 rl_all_within(&state->weight_square, 4, 0.0f, LARGEST_SQUARE) &&
                 is_within(state->usual_weight, 1.0f / WIDEST_WEIGHT, WIDEST_WEIGHT) &&
                 is_within(state->age_penalty, RL_LEAST_AGE_PENALTY, RL_MOST_AGE_PENALTY) &&
                 is_within(state->metric_scale, 1.0f / WIDEST_SCALE, WIDEST_SCALE);
    return valid && weights_are_valid(state->expert_weights, RL_EXPERTS);
}

static bool scale_is_valid(const rl_braid *braid, size_t feature)
{
    rl_scale_view scale;
    if (braid->frames[feature].anchors > rl_greater(braid->plan->quantiles, 1u)) {
        return rl_is_nominal(&braid->frames[feature]);
    }
    rl_scale_open(&scale, braid, feature);
    float offset = -RL_WIDEST_OFFSET;
    bool valid = true;
    for (size_t k = 0, level = 0; k < scale.anchors; k++) {
        valid &= scale.levels[k] >= level + RL_LEAST_LEVELS_APART &&
                 scale.levels[k] < RL_LEVELS - RL_LEAST_LEVELS_APART &&
                 is_within(scale.offsets[k], offset, RL_WIDEST_OFFSET);
        level = scale.levels[k];
        offset = scale.offsets[k];
    }
    return valid;
}

static bool features_are_valid(const rl_braid *braid)
{
    bool valid = true;
    for (size_t j = 0; j < braid->features; j++) {
        valid &= scale_is_valid(braid, j);
        for (size_t span = 0; span < RL_SPANS; span++) {
            const uint8_t *steps = rl_metric_steps(braid, span);
            valid &= !steps || steps[j] <= RL_HEAVIEST_STEP;
        }
    }
    return valid;
}

static bool store_is_valid(const rl_braid *braid)
{
    const rl_memory *memory = rl_memory_of(braid);
    uint32_t counted = 0;
    bool valid =
        memory->held <= braid->plan->store &&
        rl_all_within(&memory->mass, 5, 0.0f, LARGEST_SQUARE) &&
        rl_all_within(&memory->strangeness, 1u + RL_EXPERTS, -WIDEST_SCALE, WIDEST_SCALE) &&
        rl_is_zero(rl_lasting_scores(braid), rl_class_scratch_floats(braid->plan->classes) * 2u);
    for (size_t c = 0; valid && c < rl_greater(braid->plan->classes, 2u); c++) {
        uint32_t stored = 0;
        for (size_t slot = 0; slot < memory->held; slot++) {
            stored += rl_stored_label(braid, slot) == c && c < braid->classes;
        }
        valid = stored == memory->classes[c].stored &&
                is_within(memory->classes[c].rows, 0.0f, MOST_CLASS_ROWS) &&
                rl_all_within(&memory->classes[c].weight, 3, 0.0f, WIDEST_WEIGHT);
        counted += stored;
    }
    return valid && counted == memory->held;
}

static bool is_label(const rl_braid *braid, uint16_t label)
{
    return label == 0 || label < braid->classes;
}

static bool window_is_valid(const rl_braid *braid)
{
    size_t slots = braid->plan->window;
    bool valid = braid->state->head < slots && braid->state->held <= (braid->classes ? slots : 0u);
    for (size_t slot = 0; slot < slots; slot++) {
        valid &= is_label(braid, rl_label_in(braid, slot));
    }
    return valid;
}

/* Children lie after their test, so every path ends. */
static bool node_is_valid(const rl_braid *braid, const rl_grove_node *node, size_t index)
{
    if (rl_is_test(node)) {
        return node->test.feature < braid->features && node->test.first_child > index;
    }
    return node->kind == RL_BUD_NODE ||
           (node->kind == RL_LEAF_NODE && is_label(braid, node->leaf.labels[0]) &&
            is_label(braid, node->leaf.labels[1]));
}

static bool fitting_is_valid(const rl_braid *braid, size_t grove)
{
    const rl_fitting *fitting = &rl_braid_grove_of(braid, grove)->fitting;
    const rl_grove_plan *plan = &braid->plan->groves[grove];
    if (fitting->phase == RL_IDLE) {
        return true;
    }
    uint32_t parting = fitting->phase == RL_PARTING,
             end = (uint32_t)fitting->first + fitting->count;
    if (fitting->phase > RL_PARTING || fitting->tree >= plan->trees ||
        fitting->node >= fitting->nodes || fitting->nodes + 2u * parting > plan->nodes ||
        fitting->low > fitting->high || fitting->high > plan->rows) {
        return false;
    }
    const rl_grove_node *nodes = rl_grove_nodes(braid, grove, fitting->tree);
    bool valid = !parting || (rl_is_test(&nodes[fitting->node]) && fitting->first <= fitting->low &&
                              fitting->high <= end && end <= plan->rows);
    for (uint32_t i = fitting->node + parting; i < fitting->nodes; i++) {
        valid &= nodes[i].kind == RL_BUD_NODE &&
                 (uint32_t)nodes[i].bud.first + nodes[i].bud.count <= plan->rows;
    }
    return valid;
}

static bool grove_is_valid(const rl_braid *braid, size_t grove)
{
    const rl_grove_plan *plan = &braid->plan->groves[grove];
    bool valid = !plan->trees || fitting_is_valid(braid, grove);
    for (size_t tree = 0; tree < plan->trees; tree++) {
        for (size_t i = 0; i < plan->nodes; i++) {
            valid &= node_is_valid(braid, rl_grove_nodes(braid, grove, tree) + i, i);
        }
    }
    for (size_t i = 0; i < plan->rows; i++) {
        valid &= rl_grove_order(braid, grove)[i] < braid->plan->window;
    }
    return valid;
}

bool rl_braid_is_valid(const rl_call *call)
{
    const rl_braid_state *state = rl_state(call);
    const rl_braid_plan *plan = &state->plan;
    rl_shape shape;
    rl_current_shape(call, &shape);
    if (!plan_is_valid(plan, call->header->classes) ||
        !rl_heap_is_tables(call, rl_plan_bytes(plan, &shape)) || !state_is_valid(state)) {
        return false;
    }
    rl_braid braid;
    rl_braid_open(&braid, call);
    uint32_t workspace_bytes =
        plan->sample ? rl_fit_workspace_bytes(plan->sample, rl_greater(plan->classes, 2u)) : 0u;
    return features_are_valid(&braid) && (!plan->store || store_is_valid(&braid)) &&
           (!rl_has_terms(plan) || terms_are_valid(&braid)) && window_is_valid(&braid) &&
           rl_is_zero(braid.tables[RL_WORKSPACE_TABLE], workspace_bytes) &&
           grove_is_valid(&braid, RL_SMALL_GROVE) && grove_is_valid(&braid, RL_LARGE_GROVE);
}
