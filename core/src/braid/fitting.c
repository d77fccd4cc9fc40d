/* Fitting a tree in slices, so that no row waits for a whole one.
 *
 * The order lists the window's slots, and each bud owns a part of it. Nodes are fitted in the
 * order that they lie in, which is breadth first and needs no stack.
 */
#include "grove.h"
#include "window.h"

#define LEAST_SMALL_ROWS 24u
#define LEAST_LARGE_ROWS 1000u

/* A new tree is begun once this part of its rows is new... */
#define RENEWAL_DIVISOR 8u
#define LEAST_WAIT 32u

/* ...or this many times later, if the mixer takes little notice of the grove. */
#define IDLE_FACTOR 4u
#define IDLE_WEIGHT 0.2f

/* ...and a small one later again, if the grove has had these rows since an alarm and does not lead.
 * Large trees are rare enough, and must be there to outlive the concept. */
#define PROVING_ROWS 2000u
#define CALM_FACTOR 3u
#define LEADING_WEIGHT 0.6f

/* The oldest rows of a full window would be overwritten during the fitting. */
#define SPARED_DIVISOR 8u

static uint32_t rows_to_fit(const rl_braid *braid, size_t grove)
{
    uint32_t window = braid->plan->window;
    return rl_lesser(rl_lesser(braid->state->held, braid->plan->groves[grove].rows),
                     window - window / SPARED_DIVISOR);
}

static void make_bud(rl_grove_node *node, uint32_t first, uint32_t count)
{
    node->kind = RL_BUD_NODE;
    node->bud.first = (uint16_t)first;
    node->bud.count = (uint16_t)count;
}

static void begin(const rl_braid *braid, size_t grove, rl_fitting *fitting)
{
    fitting->phase = RL_LISTING;
    fitting->tree = rl_grove_clear_slot(braid, grove);
    fitting->node = fitting->low = fitting->waited = 0;
    fitting->nodes = 1;
    fitting->first = braid->state->head;
    fitting->high = (uint16_t)rows_to_fit(braid, grove);
    make_bud(rl_grove_nodes(braid, grove, fitting->tree), 0, fitting->high);
}

static uint32_t list(const rl_braid *braid, size_t grove, rl_fitting *fitting, uint32_t work)
{
    work = rl_lesser(work, (uint32_t)(fitting->high - fitting->low));
    for (uint32_t i = fitting->low; i < fitting->low + work; i++) {
        rl_grove_order(braid, grove)[i] = (uint16_t)((fitting->first + i) % braid->plan->window);
    }
    fitting->low = (uint16_t)(fitting->low + work);
    if (fitting->low == fitting->high) {
        fitting->phase = RL_SEARCHING;
    }
    return work;
}

static void next_node(const rl_braid *braid, size_t grove, rl_fitting *fitting)
{
    fitting->phase = ++fitting->node < fitting->nodes ? RL_SEARCHING : RL_IDLE;
    if (fitting->phase == RL_IDLE) {
        rl_grove_admit(braid, grove, fitting->tree);
    }
}

static uint32_t search(const rl_braid *braid, size_t grove, rl_fitting *fitting)
{
    rl_grove_node *node = rl_grove_nodes(braid, grove, fitting->tree) + fitting->node;
    fitting->low = fitting->first = node->bud.first;
    fitting->count = node->bud.count;
    fitting->high = (uint16_t)(fitting->first + fitting->count);
    bool may_split = fitting->nodes + (uint32_t)2 <= braid->plan->groves[grove].nodes;
    uint32_t work = rl_fit_node(braid, node, rl_grove_order(braid, grove) + fitting->first,
                                fitting->count, may_split);
    if (node->kind == RL_LEAF_NODE) {
        next_node(braid, grove, fitting);
    } else {
        node->test.first_child = fitting->nodes;
        fitting->phase = RL_PARTING;
    }
    return work;
}

/* Rows before `low` go to the first child, and those from there to the one in hand to the second.
 */
static uint32_t part(const rl_braid *braid, size_t grove, rl_fitting *fitting, uint32_t work)
{
    rl_grove_node *nodes = rl_grove_nodes(braid, grove, fitting->tree),
                  *test = &nodes[fitting->node];
    const uint8_t *column = rl_column(braid, test->test.feature);
    uint16_t *order = rl_grove_order(braid, grove);
    size_t low = fitting->low, high = fitting->high;
    work = rl_lesser(work, (uint32_t)(high - low));
    for (uint32_t i = 0; i < work; i++) {
        uint16_t slot = order[low];
        size_t second = rl_goes_second(test, column[slot]);
        high -= second;
        size_t to = second ? high : low;
        order[low] = order[to];
        order[to] = slot;
        low += 1u - second;
    }
    fitting->low = (uint16_t)low;
    fitting->high = (uint16_t)high;
    if (low == high) {
        uint32_t before = (uint32_t)(low - fitting->first);
        make_bud(&nodes[fitting->nodes++], fitting->first, before);
        make_bud(&nodes[fitting->nodes++], (uint32_t)low, fitting->count - before);
        next_node(braid, grove, fitting);
    }
    return work;
}

static bool is_due(const rl_braid *braid, size_t grove, uint32_t waited)
{
    uint32_t rows = rows_to_fit(braid, grove),
             wait = rl_greater(rows / RENEWAL_DIVISOR, LEAST_WAIT);
    float weight = braid->state->expert_weights[RL_SMALL_TREES + grove].weight;
    wait *= weight < IDLE_WEIGHT ? IDLE_FACTOR : 1u;
    bool trails = weight < LEADING_WEIGHT && braid->state->calm_rows > PROVING_ROWS;
    wait *= trails && grove == RL_SMALL_GROVE ? CALM_FACTOR : 1u;
    return rows >= (grove == RL_SMALL_GROVE ? LEAST_SMALL_ROWS : LEAST_LARGE_ROWS) &&
           waited >= wait;
}

void rl_fitting_continue(const rl_braid *braid, size_t grove)
{
    rl_fitting *fitting = &rl_braid_grove_of(braid, grove)->fitting;
    fitting->waited = (uint16_t)rl_lesser(fitting->waited + (uint32_t)1, UINT16_MAX);
    if (fitting->phase == RL_IDLE && is_due(braid, grove, fitting->waited)) {
        begin(braid, grove, fitting);
    }
    uint32_t done = fitting->debt, allowed = braid->plan->groves[grove].work;
    while (done < allowed && fitting->phase != RL_IDLE) {
        done += fitting->phase == RL_LISTING     ? list(braid, grove, fitting, allowed - done)
                : fitting->phase == RL_SEARCHING ? search(braid, grove, fitting)
                                                 : part(braid, grove, fitting, allowed - done);
    }
    fitting->debt = (uint16_t)rl_lesser(done - rl_lesser(done, allowed), UINT16_MAX);
}

void rl_fitting_abandon(const rl_braid *braid)
{
    for (size_t g = 0; g < RL_GROVES; g++) {
        rl_zero(rl_braid_grove_of(braid, g),
                braid->plan->groves[g].trees ? sizeof(rl_fitting) : 0u);
    }
}
