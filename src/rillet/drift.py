"""A drift detector for any stream of numbers."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from rillet import checks
from rillet._native.core import Detector
from rillet.errors import StreamError
from rillet.rows.cells import to_number
from rillet.rows.frames import to_column
from rillet.rows.table import to_numbers


class ADWIN:
    """Detects a rise or a fall in the mean of a stream of numbers, in a fixed size.

    It keeps a window of recent values, and reports a change when an older and a
    newer part differ by more than chance allows. The next value starts a new
    window. Values need no scaling. After Bifet and Gavaldà (2007).

    Parameters
    ----------
    delta : float
        The accepted chance of a false alarm at each test. Higher reacts sooner.

    Notes
    -----
    Values are assumed to be independent, so a cycle or a slow wander is reported as a series of
    changes. The window is tested after every 32 values, and holds about 42 million at most.

    A few far values, such as a sensor's -9999, are not reported and do not hide later changes.
    Spikes at a steady rate count as noise. Spikes that start, stop or change their rate count as
    a change, and so may a run of about ten far values.

    The names are those of River's ADWIN, which has more options. Its ``variance`` is a sum of
    squares, which here is ``variance * width``. A pickle is for one release.

    Examples
    --------
    >>> detector = ADWIN()
    >>> readings = [20.1, 20.3] * 500 + [20.4, 20.6] * 500
    >>> [row for row, value in enumerate(readings) if detector.update(value)]
    [1023]
    >>> round(detector.estimation, 2), detector.n_detections
    (20.5, 1)
    """

    def __init__(self, delta: float = 0.002) -> None:
        self._delta = checks.confidence("delta", delta)
        self._detector = Detector(self._delta)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(delta={self._delta!r})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_detector": self._detector.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _detector=Detector(state["_delta"], state["_detector"]))

    def update(self, x: Any) -> bool:
        """Add a value, and return whether a change was found. A missing one is skipped."""
        try:
            value = x if type(x) is float else to_number(x)
        except ValueError:
            raise _not_a_number(f"x={reprlib.repr(x)}") from None
        return self._detector.add(value)

    def update_many(self, values: Any) -> list[int]:
        """Add values in order, and return the positions at which `update` would give True.

        All are checked first.
        """
        if isinstance(values, Iterable) and not hasattr(values, "__len__"):
            values = list(values)
        try:
            count = len(values)
        except TypeError:
            raise StreamError("values is a single value. Give a list, or call update.") from None
        numbers, unread = to_numbers(to_column(values, "values", count))
        for row, mistake in unread.items():
            raise _not_a_number(f"values[{row}]={reprlib.repr(mistake.value)}")
        return self._detector.add_many(np.require(numbers, np.float64, "A"))

    @property
    def delta(self) -> float:
        """The accepted chance of a false alarm at each test."""
        return self._delta

    @property
    def drift_detected(self) -> bool:
        """Whether the latest value showed a change."""
        return self._detector.changed

    @property
    def n_detections(self) -> int:
        """How many changes have been found."""
        return self._detector.detections

    @property
    def width(self) -> int:
        """How many values are in the window."""
        return self._detector.window()["width"]

    @property
    def estimation(self) -> float:
        """The mean of the window; 0 if it is empty.

        A lone far value and its neighbours are left out, unless all lie within 0 to 1.
        """
        return self._detector.window()["mean"]

    @property
    def variance(self) -> float:
        """The mean squared deviation of the values in `estimation`; 0 if there are none."""
        return self._detector.window()["variance"]

    @property
    def nbytes(self) -> int:
        """The size of the detector's state, which never changes."""
        return len(self._detector.state())


def _not_a_number(given: str) -> StreamError:
    return StreamError(f"{given} is not a number. Give a number, or None if it is missing.")
