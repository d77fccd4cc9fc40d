/* What a model sees of a date beside its seconds. */
#include "../numeric/fp.h"
#include "rillet.h"

#define HOURS_PER_WEEK 168
/* Whole weeks before the first Monday of 1970, which reach back past the year 1. */
#define HOURS_BEFORE (110000L * HOURS_PER_WEEK + 72)

void rillet_date_parts(double seconds, double *hour, double *weekday)
{
    double hours = seconds / 3600;
    if (hours >= (double)-HOURS_BEFORE && hours < (double)(INT32_MAX - HOURS_BEFORE)) {
        /* Added as integers, since AVR's double would round such a sum to even hours. */
        int32_t whole = (int32_t)hours;
        uint32_t of_week =
            (uint32_t)(whole - (hours < (double)whole) + HOURS_BEFORE) % HOURS_PER_WEEK;
        *hour = (double)(of_week % 24u);
        *weekday = (double)(of_week / 24u);
    } else {
        *hour = *weekday = (double)rl_from_bits(RL_QUIET_NAN);
    }
}
