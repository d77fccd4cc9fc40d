/* Streaming gradient boosted trees (Gunasekara, Pfahringer, Gomes and Bifet 2024): a chain of
 * regression trees, each learning what the stages before it get wrong. */
#include "../model/budget.h"
#include "../numeric/functions.h"
#include "../numeric/vector.h"
#include "../trees/decay.h"
#include "../trees/leaf.h"
#include "../trees/row_weights.h"
#include "../trees/shed.h"
#include "../trees/tree.h"
#include "../trees/validate.h"
#include "regression.h"

/* Leaves age and watch for drift by rows, so those lighter than this share of the typical weight
 * are sampled. They would otherwise soon wash out the heavy ones. */
#define SURE_SHARE 0.25f

/* CapyMOA's defaults. */
#define MOST_CHOSEN_STAGES 100u
#define USUAL_STEP 0.0125f

/* When the budget chooses, the first stages need room for a few leaves each, and later ones for
 * many. Small trees need longer steps, which add up to WHOLE_STEP unless they are very few. */
#define FIRST_STAGES 14u
#define LEAVES_PER_FIRST_STAGE 4u
#define LEAVES_PER_LATER_STAGE 96u
#define WHOLE_STEP 10.0f

/* No class is less likely than the best by more than this many bits. */
#define WIDEST_GAP 40.0f

/* Stages that join a trained model start as if with this many rows that need no change. Their
 * first row would otherwise move them all at once, and outvote the rest. */
#define LATE_STAGE_CURVATURE 64.0f

#define STEP_UNITS 65535.0f

#define PREFETCHED_BYTES 1024u

typedef struct {
    rl_block block;
    rl_ref next, tree;
    uint16_t patch; /* As for rl_draw_features. */
    uint16_t step;  /* In STEP_UNITS. The tree is fitted to it, so a raised budget keeps it. */
    rl_ref leaf;    /* Passed from the prediction to the lesson, and 0 between rows. */
} stage;

static stage *stage_at(const rl_call *call, rl_ref ref)
{
    return ref ? rl_at(call->arena, ref) : NULL;
}

#define EACH_STAGE(call, each)                                                                     \
    for (stage *each = stage_at(call, (call)->header->root); each;                                 \
         each = stage_at(call, each->next))

static uint32_t bare_stage_bytes(uint16_t classes)
{
    return rl_round_to_grain(sizeof(stage)) + rl_leaf_bytes(classes);
}

static uint64_t minimum(const rillet_options *options, const rl_shape *shape)
{
    if (!rl_tree_options_valid(options, shape) || options->n_trees > RILLET_MAX_TREES ||
        !(options->step_size >= 0.0f && options->step_size <= 1.0f)) {
        return 0;
    }
    uint32_t stages = options->n_trees ? options->n_trees : 1u;
    return (uint64_t)stages * (bare_stage_bytes(shape->classes) + rl_stump_bytes(shape->classes)) +
           rl_histograms_bytes(1, shape->classes);
}

static uint32_t wanted_stages(const rl_call *call)
{
    const rl_header *header = call->header;
    if (header->options.n_trees || header->budget == RILLET_UNBOUNDED) {
        return header->options.n_trees ? header->options.n_trees : MOST_CHOSEN_STAGES;
    }
    uint32_t leaves = rl_heap_budget(header) /
                      ((uint32_t)sizeof(rl_watched_split) + rl_leaf_bytes(header->classes));
    uint32_t first = leaves / LEAVES_PER_FIRST_STAGE;
    uint32_t stages = first < FIRST_STAGES ? first : FIRST_STAGES + leaves / LEAVES_PER_LATER_STAGE;
    return stages == 0 ? 1u : stages < MOST_CHOSEN_STAGES ? stages : MOST_CHOSEN_STAGES;
}

