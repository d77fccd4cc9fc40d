"""What a signal's front end is: its channels and window, its features, and its size."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet import checks
from rillet._native.core import Ring, signal_bytes
from rillet.errors import OptionError, StreamError
from rillet.limits import MAX_CHANNELS, MAX_SIGNAL_WINDOW, MIN_SIGNAL_WINDOW

WINDOWS = tuple(
    1 << bits for bits in range(MIN_SIGNAL_WINDOW.bit_length() - 1, MAX_SIGNAL_WINDOW.bit_length())
)

# As core/src/signal/window.h has them.
_OF_A_CHANNEL = ("log_std", "min", "max", "skew", "log_kurtosis", *(f"band{k}" for k in "12345678"))
_MOST_CORRELATED = 4


@dataclass(frozen=True, init=False)
class FrontEnd:
    """Turns raw samples into a row of features for each window, exactly as firmware does.

    Give one to a `Schema` in place of the features. It is then part of the model, and its bytes
    count in the budget.

    Parameters
    ----------
    channels : list of str, or int
        The names of a sample's values, or a count, which gives the names x0, x1 and so on.
    window : int
        The samples in a window: a power of two from 16 to 4,096.
    hop : int, optional
        The samples from one window to the next, up to `window`. The default is half of that.
    compact : bool
        Keep the samples in fewer bytes. That is exact for a sensor of up to 16 bits. Other values
        are rounded, by at most 1/65,536 of the range of those around them.
    sample_rate : int, optional
        In hertz. A WAV file of another rate is then refused.

    Examples
    --------
    >>> front_end = FrontEnd(["ax", "ay"], window=16)
    >>> front_end.feature_names[:3], front_end.feature_names[-1]
    (('ax.log_std', 'ax.min', 'ax.max'), 'ax.ay.corr')
    >>> front_end.transform([[n % 4, 1] for n in range(32)])[:, 1:3].tolist()
    [[0.0, 3.0], [0.0, 3.0], [0.0, 3.0]]
    """

    channels: tuple[str, ...]
    window: int
    hop: int
    compact: bool
    sample_rate: int | None = field(compare=False)

    def __init__(
        self,
        channels: int | Iterable[str],
        window: int,
        hop: int | None = None,
        *,
        compact: bool = False,
        sample_rate: int | None = None,
    ) -> None:
        window, hop = checked_window(window, hop)
        if sample_rate is not None:
            sample_rate = checks.whole("sample_rate", sample_rate, 1, 2**32 - 1)
        vars(self).update(
            channels=_checked_channels(channels),
            window=window,
            hop=hop,
            compact=checks.flag("compact", compact),
            sample_rate=sample_rate,
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        """In the order of a window's row."""
        names = [f"{channel}.{each}" for channel in self.channels for each in _OF_A_CHANNEL]
        for index, later in enumerate(self.channels * (len(self.channels) <= _MOST_CORRELATED)):
            names += [f"{earlier}.{later}.corr" for earlier in self.channels[:index]]
        return tuple(names)

    @property
    def nbytes(self) -> int:
        """What it takes of a budget: the window's samples, scratch, and one row."""
        return signal_bytes(len(self.channels), self.window, self.hop, self.compact)

    def transform(self, samples: Any) -> NDArray[np.float32]:
        """A row of features for each window of one recording. NaN is a missing sample.

        ``samples`` is an array with a column for each channel, or a data frame that has them by
        name. Window i starts at sample i * hop.
        """
        from rillet.rows.frames import is_frame, to_table  # It imports this module.
        from rillet.rows.table import to_numbers

        if not is_frame(samples) and np.ndim(samples) == 1:
            samples = np.reshape(samples, (-1, 1))
        table, columns = to_table(samples), []
        if not is_frame(samples) and len(table.names) != len(self.channels):
            raise StreamError(
                f"The samples have the shape {table.rows, len(table.names)}. Give a row for each "
                f"sample, with {len(self.channels)} columns."
            )
        names = table.names if is_frame(samples) else self.channels
        named = dict(zip(names, table.columns, strict=True))
        for name in self.channels:
            if name not in named:
                raise StreamError(f"The samples have no column {name!r}. Add or rename it.")
            numbers, unread = to_numbers(named[name])
            for row, (value, _) in unread.items():
                raise StreamError(
                    f"{table.place(row)}, channel {name!r}: {value!r:.40} is no number."
                )
            columns.append(numbers)
        values = np.column_stack(columns).astype(np.float64)
        starts = np.zeros(len(values), np.uint8)
        return ring_of(self).push_many(np.ascontiguousarray(values), starts)[1].astype(np.float32)


def ring_of(front_end: FrontEnd) -> Ring:
    """An empty one."""
    return Ring(len(front_end.channels), front_end.window, front_end.hop, front_end.compact)


def checked_window(window: Any, hop: Any) -> tuple[int, int]:
    if not isinstance(window, Integral) or int(window) not in WINDOWS:
        wanted = f"a power of two from {WINDOWS[0]} to {WINDOWS[-1]}"
        if isinstance(window, Integral) and WINDOWS[0] < int(window) < WINDOWS[-1]:
            below = max(each for each in WINDOWS if each < int(window))
            wanted += f", such as {below} or {2 * below}"
        raise checks.refusal("window", window, wanted)
    size = int(window)
    return size, size // 2 if hop is None else checks.whole("hop", hop, 1, size)


def front_end_dict(front_end: FrontEnd) -> dict[str, Any]:
    return asdict(front_end) | {"channels": list(front_end.channels)}


def front_end_facts(front_end: FrontEnd) -> dict[str, Any]:
    """For a command's JSON."""
    return front_end_dict(front_end) | {"bytes": front_end.nbytes}


def front_end_from(fields: object) -> FrontEnd:
    """The inverse of `front_end_dict`."""
    try:
        return FrontEnd(**fields) if isinstance(fields, Mapping) else FrontEnd(fields)  # type: ignore[arg-type, call-arg]
    except OptionError as error:
        raise StreamError(f"front_end: {error}") from None
    except TypeError:
        raise StreamError(
            'front_end must be like {"channels": ["ax", "ay"], "window": 128}. Its other keys are '
            "hop, compact and sample_rate."
        ) from None


def _checked_channels(given: Any) -> tuple[str, ...]:
    if isinstance(given, Integral):
        given = (f"x{index}" for index in range(checks.whole("channels", given, 1, MAX_CHANNELS)))
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else ()
    if not names or not all(isinstance(name, str) for name in names):
        raise checks.refusal("channels", given, 'a list of names, such as ["ax", "ay"], or a count')
    if len(names) > MAX_CHANNELS:
        raise OptionError(
            f"{len(names):,} channels are over the limit of {MAX_CHANNELS}. Leave some out."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise OptionError(f"{count} channels are named {name!r}. Rename all but one.")
    return tuple(map(str, names))
