#include "mixer.h"

#include "../numeric/vector.h"
#include "classes.h"
#include "terms.h"

#define FIRST_WEIGHT 0.2f
#define FIRST_STEP 0.1f
#define LEAST_STEP 0.01f
#define LEAST_STEP_WITH_TERMS 0.002f /* More experts say the same, and their steps add up. */
/* No alarm brings back the steps of these first rows, with which six bad labels could turn
 * every expert's weight round. */
#define EAGER_ROWS 128u
#define SQUARE_ROWS 500u
#define LEAST_SQUARE 0.001f
#define LARGEST_GRADIENT 10.0f

/* In the lasting mixer. For a class that the additive model hardly knows, the store speaks alone.
 */
#define STORED_WEIGHT 0.75f
#define ADDITIVE_WEIGHT 0.45f
#define IN_TURN_ADDITIVE_WEIGHT 0.25f /* It leans to the latest runs. */
#define LONE_STORED_WEIGHT 1.5f
#define COUNTS_WEIGHT 0.6f
#define WORDED_COUNTS_WEIGHT 1.2f /* More, for a row that is all words. */
#define FEATURES_PER_TERM 0.5f

/* Opinions are kept for the gradient as bytes. */
#define STEPS_PER_UNIT (255.0f / RL_DEEPEST)

#define LEAST_EXPONENT -40.0f

static float greatest(const float *values, size_t count)
{
    float most = values[0];
    for (size_t c = 1; c < count; c++) {
        most = rl_max(most, values[c]);
    }
    return most;
}

void rl_softmax(float *values, size_t count)
{
    float most = greatest(values, count);
    RL_EACH_WIDE (c, count) {
        rl_wide exponent =
            rl_wide_min(rl_load(values + c) - most, rl_splat(0.0f)) * (1.0f / RL_LN_2);
        rl_store(values + c, rl_wide_exp2(rl_wide_max(exponent, rl_splat(LEAST_EXPONENT))));
    }
    rl_scale(values, count, 1.0f / rl_sum(values, count));
}

static uint8_t *kept_opinion(const rl_braid *braid, size_t turn)
{
    return (uint8_t *)braid->tables[RL_OPINIONS_TABLE] + turn * braid->classes;
}

void rl_mixer_init(rl_braid_state *state)
{
    for (size_t i = 0; i < RL_EXPERTS; i++) {
        state->expert_weights[i].weight = FIRST_WEIGHT;
    }
}

void rl_mixer_clear(const rl_braid *braid)
{
    if (braid->plan->store) {
        rl_fill_lanes(rl_lasting_scores(braid),
                      (size_t)rl_class_scratch_floats(braid->plan->classes) / 2u, 0.0f);
    }
}

static bool is_of_terms(size_t expert)
{
    return RL_CATEGORIES && expert >= RL_EXPERTS;
}

static rl_expert_weight *weight_of(const rl_braid *braid, size_t expert)
{
    return is_of_terms(expert) ? &rl_term_head_of(braid)->weights[expert - RL_EXPERTS]
                               : &braid->state->expert_weights[expert];
}

float rl_weight_now(const rl_braid *braid, size_t expert)
{
    float weight = weight_of(braid, expert)->weight;
    return braid->continuity > 0.0f && !is_of_terms(expert)
               ? weight + braid->continuity * rl_memory_of(braid)->bonuses[expert]
               : weight;
}

/* How far the opinion in `spare` holds a class below its favourite, which has `most`. */
static float depth_of(const rl_braid *braid, size_t label, float most)
{
    return rl_min(most - braid->call->spare[label], RL_DEEPEST);
}

static void hear_lastingly(const rl_braid *braid, size_t expert, float most)
{
    /* The weights for a class that is new, and one that is mature. */
    float young = expert == RL_STORED ? LONE_STORED_WEIGHT : 0.0f;
    float mature = expert == RL_STORED           ? STORED_WEIGHT
                   : rl_is_taught_in_turn(braid) ? IN_TURN_ADDITIVE_WEIGHT
                                                 : ADDITIVE_WEIGHT;
    if (rl_has_terms(braid->plan)) {
        /* The store and the additive model see only the features, which may be the least of the
         * row. */
        float given = FEATURES_PER_TERM * (float)rl_given_terms(braid->call);
        float worded = given / ((float)braid->features + given);
        float counts = COUNTS_WEIGHT + WORDED_COUNTS_WEIGHT * worded;
        young = is_of_terms(expert) ? counts : young * (1.0f - worded);
        mature = is_of_terms(expert) ? counts : mature * (1.0f - worded);
    }
    float *scores = rl_lasting_scores(braid), growth = braid->plan->linear ? mature - young : 0.0f;
    for (size_t c = 0; c < braid->classes; c++) {
        scores[c] -= (young + growth * rl_maturity(braid, c)) * depth_of(braid, c, most);
    }
}

