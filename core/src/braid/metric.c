/* Gradient steps on the neighbours' log-loss. A weight is kept as its root, so that it stays
 * positive and a heavy one moves faster. */
#include "metric.h"

#include "../numeric/vector.h"
#include "effort.h"
#include "store.h"

#define FIRST_WEIGHT 0.055f /* Over the root of the number of features. */
#define ROOT_UNIT 32768.0f
#define LEAST_ROOT 328.0f
#define MOST_ROOT 65000.0f
#define LEAST_ROOT_SHARE 0.045f /* Of the usual root, so that any feature can come back. */

#define FIRST_STEP 0.06f
#define LEAST_STEP 0.002f
#define SQUARE_RATE 0.01f
#define LARGEST_GRADIENT 3.0f

/* Outside these shares for the right label, there is nothing to learn. */
#define LEAST_SHARE 1e-6f
#define MOST_SHARE 0.99f
#define DOUBT 0.02f

#define PULL_UNIT 16384.0f
#define MOST_AGE_STEPS 2048.0f

/* Half of what the window's may add up to, since stored rows lie further apart. */
#define LASTING_STEPS 512.0f

/* A class's rows and the sum of their codes share a word of scratch. */
#define COUNT_BITS 10
#define COUNT_MASK 1023u

/* The first stored rows are a fair sample, and so many judge a feature. */
#define JUDGED_ROWS 1024u
#define JUDGED_ROWS_PER_CLASS 64u

/* Classes with this many stored rows count the same, however rare. */
#define VOTING_ROWS 4.0f
#define NOISE_SHARE 0.7f /* Of the variance that chance puts between classes, taken off. */

/* Features may tell only together, so each is worth at least this. Where labels are mixed, the
 * window's metric knows which do. */
#define UNKNOWN_WORTH 0.1f
#define LEAST_WORTH 0.05f
#define LEARNED_WORTH 0.4f
#define MOST_WORTH 100.0f
#define LEAST_VARIANCE 256.0f

static uint16_t *roots_of(const rl_braid *braid, size_t span)
{
    return braid->tables[RL_RECENT_METRIC_TABLE + span];
}

static float weight_of(uint16_t root)
{
    return (float)root * (float)root * (1.0f / (ROOT_UNIT * ROOT_UNIT));
}

static float first_weight(const rl_braid *braid)
{
    return FIRST_WEIGHT * rl_inverse_root((float)braid->features);
}

static float total_weight(const rl_braid *braid, const uint16_t *roots, float *heaviest)
{
    float total = 0.0f;
    uint32_t most = 0;
    for (size_t j = 0; j < braid->features; j++) {
        total += weight_of(roots[j]);
        most = rl_greater(most, roots[j]);
    }
    *heaviest = weight_of((uint16_t)most) + RL_TINY;
    return total + RL_TINY;
}

void rl_metric_round(const rl_braid *braid, size_t span)
{
    const uint16_t *roots = roots_of(braid, span);
    float heaviest, total = total_weight(braid, roots, &heaviest);
    float scale = rl_min((float)RL_HEAVIEST_STEP / heaviest, (float)RL_STEPS_IN_ALL / total);
    if (span == RL_RECENT) {
        scale = rl_min(scale, MOST_AGE_STEPS / braid->state->age_penalty);
        braid->state->metric_scale = scale;
    } else {
        scale = rl_min(scale, LASTING_STEPS / total);
    }

    /* With many features, plain rounding would make every weight 0. */
    bool carries = braid->features > RL_STEPS_IN_ALL / 4u;
    float carried = 0.0f;
    uint8_t *steps = rl_metric_steps(braid, span);
    for (size_t j = 0, features = braid->features; j < features; j++) {
        float exact = weight_of(roots[j]) * scale + carried;
        steps[j] = (uint8_t)rl_min(exact + 0.5f, (float)RL_HEAVIEST_STEP);
        carried = carries ? exact - (float)steps[j] : 0.0f;
    }
}

void rl_metric_start(const rl_braid *braid, size_t span)
{
    if (span == RL_RECENT) {
        braid->state->metric_scale = (float)rl_even_step(braid) / first_weight(braid);
    }
    if (rl_has_metric(braid->plan, span)) {
        for (size_t j = 0; j < braid->features; j++) {
            roots_of(braid, span)[j] = (uint16_t)(rl_root(first_weight(braid)) * ROOT_UNIT);
        }
        rl_metric_round(braid, span);
    }
}

