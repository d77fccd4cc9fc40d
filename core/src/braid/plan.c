/* Each part may take a share of the free bytes and of the work, and is left out if that is too
 * little for it. The window has the bytes that remain, and its search the work. */
#include "plan.h"

#include "experts.h"
#include "grove.h"
#include "layout.h"
#include "metric.h"
#include "store.h"
#include "terms.h"

/* No part is of more use for being larger than this allows. */
#define LARGEST_HEAP 0x4000000ul

/* Shares of the bytes, in hundredths. The knots and the categories have one between them. */
#define TERMS_SHARE 35u
#define FURTHER_TERMS_SHARE 50u /* Divided by the number of features. */
#define LINEAR_SHARE 45u
#define QUANTILES_SHARE 12u
#define CURVES_SHARE 22u
#define FEWEST_KNOTS_SHARE 50u
#define CATEGORIES_OF_CURVES 70u
#define SMALL_GROVE_SHARE 16u
#define LARGE_GROVE_SHARE 30u

/* These are of what the others leave. */
#define KEPT_FROM_STORE 10u
#define FIRST_STORE_SHARE 40u
#define METRIC_SHARE 25u
#define STORE_SHARE 70u
#define SMALL_STORE_SHARE 42u
#define IN_TURN_STORE_SHARE 85u
#define SMALL_HEAP 16384u

/* Of the work: for the additive expert's two parts, the store and each grove. */
#define WORK_SHARE 16u
#define WITH_REPLAY 2u

/* Set aside for the review of a scale. */
#define REVIEW_SHARE 62u
#define REVIEW_WORK 1250u

#define QUANTILES_WORK 2000u /* Their reviews take several times as long. */
#define QUANTILES_ROOM 320u  /* Even in a small budget, a few features are worth this. */
#define FIRST_ROWS_PER_CLASS 3u
#define QUANTILE_BYTES ((uint32_t)(sizeof(float) + sizeof(uint8_t)))

#define SMALL_TREES 5u
#define LEAST_SMALL_NODES 100u
#define MOST_SMALL_NODES 512u
#define SMALL_GROVE_ROWS 4096u
#define LARGE_GROVE_HEAP 200000ul
/* Of all the grove's nodes: trees and their size grow alike. */
#define LARGE_NODES_PER_ROOT 12.0f
#define MOST_LARGE_NODES 32767u
#define FITTING_WORK 400u
#define BYTES_PER_SAMPLED_ROW 128u
#define LEAST_SAMPLE 64u
#define STEPS_PER_TREE 16u

#define SCARCE_ROWS 512u
#define SCARCE_ROWS_PER_CLASS 64u

/* Up to this heap, the window is whole from the start, and the search has these limits.
 * Beyond it the window doubles as it fills, and the limits grow with the heap's root. */
#define USUAL_HEAP 0x20000ul
#define SEARCHED_ROWS 1536u
#define SEARCHED_CODES 30000ul
#define STORED_ROWS 3072u
#define STORED_CODES 90000ul
#define LEAST_SEARCHED_ROWS 256u

typedef struct {
    rl_braid_plan *plan;
    rl_shape shape;
    uint32_t heap, free; /* The latter beyond the smallest plan. */
    uint32_t share_of_work, work_left;
    uint32_t logits, row_bytes;
    uint32_t wanted_rows, old_knots;
} division;

static uint32_t percent(uint32_t whole, uint32_t hundredths)
{
    return whole / 100u * hundredths + whole % 100u * hundredths / 100u;
}

static uint32_t bytes_left(const division *parts)
{
    return parts->heap - rl_lesser(rl_plan_bytes(parts->plan, &parts->shape), parts->heap);
}

static bool fits(const division *parts)
{
    return rl_plan_bytes(parts->plan, &parts->shape) <= parts->heap;
}

/* Rows that a search may cover. */
static uint32_t searched_rows(const division *parts, uint32_t codes, uint32_t rows)
{
    float growth = rl_root((float)rl_greater(parts->heap, USUAL_HEAP) / (float)USUAL_HEAP);
    return (uint32_t)(growth *
                      (float)rl_within(codes / parts->shape.features, LEAST_SEARCHED_ROWS, rows));
}

