"""Synthetic concepts. Each draws a stretch of rows at a time."""

# So that numpy.random is loaded only when it is used.
from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rillet.schema import Schema
from rillet.streams.reader import Drift

Rows = tuple[NDArray[np.float64], NDArray[np.int32]]


@dataclass(frozen=True)
class DriftSchedule:
    """Changes of concept at even intervals, each following a logistic curve."""

    count: int
    spacing: int
    width: int

    @property
    def drifts(self) -> tuple[Drift, ...]:
        return tuple(Drift(self.spacing * n, self.width) for n in range(1, self.count + 1))

    def stages(self, rows: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
        """For rows counted from 1, the number of drifts that each has been through."""
        nearest = np.clip((rows + self.spacing // 2) // self.spacing, 1, self.count)
        # The logistic function as a tanh, which cannot overflow.
        new_share = 0.5 + 0.5 * np.tanh(2 * (rows - nearest * self.spacing) / self.width)
        return np.asarray(nearest - 1 + (random.random(len(rows)) < new_share))


class Generator(ABC):
    """Nominal values and labels are whole numbers from 0, and so are their own codes."""

    schema: Schema
    drifts: tuple[Drift, ...] = ()

    @abstractmethod
    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        """The values and labels of these rows, which are counted from 1."""


class Agrawal(Generator):
    """Loan applicants (Agrawal, Imielinski and Swami 1993), cycling through rules 1, 2, 1, 4."""

    schema = Schema(
        {
            "salary": "numeric",
            "commission": "numeric",
            "age": "numeric",
            "elevel": range(5),
            "car": range(20),
            "zipcode": range(9),
            "hvalue": "numeric",
            "hyears": "numeric",
            "loan": "numeric",
        },
        target="class",
        classes=range(2),
    )

    def __init__(self, schedule: DriftSchedule, perturbation: float = 0.05) -> None:
        self._schedule = schedule
        self._perturbation = perturbation
        self.drifts = schedule.drifts

    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        count = len(rows)
        salary = random.uniform(20e3, 150e3, count)
        commission = random.uniform(10e3, 75e3, count)
        age = random.integers(20, 81, count)
        elevel = random.integers(0, 5, count)
        car = random.integers(0, 20, count)
        zipcode = random.integers(0, 9, count)
        house_scale = (9 - zipcode) * 100e3
        hvalue = house_scale * random.uniform(0.5, 1.5, count)
        hyears = random.integers(1, 31, count)
        loan = random.uniform(0, 500e3, count)

        age_band = np.add(age >= 40, age >= 60, dtype=np.intp)
        first = age_band != 1
        second = _in_salary_band(salary, np.array([50e3, 75e3, 25e3])[age_band])
        educated = (elevel >= age_band) & (elevel <= np.array([1, 3, 4])[age_band])
        floors = np.array([[50e3, 75e3, 25e3], [25e3, 50e3, 50e3]])
        fourth = _in_salary_band(salary, floors.take(3 * educated + age_band))
        rules = np.stack([first, second, first, fourth])
        holds = rules.take((self._schedule.stages(rows, random) & 3) * count + np.arange(count))

        def blurred(
            values: NDArray[np.number],
            low: float,
            high: float,
            span: NDArray[np.floating] | None = None,
        ) -> NDArray[np.float64]:
            noise = self._perturbation * random.uniform(-1, 1, count)
            return np.asarray(values + noise * (high - low if span is None else span)).clip(
                low, high
            )

        columns = [
            blurred(salary, 20e3, 150e3),
            blurred(commission, 10e3, 75e3) * (salary < 75e3),
            blurred(age, 20, 80).round(),
            elevel,
            car,
            zipcode,
            blurred(hvalue, 0, 1350e3, house_scale),
            blurred(hyears, 1, 30).round(),
            blurred(loan, 0, 500e3),
        ]
        return np.stack(columns, axis=1, dtype=np.float64), (~holds).astype(np.int32)


def _in_salary_band(salary: NDArray[np.float64], floor: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (floor <= salary) & (salary <= floor + 50e3)


class Led(Generator):
    """A noisy seven-segment digit among 17 random bits (Breiman et al. 1984).

    The first 1, 3, 5 and then 7 segments trade places with random bits, in a cycle.
    """

    schema = Schema({f"att{n}": (0, 1) for n in range(1, 25)}, target="class", classes=range(10))

    _DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
    _SEGMENTS = np.array([[bit == "1" for bit in digit] for digit in _DIGITS.split()])
    _NOISE = 0.1

    def __init__(self, schedule: DriftSchedule) -> None:
        self._schedule = schedule
        self.drifts = schedule.drifts

    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        count = len(rows)
        digits = random.integers(0, 10, count, dtype=np.int32)
        segments = self._SEGMENTS.take(digits, axis=0) ^ (random.random((count, 7)) < self._NOISE)
        bits = random.integers(0, 2, (count, 24), dtype=np.bool_)
        last_moved = 2 * (self._schedule.stages(rows, random) & 3)
        for j, segment in enumerate(segments.T):
            moved = j <= last_moved
            np.copyto(bits[:, j], segment, where=~moved)
            np.copyto(bits[:, j + 7], segment, where=moved)
        return bits.astype(np.float64), digits


class RandomRbf(Generator):
    """Clouds around 50 centres that move at a steady speed (Bifet et al. 2009)."""

    schema = Schema([f"att{n}" for n in range(1, 11)], target="class", classes=range(5))

    _CENTRES = 50
    _GUIDE = 4096

    def __init__(self, speed: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        shape = (self._CENTRES, len(self.schema.features))
        self.starts = random.random(shape)
        self.classes = random.integers(0, 5, self._CENTRES, dtype=np.int32)
        self.spreads = random.random(self._CENTRES)
        weights = random.random(self._CENTRES)
        totals = (weights / weights.sum()).cumsum()
        self._bounds = totals / totals[-1]
        self._guide = self._bounds.searchsorted(np.arange(self._GUIDE) / self._GUIDE, "right")
        self.velocities = speed * _unit_rows(random.random(shape))

    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        chosen = self._centres_at(random.random(len(rows)))
        distances = random.standard_normal(len(rows)) * self.spreads[chosen]
        # By columns, NumPy's loops are long and its temporary arrays stay in the cache.
        columns = np.multiply(random.random((len(rows), self.starts.shape[1])).T, 2, order="C")
        columns -= 1
        columns *= distances / np.sqrt(sum(column * column for column in columns))
        times = rows.astype(np.float64)
        for column, starts, speeds in zip(columns, self.starts.T, self.velocities.T, strict=True):
            # Bouncing between 0 and 1 is a straight path's distance from the nearest even number.
            path = starts.take(chosen) + speeds.take(chosen) * times
            column += np.abs(path - 2 * np.rint(path * 0.5))
        return columns.T.copy(), self.classes[chosen]

    def _centres_at(self, draws: NDArray[np.float64]) -> NDArray[np.intp]:
        """A table answers most draws, since a search for each would take a sixth of the time."""
        chosen: NDArray[np.intp] = self._guide.take((draws * self._GUIDE).astype(np.intp))
        beyond = np.flatnonzero(self._bounds.take(chosen) <= draws)
        chosen[beyond] = self._bounds.searchsorted(draws[beyond], "right")
        return chosen


class Sea(Generator):
    """Whether two of three features add up to over a threshold (Street and Kim 2001)."""

    schema = Schema([f"att{n}" for n in range(1, 4)], target="class", classes=range(2))

    _THRESHOLDS = np.array([8, 9, 7, 9.5])
    _NOISE = 0.1

    def __init__(self, schedule: DriftSchedule) -> None:
        self._schedule = schedule
        self.drifts = schedule.drifts

    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        values = random.uniform(0, 10, (len(rows), 3))
        thresholds = self._THRESHOLDS[self._schedule.stages(rows, random) % 4]
        above = values[:, 0] + values[:, 1] > thresholds
        return values, (above ^ (random.random(len(rows)) < self._NOISE)).astype(np.int32)


class Hyperplane(Generator):
    """The side of a plane that turns as two weights wander (Hulten, Spencer and Domingos 2001).

    A stretch of rows can be drawn only after the one before it.
    """

    schema = Schema([f"att{n}" for n in range(1, 11)], target="class", classes=range(2))

    _MOVING = 2
    _REVERSAL = 0.1
    _NOISE = 0.05

    def __init__(self, speed: float, seed: int) -> None:
        self.weights = np.random.default_rng(seed).random(len(self.schema.features))
        # By a stretch's first row: the moving weights, and their next step.
        self.starts = {1: (self.weights[: self._MOVING], np.full(self._MOVING, speed))}

    def draw(self, rows: NDArray[np.int64], random: np.random.Generator) -> Rows:
        count, moving = len(rows), self._MOVING
        start, step = self.starts[int(rows[0])]
        values = random.random((count, len(self.weights)))
        turns = np.logical_xor.accumulate(random.random((count, moving)) < self._REVERSAL)
        steps = np.where(turns, -step, step)
        path = np.vstack([start, step, steps[:-1]]).cumsum(axis=0)
        self.starts[int(rows[-1]) + 1] = path[-1].copy(), steps[-1].copy()
        weights = [*path[:-1].T, *self.weights[moving:]]
        side = sum(w * (column - 0.5) for w, column in zip(weights, values.T, strict=True))
        return values, ((side >= 0) ^ (random.random(count) < self._NOISE)).astype(np.int32)


def _unit_rows(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