void rl_mixer_hear(rl_braid *braid, size_t expert)
{
    if (!RL_HAS(expert) || braid->replays) {
        return;
    }
    float *scores = braid->call->scores;
    size_t classes = braid->classes;
    float most = greatest(braid->call->spare, classes), weight = rl_weight_now(braid, expert);
    uint8_t *kept = rl_is_learning(braid) ? kept_opinion(braid, braid->heard_count) : NULL;
    for (size_t c = 0; c < classes; c++) {
        float depth = depth_of(braid, c, most);
        scores[c] -= weight * depth;
        if (kept) {
            kept[c] = (uint8_t)(int32_t)(depth * STEPS_PER_UNIT + 0.5f);
        }
    }
    /* The gate needs no other mixer for a row that wholly continues the newest. */
    if (braid->plan->store && braid->continuity < 1.0f &&
        (expert == RL_STORED || expert == RL_ADDITIVE ||
         (RL_CATEGORIES && expert == RL_TERM_COUNTS))) {
        hear_lastingly(braid, expert, most);
    }
    braid->heard[braid->heard_count++] = (uint8_t)expert;
}

void rl_mixer_hear_shares(rl_braid *braid, rl_expert expert, float doubt)
{
    float *shares = braid->call->spare;
    RL_EACH_WIDE (c, braid->classes) {
        rl_store(shares + c, rl_rough_ln(rl_load(shares + c) + doubt));
    }
    rl_mixer_hear(braid, expert);
}

static void descend(float *weight, float change)
{
    *weight = rl_clamp(*weight + change, RL_MOST_EXPERT_WEIGHT);
}

static void learn(const rl_braid *braid)
{
    const float *shares = braid->call->scores;
    uint32_t rows =
        rl_greater(braid->state->calm_rows, rl_lesser(rl_rows_so_far(braid), EAGER_ROWS));
    float step = rl_max(rl_has_terms(braid->plan) ? LEAST_STEP_WITH_TERMS : LEAST_STEP,
                        FIRST_STEP * rl_inverse_root((float)rows));
    /* No expert could know a new class. */
    step = braid->plan->store && !rl_class_of(braid, braid->label)->taught ? 0.0f : step;
    float rate = rl_rate(rl_rows_so_far(braid), SQUARE_ROWS) * rl_presence(braid);
    for (size_t turn = 0; turn < braid->heard_count; turn++) {
        uint8_t *depths = kept_opinion(braid, turn);
        float gradient = -(float)depths[braid->label];
        for (size_t c = 0; c < braid->classes; c++) {
            gradient += shares[c] * (float)depths[c];
            depths[c] = 0;
        }
        gradient = rl_flush(gradient * (rl_max(braid->weight, 1.0f) / STEPS_PER_UNIT));
        rl_expert_weight *expert = weight_of(braid, braid->heard[turn]);
        rl_blend(&expert->usual_square, gradient * gradient, rate);
        gradient *= rl_presence(braid) * rl_inverse_root(expert->usual_square + LEAST_SQUARE);
        if (braid->continuity > 0.0f && !is_of_terms(braid->heard[turn])) {
            descend(&rl_memory_of(braid)->bonuses[braid->heard[turn]],
                    step * gradient * braid->continuity);
        }
        gradient = rl_clamp(gradient, LARGEST_GRADIENT);
        descend(&expert->weight, step * gradient);
    }
}

void rl_mixer_conclude(const rl_braid *braid)
{
    rl_softmax(braid->call->scores, braid->classes);
    if (rl_is_learning(braid)) {
        learn(braid);
    }
}

float rl_errors_for(const rl_braid *braid, uint16_t label)
{
    float *errors = braid->call->spare, square = 0.0f;
    rl_softmax(errors, braid->classes);
    for (size_t c = 0; c < braid->logits; c++) {
        errors[c] = (float)(c == label) - errors[c];
        square += errors[c] * errors[c];
    }
    return square;
}