static float least_worth(const rl_braid *braid, size_t feature)
{
    if (!braid->plan->metric || !rl_labels_are_mixed(braid)) {
        return UNKNOWN_WORTH;
    }
    float step = (float)rl_metric_steps(braid, RL_RECENT)[feature];
    return LEAST_WORTH + step * step * (LEARNED_WORTH / (RL_HEAVIEST_STEP * RL_HEAVIEST_STEP));
}

/* The variance between classes over that within them, of the codes' distances from this one. A
 * nominal feature is judged by the lesson's category against the rest. */
static float worth_about(const rl_braid *braid, size_t feature, int centre, float *variance)
{
    float *sums = braid->call->spare;
    uint32_t rows = 0, square = 0;
    const uint8_t *column = rl_store_column(braid, feature);
    bool nominal = rl_is_nominal(&braid->frames[feature]);
    rl_fill(sums, braid->classes, 0.0f);
    uint32_t most = rl_greater(JUDGED_ROWS, JUDGED_ROWS_PER_CLASS * (uint32_t)braid->classes);
    for (size_t slot = 0, end = (size_t)rl_lesser(rl_stored_rows(braid), most); slot < end;
         slot++) {
        int gap = column[slot] - centre;
        uint32_t code = nominal ? (column[slot] == braid->codes[feature]) * RL_MISMATCH
                                : (uint32_t)(gap < 0 ? -gap : gap);
        float *own = &sums[rl_stored_label(braid, slot)];
        if ((rl_bits(*own) & COUNT_MASK) < COUNT_MASK) {
            *own = rl_from_bits(rl_bits(*own) + (code << COUNT_BITS) + 1u);
            square += code * code;
            rows++;
        }
    }
    float within = (float)square, freedom = (float)rows, votes = 0.0f, first = 0.0f, second = 0.0f,
          noise = 0.0f;
    for (size_t c = 0; c < braid->classes; c++) {
        float count = (float)(rl_bits(sums[c]) & COUNT_MASK), vote = rl_min(count, VOTING_ROWS);
        if (count > 0.0f) {
            float mean = (float)(rl_bits(sums[c]) >> COUNT_BITS) / count;
            within -= mean * mean * count;
            freedom -= 1.0f;
            votes += vote;
            first += vote * mean;
            second += vote * mean * mean;
            noise += vote / count;
        }
    }
    within = rl_max(within, 0.0f) / rl_max(freedom, 1.0f);
    float between =
        rl_max(second - first * first / votes - NOISE_SHARE * within * noise, 0.0f) / votes;
    *variance = within + between;
    return between / (within + *variance * (1.0f / MOST_WORTH) + RL_TINY);
}

/* No order of the rows changes this. Classes may differ in their spread as well as their mean. */
void rl_metric_weigh(const rl_braid *braid, size_t feature)
{
    float variance, worth = worth_about(braid, feature, RL_MISSING_CODE, &variance);
    if (!rl_is_nominal(&braid->frames[feature])) {
        worth = rl_max(worth_about(braid, feature, 0, &variance), worth);
    }
    float square_weight = (least_worth(braid, feature) + worth) / (variance + LEAST_VARIANCE);
    roots_of(braid, RL_LASTING)[feature] =
        rl_is_clock(&braid->frames[feature])
            ? 0u
            : (uint16_t)(rl_root(rl_root(square_weight)) * (2.0f * ROOT_UNIT));
}

uint32_t rl_lasting_distance(const rl_braid *braid, const uint8_t *a, size_t a_stride,
                             const uint8_t *b, size_t b_stride)
{
    const uint8_t *steps = rl_metric_steps(braid, RL_LASTING);
    uint32_t sum = 0;
    for (size_t j = 0; j < braid->features; j++) {
        uint32_t size = rl_code_gap(&braid->frames[j], a[j * a_stride], b[j * b_stride]);
        sum += rl_is_clock(&braid->frames[j]) ? 0u : steps[j] * size;
    }
    return sum;
}

static void note_square(const rl_braid *braid, float *usual, float square)
{
    rl_blend(usual, square, *usual > 0.0f ? SQUARE_RATE * rl_presence(braid) : 1.0f);
}

static float scaled_by(float usual_square)
{
    return rl_inverse_root(usual_square + 1e-9f);
}

