/* The rows of a node lie in one span of every feature's order, so nothing is sorted here.
 * The nodes are their own queue: one that waits holds its span. */
#include "shrub_fit.h"

#include "../numeric/vector.h"

/* The link of a waiting node, beside its number of rows. Its `feature` is where they start. */
#define WAITING 0x2000u

typedef struct {
    const rl_call *call;
    const rl_window *window;
    const rl_answer *answers;
    rl_shrub *shrub;
    size_t classes;
    float *totals, *passed; /* For each class: weight in the node, and left of a cut. */
    uint16_t *orders, *held;
    uint8_t *goes_right;
    uint16_t *shuffled;
    uint32_t spare_twigs; /* What remains of the limit if all waiting nodes become leaves. */
} fitter;

typedef struct {
    size_t start, rows;
    size_t classes; /* That are present. */
    float weight, squares;
} span;

typedef struct {
    size_t feature, left_rows;
    float left_weight;
    float purity; /* The node's weight less the weighted Gini impurity of its two sides. */
} cut;

static uint16_t *order_of(const fitter *f, size_t feature, const span *node)
{
    return f->orders + feature * f->window->slots + node->start;
}

static float value_of(const fitter *f, uint16_t slot, size_t feature)
{
    return rl_window_row(f->window, slot)[feature];
}

static bool is_constant(const fitter *f, size_t feature, const span *node)
{
    const uint16_t *order = order_of(f, feature, node);
    return value_of(f, order[0], feature) == value_of(f, order[node->rows - 1u], feature);
}

/* Sum the rows' weights by class, and return how many classes they have. */
static size_t tally(const fitter *f, const uint16_t *order, size_t rows, float *sums)
{
    size_t present = 0;
    rl_fill(sums, f->classes, 0.0f);
    for (size_t i = 0; i < rows; i++) {
        const rl_answer *answer = f->answers + order[i];
        present += sums[answer->label] == 0.0f;
        sums[answer->label] += answer->weight;
    }
    return present;
}

static void measure(const fitter *f, span *node)
{
    node->classes = tally(f, order_of(f, 0, node), node->rows, f->totals);
    node->weight = node->squares = 0.0f;
    for (size_t c = 0; c < f->classes; c++) {
        node->weight += f->totals[c];
        node->squares += f->totals[c] * f->totals[c];
    }
}

static void try_feature(const fitter *f, size_t feature, const span *node, cut *best)
{
    const uint16_t *order = order_of(f, feature, node);
    const float *totals = f->totals;
    float *passed = f->passed;
    float left = 0.0f, left_squares = 0.0f, right_squares = node->squares;
    float whole = node->weight, record = best->purity;
    rl_fill(passed, f->classes, 0.0f);
    for (size_t rows = 1; rows < node->rows; rows++) {
        const rl_answer *answer = f->answers + order[rows - 1u];
        float weight = answer->weight, before = passed[answer->label], after = before + weight;
        float total = totals[answer->label];
        passed[answer->label] = after;
        left += weight;
        left_squares += weight * (before + after);
        right_squares -= weight * ((total - before) + (total - after));

        /* Where weights differ vastly, the right side's sums may be mere rounding. */
        float right = rl_max(whole - left, weight * 0x1p-20f);
        float purity =
            left_squares / left + rl_min(rl_max(right_squares, 0.0f), right * right) / right;
        if (purity > record &&
            value_of(f, order[rows - 1u], feature) < value_of(f, order[rows], feature)) {
            best->purity = record = purity;
            best->feature = feature;
            best->left_rows = rows;
            best->left_weight = left;
        }
    }
}

/* Features come in random order, and the first wins a tie. False if all are constant. */
static bool find_cut(const fitter *f, const span *node, cut *best)
{
    best->feature = best->left_rows = 0;
    best->left_weight = 0.0f;
    best->purity = -1.0f;
    for (size_t left = f->window->features; left > 0 && best->purity < node->weight; left--) {
        size_t drawn = (size_t)rl_random_below(&f->call->header->random, (uint32_t)left);
        uint16_t feature = f->shuffled[drawn];
        f->shuffled[drawn] = f->shuffled[left - 1u];
        f->shuffled[left - 1u] = feature;
        if (!is_constant(f, feature, node)) {
            try_feature(f, feature, node, best);
        }
    }
    return best->left_rows > 0;
}

static void partition_order(const fitter *f, uint16_t *order, size_t rows)
{
    const uint8_t *goes_right = f->goes_right;
    uint16_t *held = f->held;
    size_t right = 0;
    for (size_t i = 0; i < rows; i++) {
        uint16_t slot = order[i];
        order[i - right] = held[right] = slot;
        right += goes_right[slot];
    }
    for (size_t i = 0; i < right; i++) {
        order[rows - right + i] = held[i];
    }
}

/* The first feature's order lists the rows of a node. Any other matters only to a search,
 * and one that is constant stays so whichever of these rows it lists. */
static void partition(const fitter *f, const span *node, const cut *best, bool searches_on)
{
    const uint16_t *order = order_of(f, best->feature, node);
    for (size_t i = 0; i < node->rows; i++) {
        f->goes_right[order[i]] = i >= best->left_rows;
    }
    for (size_t j = 0; j < (searches_on ? f->window->features : 1u); j++) {
        if (j != best->feature && (j == 0 || !is_constant(f, j, node))) {
            partition_order(f, order_of(f, j, node), node->rows);
        }
    }
}

