/* Moving a screen's frames so that they follow the data. */
#ifndef RL_RESCALING_H
#define RL_RESCALING_H

#include "screen.h"

/* Before learning a row that has strays: fit the frames that know too little to call them so,
 * and judge whether its class explains the others. */
void rl_screen_open(const rl_taught_row *taught);

/* After the learner has learned a row: count its strays, and review the frames that are due. */
void rl_screen_follow(const rl_taught_row *taught, bool complete);

#endif
