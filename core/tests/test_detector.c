/* The detector of real values at the end of its window, and on extreme input. */
#include <float.h>
#include <math.h>

#include "../src/stats/detector.h"
#include "check.h"

#define CONFIDENCE 0.002f
#define LONGEST_WINDOW 41943007u

static rl_random generator;

/* Starts as if tens of millions of uniform values had been added. */
static void a_full_window_forgets_and_still_detects(void)
{
    static rl_detector detector;
    for (size_t level = 0; level < RL_DETECTOR_LEVELS; level++) {
        detector.filled[level] = RL_ADWIN_BUCKETS;
        for (size_t i = 0; i < RL_ADWIN_BUCKETS; i++) {
            detector.buckets[level][i] = (rl_spread){0, 1, 0.5, 1.0 / 12};
        }
    }
    rl_detector_window window;
    for (int i = 0; i < 10000; i++) {
        CHECK(!rl_detector_add(&detector, uniform(&generator), CONFIDENCE));
        rl_detector_read(&detector, &window);
        CHECK(window.width > LONGEST_WINDOW / 2 && window.width <= LONGEST_WINDOW);
    }
    CHECK(fabs(window.mean - 0.5) < 1e-4 && fabs(window.variance - 1.0 / 12) < 1e-4);
    for (int i = 0; i < 100; i++) {
        rl_detector_add(&detector, uniform(&generator) + 0.5, CONFIDENCE);
    }
    CHECK(detector.detections == 1);
}

static void any_values_leave_it_valid(void)
{
    static const double scales[] = {1, 0, 1e-320, 1e-300, 1e300, DBL_MAX, INFINITY, NAN};
    static rl_detector detector;
    for (int run = 0; run < 400; run++) {
        double scale = scales[rl_random_below(&generator, sizeof scales / sizeof *scales)];
        for (uint32_t left = rl_random_below(&generator, 200); left > 0; left--) {
            rl_detector_add(&detector, scale * (uniform(&generator) - 0.25), CONFIDENCE);
            CHECK(rl_detector_is_valid(&detector));
        }
    }
    CHECK(detector.detections > 0);
}

int main(void)
{
    rl_random_seed(&generator, 1);
    a_full_window_forgets_and_still_detects();
    any_values_leave_it_valid();
    return 0;
}
