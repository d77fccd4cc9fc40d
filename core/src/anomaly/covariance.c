/* The deviations' covariance, as the factors of L D L'. Row i of the table has L's first i
 * entries, and then D's. A missing feature counts as just what the earlier ones predict. */
#include "parts.h"

/* Added to each variance that is left, so that a tight correlation does not make noise strange. */
#define RIDGE 0.02f
#define LEAST_VARIANCE 0.001f

RL_TINY_INLINE float *row_of(const rl_scorer *scorer, size_t feature)
{
    return scorer->covariance + feature * (feature + 1u) / 2u;
}

static float gap_of(const rl_scorer *scorer, size_t feature)
{
    return scorer->deviations[feature] - scorer->profiles[feature].usual_deviation;
}

/* Of what the earlier features do not predict. */
static float variance_left(const rl_scorer *scorer, size_t feature)
{
    const float *row = row_of(scorer, feature);
    float idle = 1.0f - rl_activity(scorer, feature);
    float variance = row[feature] + RIDGE + idle * idle +
                     1.0f / (scorer->state->parts[RL_CORRELATIONS].rows + 1.0f);
    for (size_t j = 0; scorer->present < (float)scorer->braid.features && j < feature; j++) {
        variance += rl_has_deviation(scorer, j) ? 0.0f : row[j] * row[j] * row_of(scorer, j)[j];
    }
    return variance;
}

/* Flushed and clamped. It runs for each pair of features, so the usual case makes no call. */
static float held(float residual)
{
    float size = rl_abs(residual);
    if (size <= RL_LARGEST_FACTOR) {
        return size < RL_TINY ? 0.0f : residual;
    }
    return rl_clamp(residual, RL_LARGEST_FACTOR);
}

/* The residuals blame whichever feature of a pair comes later. The inverse covariance times the
 * gaps is largest where the fault is. */
static void blame(const rl_scorer *scorer)
{
    float *pulls = scorer->scratch;
    for (size_t j = 0; j < scorer->braid.features; j++) {
        pulls[j] /= variance_left(scorer, j);
    }
    for (size_t i = scorer->braid.features; i-- > 0;) {
        float pull = rl_has_deviation(scorer, i) ? held(pulls[i]) : 0.0f;
        for (size_t j = 0; j < i; j++) {
            pulls[j] -= row_of(scorer, i)[j] * pull;
        }
        pulls[i] = pull * pull;
    }
}

float rl_correlations_part(const rl_scorer *scorer, bool blames)
{
    float *residuals = scorer->scratch, squares = 0.0f;
    for (size_t i = 0; i < scorer->braid.features; i++) {
        residuals[i] = 0.0f;
        if (rl_has_deviation(scorer, i)) {
            const float *row = row_of(scorer, i);
            float residual = gap_of(scorer, i);
            for (size_t j = 0; j < i; j++) {
                residual -= row[j] * residuals[j];
            }
            residuals[i] = residual = held(residual);
            squares += residual * residual / variance_left(scorer, i);
        }
    }
    if (blames) {
        blame(scorer);
    }
    return rl_root(squares / scorer->present);
}

/* A rank-one update, as in method C1 of Gill, Golub, Murray and Saunders (1974). */
void rl_follow_covariance(const rl_scorer *scorer, float rate)
{
    size_t features = scorer->braid.features;
    float *residuals = scorer->scratch, weight = rate;
    for (size_t j = 0; j < features; j++) {
        residuals[j] = rl_has_deviation(scorer, j) ? gap_of(scorer, j) : 0.0f;
    }
    for (size_t j = 0; j < features; j++) {
        if (!rl_has_deviation(scorer, j)) {
            continue;
        }
        float *variance = row_of(scorer, j) + j, residual = held(residuals[j]);
        float faded = *variance + rate * (LEAST_VARIANCE - *variance) + RL_TINY;
        *variance = faded + weight * residual * residual;
        float pull = weight * residual / *variance;
        weight = rl_flush(weight * faded / *variance);
        for (size_t i = j + 1u; i < features; i++) {
            float *factor = row_of(scorer, i) + j;
            if (rl_has_deviation(scorer, i)) {
                residuals[i] -= residual * *factor;
                *factor = held(*factor + pull * residuals[i]);
            }
        }
    }
}
