/* Most trees are sure and right about most rows. So the votes start as if all were,
 * and only the misses are visited. */
#include "shrub_weights.h"

#include "../numeric/functions.h"
#include "../numeric/vector.h"

/* Steps that are too large diverge, and must not overflow. */
#define HEAVIEST 0x1p10f

/* A tree that does just as well as the others is left with a rounding error for its weight. */
#define LIGHTEST 0x1p-20f

/* The rows of one word of misses. */
typedef struct {
    size_t word, rows, lanes, classes;
    const rl_window *window;
    const rl_answer *answers;
    float *importance; /* For each row: its share of the window's weight. */
    float *table;      /* For each class and row: the vote, then the slope of the loss in it. */
} group;

static size_t lowest_bit(uint32_t word)
{
#if defined(__GNUC__) && !defined(RL_PORTABLE)
    return (size_t)__builtin_ctzl(word);
#else
    return (size_t)rl_exponent((float)(word & (0u - word)));
#endif
}

static float *cell(const group *g, size_t label, size_t row)
{
    return g->table + label * RL_SLOTS_PER_WORD + row;
}

static float *true_cell(const group *g, size_t row)
{
    return cell(g, (size_t)g->answers[row].label, row);
}

static uint16_t leaf_of(const group *g, const rl_shrub *shrub, size_t row)
{
    size_t slot = g->word * RL_SLOTS_PER_WORD + row;
    return shrub->lean ? rl_shrub_descend(shrub, rl_window_row(g->window, slot))
                       : rl_missed_leaves(shrub)[slot];
}

static void correct_votes(const group *g, const rl_shrub *shrub)
{
    const rl_twig *twigs = rl_twigs(shrub);
    float weight = shrub->weight;
    for (uint32_t misses = rl_misses(shrub)[g->word]; misses; misses &= misses - 1u) {
        size_t row = lowest_bit(misses);
        *true_cell(g, row) -= weight;
        RL_EACH_SHARE (twigs, part, leaf_of(g, shrub, row)) {
            *cell(g, part->label, row) += weight * part->share;
        }
    }
}

static float slope_from_misses(const group *g, const rl_shrub *shrub)
{
    const rl_twig *twigs = rl_twigs(shrub);
    float voted = 0.0f, withheld = 0.0f;
    for (uint32_t misses = rl_misses(shrub)[g->word]; misses; misses &= misses - 1u) {
        size_t row = lowest_bit(misses);
        withheld += *true_cell(g, row);
        RL_EACH_SHARE (twigs, part, leaf_of(g, shrub, row)) {
            voted += part->share * *cell(g, part->label, row);
        }
    }
    return voted - withheld;
}

static void softmax(const group *g, size_t row)
{
    rl_wide most = rl_load(cell(g, 0, row)), total = rl_splat(0.0f);
    for (size_t c = 1; c < g->classes; c++) {
        most = rl_wide_max(most, rl_load(cell(g, c, row)));
    }
    for (size_t c = 0; c < g->classes; c++) {
        rl_wide exponent = (rl_load(cell(g, c, row)) - most) * (1.0f / RL_LN_2);
        rl_wide odds = rl_wide_exp2(rl_wide_max(exponent, rl_splat(-24.0f)));
        rl_store(cell(g, c, row), odds);
        total += odds;
    }
    rl_wide scale = 1.0f / total;
    for (size_t c = 0; c < g->classes; c++) {
        rl_store(cell(g, c, row), rl_load(cell(g, c, row)) * scale);
    }
}

