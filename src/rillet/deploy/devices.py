"""Well-known boards, and the budget that each leaves for a model.

The boards are those of Table 1 in Buschjäger, Gunasekara and Gomes, "Towards Stream Learning on
Embedded Systems" (arXiv:2608.30923). It gives a range of RAM for each group of boards. The figure
here is what an application on the board can use, rounded down.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rillet.errors import OptionError

_KIB, _MIB, _GIB = 2**10, 2**20, 2**30

FRONT_END = "front-end"

# The rest is for the stack, the application and its buffers.
RAM_SHARE = 0.25
# A share of a Linux board's gigabytes would only make the race slow.
MOST_BUDGET = 8 * _MIB


@dataclass(frozen=True)
class Device:
    """A board. Its ``model`` alone names it too."""

    maker: str
    model: str
    ram_bytes: int

    @property
    def name(self) -> str:
        return f"{self.maker} {self.model}"

    @property
    def budget_bytes(self) -> int:
        return min(int(self.ram_bytes * RAM_SHARE), MOST_BUDGET)

    def to_dict(self) -> dict[str, Any]:
        share = self.budget_bytes / self.ram_bytes
        return {"name": self.name, "ram_bytes": self.ram_bytes, "ram_share": share}


DEVICES = (
    Device("Arduino", "Uno", 2 * _KIB),
    Device("Arduino", "Mega", 8 * _KIB),
    Device("Arduino", "Uno R4", 32 * _KIB),
    Device("Raspberry Pi", "Pico 2", 512 * _KIB),
    Device("Espressif", "ESP32-S3", 512 * _KIB),
    # Its cores share 1 MiB, of which Zephyr's memory map gives the application this much.
    Device("Nordic", "nRF54H20", 256 * _KIB),
    Device("NXP", "i.MX RT1170", 2 * _MIB),
    Device("ST", "STM32H7", 1 * _MIB),
    Device("ST", "STM32N6", 4 * _MIB),
    Device("Raspberry", "Pi Zero 2 W", 512 * _MIB),
    Device("Raspberry", "Pi 5", 1 * _GIB),
    Device("NXP", "i.MX 93", 2 * _GIB),
    Device("TI", "AM62A", 2 * _GIB),
    Device("Jetson", "Orin Nano", 8 * _GIB),
    Device("Jetson", "AGX Orin", 32 * _GIB),
)
DEVICE_NAMES = ", ".join(device.model.lower().replace(" ", "-") for device in DEVICES)


def device_named(name: str) -> Device:
    """
    >>> device_named("PICO_2").name, device_named("arduino uno-r4").budget_bytes
    ('Raspberry Pi Pico 2', 8192)
    """
    for device in DEVICES:
        if _letters(name) in (_letters(device.name), _letters(device.model)):
            return device
    raise OptionError(f"--device {name!r} is not known. Give --budget, or one of: {DEVICE_NAMES}.")


def footprints() -> dict[str, dict[str, dict[str, int]]]:
    """On each emulated board: each learner's flash and stack, and the `FRONT_END`'s flash."""
    return dict(json.loads(Path(__file__).with_name("footprints.json").read_bytes()))


def footprint_of(learner: str, *, has_front_end: bool) -> dict[str, dict[str, int]]:
    """By board. The front end needs less stack than any learner."""
    known = footprints()
    boards = known[learner]
    for board, own in known[FRONT_END].items() if has_front_end else ():
        for key in ("flash_bytes", "full_flash_bytes"):
            boards[board][key] += own["flash_bytes"]
    return boards


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
