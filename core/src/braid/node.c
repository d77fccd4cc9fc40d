/* The search for a node's test: the Gini gain of every threshold, on a sample of its rows
 * and of the features. Sorting the rows makes its cost the same for any number of classes. */
#include "node.h"

#include "window.h"

#define LEAST_SPLIT_ROWS 8u

/* A test must gain as much as this many rows' share of the impurity... */
#define LEAST_GAIN_ROWS 6.0f
/* ...but less in a node of more rows than this, where the tests below it may yet pay. */
#define AMPLE_ROWS 128u

#define INSERTED_ROWS 20u

/* What a node costs beside its rows, and each feature tried. */
#define FIXED_WORK 16u

uint32_t rl_fit_workspace_bytes(uint32_t sample, uint32_t classes)
{
    return sample * 8u + RL_CODES * 2u + classes * 4u;
}

static void lay_out(const rl_braid *braid, rl_node_workspace *on, size_t rows)
{
    on->rows = rows;
    on->keys = braid->tables[RL_WORKSPACE_TABLE];
    on->slots = (uint16_t *)(on->keys + rows);
    on->labels = on->slots + rows;
    on->totals = on->labels + rows;
    on->firsts = on->totals + braid->classes;
    on->starts = on->firsts + braid->classes;
}

static void sort_few(const rl_node_workspace *on, const uint8_t *column)
{
    for (size_t i = 0; i < on->rows; i++) {
        uint32_t key = (uint32_t)column[on->slots[i]] << 16 | on->labels[i];
        size_t k = i;
        for (; k > 0 && on->keys[k - 1u] > key; k--) {
            on->keys[k] = on->keys[k - 1u];
        }
        on->keys[k] = key;
    }
}

/* False if all the codes are equal. */
static bool sort_rows(const rl_node_workspace *on, const uint8_t *column)
{
    /* It finds the same test, and a small target is better off without the code. */
    if (RL_WIDTH > 1u && on->rows <= INSERTED_ROWS) {
        sort_few(on, column);
        return true;
    }
    uint32_t least = UINT8_MAX, most = 0;
    for (size_t i = 0; i < on->rows; i++) {
        uint8_t code = column[on->slots[i]];
        on->starts[code]++;
        least = rl_lesser(least, code);
        most = rl_greater(most, code);
    }
    for (uint32_t code = least, before = 0; code <= most; code++) {
        uint16_t count = on->starts[code];
        on->starts[code] = (uint16_t)before;
        before += count;
    }
    for (size_t i = 0; least < most && i < on->rows; i++) {
        uint8_t code = column[on->slots[i]];
        on->keys[on->starts[code]++] = (uint32_t)code << 16 | on->labels[i];
    }
    for (uint32_t code = least; code <= most; code++) {
        on->starts[code] = 0;
    }
    return least < most;
}

static void empty_first_child(const rl_node_workspace *on, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        on->firsts[(uint16_t)on->keys[i]] = 0;
    }
}

/* Move the sorted rows to the first child one by one; a category's alone, if nominal. */
static void try_feature(rl_node_workspace *on, rl_grove_node *node, size_t feature, bool nominal)
{
    uint32_t first_square = 0, second_square = on->square;
    size_t start = 0;
    for (size_t i = 0; i < on->rows; i++) {
        uint16_t label = (uint16_t)on->keys[i];
        uint32_t code = on->keys[i] >> 16,
                 next = i + 1u < on->rows ? on->keys[i + 1u] >> 16 : RL_CODES;
        uint32_t moved = on->firsts[label]++;
        first_square += 2u * moved + 1u;
        second_square -= 2u * (on->totals[label] - moved) - 1u;
        if (next != code &&
            rl_is_purer(on, (uint32_t)(i + 1u - start), first_square, second_square)) {
            rl_set_test(node, feature, nominal, code, next);
        }
        if (nominal && next != code) {
            empty_first_child(on, start, i + 1u);
            start = i + 1u;
            first_square = 0;
            second_square = on->square;
        }
    }
    empty_first_child(on, start, on->rows);
}

static uint32_t try_features(const rl_braid *braid, rl_node_workspace *on, rl_grove_node *node,
                             float least_gain)
{
    float rows = (float)on->rows, purity = (float)on->square / rows;
    on->best = purity + least_gain * (1.0f - purity / rows);
    /* One from each stretch of the features, so that none is drawn twice. */
    uint32_t features = (uint32_t)braid->features, tries = rl_lesser(features, RL_TRIED_FEATURES);
#ifdef RL_AVX2
    rl_code_tally tally;
    bool tallied = braid->classes <= RL_TALLIED_CLASSES;
    if (tallied) {
        rl_tally_begin(&tally, on, braid->classes);
    }
#endif
    for (uint32_t i = 0; i < tries; i++) {
        uint32_t first = i * features / tries, span = (i + 1u) * features / tries - first;
        size_t j = (size_t)(first + rl_random_below(&braid->call->header->random, span));
        if (rl_is_clock(&braid->frames[j])) {
            continue;
        }
#ifdef RL_AVX2
        if (tallied) {
            rl_try_tallied(braid, &tally, on, node, j);
            continue;
        }
#endif
        if (sort_rows(on, rl_column(braid, j))) {
            try_feature(on, node, j, rl_is_nominal(&braid->frames[j]));
        }
    }
    return tries * ((uint32_t)on->rows + FIXED_WORK);
}

static void make_leaf(const rl_node_workspace *on, rl_grove_node *node)
{
    uint32_t divisor = (uint32_t)on->rows / RL_CODES + 1u;
    node->rows = (uint8_t)(on->rows / divisor);
    for (size_t place = 0; place < 2u; place++) {
        uint16_t label = on->rows ? on->labels[0] : 0u;
        for (size_t i = 0; i < on->rows; i++) {
            label = on->totals[on->labels[i]] > on->totals[label] ? on->labels[i] : label;
        }
        node->leaf.labels[place] = label;
        node->leaf.votes[place] = (uint8_t)(on->totals[label] / divisor);
        on->totals[label] = 0;
    }
}

uint32_t rl_fit_node(const rl_braid *braid, rl_grove_node *node, const uint16_t *slots,
                     size_t count, bool may_split)
{
    rl_node_workspace on;
    lay_out(braid, &on, (size_t)rl_lesser((uint32_t)count, braid->plan->sample));
    on.square = 0;
    for (size_t i = 0; i < on.rows; i++) {
        on.slots[i] =
            slots[on.rows == count ? i
                                   : (size_t)((uint32_t)i * (uint32_t)count / (uint32_t)on.rows)];
        on.labels[i] = rl_label_in(braid, on.slots[i]);
        on.square += 2u * (uint32_t)on.totals[on.labels[i]]++ + 1u;
    }
    uint32_t rows = (uint32_t)on.rows, work = rows + FIXED_WORK;
    rl_zero(node, sizeof *node);
    if (may_split && rows >= LEAST_SPLIT_ROWS && on.square < rows * rows) {
        work += try_features(braid, &on, node,
                             LEAST_GAIN_ROWS * AMPLE_ROWS /
                                 (float)rl_greater((uint32_t)count, AMPLE_ROWS));
    }
    if (node->kind == RL_LEAF_NODE) {
        make_leaf(&on, node);
    }
    rl_zero(on.keys, rl_fit_workspace_bytes(rows, (uint32_t)braid->classes) - RL_CODES * 2u);
    return work;
}