/* `pulls` are the gradient by each neighbour's distance. */
RL_TINY_INLINE void step_weights(const rl_braid *braid, const rl_neighbours *near,
                                 const float *pulls, float step)
{
    uint16_t *roots = roots_of(braid, RL_RECENT), slots[RL_MOST_NEIGHBOURS];
    int16_t whole_pulls[RL_MOST_NEIGHBOURS];
    size_t count = 0;
    for (size_t k = 0; k < near->count; k++) {
        whole_pulls[count] = (int16_t)(pulls[k] * PULL_UNIT);
        slots[count] = (uint16_t)rl_slot(braid, near->keys[k] & UINT16_MAX);
        count += whole_pulls[count] != 0;
    }
    float heaviest, usual_root = ROOT_UNIT * rl_root(total_weight(braid, roots, &heaviest) /
                                                     (float)braid->features);
    float least_root = rl_max(LEAST_ROOT_SHARE * usual_root, LEAST_ROOT);
    float unit = braid->weight / (PULL_UNIT * usual_root),
          scale = scaled_by(braid->state->metric_square), squares = 0.0f;
    for (size_t j = 0; j < braid->features; j++) {
        const uint8_t *column = rl_column(braid, j);
        int32_t sum = 0, code = braid->codes[j];
        if (rl_is_nominal(&braid->frames[j])) {
            for (size_t k = 0; k < count; k++) {
                sum += whole_pulls[k] * (int32_t)(column[slots[k]] != code);
            }
            sum *= (int32_t)RL_MISMATCH;
        } else {
            for (size_t k = 0; k < count; k++) {
                int32_t gap = column[slots[k]] - code;
                sum += whole_pulls[k] * (gap < 0 ? -gap : gap);
            }
        }
        float gradient =
            rl_is_clock(&braid->frames[j]) ? 0.0f : (float)sum * (float)roots[j] * unit;
        squares += gradient * gradient;
        float root = (float)roots[j] +
                     0.5f * step * usual_root * rl_clamp(gradient * scale, LARGEST_GRADIENT);
        roots[j] = (uint16_t)(rl_min(rl_max(root, least_root), MOST_ROOT) + 0.5f);
    }
    note_square(braid, &braid->state->metric_square, squares / (float)braid->features);
}

/* Inlined in both callers, so that firmware with one of them pays for no call. */
RL_TINY_INLINE void descend(const rl_braid *braid, const rl_neighbours *near, float gradient,
                            bool weighs)
{
    rl_braid_state *state = braid->state;
    float step = rl_max(LEAST_STEP, FIRST_STEP * rl_step_factor(braid));
    gradient = rl_flush(gradient * braid->weight);
    note_square(braid, &state->age_square, gradient * gradient);
    float change =
        1.0f + step * rl_clamp(gradient * scaled_by(state->age_square), LARGEST_GRADIENT);
    state->age_penalty =
        rl_max(rl_min(state->age_penalty * change, RL_MOST_AGE_PENALTY), RL_LEAST_AGE_PENALTY);
    if (braid->plan->metric && weighs) {
        step_weights(braid, near, near->shares, step);
        rl_metric_round(braid, RL_RECENT);
    }
}

void rl_metric_learn(const rl_braid *braid, rl_neighbours *near)
{
    float right = 0.0f, gradient = 0.0f;
    uint32_t agreeing = 0;
    for (size_t k = 0; k < near->count; k++) {
        if (rl_label_in(braid, rl_slot(braid, near->keys[k] & UINT16_MAX)) == braid->label) {
            right += near->shares[k];
            agreeing |= (uint32_t)1 << k;
        }
    }
    if (!RL_HAS(RL_METRIC) || right < LEAST_SHARE || right > MOST_SHARE) {
        return;
    }
    float *pulls = near->shares, inverse = 1.0f / (right + DOUBT);
    for (size_t k = 0; k < near->count; k++) {
        pulls[k] *= (right - (float)(agreeing >> k & 1u)) * inverse;
        gradient += pulls[k] * rl_age_term(near->keys[k] & UINT16_MAX);
    }
    descend(braid, near, gradient, rl_is_due(braid, RL_METRIC_CHORE));
}

void rl_metric_pull(const rl_braid *braid, const rl_neighbours *near)
{
    float gradient = 0.0f;
    for (size_t k = 0; k < near->count; k++) {
        gradient += near->shares[k] * rl_age_term(near->keys[k] & UINT16_MAX);
    }
    descend(braid, near, gradient, true);
}