static void enqueue(const fitter *f, size_t start, size_t rows)
{
    rl_twig *twig = rl_twigs(f->shrub) + f->shrub->twigs++;
    twig->feature = (uint16_t)start;
    twig->link = (uint16_t)(WAITING | rows);
}

/* Missing values sort last, so they go right. If the node has none, they take the heavier side. */
static void set_test(const fitter *f, rl_twig *twig, const span *node, const cut *best)
{
    const uint16_t *order = order_of(f, best->feature, node);
    float below = value_of(f, order[best->left_rows - 1u], best->feature);
    float above = value_of(f, order[best->left_rows], best->feature);
    float midway = 0.5f * (below + above);
    bool complete = value_of(f, order[node->rows - 1u], best->feature) != RL_MISSING;
    bool missing_goes_left = complete && 2.0f * best->left_weight > node->weight;
    twig->threshold = above == RL_MISSING ? RL_ANY_VALUE : midway < above ? midway : below;
    twig->feature = (uint16_t)best->feature;
    twig->link = (uint16_t)(RL_TWIG_TESTS | (missing_goes_left ? RL_TWIG_MISSING_GOES_LEFT : 0u) |
                            f->shrub->twigs);
}

static bool try_split(fitter *f, rl_twig *twig, const span *node)
{
    cut best;
    if (node->classes == 1 || f->spare_twigs == 0 || !find_cut(f, node, &best)) {
        return false;
    }
    const uint16_t *order = order_of(f, best.feature, node);
    size_t right_rows = node->rows - best.left_rows;
    size_t shares = tally(f, order, best.left_rows, f->passed) +
                    tally(f, order + best.left_rows, right_rows, f->passed);
    uint32_t added = (uint32_t)(1u + shares - node->classes);
    if (added > f->spare_twigs) {
        return false;
    }
    f->spare_twigs -= added;
    set_test(f, twig, node, &best);
    partition(f, node, &best, shares > 2);
    enqueue(f, node->start, best.left_rows);
    enqueue(f, node->start + best.left_rows, right_rows);
    return true;
}

static void make_leaf(const fitter *f, uint16_t leaf, const span *node)
{
    rl_twig *twigs = rl_twigs(f->shrub), *part = twigs + leaf;
    for (size_t c = 0, left = node->classes; left > 0; c++) {
        if (f->totals[c] > 0.0f) {
            part->share = rl_flush(f->totals[c] / node->weight);
            part->label = (uint16_t)c;
            part->link = --left ? f->shrub->twigs++ : 0u;
            part = twigs + part->link;
        }
    }
    const uint16_t *order = order_of(f, 0, node);
    for (size_t i = 0; node->classes > 1 && i < node->rows; i++) {
        rl_shrub_note(f->shrub, order[i], leaf, f->answers[order[i]].label);
    }
}

static void begin(fitter *f, const rl_call *call, uint32_t most_twigs, bool lean)
{
    const rl_window *window = rl_window_of(call);
    const uint16_t *sorted = rl_orders(call);
    size_t entries = (size_t)window->slots * window->features;
    f->call = call;
    f->window = window;
    f->answers = rl_answers(window);
    f->shrub = rl_shrub_at(call, rl_new_shrub(call));
    f->classes = (size_t)rl_workspace_of(call)->classes;
    f->totals = rl_workspace_scratch(call);
    f->passed = f->totals + f->classes;
    f->orders = (uint16_t *)(f->passed + f->classes);
    f->held = f->orders + entries;
    f->goes_right = (uint8_t *)(f->held + window->slots);
    f->shuffled = call->picked;
    for (size_t i = 0; i < entries; i++) {
        f->orders[i] = sorted[i];
    }
    for (size_t j = 0; j < window->features; j++) {
        f->shuffled[j] = (uint16_t)j;
    }
    f->spare_twigs = most_twigs - (uint32_t)tally(f, f->orders, window->rows, f->totals);
    f->shrub->words = rl_words_for(window->slots);
    f->shrub->lean = lean;
    enqueue(f, 0, window->rows);
}

void rl_shrub_fit(const rl_call *call, uint32_t most_twigs, bool lean)
{
    fitter f;
    begin(&f, call, most_twigs, lean);
    uint16_t max_depth = call->header->options.max_depth, depth = 0, level_end = 1;
    for (uint16_t at = 0; at < f.shrub->twigs; at++) {
        if (at == level_end) {
            depth++;
            level_end = f.shrub->twigs;
        }
        rl_twig *twig = rl_twigs(f.shrub) + at;
        if (!(twig->link & WAITING)) {
            continue;
        }
        span node;
        node.start = twig->feature;
        node.rows = twig->link & RL_TWIG_NEXT;
        measure(&f, &node);
        if ((max_depth && depth == max_depth) || !try_split(&f, twig, &node)) {
            make_leaf(&f, at, &node);
        }
    }
    /* The caller clears `picked` as floats, and a compiler may move that past other stores. */
    rl_zero(f.shuffled, 2u * rl_pad_to_lanes(f.window->features));
}
