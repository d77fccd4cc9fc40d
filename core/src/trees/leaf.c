#include "leaf.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "../stats/merit.h"
#include "worth.h"

/* A leaf's weights are halved after this many laps of 65,536 rows, before a float sum stalls. */
#define AGEING_LAPS 8u

/* Nominal tables give way until a tree of a full model can keep this many leaves active. */
#define LEAST_ACTIVE_LEAVES 4u

/* Weights count as repeated rows up to this size, beside a forest's own, and up to this many times
 * their mean. Heavier rows are this much evidence each, or a single one would decide a split. */
#define MOST_REPEATS 12.0f
#define MOST_UNEVEN 4.0f
#define HEAVY_EVIDENCE 2.0f

/* As a share of the weight that a leaf has observed. */
#define GREAT_BAYES_LEAD 0.4f

uint32_t rl_leaf_bytes(uint16_t classes)
{
    return (uint32_t)(sizeof(rl_leaf) + rl_pad_to_lanes(classes ? classes : 1u) * sizeof(float));
}

rl_ref rl_leaf_take(rl_call *call)
{
    return rl_take(call, RL_LEAF, 1, rl_leaf_bytes(call->header->classes));
}

float rl_leaf_weight(const rl_leaf *leaf)
{
    return rl_sum(rl_class_weights(leaf), rl_leaf_classes(leaf));
}

float rl_leaf_entropy(const rl_leaf *leaf)
{
    float weight = rl_max(rl_leaf_weight(leaf), RL_TINY), entropy = 0.0f;
    for (size_t c = 0; c < rl_leaf_classes(leaf); c++) {
        float share = rl_flush(rl_class_weights(leaf)[c] / weight);
        entropy -= share * rl_log2(share);
    }
    return entropy;
}

/* How many rows `weight` is worth: itself, unless a few heavy rows make up much of it. */
static float evidence(const rl_call *call, const rl_observers *observers, float weight)
{
    float observed = 0.0f, rows = 0.0f, squares = 0.0f;
    RL_EACH_CLASS_ROW (call, observers, row) {
        float count = (float)(row->rows ? row->rows : 1u);
        observed += row->weight;
        rows += count;
        squares += row->weight / count * row->weight;
    }
    /* The mean weight of a row, where each is drawn by its weight. */
    float typical = squares / observed;
    bool heavy = typical > MOST_REPEATS + call->header->options.lambda_param ||
                 typical * rows > MOST_UNEVEN * observed;
    return heavy ? rl_min(weight, HEAVY_EVIDENCE * observed / typical) : weight;
}

float rl_leaf_bound(const rl_call *call, const rl_leaf *leaf, float weight)
{
    uint16_t present = 0;
    for (size_t c = 0; c < rl_leaf_classes(leaf); c++) {
        present = (uint16_t)(present + (rl_class_weights(leaf)[c] > 0.0f));
    }
    const rl_observers *observers = rl_at(call->arena, leaf->observers);
    return rl_hoeffding_bound(present, call->header->options.confidence,
                              evidence(call, observers, weight));
}

bool rl_leaf_owes_much_to_bayes(const rl_call *call, const rl_leaf *leaf)
{
    /* The leaf's lead is all-time, so it outlives a drift. The model's is recent. */
    const rl_tree_state *shared = rl_tree_state_of(call);
    return leaf->observers && shared->misses_avoided > GREAT_BAYES_LEAD * shared->active_misses &&
           leaf->bayes_lead >
               GREAT_BAYES_LEAD * rl_observed_weight(call, rl_at(call->arena, leaf->observers));
}

static bool trusts_bayes(const rl_call *call, const rl_leaf *leaf)
{
    uint16_t mode = call->header->options.leaf_prediction;
    return mode == RILLET_LEAF_NAIVE_BAYES ||
           (mode == RILLET_LEAF_ADAPTIVE && leaf->bayes_lead >= 0.0f);
}

void rl_leaf_scores(const rl_call *call, const rl_leaf *leaf, rl_sample *sample, bool bayes,
                    float *scores)
{
    size_t classes = rl_leaf_classes(leaf);
    if (bayes) {
        rl_bayes_scores(call, leaf->observers, sample, rl_class_weights(leaf), classes, scores);
    } else {
        rl_copy_lanes(scores, rl_class_weights(leaf), classes);
    }
    for (size_t c = classes; c < call->header->classes; c++) {
        scores[c] = 0.0f;
    }
}

