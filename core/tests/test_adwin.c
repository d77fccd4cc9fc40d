/* ADWIN against a plain version that keeps every input and tries every cut. */
#include <math.h>

#include "../src/stats/adwin.h"
#include "check.h"

#define CONFIDENCE 0.002f
#define CHANGE_AT 3000
#define INPUTS 6000

static rl_random generator;

static int plain_first_cut(const int *errors_before)
{
    for (int width = 32; width <= INPUTS; width += 32) {
        double rate = (double)errors_before[width] / width;
        double strictness = log(2 * log(width) / CONFIDENCE);
        for (int older = 8; older <= width - 8; older++) {
            int newer = width - older;
            double m = 1.0 / (older - 4) + 1.0 / (newer - 4);
            double gap = (double)errors_before[older] / older -
                         (double)(errors_before[width] - errors_before[older]) / newer;
            if (fabs(gap) > sqrt(2 * m * rate * (1 - rate) * strictness) + 2 * m * strictness / 3) {
                return width;
            }
        }
    }
    return 0;
}

static void finds_a_rise_as_soon_as_the_plain_version(double before, double after)
{
    static int errors_before[INPUTS + 1];
    rl_adwin adwin = {0};
    int found = 0;
    for (int i = 0; i < INPUTS; i++) {
        bool error = uniform(&generator) < (i < CHANGE_AT ? before : after);
        errors_before[i + 1] = errors_before[i] + error;
        found = rl_adwin_add(&adwin, error, CONFIDENCE) && !found ? i + 1 : found;
    }
    int plain = plain_first_cut(errors_before);
    CHECK(plain > CHANGE_AT && found >= plain && found - plain <= 64 + (plain - CHANGE_AT) / 2);
}

static int alarms(double before, double after, int inputs)
{
    rl_adwin adwin = {0};
    int count = 0;
    for (int i = 0; i < inputs; i++) {
        count += rl_adwin_add(&adwin, uniform(&generator) < (i < inputs / 2 ? before : after),
                              CONFIDENCE);
    }
    return count;
}

int main(void)
{
    rl_random_seed(&generator, 1);
    for (int i = 0; i < 10; i++) {
        finds_a_rise_as_soon_as_the_plain_version(0.1, 0.5);
        finds_a_rise_as_soon_as_the_plain_version(0.3, 0.45);
    }
    CHECK(alarms(0.2, 0.2, 500000) <= 2);
    CHECK(alarms(1.0, 1.0, 200000) == 0);
    CHECK(alarms(0.6, 0.0, 20000) == 0);
    CHECK(alarms(0.1, 0.2, 1000000) >= 1);
    return 0;
}
