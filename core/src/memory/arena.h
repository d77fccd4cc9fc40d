/* The heap inside a model's image.
 *
 * Blocks lie end to end and are named by their offset in the image. Each live
 * block is pointed to by exactly one link and records where that link is. The
 * blocks therefore form a tree that can be freed, walked upwards and compacted
 * with no recursion and no scratch.
 */
#ifndef RL_ARENA_H
#define RL_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An offset in the image; 0 is none. */
typedef uint32_t rl_ref;

#define RL_GRAIN 8u
#define RL_HOLE_BINS 8u
#define RL_PINS 2u
#define RL_LARGEST_BLOCK (0xFFFFFFul * RL_GRAIN)

/* Images store these numbers, so a new kind goes last. */
typedef enum {
    RL_HOLE,
    RL_SCRATCH,
    RL_SPLIT,
    RL_LEAF,
    RL_OBSERVERS,
    RL_CLASS_ROW,
    RL_MEMBER,
    RL_RECORD,
    RL_WATCH,
    RL_ALTERNATE,
    RL_WINDOW,
    RL_SHRUB,
    RL_BRAID,
    RL_TRIAL,
    RL_SCALES,
    RL_HISTOGRAMS
} rl_kind;

/* The start of every block. Its links come next, then the rest of its fields. */
typedef struct {
    /* From the top: 24 bits of size in grains, 2 of link count, 5 of kind, and a 1.
     * Links and owners are even, so the start of a block can be found from its links. */
    uint32_t shape;
    rl_ref owner; /* Where the link to this block is. In a hole, the bin's next hole. */
} rl_block;

/* The first bytes of the image, so its address is the base of all offsets. */
typedef struct {
    rl_ref start, top;
    uint32_t hole_bytes;
    rl_ref holes[RL_HOLE_BINS];
    /* References that survive a move, and become 0 if their block is freed. */
    rl_ref pins[RL_PINS];
} rl_arena;

static inline void *rl_at(const rl_arena *arena, rl_ref ref)
{
    return (uint8_t *)arena + (size_t)ref;
}

static inline rl_ref rl_ref_of(const rl_arena *arena, const void *address)
{
    return (rl_ref)((const uint8_t *)address - (const uint8_t *)arena);
}

static inline uint32_t rl_block_bytes(const rl_block *block)
{
    return (block->shape >> 8) * RL_GRAIN;
}

static inline rl_kind rl_block_kind(const rl_block *block)
{
    return (rl_kind)((block->shape >> 1) & 31u);
}

static inline uint32_t rl_block_links(const rl_block *block)
{
    return (block->shape >> 6) & 3u;
}

static inline rl_ref *rl_links(const rl_block *block)
{
    return (rl_ref *)(block + 1);
}

static inline rl_kind rl_kind_at(const rl_arena *arena, rl_ref ref)
{
    return rl_block_kind(rl_at(arena, ref));
}

/* The link that points to a live block. */
static inline rl_ref *rl_link_to(const rl_arena *arena, rl_ref ref)
{
    return rl_at(arena, ((const rl_block *)rl_at(arena, ref))->owner);
}

/* As rl_arena_parent but quicker, for a block that hangs from one of the first two links. */
static inline rl_ref rl_near_parent(const rl_arena *arena, rl_ref ref)
{
    rl_ref link = ((const rl_block *)rl_at(arena, ref))->owner;
    return link - link % RL_GRAIN - (rl_ref)sizeof(rl_block);
}

static inline void rl_block_shape(rl_block *block, uint32_t bytes, rl_kind kind, uint32_t links)
{
    block->shape = (bytes / RL_GRAIN) << 8 | links << 6 | (uint32_t)kind << 1 | 1u;
}

/* Between kinds of the same layout. */
static inline void rl_block_set_kind(rl_block *block, rl_kind kind)
{
    block->shape = (block->shape & ~(uint32_t)(31u << 1)) | (uint32_t)kind << 1;
}

static inline uint32_t rl_round_to_grain(uint32_t bytes)
{
    return (bytes + RL_GRAIN - 1u) & ~(uint32_t)(RL_GRAIN - 1u);
}

static inline uint32_t rl_arena_live_bytes(const rl_arena *arena)
{
    return arena->top - arena->hole_bytes;
}

/* Visit every block, holes too. The body may free blocks but not take any. */
#define RL_EACH_BLOCK(arena, ref)                                                                  \
    for (rl_ref ref = (arena)->start; ref < (arena)->top; ref += rl_block_bytes(rl_at(arena, ref)))

/* For whole, aligned 32-bit words. */
void rl_zero(void *words, uint32_t bytes);
bool rl_is_zero(const void *words, uint32_t bytes);

/* For any bytes that do not overlap. Assigning a struct would be compiled to a call of memcpy. */
void rl_copy_bytes(void *to, const void *from, size_t bytes);

/* The bin that lists holes of this size. */
size_t rl_hole_bin(uint32_t bytes);

/* Take `bytes`, in whole grains, from a hole; 0 if a short search finds none. */
rl_ref rl_arena_reuse(rl_arena *arena, uint32_t bytes);

/* Take `bytes`, in whole grains, from the top. The caller has checked that they exist. */
rl_ref rl_arena_append(rl_arena *arena, uint32_t bytes);

/* Make what was just taken a zeroed block. Attach it before anything can compact. */
void rl_arena_shape(rl_arena *arena, rl_ref ref, uint32_t bytes, rl_kind kind, uint32_t links);

/* Point `link`, which is in the image, at a block or at none. */
void rl_attach(rl_arena *arena, rl_ref *link, rl_ref ref);

/* Clear `link` and return what it pointed to, for attaching elsewhere. */
rl_ref rl_detach(rl_ref *link);

/* Make the pins that hold one block hold another, or none. */
void rl_arena_repin(rl_arena *arena, rl_ref from, rl_ref to);

/* Free all that hangs from `link`, and clear it. Freed bytes become zeros. */
void rl_arena_free(rl_arena *arena, rl_ref *link);

/* Free all that hangs from the link to `old`, and put a detached block in its place. */
void rl_arena_replace(rl_arena *arena, rl_ref old, rl_ref replacement);

/* The block that holds the link to `ref`, which must not hang from the header. */
rl_ref rl_arena_parent(const rl_arena *arena, rl_ref ref);

/* The next block of a walk through all that hangs from `root`, parents first; 0 at the end. */
rl_ref rl_arena_next(const rl_arena *arena, rl_ref root, rl_ref ref);

/* The size of a block and all that hangs from it. */
uint32_t rl_arena_tree_bytes(const rl_arena *arena, rl_ref root);

/* Close all holes, keeping the blocks in order. Linear in the size of the heap. */
void rl_arena_compact(rl_arena *arena);

#endif
