"""What each checkpoint of a feed holds beside the model, and who is told of it."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rillet.files import lacking_line_end
from rillet.formats.subscription import Subscription
from rillet.limits import USUAL_MOST_PENDING
from rillet.model.model import Model, runner_of
from rillet.running.waiting import WaitingRows
from rillet.serving.checkpoints import Companion
from rillet.serving.health import Health

_SECONDS_TO_FIRST_STATUS, _SECONDS_BETWEEN_STATUSES = 5, 60
_QUIET_SECONDS = 0.02
# So that checkpoints which were not needed take a small part of the time.
_QUIET_PER_SAVING = 2


class WaitingCompanion(Companion):
    def __init__(self, model: Model, waiting: WaitingRows) -> None:
        self._runner, self._waiting = runner_of(model), waiting

    def before(self, position: int) -> None:
        if self._waiting.slots or self._waiting.done:
            self._runner.note_feed("waiting", self._waiting.packed())

    def least_rows(self) -> int:
        """Each checkpoint writes them all, so at a fixed pace the cost would be quadratic."""
        held = max(len(self._waiting.slots), len(self._waiting.done))
        return held // 2 if held > 2 * USUAL_MOST_PENDING else 0


class HealthCompanion(Companion):
    """Gives ``show`` the status now and then, and appends each checkpoint's to ``metrics``."""

    def __init__(
        self,
        model: Model,
        health: Health,
        metrics: Path | None,
        show: Callable[[dict[str, Any]], None],
    ) -> None:
        self._model, self._health, self._metrics, self._show = model, health, metrics, show
        self._next_status = time.monotonic() + _SECONDS_TO_FIRST_STATUS

    def before(self, position: int) -> None:
        runner_of(self._model).note_feed("health", self._health.packed())

    def after(self, position: int, *, is_early: bool) -> None:
        if is_early:
            return
        model = self._model
        counts = {"rows_read": model.rows_read, "rows_learned": model.rows_learned}
        status = (
            {"time": datetime.now(UTC).isoformat(timespec="seconds")}
            | counts
            | self._health.status()
        )
        if self._metrics:
            line = json.dumps(status, separators=(",", ":"))
            with self._metrics.open("a", encoding="utf-8") as file:
                file.write(f"{lacking_line_end(self._metrics)}{line}\n")
        if time.monotonic() >= self._next_status:
            self._next_status = time.monotonic() + _SECONDS_BETWEEN_STATUSES
            self._show(status)


class BrokerCompanion(Companion):
    """Acknowledges only what a checkpoint holds."""

    may_hurry = True

    def __init__(self, model: Model, subscription: Subscription) -> None:
        self._runner, self._subscription = runner_of(model), subscription

    def before(self, position: int) -> None:
        self._runner.note_feed("messages", self._subscription.held(position))

    def after(self, position: int, *, is_early: bool) -> None:
        self._subscription.acknowledge(position)

    def hurries(self, seconds_to_save: float) -> bool:
        return self._subscription.is_stalled(
            max(_QUIET_SECONDS, _QUIET_PER_SAVING * seconds_to_save)
        )