/* Towards this many rows, within a share of the bytes that are left. */
static void lengthen_store(division *parts, uint32_t wanted, uint32_t share)
{
    uint32_t rows = parts->plan->store;
    uint32_t most = rl_lesser(rows + percent(bytes_left(parts), share) / (parts->row_bytes + 1u),
                              parts->share_of_work / parts->row_bytes);
    parts->plan->store = (uint16_t)rl_within(rl_lesser(wanted, most), rows, RL_MOST_STORED_ROWS);
    /* The padding of its two tables may be more than the few bytes that the share leaves. */
    if (!fits(parts)) {
        parts->plan->store = (uint16_t)rows;
    }
}

/* It needs a row for each class, and gets a few before the parts that can do without. */
static void start_store(division *parts)
{
    parts->plan->store = (uint16_t)rl_greater(parts->plan->classes, RL_LEAST_WINDOW);
    if (RL_HAS(RL_STORED) && bytes_left(parts) > percent(parts->free, KEPT_FROM_STORE)) {
        lengthen_store(parts, FIRST_ROWS_PER_CLASS * (uint32_t)parts->plan->classes,
                       FIRST_STORE_SHARE);
    } else {
        parts->plan->store = 0;
    }
}

static void plan_terms(division *parts)
{
    rl_braid_plan *plan = parts->plan;
    uint32_t room = percent(parts->free, TERMS_SHARE + FURTHER_TERMS_SHARE / parts->shape.features);
    uint32_t slots = room / (2u * rl_term_cells(plan->classes));
    plan->terms = 1;
    while (plan->terms < RL_MOST_TERMS && rl_term_slots(plan->terms + 1u) <= slots) {
        plan->terms++;
    }
    plan->terms = fits(parts) ? plan->terms : 1u;
    parts->free = bytes_left(parts);
}

static void plan_quantiles(division *parts)
{
    uint32_t least = parts->shape.features * (RL_LEAST_QUANTILES * QUANTILE_BYTES);
    uint32_t room = rl_lesser(rl_greater(percent(parts->heap, QUANTILES_SHARE), QUANTILES_ROOM),
                              parts->free / 3u);
    if (RL_HAS(RL_QUANTILES) && parts->shape.nominal_features < parts->shape.features &&
        least <= room && parts->share_of_work >= QUANTILES_WORK) {
        /* The second half of them does less good, and must come cheaper. */
        bool cheap = 3u * least <= room || 2u * least <= rl_lesser(room, QUANTILES_ROOM);
        parts->plan->quantiles = cheap ? RL_MOST_QUANTILES : RL_LEAST_QUANTILES;
    }
}

static void plan_linear(division *parts)
{
    uint32_t weights = (parts->shape.features + (uint32_t)1) * parts->logits;
    if (RL_HAS(RL_ADDITIVE) && 2u * weights <= percent(bytes_left(parts), LINEAR_SHARE) &&
        2u * WITH_REPLAY * weights <= parts->share_of_work) {
        parts->plan->linear = 1;
        /* Its opinions and the padding may be more than the few bytes that it leaves. */
        if (!fits(parts)) {
            parts->plan->linear = 0;
            return;
        }
        parts->work_left -= 2u * WITH_REPLAY * weights;
    }
}

static void plan_curves(division *parts)
{
    rl_braid_plan *plan = parts->plan;
    uint32_t nominal = parts->shape.nominal_features, numeric = parts->shape.features - nominal;
    if (!plan->linear) {
        return;
    }
    uint32_t row_bytes = 2u * parts->logits + 2u,
             rows = percent(parts->free, CURVES_SHARE) / row_bytes;
    if (plan->category_bits > 1u) {
        uint32_t most = rl_lesser(numeric ? percent(rows, CATEGORIES_OF_CURVES) : rows, UINT16_MAX);
        /* An odd number spreads the categories that wrap round over all the features' rows. */
        plan->category_rows = (uint16_t)(rl_lesser(nominal << plan->category_bits, most) | 1u);
        plan->category_rows = fits(parts) ? plan->category_rows : 0u;
        rows -= rl_lesser(plan->category_rows, rows);
    }
    uint32_t curves_work = 4u * WITH_REPLAY * numeric * parts->logits,
             knots = numeric ? rows / numeric : 0u;
    uint32_t fewest_bytes = (RL_LEAST_KNOTS * numeric + plan->category_rows) * row_bytes;
    if (numeric && fewest_bytes <= percent(parts->free, FEWEST_KNOTS_SHARE) &&
        curves_work <= parts->share_of_work) {
        /* Redrawing blurs the curves, so half as many knots again are borne. */
        knots = rl_greater(knots, 2u * parts->old_knots <= 3u * knots ? parts->old_knots : 0u);
        plan->knots = (uint8_t)rl_within(knots, RL_LEAST_KNOTS, RL_MOST_KNOTS);
        parts->work_left -= curves_work;
    }
}

