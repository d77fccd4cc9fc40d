/* PLASTIC's restructuring, with random tests forced on random subtrees of grown trees. */
#include "../src/model/budget.h"
#include "../src/trees/restructure.h"
#include "../src/trees/surgery.h"
#include "../src/trees/tree.h"
#include "../src/trees/validate.h"
#include "streams.h"

#define PROBES 300

static float probes[PROBES][MOST_FEATURES];
static uint32_t deep_lifts;

static rl_ref random_split(const rl_call *call)
{
    rl_ref chosen = 0;
    uint32_t seen = 0;
    RL_EACH_BLOCK (call->arena, ref) {
        chosen = rl_is_split(call, ref) && below(++seen) == 0 ? ref : chosen;
    }
    return chosen;
}

/* Screened rows that lie on and around the tree's thresholds, and have gaps. */
static void make_probes(const rl_call *call)
{
    for (size_t i = 0; i < PROBES; i++) {
        for (size_t j = 0; j < MOST_FEATURES; j++) {
            probes[i][j] = below(4) ? (float)below(5) : RL_MISSING;
        }
        for (int n = 0; n < 8; n++) {
            const rl_split *split = rl_at(call->arena, random_split(call));
            float aside = split->nominal ? 0.0f : 0.01f * ((float)below(3) - 1.0f);
            probes[i][split->feature] = split->threshold + aside;
        }
    }
}

static rl_ref leaf_of(rl_call call, size_t probe)
{
    call.row = probes[probe];
    call.complete = false;
    return rl_tree_descend(&call, call.header->root);
}

static void restructure_at_random(rl_call *call)
{
    const rl_split *model = rl_at(call->arena, random_split(call));
    rl_candidate test = {.feature = model->feature,
                         .nominal = model->nominal,
                         .heavier_side = (uint8_t)below(2),
                         .threshold = model->threshold};
    uint32_t levels = 1u + below(RL_MAX_BRANCH_LENGTH);
    call->arena->pins[RL_PIN_HOLDER] = below(3) ? random_split(call) : call->header->root;
    uint32_t bytes = rl_forcing_bytes(call, &test, levels);
    deep_lifts += bytes > 4u * rl_split_bytes(call);
    CHECK(rl_reserve(call, bytes));
    rl_force_test(call, &test, levels);

    rl_ref leaves[PROBES];
    make_probes(call);
    for (size_t i = 0; i < PROBES; i++) {
        leaves[i] = leaf_of(*call, i);
    }
    rl_lift_test(call, &test);
    for (size_t i = 0; i < PROBES; i++) {
        CHECK(leaf_of(*call, i) == leaves[i]);
    }
    CHECK(rl_pinned_split(call)->feature == test.feature);
    CHECK(rl_pinned_split(call)->threshold == test.threshold);
    rl_tidy_subtree(call, &test);
    call->arena->pins[RL_PIN_HOLDER] = 0;
    CHECK(rl_tree_is_valid(call, call->header->root));
    check_arena(call->arena);
}

int main(void)
{
    for (uint32_t seed = 0; seed < 40; seed++) {
        stream rows;
        rl_call call;
        rillet_model model = {.enlarge = move_and_enlarge};
        rl_random_seed(&generator, seed);
        start_stream(&rows, &rillet_plastic_tree);
        rows.config.budget = RILLET_UNBOUNDED;
        CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
        learn_rows(&model, &rows, DRIFT_ROW);
        rl_call_begin(&call, &model);
        for (int i = 0; i < 16 && random_split(&call); i++) {
            restructure_at_random(&call);
        }
        free(model.buffer);
    }
    CHECK(deep_lifts > 20);
    return 0;
}
