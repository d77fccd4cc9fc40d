/* The ranges of options. The binding checks that Python's are the same. */
#ifndef RL_OPTION_LIMITS_H
#define RL_OPTION_LIMITS_H

#define RL_MAX_WINDOW 4096u        /* Of shrubs. */
#define RL_LEAST_SLIDING_WINDOW 8u /* Of the concept-adapting tree. */
#define RL_MAX_BRANCH_LENGTH 8u
#define RL_MAX_LAMBDA 16.0f
#define RL_LEAST_FALSE_ALARM_RATE 1e-5f
#define RL_MOST_FALSE_ALARM_RATE 0.25f
#define RL_LEAST_COVERAGE 0.5f
#define RL_MOST_COVERAGE 0.999f

/* The budget that Braid takes RILLET_UNBOUNDED for. */
#define RL_UNBOUNDED_BRAID 0x800000ul

#endif
