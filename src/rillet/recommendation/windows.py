"""Choosing a signal's window."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from rillet.errors import BudgetError, StreamError
from rillet.front_end import WINDOWS
from rillet.recommendation.margins import is_close
from rillet.streams.window_reader import WindowReader
from rillet.tasks import Metric, Task

# A longer window would score well by leaving out the short recordings, or a brief class.
_FEWEST_OF_A_CLASS = 3
_LEAST_SHARE_OF_SAMPLES = 1 / 3


@dataclass(frozen=True)
class WindowScore:
    """``support`` has the windows of each class, by its canonical text."""

    window: int
    hop: int
    front_end_bytes: int
    score: float
    support: Mapping[str, int] = field(repr=False)

    @property
    def rows(self) -> int:
        return sum(self.support.values())

    def to_dict(self) -> dict[str, float]:
        return {k: v for k, v in vars(self).items() if k != "support"} | {"rows": self.rows}


@dataclass
class WindowChoice:
    """The windows that were tried, the shortest first, and why no longer one was."""

    metric: Metric
    scores: list[WindowScore] = field(default_factory=list)
    obstacle: str | None = None

    @property
    def chosen(self) -> WindowScore:
        """The shortest that is close to the best, since it answers soonest in the least RAM."""
        best = max((each.score for each in self.scores), key=self.metric.merit)
        return next(e for e in self.scores if is_close(self.metric, best, e.score))

    def try_windows(
        self,
        readers: Iterator[WindowReader],
        score: Callable[[WindowReader], tuple[float, Mapping[str, int]]],
    ) -> None:
        """What is wrong with the shortest is an error."""
        for reader in readers:
            front_end = reader.front_end
            try:
                found = WindowScore(
                    front_end.window, front_end.hop, front_end.nbytes, *score(reader)
                )
            except (BudgetError, StreamError) as error:
                if not self.scores:
                    raise
                is_large = isinstance(error, BudgetError)
                self.obstacle = (
                    "does not fit the budget" if is_large else "is too long for the recordings"
                )
                return
            if self.scores and (obstacle := _left_out(self.scores[0], found, reader.task)):
                self.obstacle = obstacle
                return
            self.scores.append(found)


def with_each_window(reader: WindowReader, hop: int | None) -> Iterator[WindowReader]:
    for window in (each for each in WINDOWS if each >= (hop or 1)):
        yield reader.over(
            reader.samples, replace(reader.front_end, window=window, hop=hop or window // 2)
        )


def _left_out(shortest: WindowScore, other: WindowScore, task: Task) -> str | None:
    for text, rows in shortest.support.items():
        if text and other.support.get(text, 0) < min(rows, _FEWEST_OF_A_CLASS):
            kind = "of the class" if task.needs_labels else "with the label"
            return f"leaves too few windows {kind} {text[:40]!r}"
    if other.rows * other.hop < _LEAST_SHARE_OF_SAMPLES * shortest.rows * shortest.hop:
        return "is too long for most of the recordings"
    return None