/* A row's fitting can run over by the search of one node, which therefore has most of the work. */
static void plan_grove(division *parts, size_t which, uint32_t trees, uint32_t nodes)
{
    uint32_t passes = rl_lesser(parts->shape.features, RL_TRIED_FEATURES) + 1u;
    uint32_t sample = rl_lesser(rl_lesser(parts->free / BYTES_PER_SAMPLED_ROW, RL_MOST_SAMPLE),
                                parts->share_of_work / 2u / passes);
    if (RL_HAS(RL_SMALL_TREES + which) && sample >= LEAST_SAMPLE) {
        rl_grove_plan *grove = &parts->plan->groves[which];
        parts->plan->sample = (uint16_t)sample;
        grove->trees = (uint16_t)rl_lesser(trees, parts->share_of_work / 4u / STEPS_PER_TREE);
        grove->nodes = (uint16_t)nodes;
        grove->work = (uint16_t)rl_lesser(FITTING_WORK, parts->share_of_work / 4u);
        parts->work_left -= sample * passes + grove->trees * STEPS_PER_TREE + grove->work;
    }
}

static void plan_groves(division *parts)
{
    uint32_t all_nodes = parts->free / (uint32_t)sizeof(rl_grove_node);
    uint32_t nodes = percent(all_nodes, SMALL_GROVE_SHARE) / SMALL_TREES;
    if (nodes < LEAST_SMALL_NODES ||
        rl_rows_are_scarce(bytes_left(parts) / parts->row_bytes, parts->shape.classes)) {
        return;
    }
    plan_grove(parts, RL_SMALL_GROVE, SMALL_TREES, rl_lesser(nodes, MOST_SMALL_NODES));
    if (parts->heap >= LARGE_GROVE_HEAP) {
        all_nodes = percent(all_nodes, LARGE_GROVE_SHARE);
        nodes = rl_lesser((uint32_t)(LARGE_NODES_PER_ROOT * rl_root((float)all_nodes)),
                          MOST_LARGE_NODES);
        uint32_t trees = rl_lesser(all_nodes / nodes, RL_MOST_GROVE_TREES);
        plan_grove(parts, RL_LARGE_GROVE, trees, rl_lesser(nodes, parts->wanted_rows / 4u));
    }
}

static void set_window(rl_braid_plan *plan, uint32_t rows)
{
    plan->window = (uint16_t)rows;
    for (size_t g = 0; g < RL_GROVES; g++) {
        uint32_t most = g == RL_SMALL_GROVE ? SMALL_GROVE_ROWS : rows;
        plan->groves[g].rows = (uint16_t)(plan->groves[g].trees ? rl_lesser(rows, most) : 0u);
    }
}

/* The longest that fits, found bit by bit: a row's cost depends on the groves. */
static void plan_window(division *parts)
{
    /* A merge moves as many codes as the search reads. */
    uint32_t row_work = parts->row_bytes * (parts->plan->sample ? 1u : 2u);
    uint32_t reach =
        rl_lesser(searched_rows(parts, SEARCHED_CODES, SEARCHED_ROWS), parts->work_left / row_work);
    /* Only trees use the rows that are not searched. */
    uint32_t wanted =
        parts->plan->sample ? parts->wanted_rows : rl_lesser(parts->wanted_rows, reach);
    /* Under a cap on the work all of them usually fit, and a search would make the worst row. */
    set_window(parts->plan, wanted);
    uint32_t rows = wanted > RL_LEAST_WINDOW && fits(parts) ? wanted : RL_LEAST_WINDOW;
    for (uint32_t more = 0x8000u; more; more /= 2u) {
        if (rows + more <= wanted) {
            set_window(parts->plan, rows + more);
            rows += fits(parts) ? more : 0u;
        }
    }
    set_window(parts->plan, rows);
    parts->plan->reach = (uint16_t)rl_within(reach, RL_LEAST_WINDOW, rows);
}

