"""The processors' own energy counters, as Linux shows them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FOLDER = "/sys/class/powercap"
_MACHINE_TIMES = Path("/proc/stat")
# A counter can wrap within minutes, and two wraps between readings would look like one.
_POLL_SECONDS = 10.0


class Sockets:
    """The total of every processor package, whatever program it works for."""

    def __init__(self, zones: list[Path]) -> None:
        self._counters = [zone / "energy_uj" for zone in zones]
        self._ranges = [int((zone / "max_energy_range_uj").read_text()) for zone in zones]
        self._last = self._read()
        self._microjoules = 0
        self._broken = False

    @classmethod
    def find(cls) -> "Sockets | None":
        """None unless every package can be read, which often takes root."""
        folder = Path(os.environ.get("RILLET_POWERCAP", _FOLDER))
        try:
            # Two drivers may show one package, and every other zone overlaps with these.
            zones = {path.read_text(): path.parent for path in sorted(folder.glob("*/name"))}
            packages = [zone for name, zone in zones.items() if name.startswith("package-")]
            return cls(packages) if packages else None
        except (OSError, ValueError):
            return None

    @property
    def joules(self) -> float | None:
        """Within the latest `counting`; None if a reading has failed."""
        return None if self._broken else self._microjoules / 1e6

    @contextmanager
    def counting(self) -> Iterator[None]:
        def keep_polling() -> None:
            while not done.wait(_POLL_SECONDS):
                self._poll()

        done, poller = threading.Event(), threading.Thread(target=keep_polling, daemon=True)
        self._poll()
        self._microjoules = 0
        poller.start()
        try:
            yield
        finally:
            done.set()
            poller.join()
            self._poll()

    def _read(self) -> list[int]:
        return [int(counter.read_text()) for counter in self._counters]

    def _poll(self) -> None:
        try:
            readings = self._read()
        except (OSError, ValueError):
            self._broken = True
            return
        for now, last, wrap in zip(readings, self._last, self._ranges, strict=True):
            self._microjoules += now - last + (wrap if now < last else 0)
        self._last = readings


def machine_cpu_seconds() -> float:
    """The CPU time of all programs so far."""
    with _MACHINE_TIMES.open() as times:
        user, nice, system, _idle, _waiting, hard, soft = map(int, times.readline().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")
