/* Each expert gives its opinion to the mixer, and then learns if there is a lesson. */
#ifndef RL_BRAID_EXPERTS_H
#define RL_BRAID_EXPERTS_H

#include "braid.h"

/* The nearest rows of the window, by their closeness and by a plain vote. Returns the age of
 * the nearest, or UINT16_MAX. */
uint16_t rl_consult_neighbours(rl_braid *braid);

/* A sum of one curve for each number and one term for each category. */
void rl_consult_additive(rl_braid *braid);

/* Before a plan with fewer knots is laid out, or after one with more: redraw the curves.
 * Does nothing if either count is 0. */
void rl_additive_redraw(const rl_braid *braid, size_t old_knots, size_t new_knots);

/* With two classes the second has no weights, and a third would tie with it. These two have the
 * classes from the third on start behind, by this much in log-odds. */
#define RL_HANDICAP 3.0f
void rl_additive_handicap(const rl_braid *braid);
void rl_network_handicap(const rl_braid *braid);

/* Take large steps again. */
void rl_additive_hurry(const rl_braid *braid);

/* A network with one hidden layer. With each lesson it also learns some rows of the window. */
#define RL_REPLAYED_ROWS 3u
void rl_consult_network(rl_braid *braid);

/* Give hidden units from this one on their first weights. That changes no opinion. */
void rl_network_start(const rl_braid *braid, size_t first_unit);

/* How common each class has been of late. */
void rl_consult_prior(rl_braid *braid);

/* No expert: note whether the mixer was wrong, and start over if errors have jumped. */
void rl_watch_errors(const rl_braid *braid, bool wrong);

#endif
