/* The projection of the shrubs' weights onto the simplex. */
#include "../src/shrubs/shrub_weights.h"
#include "streams.h"

#define MOST_TREES 40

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

int main(void)
{
    rl_random_seed(&generator, 1);
    for (uint32_t round = 0; round < 2000; round++) {
        projects_onto_the_simplex();
    }
    return 0;
}
