"""How soon rillet's and River's ADWIN report a change. Needs the river extra."""

from statistics import median

import numpy as np
from common import print_table
from river import drift

import rillet

RUNS = 30
VALUES_EACH_SIDE = 5000


def errors(before: float, after: float):
    return lambda random, late: random.random(len(late)) < np.where(late, after, before)


def readings(deviation: float):
    return lambda random, late: random.normal(late, 1) * deviation


def spikes_stop(random, late):
    return random.random(len(late)) * 0.05 + (random.random(len(late)) < 0.02) * ~late


def sensor_sticks(random, late):
    return random.normal(np.where(late, 0.15, 0), np.where(late, 0.01, 1))


CHANGES = {
    "Error rate from 10% to 30%": errors(0.1, 0.3),
    "Error rate from 20% to 25%": errors(0.2, 0.25),
    "Normal values move by their standard deviation of 1": readings(1),
    "The same, of 1,000": readings(1000),
    "The same, of 0.001": readings(0.001),
    "A loss below 0.05 stops spiking by 1 in 2% of rows": spikes_stop,
    "Standard normal values stick near 0.15": sensor_sticks,
}


def summary(detector_class, draw) -> str:
    delays, early = [], 0
    late = np.arange(2 * VALUES_EACH_SIDE) >= VALUES_EACH_SIDE
    for seed in range(RUNS):
        detector = detector_class()
        values = draw(np.random.default_rng(seed), late).astype(float).tolist()
        for since_change, value in enumerate(values, 1 - VALUES_EACH_SIDE):
            detector.update(value)
            early += detector.drift_detected and since_change <= 0
            if detector.drift_detected and since_change > 0:
                delays.append(since_change)
                break
    found = f"{median(delays):,.0f} ({len(delays)} found)" if delays else "never"
    return found + (f", {early} false alarms" if early else "")


def main() -> None:
    rows = (
        [title, summary(rillet.ADWIN, draw), summary(drift.ADWIN, draw)]
        for title, draw in CHANGES.items()
    )
    print_table(["Change", "rillet", "River"], rows)


if __name__ == "__main__":
    main()
