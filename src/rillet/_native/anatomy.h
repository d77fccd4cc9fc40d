/* Reading a sound image for people: where its bytes go, and the nodes of a single tree. */
#ifndef RILLET_ANATOMY_H
#define RILLET_ANATOMY_H

#include "anomaly/plan.h"
#include "braid/layout.h"
#include "braid/window.h"
#include "regression/plan.h"
#include "trees/tree_state.h"

/* The parts of an image, in the order shown. */
#define EACH_PART(X)                                                                               \
    X(header)                                                                                      \
    X(screening)                                                                                   \
    X(scratch)                                                                                     \
    X(tests)                                                                                       \
    X(leaves)                                                                                      \
    X(statistics)                                                                                  \
    X(detectors)                                                                                   \
    X(alternates)                                                                                  \
    X(members)                                                                                     \
    X(store)                                                                                       \
    X(window)                                                                                      \
    X(shrubs)                                                                                      \
    X(metric)                                                                                      \
    X(additive)                                                                                    \
    X(terms)                                                                                       \
    X(network)                                                                                     \
    X(groves)                                                                                      \
    X(other)                                                                                       \
    X(holes)                                                                                       \
    X(reserved)

#define AS_CONSTANT(name) PART_##name,
#define AS_NAME(name) #name,

typedef enum {
    EACH_PART(AS_CONSTANT) PART_COUNT
} image_part;

static const char *const PART_NAMES[] = {EACH_PART(AS_NAME)};

typedef struct {
    uint32_t children[2]; /* 0 in a leaf. */
    uint16_t feature, heavier_child;
    double threshold; /* In the input's units, or a category's code. */
    double unit;      /* About the usual span of the feature. */
    uint16_t majority;
    double majority_weight, weight;
} tree_node;

static image_part part_of(rl_kind kind)
{
    switch (kind) {
    case RL_HOLE:
        return PART_holes;
    case RL_SCRATCH:
        return PART_scratch;
    case RL_SCALES:
        return PART_screening;
    case RL_SPLIT:
        return PART_tests;
    case RL_LEAF:
        return PART_leaves;
    case RL_OBSERVERS:
    case RL_CLASS_ROW:
    case RL_RECORD:
    case RL_HISTOGRAMS:
        return PART_statistics;
    case RL_WATCH:
        return PART_detectors;
    case RL_ALTERNATE:
    case RL_TRIAL:
        return PART_alternates;
    case RL_MEMBER:
        return PART_members;
    case RL_WINDOW:
        return PART_window;
    case RL_BRAID:
        return PART_scratch;
    case RL_SHRUB:
        return PART_shrubs;
    default:
        return PART_other;
    }
}

static const rl_screen *screen_of(const rillet_model *model)
{
    const rl_header *header = model->buffer;
    return rl_at(&header->arena, header->screen);
}

static image_part part_of_table(rl_braid_table table)
{
    switch (table) {
    case RL_LINEAR_TABLE:
    case RL_KNOTS_TABLE:
    case RL_CATEGORY_TABLE:
        return PART_additive;
    case RL_PRIOR_TABLE:
    case RL_MEMORY_TABLE:
        return PART_statistics;
    case RL_QUANTILE_TABLE:
    case RL_LEVEL_TABLE:
        return PART_screening;
    case RL_RECENT_METRIC_TABLE:
    case RL_LASTING_METRIC_TABLE:
        return PART_metric;
    case RL_STORE_TABLE:
    case RL_COUNT_TABLE:
        return PART_store;
    case RL_TERM_HEAD_TABLE:
    case RL_TERM_TABLE:
        return PART_terms;
    case RL_WINDOW_TABLE:
        return PART_window;
    default:
        return table >= RL_GROVE_TABLE && table < RL_ORDER_TABLE ? PART_groves : PART_scratch;
    }
}

/* Braid's one block has been counted as scratch. */
static void measure_tables(const rillet_model *model, uint32_t bytes[PART_COUNT])
{
    rl_call call;
    rillet_model stand_in;
    rl_braid braid;
    rl_call_begin_reading(&call, &stand_in, model->learner, model->buffer);
    rl_braid_open(&braid, &call);
    for (int t = 0; t + 1 < RL_TABLES; t++) {
        uint32_t size = (uint32_t)((char *)braid.tables[t + 1] - (char *)braid.tables[t]);
        bytes[PART_scratch] -= size;
        bytes[part_of_table((rl_braid_table)t)] += size;
    }
}

