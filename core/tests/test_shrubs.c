/* The shrub ensemble: its projection, and what it makes of damaged images. */
#include <math.h>
#include <string.h>

#include "../src/ensembles/shrub_weights.h"
#include "../src/memory/soundness.h"
#include "check.h"

#define FEATURES 3
#define CLASSES 5
#define MOST_TREES 40

static rl_random generator;

static uint32_t below(uint32_t bound)
{
    return rl_random_below(&generator, bound);
}

/* Weights are the projection exactly if they sum to 1, all that stay were shifted alike,
 * and that shift sinks all that went. */
static void projects_onto_the_simplex(void)
{
    struct {
        rl_arena arena;
        rl_shrub shrubs[MOST_TREES];
    } image = {0};
    rl_call call = {.arena = &image.arena};
    size_t trees = 1u + below(MOST_TREES);
    double before[MOST_TREES], spread = ldexp(1, 3 - (int)below(12)), sum = 0, shift = 0;
    for (size_t i = 0; i < trees; i++) {
        float weight = (float)(spread * (uniform(&generator) - 0.3));
        before[i] = image.shrubs[i].weight = i == 0 || below(8) ? weight : 0.0f;
        image.shrubs[i].next = i + 1u < trees ? rl_ref_of(call.arena, image.shrubs + i + 1) : 0u;
    }
    rl_shrubs_project(&call, rl_ref_of(call.arena, image.shrubs));
    for (size_t i = 0; i < trees; i++) {
        sum += image.shrubs[i].weight;
        shift = image.shrubs[i].weight > 0 ? image.shrubs[i].weight - before[i] : shift;
    }
    CHECK(fabs(sum - 1) < 1e-5);
    for (size_t i = 0; i < trees; i++) {
        double expected = before[i] == 0 ? 0 : fmax(before[i] + shift, 0);
        CHECK(fabs(image.shrubs[i].weight - expected) < 1e-5);
    }
}

static void learn_rows(rillet_model *model, uint32_t rows, uint32_t classes)
{
    for (uint32_t row = 0; row < rows; row++) {
        float values[FEATURES], shares[RILLET_MAX_CLASSES];
        uint16_t label = (uint16_t)below(classes);
        for (size_t j = 0; j < FEATURES; j++) {
            values[j] = below(20) ? (float)(label + below(4)) : NAN;
        }
        rillet_usage usage;
        rillet_get_usage(model, &usage);
        rillet_prediction prediction = {0, shares};
        CHECK(rillet_learn(model, (rillet_row){values, NULL}, label, 1, &prediction) >= 0);
        for (size_t c = 0; c < usage.classes; c++) {
            CHECK(shares[c] >= 0 && shares[c] < 1.001f);
        }
    }
}

static void choose_config(rillet_config *config)
{
    *config = (rillet_config){.learner = &rillet_shrub_ensemble, .features = FEATURES};
    config->on_full = below(6) ? RILLET_ADAPT : RILLET_FREEZE;
    config->options.n_trees = below(2) ? below(6) : 0u;
    config->options.window = below(2) ? below(40) : 0u;
    config->options.loss = (uint16_t)below(2);
    config->options.max_depth = (uint16_t)below(4);
    config->budget = (uint32_t)rillet_minimum_bytes(config) + below(4000);
}

/* Most of an image is values that any bits would suit, so aim at the heads of blocks too. */
static uint32_t choose_offset(const rl_arena *arena, uint32_t bytes)
{
    uint32_t offset = below(bytes), blocks = 0;
    if (below(2)) {
        RL_EACH_BLOCK (arena, ref) {
            offset = below(++blocks) ? offset : ref + below(48);
        }
    }
    return offset % (bytes - 4u);
}

static void damage(uint8_t *copy, const uint8_t *image, uint32_t bytes)
{
    const uint32_t odd[] = {0, 1, 0xFFFFFFFFu, 0x7F800000u, 0x7F7FFFFFu, 0xBF800000u, 0x3F800000u};
    uint32_t at = choose_offset((const rl_arena *)image, bytes), word = at & ~3u;
    switch (below(4)) {
    case 0:
        copy[at] ^= (uint8_t)(1u << below(8));
        break;
    case 1:
        copy[at] = (uint8_t)(copy[at] + below(17) - 8u);
        break;
    case 2:
        memcpy(copy + word, odd + below(sizeof odd / sizeof *odd), 4);
        break;
    default:
        memcpy(copy + word, image + (choose_offset((const rl_arena *)image, bytes) & ~3u), 4);
    }
}

static void check_sound(const rillet_model *model)
{
    uint8_t marks[128];
    rl_call call;
    rl_call_begin(&call, model);
    CHECK(rl_arena_is_sound(call.arena, call.header->roots, 2, marks, sizeof marks));
    CHECK(model->learner->validate(&call));
}

/* The buffer ends with the budget, so that the sanitizer sees any overshoot. */
static void change_budget(rillet_model *model, uint32_t budget)
{
    if (budget > model->capacity) {
        model->buffer = realloc(model->buffer, model->capacity = budget);
    }
    CHECK(rillet_set_budget(model, budget) == RILLET_OK && rillet_used_bytes(model) <= budget);
    model->buffer = realloc(model->buffer, model->capacity = budget);
}

static void exercise(rillet_model *model)
{
    for (uint32_t turn = 0; turn < 3; turn++) {
        if (below(2)) {
            learn_rows(model, 6, CLASSES);
        } else {
            change_budget(model, rillet_least_budget(model) + (below(2) ? below(4000) : 0u));
        }
        check_sound(model);
    }
}

/* Returns how many of the damaged copies were accepted. */
static uint32_t survives_damage(uint32_t copies)
{
    rillet_config config;
    choose_config(&config);
    rillet_model model = {.buffer = malloc(config.budget), .capacity = config.budget};
    CHECK(rillet_init(&model, &config) == RILLET_OK);
    learn_rows(&model, below(4) ? below(150) : below(3), 1u + below(CLASSES));
    uint32_t bytes = rillet_used_bytes(&model), accepted = 0;
    while (copies-- > 0) {
        rillet_model copy = {.buffer = malloc(config.budget), .capacity = config.budget};
        memcpy(copy.buffer, model.buffer, bytes);
        for (uint32_t blows = 1u + below(3); blows > 0; blows--) {
            damage(copy.buffer, model.buffer, bytes);
        }
        if (rillet_adopt(&copy, &config, bytes, NULL, 0) == RILLET_OK) {
            exercise(&copy);
            accepted++;
        }
        free(copy.buffer);
    }
    free(model.buffer);
    return accepted;
}

int main(int count, char **arguments)
{
    uint32_t models = count > 1 ? (uint32_t)atoi(arguments[1]) : 40u, copies = 200, accepted = 0;
    for (uint32_t round = 0; round < 2000; round++) {
        projects_onto_the_simplex();
    }
    for (uint32_t seed = 0; seed < models; seed++) {
        rl_random_seed(&generator, seed);
        accepted += survives_damage(copies);
    }
    printf("accepted %u of %u damaged images\n", (unsigned)accepted, (unsigned)(models * copies));
    CHECK(accepted > models * copies / 20u && accepted < models * copies / 2u);
    return 0;
}
