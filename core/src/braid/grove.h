/* A grove: trees that are fitted to the window one after another, a little with each row.
 *
 * A tree counts for as much as it has been right of late. One that no longer fits the
 * stream sleeps, and wakes if its concept comes back.
 */
#ifndef RL_BRAID_GROVE_H
#define RL_BRAID_GROVE_H

#include "state.h"

#define RL_MOST_GROVE_TREES 64u
#define RL_MOST_SAMPLE 1024u
#define RL_TRIED_FEATURES 16u

typedef enum {
    RL_LEAF_NODE,
    RL_BELOW_NODE, /* Codes up to its own go to the first child. */
    RL_EQUAL_NODE,
    RL_BUD_NODE /* Not fitted yet. */
} rl_node_kind;

typedef struct {
    uint8_t kind;
    union {
        uint8_t rows; /* In a leaf; halved with its votes before it overflows. */
        uint8_t code;
    };
    union {
        struct {
            uint16_t
                labels[2]; /* The commonest, so that a node's size is the same for any classes. */
            uint8_t votes[2];
        } leaf;
        struct {
            uint16_t feature, first_child;
        } test;
        struct {
            uint16_t first, count; /* Its part of the order. */
        } bud;
    };
} rl_grove_node;

typedef struct {
    uint16_t loss;   /* A running mean, of 65,535 at most. */
    uint16_t serial; /* Counts the trees fitted; wraps. */
    uint8_t fitted, keepsake;
    uint16_t unused;
} rl_standing;

typedef enum {
    RL_IDLE,
    RL_LISTING,
    RL_SEARCHING,
    RL_PARTING
} rl_fitting_phase;

/* The tree that is being fitted. All zeros is a valid rest. */
typedef struct {
    uint16_t phase, tree;
    uint16_t node, nodes;  /* The next to be fitted, and those in use. */
    uint16_t low, high;    /* The rows of the order that are still to be listed or parted. */
    uint16_t first, count; /* The rows of the node being parted. */
    uint16_t debt;         /* Work that was done ahead. */
    uint16_t waited;       /* Rows since this tree was begun. */
} rl_fitting;

typedef struct {
    rl_fitting fitting;
    uint16_t serial, unused;
    rl_standing standings[];
} rl_braid_grove;

static inline rl_braid_grove *rl_braid_grove_of(const rl_braid *braid, size_t grove)
{
    return braid->tables[RL_GROVE_TABLE + grove];
}

static inline rl_grove_node *rl_grove_nodes(const rl_braid *braid, size_t grove, size_t tree)
{
    rl_grove_node *nodes = braid->tables[RL_NODE_TABLE + grove];
    return nodes + tree * braid->plan->groves[grove].nodes;
}

static inline uint16_t *rl_grove_order(const rl_braid *braid, size_t grove)
{
    return braid->tables[RL_ORDER_TABLE + grove];
}

static inline bool rl_is_test(const rl_grove_node *node)
{
    return node->kind == RL_BELOW_NODE || node->kind == RL_EQUAL_NODE;
}

static inline bool rl_goes_second(const rl_grove_node *test, uint8_t code)
{
    return test->kind == RL_EQUAL_NODE ? code != test->code : code > test->code;
}

void rl_consult_grove(rl_braid *braid, size_t grove);

/* Empty the slot that is least worth keeping, and return it. */
uint16_t rl_grove_clear_slot(const rl_braid *braid, size_t grove);

/* Let a tree that has been fitted vote. */
void rl_grove_admit(const rl_braid *braid, size_t grove, size_t tree);

/* The concept has changed: keep the best trees of the old one, in case it comes back. */
void rl_grove_remember(const rl_braid *braid, size_t grove);

/* Do one row's share of the fitting. */
void rl_fitting_continue(const rl_braid *braid, size_t grove);

/* Drop the trees that are being fitted, because their rows have moved or are stale. */
void rl_fitting_abandon(const rl_braid *braid);

/* Make a node the best test for these slots of the window, or else their leaf. Returns the
 * work that took. A test's children are left to the caller. */
uint32_t rl_fit_node(const rl_braid *braid, rl_grove_node *node, const uint16_t *slots,
                     size_t count, bool may_split);

uint32_t rl_fit_workspace_bytes(uint32_t sample, uint32_t classes);

#endif