/* With a cap on the work, no row may have to wait for the window to grow. */
static uint32_t wanted_rows(const rl_call *call, uint32_t row_bytes)
{
    const rl_braid_state *state = rl_state(call);
    uint32_t grown = state->plan.window * (state->held == state->plan.window ? (uint32_t)2 : 1u);
    uint32_t first = call->header->options.max_work
                         ? UINT16_MAX
                         : rl_greater(USUAL_HEAP / row_bytes, 2u * SCARCE_ROWS);
    return rl_within(grown, rl_lesser(first, UINT16_MAX), UINT16_MAX);
}

/* In powers of two, so that new categories seldom need a new plan. */
static uint8_t category_bits(const rl_screen *screen)
{
    uint8_t bits = 1;
    for (uint32_t most = rl_most_categories(screen); (uint32_t)1 << bits < most;) {
        bits++;
    }
    return bits;
}

bool rl_rows_are_scarce(uint32_t rows, uint32_t classes)
{
    return rows <= rl_greater(SCARCE_ROWS, SCARCE_ROWS_PER_CLASS * classes);
}

void rl_plan_least(rl_braid_plan *plan, uint16_t classes)
{
    rl_zero(plan, sizeof *plan);
    plan->classes = classes;
    plan->window = plan->reach = RL_LEAST_WINDOW;
}

void rl_plan_divide(rl_braid_plan *plan, const rl_call *call, uint16_t classes)
{
    const rl_header *header = call->header;
    rl_plan_least(plan, classes);
    plan->budget = header->budget;
    plan->category_bits = category_bits(call->screen);

    division parts;
    parts.plan = plan;
    rl_current_shape(call, &parts.shape);
    parts.shape.classes = classes;
    uint32_t budget = header->budget == RILLET_UNBOUNDED ? RL_UNBOUNDED_BRAID : header->budget;
    parts.heap = rl_lesser(budget - call->arena->start, LARGEST_HEAP);
    parts.free = bytes_left(&parts);
    parts.work_left = header->options.max_work ? header->options.max_work : UINT32_MAX;
    parts.work_left -= rl_lesser(percent(parts.work_left, REVIEW_SHARE), REVIEW_WORK);
    parts.share_of_work = percent(parts.work_left, WORK_SHARE);
    const rl_braid_plan *old = &((const rl_braid_state *)rl_state(call))->plan;
    parts.old_knots = old->knots;
    plan->turns = old->turns;
    /* Under a cap on the work, no row could bring the other plan back. */
    bool in_turn = old->turns > RL_DECISIVE_TURNS && !header->options.max_work;
    uint32_t stored_rows = searched_rows(&parts, STORED_CODES, STORED_ROWS);
    parts.logits = rl_logits(classes);
    parts.row_bytes = parts.shape.features + rl_label_columns(classes);
    parts.wanted_rows = wanted_rows(call, parts.row_bytes);

    plan_linear(&parts);
    start_store(&parts);
    parts.free = bytes_left(&parts);
    if (RL_CATEGORIES &&
        (old->terms || rl_given_terms(call) || plan->category_bits >= RL_MANY_CATEGORY_BITS)) {
        plan_terms(&parts);
    }
    plan_quantiles(&parts);
    /* The other parts would know little but the latest runs, so the store comes first. */
    if (plan->store && in_turn) {
        lengthen_store(&parts, stored_rows, IN_TURN_STORE_SHARE);
        parts.free = bytes_left(&parts);
    }
    plan_curves(&parts);
    if (plan->store && !in_turn) {
        plan_groves(&parts);
    }
    plan->metric = parts.shape.features * (uint32_t)RL_METRIC_BYTES <=
                   percent(bytes_left(&parts), METRIC_SHARE);
    if (plan->store) {
        lengthen_store(&parts, stored_rows,
                       parts.heap > SMALL_HEAP ? STORE_SHARE : SMALL_STORE_SHARE);
    }
    parts.work_left -= rl_lesser(plan->store * parts.row_bytes, parts.share_of_work);
    plan_window(&parts);
}