/* The Python class reports the same. */
static float wanted_step(const rl_header *header, uint32_t stages)
{
    if (header->options.step_size > 0.0f) {
        return header->options.step_size;
    }
    if (header->options.n_trees || header->budget == RILLET_UNBOUNDED) {
        return USUAL_STEP;
    }
    return WHOLE_STEP / (float)(stages < FIRST_STAGES ? FIRST_STAGES : stages);
}

static uint16_t in_step_units(float step)
{
    return (uint16_t)(step * STEP_UNITS + 0.5f);
}

static float step_in_bits(const stage *of)
{
    return (float)of->step * (1.0f / (STEP_UNITS * RL_LN_2));
}

static bool is_trained(const rl_call *call)
{
    return rl_count_value(call->header->rows_learned) > 0;
}

/* Add stages at the end, where they change nothing until they learn, but never shed for them. */
static void recruit(rl_call *call)
{
    uint32_t wanted = wanted_stages(call), each = bare_stage_bytes(call->header->classes);
    uint32_t fitting = (rl_limit(call->header) - call->arena->top) / each;
    uint32_t count = wanted > call->header->trees ? wanted - call->header->trees : 0u;
    count = count < fitting ? count : fitting;
    if (count == 0 || !rl_reserve(call, count * each)) {
        return;
    }
    uint16_t step = in_step_units(wanted_step(call->header, call->header->trees + count));
    rl_ref *end = &call->header->root;
    EACH_STAGE (call, last) {
        end = &last->next;
    }
    for (; count > 0; count--, call->header->trees++) {
        rl_attach(call->arena, end, rl_take_reserved(call, RL_MEMBER, 2, sizeof(stage)));
        stage *added = stage_at(call, *end);
        added->patch = (uint16_t)(rl_random_next(&call->header->random) | 1u);
        added->step = step;
        rl_attach(call->arena, &added->tree,
                  rl_take_reserved(call, RL_LEAF, 1, rl_leaf_bytes(call->header->classes)));
        *rl_class_weights(rl_at(call->arena, added->tree)) =
            is_trained(call) ? LATE_STAGE_CURVATURE : 0.0f;
        end = &added->next;
    }
}

static void rebudget(rl_call *call)
{
    rl_trees_relax(call);
    recruit(call);
}

/* The last stages go first, but not the one that is learning. Fewer take longer steps. */
static void shed(rl_call *call, uint32_t bytes)
{
    uint32_t target = rl_arena_live_bytes(call->arena) - bytes, wanted = wanted_stages(call);
    uint16_t kept = 0, step = in_step_units(wanted_step(call->header, wanted));
    bool holder_is_kept = !call->arena->pins[RL_PIN_HOLDER];
    EACH_STAGE (call, each) {
        each->step = each->step > step ? each->step : step;
        holder_is_kept |= each == stage_at(call, call->arena->pins[RL_PIN_HOLDER]);
        if (++kept >= wanted && holder_is_kept) {
            rl_arena_free(call->arena, &each->next);
        }
    }
    call->header->trees = kept;
    rl_trees_shed_to(call, target);
}

/* Turn scores in bits into probabilities. */
static void softmax(float *scores, size_t outputs)
{
    float best = scores[rl_argmax(scores, outputs)];
    RL_EACH_WIDE (c, outputs) {
        /* Padding may be above the best. */
        rl_wide gap = rl_wide_abs(rl_wide_flush(rl_load(scores + c) - best));
        rl_store(scores + c, rl_wide_exp2(-rl_wide_min(gap, rl_splat(WIDEST_GAP))));
    }
    rl_scale(scores, outputs, 1.0f / rl_sum(scores, outputs));
}

