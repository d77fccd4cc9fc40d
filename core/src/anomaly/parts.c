/* How strange a row is. Each part is measured against what it usually gives, and they are joined
 * by a soft maximum, so that any one can raise an alarm. */
#include "parts.h"

#include "../braid/search.h"
#include "../braid/window.h"
#include "../numeric/vector.h"

#define NEIGHBOURS 10u

/* About the levels in a spread, near the mean. */
#define LEVELS_PER_SPREAD 32.0f

/* Added to a part before its logarithm is taken, so that a tiny one is not made much of. */
#define LEAST_PART 0.5f
#define LEAST_TAILS 1.5f
#define LEAST_VARIANCE 0.001f
#define LEAST_LEVEL_SQUARE 0.01f

/* Where no feature moves often, the parts have yet to show how much they vary. */
#define IDLE_VARIANCE 0.5f

/* Of the farthest feature in the tails. */
#define LEAST_SHARE 0x1p-5f

#define LEAST_SURPRISE 2.5f
#define SURPRISE_GAIN 5.0f

#define CORRELATIONS_WEIGHT 0.4f

/* A part has its whole weight once it has learned this many rows. */
#define PART_ROWS 64.0f

/* Early rows were judged by statistics that had yet to settle, so they fade this much faster. */
#define HASTE 4.0f

float rl_count_in(float *rows, float weight)
{
    *rows = rl_min(*rows + weight, RL_MEMORY_ROWS);
    return weight / (*rows + RL_TINY);
}

/* Independent rows give 0.16. */
float rl_timeliness(float share)
{
    return rl_unit_clamp((rl_root(share) - 0.22f) * 3.5f);
}

/* The fourth powers make one far feature count among many usual ones. In a wide row that is not
 * enough, so the farthest keeps the share that it would have in a narrower one. */
static float tails_part(const rl_scorer *scorer)
{
    float total = 0.0f, most = 0.0f;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        float square = scorer->deviations[j] * scorer->deviations[j];
        total += scorer->scratch[j] =
            rl_has_deviation(scorer, j) ? rl_flush(square * square) : 0.0f;
        most = rl_max(scorer->scratch[j], most);
    }
    total += most * rl_max(scorer->present * LEAST_SHARE - 1.0f, 0.0f);
    return rl_root(rl_root(total / scorer->present));
}

/* The parts hardly see a feature that has no spread, so a new category or a flat sensor's jump
 * has a say of its own, in the tails' deviations. */
static float surprise_of(const rl_scorer *scorer)
{
    float most = 0.0f;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        if (scorer->profiles[j].spread == 0.0f && rl_has_deviation(scorer, j)) {
            most = rl_max(rl_abs(scorer->deviations[j]), most);
        }
    }
    return SURPRISE_GAIN * (most - LEAST_SURPRISE);
}

static void blame_neighbours(const rl_scorer *scorer, const rl_neighbours *near)
{
    const rl_braid *braid = &scorer->braid;
    for (size_t j = 0; j < braid->features; j++) {
        uint32_t total = 0;
        for (size_t k = 0; k < near->count; k++) {
            uint8_t code = rl_column(braid, j)[rl_slot(braid, near->keys[k] & UINT16_MAX)];
            total += rl_code_gap(&braid->frames[j], code, braid->codes[j]);
        }
        float distance = (float)(total * scorer->steps[j]);
        scorer->scratch[j] = distance * distance;
    }
}

float rl_neighbours_part(const rl_scorer *scorer, bool is_in_window)
{
    const rl_braid *braid = &scorer->braid;
    rl_query query;
    rl_query_window(&query, braid, NEIGHBOURS + (size_t)is_in_window);
    query.steps = scorer->steps;
    rl_neighbours near;
    rl_search(braid, &query, &near);
    if (braid->call->shares) {
        blame_neighbours(scorer, &near);
    }
    uint32_t steps = 1, total = 0, count = rl_lesser(braid->state->held, (uint32_t)query.wanted);
    for (size_t j = 0; j < braid->features; j++) {
        steps += scorer->steps[j];
    }
    /* A row that is too far for a key has the largest. */
    for (size_t k = 0; k < count; k++) {
        total += near.keys[k] >> 16;
    }
    count = rl_greater(count, 1u + is_in_window) - is_in_window;
    return rl_ln((float)total / ((float)count * (float)steps * LEVELS_PER_SPREAD) + LEAST_PART);
}

