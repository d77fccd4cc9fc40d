"""Made-up signals, the files that people keep them in, and their features by a plain formula."""

from itertools import pairwise

import numpy as np

CHANNELS = ["ax", "ay", "az"]
CYCLES = {"rest": 0.01, "shake": 0.3, "wave": 0.08}


def signal(label, samples, seed=0):
    """Whole counts, as from an accelerometer."""
    random = np.random.default_rng([seed, *label.encode()])
    phases = 2 * np.pi * CYCLES[label] * np.arange(samples)[:, None] + random.uniform(0, 6, 3)
    return np.rint(300 * np.sin(phases) + random.normal(0, 40, (samples, 3)) + [0, 0, 1000])


def lines_of(values, *rest):
    return [",".join([*(f"{v:g}" for v in row), *rest]) + "\n" for row in values]


def write_folder(folder, samples=200, takes=2):
    """With a time column, and the label in each name."""
    folder.mkdir(parents=True, exist_ok=True)
    for label in CYCLES:
        for take in range(takes):
            write_take(folder / f"{label}.{take:02}.csv", signal(label, samples, take))
    return folder


def write_take(path, values):
    timed = np.column_stack([np.arange(len(values)) * 0.02, values])
    path.write_text("time,ax,ay,az\n" + "".join(lines_of(timed)))


def labelled_lines(runs=(("rest", 150), ("wave", 210), ("", 70), ("shake", 190), ("wave", 100))):
    lines = ["ax,ay,az,activity\n"]
    for seed, (label, samples) in enumerate(runs):
        lines += lines_of(signal(label or "rest", samples, seed), label)
    return lines


def features_by_numpy(samples, window, hop):
    edges = [1]
    for k in range(1, 9):
        edges.append(max(edges[-1] + 1, int(1.5 + window * k * k / 128)))
    taper, rows = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(window) / window), []
    for start in range(0, len(samples) - window + 1, hop):
        x, row = np.float32(samples[start : start + window]).astype(float).T, []
        for each in x:
            z = (each - each.mean()) / each.std()
            power = abs(np.fft.rfft(z * taper)) ** 2
            bands = np.array([power[a:b].sum() for a, b in pairwise(edges)])
            row += [np.log(each.std()), each.min(), each.max(), np.mean(z**3)]
            row += [np.log(np.mean(z**4)), *np.log(bands / bands.sum() + 1e-12)]
        if 2 <= len(x) <= 4:
            row += [np.corrcoef(x[a], x[b])[0, 1] for b in range(len(x)) for a in range(b)]
        rows.append(row)
    return np.array(rows)
