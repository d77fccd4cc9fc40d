/* Random takes, frees and compactions, against a plain record of what should be there. */
#include "check.h"

#define CHAINS 16u
#define LONGEST 32u

typedef struct {
    rl_block block;
    rl_ref next;
    uint32_t words[];
} node;

static struct {
    rl_arena arena;
    rl_ref chains[CHAINS];
    uint32_t heap[1u << 18];
} image;

static uint32_t sizes[CHAINS][LONGEST], lengths[CHAINS];

static void check_contents(void)
{
    uint32_t live = image.arena.start;
    for (uint32_t chain = 0; chain < CHAINS; chain++) {
        rl_ref ref = image.chains[chain];
        for (uint32_t depth = lengths[chain]; depth-- > 0;) {
            const node *one = rl_at(&image.arena, ref);
            CHECK(rl_block_bytes(&one->block) == sizes[chain][depth]);
            for (uint32_t i = 0; i < (sizes[chain][depth] - sizeof *one) / 4u; i++) {
                CHECK(one->words[i] == chain * 1000u + depth + i);
            }
            live += sizes[chain][depth];
            ref = one->next;
        }
        CHECK(ref == 0);
    }
    CHECK(live == rl_arena_live_bytes(&image.arena));
}

static bool push(uint32_t chain, uint32_t bytes)
{
    rl_ref reused = rl_arena_reuse(&image.arena, bytes);
    rl_ref ref = reused ? reused : rl_arena_append(&image.arena, bytes);
    rl_arena_shape(&image.arena, ref, bytes, RL_CLASS_ROW, 1);
    node *one = rl_at(&image.arena, ref);
    for (uint32_t i = 0; i < (bytes - sizeof *one) / 4u; i++) {
        CHECK(one->words[i] == 0);
        one->words[i] = chain * 1000u + lengths[chain] + i;
    }
    rl_attach(&image.arena, &one->next, image.chains[chain]);
    rl_attach(&image.arena, &image.chains[chain], ref);
    sizes[chain][lengths[chain]++] = bytes;
    return reused != 0;
}

int main(void)
{
    rl_arena *arena = &image.arena;
    rl_random random;
    uint32_t reuses = 0;
    rl_random_seed(&random, 1);
    arena->start = arena->top = rl_round_to_grain(rl_ref_of(arena, image.heap));
    for (int step = 0; step < 5000; step++) {
        uint32_t chain = rl_random_below(&random, CHAINS), action = rl_random_below(&random, 100);
        arena->pins[0] = image.chains[chain];
        if (action < 85 && lengths[chain] < LONGEST) {
            reuses += push(chain, 16u + RL_GRAIN * rl_random_below(&random, 80));
        } else if (action < 98) {
            rl_arena_free(arena, &image.chains[chain]);
            lengths[chain] = 0;
            CHECK(arena->pins[0] == 0);
        } else {
            rl_arena_compact(arena);
            CHECK(arena->hole_bytes == 0 && arena->pins[0] == image.chains[chain]);
        }
        check_arena(arena);
        check_contents();
    }
    CHECK(reuses > 1000);
    return 0;
}