static float levels_part(const rl_scorer *scorer)
{
    float total = 0.0f;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        const rl_profile *profile = &scorer->profiles[j];
        if (rl_has_deviation(scorer, j)) {
            float gap = rl_next_level(scorer, j) - profile->usual_deviation;
            total += gap * gap / (profile->level_square + LEAST_LEVEL_SQUARE);
        }
    }
    return rl_root(total / scorer->present);
}

typedef struct {
    float odds, weight;
} verdict;

/* Gives the part's weighted odds. */
static float hear(rl_scorer *scorer, verdict *joined, rl_part part, float log, float weight)
{
    const rl_moments *usual = &scorer->state->parts[part];
    scorer->logs[part] = log;
    float idle = rl_idleness(scorer->activity);
    float variance = usual->variance + LEAST_VARIANCE + IDLE_VARIANCE * idle * idle;
    float deviations = (log - usual->mean) * rl_inverse_root(variance);
    deviations = part == RL_TAILS ? rl_max(surprise_of(scorer), deviations) : deviations;
    float octaves = (rl_clamp(deviations, RL_WIDEST_DEVIATION) - RL_WIDEST_DEVIATION) / RL_LN_2;
    weight *= rl_min((usual->rows + 1.0f) / PART_ROWS, 1.0f);
    float odds = weight * rl_exp2(octaves);
    joined->odds += odds;
    joined->weight += weight;
    return odds;
}

static float strangeness_of(const verdict *joined)
{
    return rl_ln(joined->odds / joined->weight) + RL_WIDEST_DEVIATION;
}

/* Share a part's odds out among the features, as it has blamed them in `scratch`. */
static void share_out(const rl_scorer *scorer, float odds)
{
    float *shares = scorer->braid.call->shares;
    size_t features = scorer->braid.features;
    float total = shares ? rl_sum(scorer->scratch, features) : 0.0f;
    for (size_t j = 0; total > RL_TINY && j < features; j++) {
        shares[j] += rl_flush(scorer->scratch[j] / total) * (odds * 0x1p64f);
    }
}

void rl_judge_row(rl_scorer *scorer)
{
    float *shares = scorer->braid.call->shares;
    size_t features = scorer->braid.features;
    /* Where nothing is strange, the features that are there get the same. */
    for (size_t j = 0; shares && j < features; j++) {
        shares[j] = rl_has_deviation(scorer, j) || scorer->present == 0.0f ? 0x1p-20f : 0.0f;
    }
    scorer->sudden = scorer->overall = 0.0f;
    if (scorer->present > 0.0f) {
        verdict joined = {0.0f, 0.0f};
        float log = rl_ln(tails_part(scorer) + LEAST_TAILS);
        share_out(scorer, hear(scorer, &joined, RL_TAILS, log, 1.0f));
        log = rl_neighbours_part(scorer, false);
        share_out(scorer, hear(scorer, &joined, RL_NEIGHBOURS, log, 1.0f));
        if (scorer->covariance) {
            log = rl_ln(rl_correlations_part(scorer, shares) + LEAST_PART);
            share_out(scorer, hear(scorer, &joined, RL_CORRELATIONS, log, CORRELATIONS_WEIGHT));
        }
        scorer->sudden = strangeness_of(&joined);
        log = rl_ln(levels_part(scorer) + LEAST_PART);
        hear(scorer, &joined, RL_LEVELS_PART, log, rl_flush(scorer->timeliness));
        scorer->overall = strangeness_of(&joined);
    }
    if (shares) {
        rl_scale(shares, features, 1.0f / rl_sum(shares, features));
    }
}

void rl_follow_parts(const rl_scorer *scorer, float weight)
{
    for (size_t part = 0; part < RL_SCORER_PARTS; part++) {
        rl_moments *usual = &scorer->state->parts[part];
        if (part == RL_CORRELATIONS && !scorer->covariance) {
            continue;
        }
        float rate = rl_count_in(&usual->rows, weight);
        if (part == RL_CORRELATIONS) {
            rl_follow_covariance(scorer, rate);
        }
        if (usual->rows < RL_MEMORY_ROWS) {
            rate = rl_min(HASTE * weight / (usual->rows + HASTE - 1.0f), 1.0f);
        }
        /* The first rows of a new level say nothing of what it will give once it is known. */
        float gap = scorer->logs[part] - usual->mean;
        gap = scorer->is_shifted || rl_is_adjusting(scorer)
                  ? rl_clamp(gap, rl_root(usual->variance))
                  : gap;
        rl_blend(&usual->mean, usual->mean + gap, rate);
        rl_blend(&usual->variance, (1.0f - rate) * gap * gap, rate);
    }
}
