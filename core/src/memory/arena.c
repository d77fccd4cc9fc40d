#include "arena.h"

#include "../numeric/wide.h"

#define SMALLEST_BIN_BYTES 32u
#define PROBES_PER_BIN 4u

/* Blocks hold floats and integers alike, so they are moved in a type that may stand for any. */
#if defined(__GNUC__) || defined(__clang__)
typedef uint32_t __attribute__((may_alias)) any_word;
#else
typedef uint8_t any_word;
#endif

static void move_down(any_word *to, const any_word *from, uint32_t bytes)
{
#if RL_WIDTH > 1
    typedef uint32_t __attribute__((vector_size(16), aligned(4), may_alias)) four_words;
    for (; bytes >= sizeof(four_words); bytes -= (uint32_t)sizeof(four_words), to += 4, from += 4) {
        *(four_words *)to = *(const four_words *)from;
    }
#endif
    for (size_t i = 0; i < bytes / sizeof *to; i++) {
        to[i] = from[i];
    }
}

size_t rl_hole_bin(uint32_t bytes)
{
    size_t bin = 0;
    for (uint32_t most = SMALLEST_BIN_BYTES; bytes > most && bin < RL_HOLE_BINS - 1u; most *= 2u) {
        bin++;
    }
    return bin;
}

static void add_hole(rl_arena *arena, rl_ref ref, uint32_t bytes)
{
    rl_block *hole = rl_at(arena, ref);
    rl_ref *bin = &arena->holes[rl_hole_bin(bytes)];
    rl_block_shape(hole, bytes, RL_HOLE, 0);
    hole->owner = *bin;
    *bin = ref;
    arena->hole_bytes += bytes;
}

void rl_arena_repin(rl_arena *arena, rl_ref from, rl_ref to)
{
    for (size_t pin = 0; pin < RL_PINS; pin++) {
        if (arena->pins[pin] == from) {
            arena->pins[pin] = to;
        }
    }
}

void rl_zero(void *words, uint32_t bytes)
{
    for (any_word *word = words, *end = word + bytes / sizeof *word; word != end;) {
        *word++ = 0;
    }
}

void rl_copy_bytes(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
}

bool rl_is_zero(const void *words, uint32_t bytes)
{
    uint8_t any = 0;
    for (size_t i = 0; i < bytes; i++) {
        any |= ((const uint8_t *)words)[i];
    }
    return !any;
}

rl_ref rl_arena_reuse(rl_arena *arena, uint32_t bytes)
{
    for (size_t bin = rl_hole_bin(bytes); bin < RL_HOLE_BINS; bin++) {
        rl_ref *link = &arena->holes[bin];
        for (size_t probe = 0; *link && probe < PROBES_PER_BIN; probe++) {
            rl_ref ref = *link;
            rl_block *hole = rl_at(arena, ref);
            uint32_t room = rl_block_bytes(hole);
            if (room >= bytes) {
                *link = hole->owner;
                arena->hole_bytes -= room;
                if (room > bytes) {
                    add_hole(arena, ref + bytes, room - bytes);
                }
                return ref;
            }
            link = &hole->owner;
        }
    }
    return 0;
}

rl_ref rl_arena_append(rl_arena *arena, uint32_t bytes)
{
    arena->top += bytes;
    return arena->top - bytes;
}

void rl_arena_shape(rl_arena *arena, rl_ref ref, uint32_t bytes, rl_kind kind, uint32_t links)
{
    rl_block *block = rl_at(arena, ref);
    rl_zero(block, bytes);
    rl_block_shape(block, bytes, kind, links);
}

void rl_attach(rl_arena *arena, rl_ref *link, rl_ref ref)
{
    *link = ref;
    if (ref) {
        ((rl_block *)rl_at(arena, ref))->owner = rl_ref_of(arena, link);
    }
}

rl_ref rl_detach(rl_ref *link)
{
    rl_ref ref = *link;
    *link = 0;
    return ref;
}

void rl_arena_free(rl_arena *arena, rl_ref *link)
{
    /* The blocks still to be freed are chained through their owner fields. */
    rl_ref waiting = rl_detach(link);
    if (waiting) {
        ((rl_block *)rl_at(arena, waiting))->owner = 0;
    }
    while (waiting) {
        rl_ref ref = waiting;
        rl_block *block = rl_at(arena, ref);
        uint32_t bytes = rl_block_bytes(block);
        waiting = block->owner;
        for (size_t i = 0; i < rl_block_links(block); i++) {
            rl_ref child = rl_links(block)[i];
            if (child) {
                ((rl_block *)rl_at(arena, child))->owner = waiting;
                waiting = child;
            }
        }
        rl_zero(block, bytes);
        add_hole(arena, ref, bytes);
        rl_arena_repin(arena, ref, 0);
    }
}

void rl_arena_replace(rl_arena *arena, rl_ref old, rl_ref replacement)
{
    rl_ref *link = rl_link_to(arena, old);
    rl_arena_free(arena, link);
    rl_attach(arena, link, replacement);
}

rl_ref rl_arena_parent(const rl_arena *arena, rl_ref ref)
{
    const uint32_t *word = rl_link_to(arena, ref);
    while (*word % 2u == 0) {
        word--;
    }
    return rl_ref_of(arena, word);
}

rl_ref rl_arena_next(const rl_arena *arena, rl_ref root, rl_ref ref)
{
    const rl_ref *link = rl_links(rl_at(arena, ref));
    for (;;) {
        const rl_block *block = rl_at(arena, ref);
        for (; link < rl_links(block) + rl_block_links(block); link++) {
            if (*link) {
                return *link;
            }
        }
        if (ref == root) {
            return 0;
        }
        link = rl_link_to(arena, ref) + 1;
        ref = rl_arena_parent(arena, ref);
    }
}

uint32_t rl_arena_tree_bytes(const rl_arena *arena, rl_ref root)
{
    uint32_t bytes = 0;
    for (rl_ref ref = root; ref; ref = rl_arena_next(arena, root, ref)) {
        bytes += rl_block_bytes(rl_at(arena, ref));
    }
    return bytes;
}

void rl_arena_compact(rl_arena *arena)
{
    rl_ref to = arena->start;
    for (rl_ref from = arena->start; from < arena->top;) {
        rl_block *block = rl_at(arena, from);
        uint32_t bytes = rl_block_bytes(block);
        if (rl_block_kind(block) != RL_HOLE) {
            if (to != from) {
                move_down(rl_at(arena, to), rl_at(arena, from), bytes);
                block = rl_at(arena, to);
                *(rl_ref *)rl_at(arena, block->owner) = to;
                for (size_t i = 0; i < rl_block_links(block); i++) {
                    rl_attach(arena, &rl_links(block)[i], rl_links(block)[i]);
                }
                rl_arena_repin(arena, from, to);
            }
            to += bytes;
        }
        from += bytes;
    }
    rl_zero(rl_at(arena, to), arena->top - to);
    rl_zero(arena->holes, sizeof arena->holes);
    arena->hole_bytes = 0;
    arena->top = to;
}
