/* What a model sees of a date beside its seconds. */
#include "../numeric/fp.h"
#include "rillet.h"

#define HOURS_PER_WEEK 168
/* Whole weeks before the first Monday of 1970, which reach back past the year 1. */
#define HOURS_BEFORE (110000L * HOURS_PER_WEEK + 72)

void rillet_date_parts(double seconds, double *hour, double *weekday)
{
    double hours = seconds / 3600 + (double)HOURS_BEFORE;
    if (hours >= 0 && hours < INT32_MAX) {
        uint32_t of_week = (uint32_t)hours % HOURS_PER_WEEK;
        *hour = (double)(of_week % 24u);
        *weekday = (double)(of_week / 24u);
    } else {
        *hour = *weekday = (double)rl_from_bits(RL_QUIET_NAN);
    }
}
