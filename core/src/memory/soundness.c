#include "soundness.h"

/* A bit for each grain of one stretch of the heap, set where a block starts. A link
 * could otherwise lead to a likeness of a block inside another one. */
typedef struct {
    uint8_t *marks;
    rl_ref start;
    uint32_t grains;
} stretch;

static bool is_in_heap(const rl_arena *arena, rl_ref ref)
{
    return ref >= arena->start && ref < arena->top && ref % RL_GRAIN == 0;
}

/* An offset before the stretch wraps to a grain far beyond it. */
static uint32_t grain_of(const stretch *known, rl_ref ref)
{
    return (ref - known->start) / RL_GRAIN;
}

static bool may_be_block(const rl_arena *arena, const stretch *known, rl_ref ref)
{
    uint32_t grain = grain_of(known, ref);
    return is_in_heap(arena, ref) &&
           (grain >= known->grains || (known->marks[grain / 8u] >> grain % 8u & 1));
}

static bool blocks_tile(const rl_arena *arena)
{
    uint32_t hole_bytes = 0;
    RL_EACH_BLOCK (arena, ref) {
        const rl_block *block = rl_at(arena, ref);
        uint32_t bytes = rl_block_bytes(block), links = rl_block_links(block);
        bool hole = rl_block_kind(block) == RL_HOLE;
        if (block->shape % 2u == 0 || bytes < sizeof *block + links * sizeof(rl_ref) ||
            bytes > arena->top - ref ||
            (hole && (links > 0 || !rl_is_zero(block + 1, bytes - (uint32_t)sizeof *block)))) {
            return false;
        }
        hole_bytes += hole ? bytes : 0u;
    }
    return hole_bytes == arena->hole_bytes;
}

static bool links_are_sound(const rl_arena *arena, const stretch *known, const rl_ref *links,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (links[i] &&
            (!may_be_block(arena, known, links[i]) || rl_kind_at(arena, links[i]) == RL_HOLE ||
             ((const rl_block *)rl_at(arena, links[i]))->owner != rl_ref_of(arena, links + i))) {
            return false;
        }
    }
    return true;
}

static bool bins_are_sound(const rl_arena *arena, const stretch *known)
{
    uint32_t unlisted = arena->hole_bytes;
    for (size_t bin = 0; bin < RL_HOLE_BINS; bin++) {
        for (rl_ref ref = arena->holes[bin]; ref;) {
            if (!may_be_block(arena, known, ref)) {
                return false;
            }
            const rl_block *hole = rl_at(arena, ref);
            uint32_t bytes = rl_block_bytes(hole);
            if (rl_block_kind(hole) != RL_HOLE || rl_hole_bin(bytes) != bin || bytes == 0 ||
                bytes > unlisted) {
                return false;
            }
            unlisted -= bytes;
            ref = hole->owner;
        }
    }
    return unlisted == 0;
}

static bool stretch_is_sound(const rl_arena *arena, const stretch *known,
                             const rl_ref *const *roots, size_t root_count)
{
    for (size_t i = 0; i < (known->grains + 7u) / 8u; i++) {
        known->marks[i] = 0;
    }
    RL_EACH_BLOCK (arena, ref) {
        uint32_t grain = grain_of(known, ref);
        if (grain < known->grains) {
            uint8_t *mark = &known->marks[grain / 8u];
            *mark = (uint8_t)(*mark | 1u << grain % 8u);
        }
    }
    RL_EACH_BLOCK (arena, ref) {
        const rl_block *block = rl_at(arena, ref);
        if (!links_are_sound(arena, known, rl_links(block), (size_t)rl_block_links(block))) {
            return false;
        }
    }
    for (size_t i = 0; i < root_count; i++) {
        if (!links_are_sound(arena, known, roots[i], 1)) {
            return false;
        }
    }
    return bins_are_sound(arena, known);
}

bool rl_arena_is_sound(const rl_arena *arena, const rl_ref *const *roots, size_t root_count,
                       uint8_t *marks, size_t marks_bytes)
{
    if (arena->start == arena->top || !rl_is_zero(arena->pins, sizeof arena->pins) ||
        !blocks_tile(arena)) {
        return false;
    }
    stretch known = {marks, arena->start, 0};
    for (; known.start < arena->top; known.start += known.grains * RL_GRAIN) {
        uint32_t left = (arena->top - known.start) / RL_GRAIN;
        known.grains = left / 8u < marks_bytes ? left : 8u * (uint32_t)marks_bytes;
        if (!stretch_is_sound(arena, &known, roots, root_count)) {
            return false;
        }
    }
    /* No block has two links to it, so a cycle shows as blocks that cannot be reached. */
    uint32_t reached = arena->start;
    for (size_t i = 0; i < root_count; i++) {
        reached += rl_arena_tree_bytes(arena, *roots[i]);
    }
    return reached == rl_arena_live_bytes(arena);
}