static uint16_t best_class(const rl_call *call, const rl_leaf *leaf, const float *scores)
{
    size_t classes = rl_leaf_classes(leaf), known = call->header->classes;
    return rl_argmax(scores, known < classes ? known : classes);
}

uint16_t rl_leaf_predict(const rl_call *call, const rl_leaf *leaf, rl_sample *sample, float *scores)
{
    rl_leaf_scores(call, leaf, sample, leaf->observers && trusts_bayes(call, leaf), scores);
    return best_class(call, leaf, scores);
}

uint16_t rl_leaf_visit(const rl_call *call, rl_leaf *leaf, uint16_t label)
{
    uint16_t majority = best_class(call, leaf, rl_class_weights(leaf));
    leaf->visits += 1.0f;
    leaf->misses += (float)(majority != label);
    rl_tree_state_of(call)->misses_since_decay += majority != label;
    return majority;
}

uint16_t rl_leaf_test(const rl_call *call, rl_leaf *leaf, rl_sample *sample, uint16_t label,
                      float weight, float *scores)
{
    uint16_t majority = rl_leaf_visit(call, leaf, label);
    bool bayes = leaf->observers && call->header->options.leaf_prediction != RILLET_LEAF_MAJORITY;
    sample->observers = 0;
    rl_leaf_scores(call, leaf, sample, bayes, scores);
    rl_tree_state *shared = rl_tree_state_of(call);
    uint16_t predicted = majority;
    if (bayes) {
        uint16_t likeliest = best_class(call, leaf, scores);
        if (trusts_bayes(call, leaf)) {
            predicted = likeliest;
        } else {
            rl_leaf_scores(call, leaf, sample, false, scores);
        }
        leaf->bayes_lead += weight * (float)((likeliest == label) - (majority == label));
        shared->active_misses += (float)(majority != label);
        shared->misses_avoided += (float)((predicted == label) - (majority == label));
    }
    shared->tests++;
    shared->errors += predicted != label;
    return predicted;
}

bool rl_leaf_enlarge(rl_call *call)
{
    rl_ref ref = rl_leaf_take(call);
    rl_leaf *old = rl_pinned_leaf(call);
    if (!ref) {
        rl_observers_abandon(call);
        return false;
    }
    rl_leaf *leaf = rl_at(call->arena, ref);
    rl_block_set_kind(&leaf->block, rl_block_kind(&old->block));
    leaf->rows = old->rows;
    leaf->laps = old->laps;
    leaf->visits = old->visits;
    leaf->misses = old->misses;
    leaf->weight_until_try = old->weight_until_try;
    leaf->bayes_lead = old->bayes_lead;
    rl_copy(rl_class_weights(leaf), rl_class_weights(old), rl_leaf_classes(old));
    rl_attach(call->arena, &leaf->observers, rl_detach(&old->observers));
    rl_arena_replace(call->arena, call->arena->pins[RL_PIN_NODE], ref);
    call->arena->pins[RL_PIN_NODE] = ref;
    return true;
}

void rl_leaf_learn(rl_call *call, rl_sample *sample, uint16_t label, float weight)
{
    if (label >= rl_leaf_classes(rl_pinned_leaf(call)) && !rl_leaf_enlarge(call)) {
        return;
    }
    rl_leaf *leaf = rl_pinned_leaf(call);
    leaf->epoch = rl_epoch(call);
    if (++leaf->rows == 0 && ++leaf->laps >= 2u * AGEING_LAPS) {
        leaf->laps = AGEING_LAPS;
        rl_halve(&leaf->bayes_lead, 1);
        rl_halve(rl_class_weights(leaf), rl_leaf_classes(leaf));
    }
    rl_class_weights(leaf)[label] += weight;

    if (!leaf->observers) {
        const rillet_options *options = &call->header->options;
        bool record = rl_block_kind(&leaf->block) == RL_RECORD;
        bool rests = rl_bits(leaf->weight_until_try) == rl_bits(RL_RESTING);
        if (!record && (rests || !rl_may_wake(call, call->arena->pins[RL_PIN_NODE]))) {
            return;
        }
        leaf->weight_until_try = record ? options->reevaluation_period : options->grace_period;
        leaf->bayes_lead = 0.0f;
    }
    leaf->weight_until_try -= weight;
    uint32_t sharers =
        rl_tree_rules_of(call)->split ? LEAST_ACTIVE_LEAVES * call->header->trees : 1u;
    rl_observers_learn(call, sample, label, weight, sharers);
}
