/* A least-squares fit that forgets: fading means and covariances, and one Gauss-Seidel sweep
 * towards their solution for each row. */
#ifndef RL_LEAST_SQUARES_H
#define RL_LEAST_SQUARES_H

#include "../numeric/functions.h"

#define RL_FIT_FLOATS(inputs) (((inputs) + 1u) * ((inputs) + 6u) / 2u)

/* No value may be larger. */
#define RL_LARGEST_TERM 0x1p20f

/* The target comes after the inputs. Covariances are the lower triangle, row by row. */
typedef struct {
    size_t inputs;
    float *rows, *weights, *means, *covariances;
} rl_fit;

/* `floats` has RL_FIT_FLOATS, and all are 0 at first. */
void rl_fit_open(rl_fit *fit, float *floats, size_t inputs);

/* An input that is far beyond all earlier ones counts as less far. */
float rl_fit_predict(const rl_fit *fit, const float *values);

/* `memory` is in rows, and `ridge` a share of each input's variance. Spoils the values. */
void rl_fit_learn(const rl_fit *fit, float *values, float weight, float memory, float ridge);

/* An input, or the target, is from now on given as (value - shift) * factor. */
void rl_fit_rescale(const rl_fit *fit, size_t which, float shift, float factor);

/* Whether a stored one is safe to use. */
bool rl_fit_is_sound(const rl_fit *fit);

#endif