static void measure_detector(const rillet_model *model, uint32_t bytes[PART_COUNT])
{
    rl_call call;
    rillet_model stand_in;
    rl_scorer scorer;
    rl_call_begin_reading(&call, &stand_in, model->learner, model->buffer);
    rl_scorer_open(&scorer, &call);
    bytes[PART_window] = (uint32_t)(scorer.braid.features + 1u) * scorer.braid.plan->window;
    bytes[PART_statistics] =
        (uint32_t)((char *)scorer.braid.tables[RL_WINDOW_TABLE] - (char *)scorer.profiles);
    bytes[PART_scratch] -= bytes[PART_window] + bytes[PART_statistics];
    bytes[PART_header] -= (uint32_t)sizeof *scorer.state;
    bytes[PART_statistics] += (uint32_t)sizeof *scorer.state;
}

static void measure_regressor(const rillet_model *model, uint32_t bytes[PART_COUNT])
{
    rl_call call;
    rillet_model stand_in;
    rl_regressor view;
    rl_call_begin_reading(&call, &stand_in, model->learner, model->buffer);
    rl_regressor_open(&view, &call);
    char **tables = (char **)view.tables;
    bytes[PART_metric] = (uint32_t)(tables[RL_FIT] - tables[RL_GATE_WEIGHTS]);
    bytes[PART_additive] = (uint32_t)(tables[RL_NETWORK] - tables[RL_FIT]);
    bytes[PART_network] = (uint32_t)(tables[RL_ROWS] - tables[RL_NETWORK]);
    bytes[PART_window] = (uint32_t)rl_row_bytes(&view.braid) * view.state->plan.window;
    bytes[PART_scratch] -=
        (uint32_t)(tables[RL_ROWS] - tables[RL_GATE_WEIGHTS]) + bytes[PART_window];
    bytes[PART_header] -= bytes[PART_statistics] = (uint32_t)sizeof *view.state;
}

/* The size of each part. They add up to the used bytes. */
static void measure_parts(const rillet_model *model, uint32_t bytes[PART_COUNT])
{
    const rl_header *header = model->buffer;
    const rl_arena *arena = &header->arena;
    rl_zero(bytes, PART_COUNT * sizeof *bytes);
    bytes[PART_header] = header->screen;
    bytes[PART_screening] = rl_screen_bytes(model->learner, screen_of(model)->features);
    bytes[PART_scratch] = arena->start - header->screen - bytes[PART_screening];
    bytes[PART_reserved] = rillet_used_bytes(model) - arena->top;
    RL_EACH_BLOCK (arena, ref) {
        bytes[part_of(rl_kind_at(arena, ref))] += rl_block_bytes(rl_at(arena, ref));
    }
    if (model->learner->id == rillet_braid.id) {
        measure_tables(model, bytes);
    } else if (model->learner->id == rillet_anomaly_detector.id) {
        measure_detector(model, bytes);
    } else if (model->learner->id == rillet_braid_regressor.id) {
        measure_regressor(model, bytes);
    }
}

/* As rl_screen_categories. */
static uint16_t category_codes(const rillet_model *model, size_t feature)
{
    const rillet_learner *learner = model->learner;
    const rl_intake *intake = learner->intake;
    uint16_t features = screen_of(model)->features;
    const uint8_t *image = model->buffer;
    if (image[rl_frame_part_offset(learner, &intake->kind, features, feature)] !=
        intake->nominal_kind) {
        return 0;
    }
    uint32_t offset = rl_frame_part_offset(learner, &intake->highest_code, features, feature);
    return (uint16_t)(*(const float *)(image + offset) + 1.0f);
}

/* 0 unless the model is one tree. */
static uint32_t tree_root(const rillet_model *model)
{
    const rl_header *header = model->buffer;
    rl_kind kind = header->root ? rl_kind_at(&header->arena, header->root) : RL_HOLE;
    return kind == RL_SPLIT || kind == RL_LEAF ? header->root : 0u;
}

static tree_node read_test(const rl_screen *screen, const rl_split *split)
{
    return (tree_node){
        .children = {split->children[0], split->children[1]},
        .feature = split->feature,
        .heavier_child = split->heavier_child,
        .threshold = rl_screen_restore(screen, split->feature, split->threshold),
        .unit = rl_screen_restore(screen, split->feature, 1.0f) -
                rl_screen_restore(screen, split->feature, 0.0f),
    };
}

static tree_node read_leaf(const rl_leaf *leaf, uint16_t classes)
{
    tree_node node = {0};
    for (uint16_t c = 0; c < classes && c < rl_leaf_classes(leaf); c++) {
        double weight = rl_class_weights(leaf)[c];
        node.weight += weight;
        if (weight > node.majority_weight) {
            node.majority = c;
            node.majority_weight = weight;
        }
    }
    return node;
}

/* `ref` is the root, or a child of a node. */
static tree_node read_node(const rillet_model *model, uint32_t ref)
{
    const rl_header *header = model->buffer;
    const void *block = rl_at(&header->arena, ref);
    return rl_block_kind(block) == RL_SPLIT ? read_test(screen_of(model), block)
                                            : read_leaf(block, header->classes);
}

#endif