static void score(const rl_call *call, bool keeps_leaves)
{
    rl_fill(call->scores, rl_outputs(call), 0.0f);
    for (stage *next = stage_at(call, call->header->root); next;) {
        rl_ref nodes[RL_DESCENTS_AT_ONCE];
        stage *each = next;
        size_t count = 0;
        for (; next && count < RL_DESCENTS_AT_ONCE; next = stage_at(call, next->next)) {
            nodes[count++] = next->tree;
        }
        rl_trees_descend(call, nodes, count);
        for (size_t i = 0; i < count; i++, each = stage_at(call, each->next)) {
            rl_regression_add(call, rl_at(call->arena, nodes[i]), step_in_bits(each), call->scores);
            if (keeps_leaves) {
                each->leaf = nodes[i];
            }
        }
    }
    if (is_trained(call)) {
        softmax(call->scores, rl_outputs(call));
    } else {
        rl_fill(call->scores, rl_outputs(call), 0.0f);
    }
}

static void predict(const rl_call *call)
{
    score(call, false);
}

static void prefetch_histograms(const rl_call *call, const stage *of)
{
    rl_ref histograms = ((const rl_leaf *)rl_at(call->arena, of->leaf))->observers;
    if (histograms + PREFETCHED_BYTES <= call->arena->top) {
        rl_prefetch(rl_at(call->arena, histograms), PREFETCHED_BYTES);
    }
}

static void learn(rl_call *call, const rl_target *target, float weight)
{
    weight = rl_sample_by_weight(call, weight, SURE_SHARE);
    score(call, weight > 0.0f);
    if (weight == 0.0f) {
        return;
    }
    rl_tree_state_of(call)->misses_since_decay +=
        rl_argmax(call->scores, rl_outputs(call)) != target->label;

    size_t outputs = rl_outputs(call);
    rl_targets targets = {target->label, weight, 0.0f};
    rl_fill(call->spare, outputs, 1.0f / (float)outputs);
    uint32_t moves = call->moves;
    for (rl_ref ref = call->header->root; ref;) {
        stage *each = stage_at(call, call->arena->pins[RL_PIN_HOLDER] = ref);
        rl_ref leaf = rl_detach(&each->leaf);
        if (moves != call->moves) {
            leaf = rl_tree_descend(call, each->tree);
        } else if (RL_WIDTH > 1u && each->next) {
            prefetch_histograms(call, stage_at(call, each->next));
        }
        float step = step_in_bits(each);
        targets.curvature = rl_curvature(call);
        leaf = rl_regression_learn(call, leaf, each->patch, &targets);
        RL_EACH_WIDE (c, outputs) {
            rl_store(call->spare + c, rl_wide_log2(rl_load(call->spare + c)));
        }
        rl_regression_add(call, rl_at(call->arena, leaf), step, call->spare);
        softmax(call->spare, outputs);
        ref = stage_at(call, rl_detach(&call->arena->pins[RL_PIN_HOLDER]))->next;
    }
    rl_trees_decay(call);
}

static void reframe(const rl_call *call, const rl_reframe *move)
{
    rl_histograms_reframe(call, move);
    rl_trees_reframe(call, move);
}

static bool validate(const rl_call *call)
{
    uint32_t stages = 0, given = call->header->options.n_trees;
    EACH_STAGE (call, each) {
        if (rl_block_kind(&each->block) != RL_MEMBER ||
            !rl_has_shape(&each->block, sizeof *each, 2) || each->leaf ||
            !rl_regression_is_valid(call, each->tree)) {
            return false;
        }
        stages++;
    }
    return rl_tree_state_is_valid(call) && stages > 0 && stages == call->header->trees &&
           (given ? stages == given : stages <= MOST_CHOSEN_STAGES);
}

static const rl_tree_rules RULES = {
    .merging_loss = rl_regression_loss,
    .detects_drift = true,
};

const rillet_learner rillet_streaming_boosted_trees = {
    .id = 15,
    .layout_version = 1,
    .state_bytes = sizeof(rl_tree_state),
    .task = &rl_classification,
    .intake = &rl_screening,
    .minimum = minimum,
    .init = recruit,
    .predict = predict,
    .learn = learn,
    .shed = shed,
    .reframe = reframe,
    .rebudget = rebudget,
    .validate = validate,
    .rules = &RULES,
};
