/* Damaged images: each is refused, or else is safe to use. The sanitizers are the judge. */
#include "../src/model/model.h"
#include "streams.h"

#define COPIES 120

static uint32_t accepted, refused;

/* Most of an image is values that any bits would suit, so aim at the heads of blocks too. */
static uint32_t choose_offset(const rl_arena *arena)
{
    uint32_t offset = below(below(3) ? arena->top : arena->start), blocks = 0;
    if (below(2)) {
        RL_EACH_BLOCK (arena, ref) {
            offset = below(++blocks) ? offset : ref + below(48);
        }
    }
    return offset;
}

static void damage(uint32_t *words, uint32_t count, const rl_arena *original)
{
    const uint32_t telling[] = {0, 1, UINT32_MAX, 0x7F800000u, 0x7FC00000u, 0xFF7FFFFFu, 0xFFFFu};
    uint32_t *word = &words[choose_offset(original) / 4u % count];
    switch (below(5)) {
    case 0:
        *word ^= 1u << below(32);
        break;
    case 1:
        *word = telling[below(sizeof telling / sizeof *telling)];
        break;
    case 2:
        *word = words[choose_offset(original) / 4u % count];
        break;
    case 3:
        *word += (below(9) - 4u) << below(20);
        break;
    default:
        *word = rl_random_next(&generator);
    }
}

static void use(rillet_model *model, stream rows)
{
    float shares[RILLET_MAX_CLASSES];
    for (int i = 0; i < 40; i++) {
        rillet_prediction prediction = {0, shares, RILLET_MAX_CLASSES};
        next_row(&rows);
        CHECK(rillet_predict(model, rows.values, rows.config.features, &prediction) >= 0);
        CHECK(rillet_learn(model, rows.values, rows.config.features, label_for(model, &rows), 8,
                           NULL) >= 0);
    }
    uint32_t least = rillet_least_budget(model);
    CHECK(rillet_set_budget(model, least) == RILLET_OK && rillet_used_bytes(model) <= least);
    check_arena(model->buffer);
}

static void try_damaged_copies(const rillet_learner *learner)
{
    stream rows;
    start_stream(&rows, learner);
    rillet_model model = {.enlarge = move_and_enlarge};
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, below(2u * DRIFT_ROW));
    for (int i = 0; i < COPIES; i++) {
        uint32_t bytes = below(20) ? rillet_used_bytes(&model) : below(rillet_used_bytes(&model));
        rillet_model copy = {.buffer = malloc(bytes), .capacity = bytes, .enlarge = model.enlarge};
        memcpy(copy.buffer, model.buffer, bytes);
        for (uint32_t n = 1u + below(3); n > 0 && bytes >= sizeof(rl_arena); n--) {
            damage(copy.buffer, bytes / 4u, model.buffer);
        }
        if (rillet_adopt(&copy, &rows.config, bytes, NULL, 0) == RILLET_OK) {
            use(&copy, rows);
            accepted++;
        } else {
            refused++;
        }
        free(copy.buffer);
    }
    free(model.buffer);
}

int main(int count, char **arguments)
{
    for (int seed = 0; seed < (count > 1 ? atoi(arguments[1]) : 10 * LEARNER_COUNT); seed++) {
        rl_random_seed(&generator, (uint32_t)seed);
        try_damaged_copies(LEARNERS[seed % LEARNER_COUNT]);
    }
    CHECK(accepted > refused / 20u && refused > accepted);
    return 0;
}
