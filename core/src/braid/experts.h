/* Each expert gives its opinion to the mixer, and then learns if there is a lesson. */
#ifndef RL_BRAID_EXPERTS_H
#define RL_BRAID_EXPERTS_H

#include "store.h"

/* The nearest rows of the window. */
void rl_consult_window(rl_braid *braid, rl_findings *found);

/* Those of the store, which may be found and not heard. */
void rl_search_store(const rl_braid *braid, rl_findings *found);
void rl_hear_store(rl_braid *braid, const rl_findings *found);

/* The additive model learns the classes in their shares of all that was taught, and stored rows
 * make up what the lessons lack. Below this variety, lessons weigh less and replays no more. */
#define RL_LEAST_VARIETY 0.3f

static inline float rl_descent_weight(const rl_braid *braid)
{
    float part = braid->variety * rl_min(braid->variety * (1.0f / RL_LEAST_VARIETY), 1.0f);
    return braid->replays ? braid->weight : braid->weight * part;
}

/* A sum of one curve for each number and one term for each category. */
void rl_consult_additive(rl_braid *braid);

/* Before a plan with fewer knots is laid out, or after one with more: redraw the curves.
 * Does nothing if either count is 0. */
void rl_additive_redraw(const rl_braid *braid, size_t old_knots, size_t new_knots);

static inline uint8_t rl_knot_code(size_t knot, size_t knots)
{
    return (uint8_t)rl_lesser((uint32_t)(256u * knot / (knots - 1u)), UINT8_MAX);
}

/* A feature has a new scale, and the plan has knots: keep its curve, given each knot's old code. */
void rl_additive_recode(const rl_braid *braid, size_t feature, const uint8_t *old_codes);

/* With two classes the second has no weights, and a third would tie with it. So have the classes
 * from the third on start behind. */
void rl_additive_handicap(const rl_braid *braid);

/* Take large steps again. */
void rl_additive_reset_steps(const rl_braid *braid);

/* How common each class has been of late. */
void rl_consult_prior(rl_braid *braid);

/* The gate is no expert. First it sets the variety. If the store can wait until the other experts
 * are heard, it also sets the continuity, and returns true. */
bool rl_gate_begin(rl_braid *braid);

/* How far the row continues the newest one, from 0 to 1, given the store's `close` distance. */
float rl_continuity(const rl_braid *braid, float close);

/* Whether the window alone shows that the row is not strange. */
bool rl_is_familiar(const rl_braid *braid, const rl_findings *found);

/* Join the two mixers' probabilities in `scores`. */
void rl_gate(const rl_braid *braid, const rl_findings *found);

/* Note how far and how strange the lesson's row is. */
void rl_note_strangeness(const rl_braid *braid, const rl_findings *found);

/* No expert: note whether the mixer was wrong, and start over if errors have jumped. */
void rl_watch_errors(const rl_braid *braid, bool wrong);

#endif