/* Turn votes into slopes, and return the slope of a tree with no misses. */
static float differentiate(const group *g, bool squared)
{
    for (size_t row = 0; !squared && row < g->lanes; row += RL_WIDTH) {
        softmax(g, row);
    }
    for (size_t row = 0; row < g->rows; row++) {
        *true_cell(g, row) -= 1.0f;
    }
    for (size_t c = 0; c < g->classes; c++) {
        RL_EACH_WIDE (row, g->lanes) {
            rl_wide slope = rl_wide_flush(rl_load(cell(g, c, row))) * rl_load(g->importance + row);
            rl_store(cell(g, c, row), rl_wide_flush(slope));
        }
    }
    float flawless = 0.0f;
    for (size_t row = 0; row < g->rows; row++) {
        flawless += *true_cell(g, row);
    }
    return flawless;
}

static void begin_group(group *g, float per_weight, float all_votes)
{
    size_t first = g->word * RL_SLOTS_PER_WORD, left = g->window->rows - first;
    g->rows = left < RL_SLOTS_PER_WORD ? left : RL_SLOTS_PER_WORD;
    g->lanes = (size_t)rl_pad_to_lanes((uint32_t)g->rows);
    g->answers = rl_answers(g->window) + first;
    rl_fill_lanes(g->importance, (g->classes + 1u) * RL_SLOTS_PER_WORD, 0.0f);
    for (size_t row = 0; row < g->rows; row++) {
        g->importance[row] = rl_flush(g->answers[row].weight * per_weight);
        *true_cell(g, row) = all_votes;
    }
}

void rl_shrubs_descend(const rl_call *call, rl_ref first, float step_size)
{
    const rl_window *window = rl_window_of(call);
    bool squared = call->header->options.loss == RILLET_LOSS_SQUARED;
    float window_weight = 0.0f, all_votes = 0.0f, flawless = 0.0f;
    for (size_t slot = 0; slot < window->rows; slot++) {
        window_weight += rl_answers(window)[slot].weight;
    }
    RL_EACH_SHRUB (call, shrub, first) {
        all_votes += shrub->weight;
    }
    group g;
    g.window = window;
    g.classes = (size_t)rl_workspace_of(call)->classes;
    g.importance = rl_workspace_scratch(call);
    g.table = g.importance + RL_SLOTS_PER_WORD;
    for (g.word = 0; g.word < rl_words_for(window->rows); g.word++) {
        begin_group(&g, 1.0f / window_weight, all_votes);
        RL_EACH_SHRUB (call, shrub, first) {
            correct_votes(&g, shrub);
        }
        flawless += differentiate(&g, squared);
        RL_EACH_SHRUB (call, shrub, first) {
            shrub->slope += slope_from_misses(&g, shrub);
        }
    }
    float rate = (squared ? 2.0f : 1.0f) * step_size / (float)g.classes;
    RL_EACH_SHRUB (call, shrub, first) {
        float step = rate * rl_flush(flawless + shrub->slope);
        shrub->weight = rl_flush(rl_clamp(shrub->weight - step, HEAVIEST));
        shrub->slope = 0.0f;
    }
}

rl_shrub *rl_lightest_shrub(const rl_call *call, rl_ref first)
{
    rl_shrub *lightest = NULL;
    RL_EACH_SHRUB (call, shrub, first) {
        if (shrub->weight != 0.0f && (!lightest || shrub->weight < lightest->weight)) {
            lightest = shrub;
        }
    }
    return lightest;
}

/* Shifting all weights alike to a sum of 1, and again without those that it sinks,
 * ends at the projection with no sorting. */
void rl_shrubs_project(const rl_call *call, rl_ref first)
{
    for (bool settled = false; !settled;) {
        float sum = 0.0f, count = 0.0f;
        RL_EACH_SHRUB (call, shrub, first) {
            sum += shrub->weight;
            count += shrub->weight != 0.0f ? 1.0f : 0.0f;
        }
        float shift = (1.0f - sum) / rl_max(count, 1.0f);
        settled = true;
        RL_EACH_SHRUB (call, shrub, first) {
            if (shrub->weight != 0.0f) {
                float shifted = shrub->weight + shift;
                shrub->weight = shifted < LIGHTEST ? 0.0f : shifted;
                settled &= shifted >= LIGHTEST;
            }
        }
    }
}
